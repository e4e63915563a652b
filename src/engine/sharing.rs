//! Running queries on several threads that share one snapshot.

use std::thread;

use super::{Connection, Options};
use crate::error::Result;

impl Connection {
    /// Runs `work` on each thread, with a read-only connection that sees this one's snapshot.
    /// Returns the results of the threads that could be started: none, if this connection has
    /// uncommitted writes.
    pub(crate) fn share<T: Send>(
        &mut self,
        work: impl Fn(&mut Connection) -> T + Sync,
    ) -> Result<Vec<T>> {
        let mut snapshot = self.snapshot()?;
        let readers = (0..snapshot.options.threads).map(|_| snapshot.reader());
        let mut readers = readers.filter_map(Result::transpose).collect::<Result<Vec<_>>>()?;
        let own = readers.pop();
        thread::scope(|scope| {
            let work = &work;
            let start = |mut it| thread::Builder::new().spawn_scoped(scope, move || work(&mut it));
            let threads: Vec<_> = readers.into_iter().flat_map(start).collect();
            let first = own.map(|mut own| work(&mut own));
            Ok(threads.into_iter().flat_map(|thread| thread.join()).chain(first).collect())
        })
    }

    fn reader(&mut self) -> Result<Option<Connection>> {
        let Some(snapshot) = self.transactions.detach_snapshot()? else { return Ok(None) };
        let memory = self.options.memory / self.options.threads.max(1);
        let options = Options { memory, threads: 1, ..self.options.clone() };
        Ok(Some(Connection {
            budget: options.budget(self.location()),
            options,
            canceller: self.canceller.clone(),
            transactions: self.transactions.reading(snapshot),
            namespace: self.namespace.clone(),
            shell_variables: self.shell_variables.clone(),
            ..self.database.connect()
        }))
    }
}
