//! Limits a diff to some hierarchies and namespaces.

use std::sync::Arc;

use super::table::obstacles;
use crate::error::{Error, ErrorKind, Result};
use crate::schema::{
    Catalog, Change, DEFAULT_NAMESPACE, MemoryCatalog, Realm, RemoteRegion, Table, TableName,
};

/// The part of a schema that a diff may touch.
#[derive(Clone, Debug, Default)]
pub struct DiffScope {
    /// Each includes its descendants.
    tables: Vec<TableName>,
    namespaces: Vec<String>,
    /// The names that neither schema has.
    pub unknown: Vec<String>,
}

impl DiffScope {
    /// The scope of `names`. Each is a table or a namespace in one of the `schemas`; a table wins,
    /// unless the name ends in a colon. It is an error if none is.
    pub fn of(names: &[String], schemas: [&dyn Catalog; 2]) -> Result<Self> {
        let mut tables = Vec::new();
        let mut namespaces = vec![DEFAULT_NAMESPACE.to_owned()];
        for schema in schemas {
            tables.extend(schema.tables("")?.iter().map(|table| table.name.clone()));
            namespaces.extend_from_slice(&schema.realm()?.namespaces);
        }
        let mut scope = DiffScope::default();
        for name in names {
            let (key, bare) = (TableName::parse(name, None).key(), name.trim_end_matches(':'));
            if let Some(table) = tables.iter().find(|table| table.key() == key) {
                scope.tables.push(table.clone());
            } else if namespaces.iter().any(|known| known.eq_ignore_ascii_case(bare)) {
                scope.namespaces.push(bare.to_owned());
            } else {
                scope.unknown.push(name.clone());
            }
        }
        match scope.unknown.first().filter(|_| scope.unknown.len() == names.len()) {
            Some(name) => {
                let message = format!("neither schema has a table or a namespace {name}");
                let known = tables.iter().map(ToString::to_string).chain(namespaces);
                Err(Error::new(ErrorKind::NotFound, message).suggesting(name, known))
            }
            None => Ok(scope),
        }
    }

    /// The schema that is `new` inside this scope and `old` outside it.
    pub fn merge(&self, old: &dyn Catalog, new: &dyn Catalog) -> Result<MemoryCatalog> {
        let inside = |schema: &dyn Catalog| -> Result<Vec<Arc<Table>>> {
            Ok(schema.tables("")?.into_iter().filter(|it| self.has_table(&it.name)).collect())
        };
        let wanted = inside(new)?;
        wanted.iter().try_for_each(|table| self.check_ancestors(&table.name, old, new))?;
        let realm = self.merge_realms(&*old.realm()?, &*new.realm()?, &wanted);
        let mut merged = MemoryCatalog::copy_of(old)?;
        merged.apply(inside(old)?.iter().map(|table| Change::DropTable(table.name.clone())));
        merged.apply(wanted.into_iter().map(Change::PutTable));
        merged.apply([Change::PutRealm(Arc::new(realm))]);
        Ok(merged)
    }

    fn has_namespace(&self, name: &str) -> bool {
        self.namespaces.iter().any(|it| it.eq_ignore_ascii_case(name))
    }

    fn has_table(&self, name: &TableName) -> bool {
        self.has_namespace(name.namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE))
            || self.tables.iter().any(|it| it.key() == name.key() || it.is_ancestor_of(name))
    }

    /// Refuses a child whose ancestors would have to be created too.
    fn check_ancestors(
        &self,
        child: &TableName,
        old: &dyn Catalog,
        new: &dyn Catalog,
    ) -> Result<()> {
        let ancestors = std::iter::successors(child.parent(), TableName::parent);
        for name in ancestors.filter(|name| !self.has_table(name)) {
            let both = old.table(&name)?.zip(new.table(&name)?);
            if both.is_none_or(|(was, is)| !obstacles(&was, &is).is_empty()) {
                let message =
                    format!("{child} cannot be changed alone: {name} must be created first");
                return Err(Error::invalid(message).with_hint(format!("add --only {name}")));
            }
        }
        Ok(())
    }

    /// Regions are global to the store, so none is dropped, and only those that `tables` need are
    /// added.
    fn merge_realms(&self, old: &Realm, new: &Realm, tables: &[Arc<Table>]) -> Realm {
        let mut realm = old.clone();
        realm.namespaces.retain(|name| new.has_namespace(name) || !self.has_namespace(name));
        let named = new.namespaces.iter().filter(|name| self.has_namespace(name));
        for name in named.chain(tables.iter().filter_map(|it| it.name.namespace.as_ref())) {
            if !realm.has_namespace(name) {
                realm.namespaces.push(name.clone());
            }
        }
        for regions in tables.iter().filter_map(|table| table.regions.as_ref()) {
            realm.local_region = realm.local_region.or_else(|| new.local_region.clone());
            for name in regions {
                if realm.active_remote_region(name).is_none() {
                    realm.remote_regions.push(RemoteRegion { name: name.clone(), dropped: false });
                }
            }
        }
        realm
    }
}
