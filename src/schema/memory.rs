//! A catalog with no rows behind it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Catalog, Change, Realm, Table, TableName};
use crate::error::Result;

/// A schema held in memory, for trying out DDL without a database.
#[derive(Clone, Debug, Default)]
pub struct MemoryCatalog {
    tables: BTreeMap<String, Arc<Table>>,
    realm: Arc<Realm>,
}

impl MemoryCatalog {
    /// A copy of the whole of `catalog`.
    pub fn copy_of(catalog: &dyn Catalog) -> Result<Self> {
        let tables = catalog.tables("")?.into_iter().map(|table| (table.name.key(), table));
        Ok(MemoryCatalog { tables: tables.collect(), realm: catalog.realm()? })
    }

    /// Carries out what a DDL statement does.
    pub fn apply(&mut self, changes: impl IntoIterator<Item = Change>) {
        for change in changes {
            match change {
                Change::PutTable(table) => drop(self.tables.insert(table.name.key(), table)),
                Change::DropTable(name) => drop(self.tables.remove(&name.key())),
                Change::PutRealm(realm) => self.realm = realm,
            }
        }
    }
}

impl Catalog for MemoryCatalog {
    fn table(&self, name: &TableName) -> Result<Option<Arc<Table>>> {
        Ok(self.tables.get(&name.key()).cloned())
    }

    fn tables(&self, prefix: &str) -> Result<Vec<Arc<Table>>> {
        let from_prefix = self.tables.range(prefix.to_owned()..);
        let matching = from_prefix.take_while(|(key, _)| key.starts_with(prefix));
        Ok(matching.map(|(_, table)| Arc::clone(table)).collect())
    }

    fn realm(&self) -> Result<Arc<Realm>> {
        Ok(Arc::clone(&self.realm))
    }
}
