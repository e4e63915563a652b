//! What a database knows about its tables, indexes, namespaces and regions.

mod cloud;
mod identity;
mod index;
mod memory;
pub mod quoting;
mod realm;
mod reshape;
mod signature;
mod table;
mod ttl;

use std::sync::Arc;

pub use cloud::{Capacity, CloudSettings, TableLimits};
pub use identity::{Generated, Identity};
pub use index::{Index, IndexField, IndexFunction, PathText};
pub use memory::MemoryCatalog;
pub use realm::{Realm, RemoteRegion};
pub use reshape::reshape;
pub use signature::type_signature;
pub use table::{
    Column, DEFAULT_NAMESPACE, DroppedField, Generator, JsonCounter, KeyColumn, Place, Table,
    TableName,
};
pub use ttl::{Ttl, TtlUnit};

use crate::error::Result;
pub use crate::syntax::ast::{IndexedAs, PathStep};

/// Read access to the schema. A catalog may hold thousands of tables, so ask for what is needed.
pub trait Catalog {
    /// The table with this name, in any letter case.
    fn table(&self, name: &TableName) -> Result<Option<Arc<Table>>>;

    /// The tables whose [`TableName::key`] starts with `prefix`, in the order of those keys, which
    /// puts parents before their children.
    fn tables(&self, prefix: &str) -> Result<Vec<Arc<Table>>>;

    /// The namespaces and regions.
    fn realm(&self) -> Result<Arc<Realm>>;

    /// The children of a table at every depth, parents first.
    fn descendants(&self, name: &TableName) -> Result<Vec<Arc<Table>>> {
        self.tables(&(name.key() + "."))
    }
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

/// For serde, to leave default values out of the stored form.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
