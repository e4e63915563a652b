//! Connections for several threads that read one snapshot.

use super::{Connection, Options};
use crate::error::Result;

impl Connection {
    /// A read-only connection for each thread, all of which see the same commit. There are none if
    /// this connection has uncommitted writes.
    pub(crate) fn snapshot_readers(&mut self) -> Result<Vec<Connection>> {
        let mut snapshot = self.snapshot()?;
        let readers = (0..snapshot.options.threads).map(|_| snapshot.reader());
        readers.filter_map(Result::transpose).collect()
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
