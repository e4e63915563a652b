//! What a database knows about its tables, indexes, namespaces and regions.

mod index;
mod realm;
mod table;

use std::sync::Arc;

pub use index::{Index, IndexField, IndexFunction, IndexedAs, PathStep};
pub use realm::Realm;
pub use table::{
    Column, DEFAULT_NAMESPACE, Generated, Generator, Identity, KeyColumn, Place, Table, TableName,
    Ttl, TtlUnit,
};

use crate::error::Result;

/// Read access to the schema. A catalog may hold thousands of tables, so ask for what is needed.
pub trait Catalog {
    /// The table with this name, in any letter case.
    fn table(&self, name: &TableName) -> Result<Option<Arc<Table>>>;

    /// The tables whose [`TableName::key`] starts with `prefix`, in the order of those keys, which
    /// puts parents before their children.
    fn tables(&self, prefix: &str) -> Result<Vec<Arc<Table>>>;

    /// The namespaces and regions.
    fn realm(&self) -> Result<Arc<Realm>>;
}

/// One step of what a DDL statement does to the catalog.
#[derive(Clone, Debug)]
pub enum Change {
    /// Creates the table, or replaces its definition. Rows and index entries follow from the
    /// difference: see [`Place::Stored`].
    PutTable(Arc<Table>),
    /// Removes the table with its rows and indexes.
    DropTable(TableName),
    /// Replaces the namespaces and regions.
    PutRealm(Arc<Realm>),
}
