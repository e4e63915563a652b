//! Several threads that run queries on one state of the database.

use std::thread;

use super::cache::PlanCache;
use super::{Connection, Options};
use crate::error::Result;

impl Connection {
    /// Whether [`share`](Self::share) has threads to use, and nothing pending to hide from them.
    pub(crate) fn can_share(&self) -> bool {
        self.options.threads > 1 && !self.has_uncommitted()
    }

    /// Runs `work` on each thread, with a database that may only be given queries. Returns the
    /// results of those threads that could be started and finished.
    pub(crate) fn share<T: Send>(
        &mut self,
        work: impl Fn(&mut Connection) -> T + Sync,
    ) -> Result<Vec<T>> {
        // A reader that cannot begin closes the file, so no transaction may be open.
        self.transactions.commit()?;
        let mut own = self.reader(0)?;
        let others = (1..self.options.threads)
            .map(|thread| self.reader(thread))
            .collect::<Result<Vec<_>>>()?;
        thread::scope(|scope| {
            let work = &work;
            let start = |mut it| thread::Builder::new().spawn_scoped(scope, move || work(&mut it));
            let threads: Vec<_> = others.into_iter().flat_map(start).collect();
            let first = work(&mut own);
            Ok(threads.into_iter().flat_map(|thread| thread.join()).chain([first]).collect())
        })
    }

    fn reader(&mut self, thread: usize) -> Result<Connection> {
        let memory = self.options.memory / self.options.threads.max(1);
        let options = Options { memory, threads: 1, ..self.options.clone() };
        Ok(Connection {
            budget: options.budget(self.location()),
            options,
            canceller: self.canceller.clone(),
            transactions: self.transactions.reader(thread)?,
            plans: PlanCache::default(),
            namespace: self.namespace.clone(),
            variables: self.variables.clone(),
            notes: Vec::new(),
        })
    }
}
