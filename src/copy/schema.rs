//! Gives the target the namespaces, tables and indexes that it lacks.

use std::sync::Arc;

use crate::backend::Backend;
use crate::describe::{self, ddl};
use crate::error::{Error, Result};
use crate::schema::{Catalog, Change, Generated, Generator, Identity, MemoryCatalog, Realm, Table};

/// The store that is copied to.
pub(super) struct TargetStore<'t> {
    pub store: &'t mut dyn Backend,
    /// The tables to copy that already existed in the target.
    had: MemoryCatalog,
    realm: Arc<Realm>,
}

impl<'t> TargetStore<'t> {
    /// Refuses a store that defines any `wanted` table differently. Then adds namespaces and
    /// regions.
    pub fn prepare(store: &'t mut dyn Backend, wanted: &MemoryCatalog) -> Result<Self> {
        let (mut had, tables) = (MemoryCatalog::default(), wanted.tables("")?);
        let realm = store.with_catalog(|catalog| {
            for table in &tables {
                let Some(present) = catalog.table(&table.name)? else { continue };
                refuse_difference(&present, table)?;
                had.apply([Change::PutTable(present)]);
            }
            catalog.realm()
        })?;
        let mut needed = Realm::clone(&*wanted.realm()?);
        if tables.iter().all(|table| table.regions.is_none()) {
            needed = Realm { namespaces: needed.namespaces, ..Realm::default() };
        }
        if realm.local_region.is_some() {
            needed.local_region.clone_from(&realm.local_region);
        }
        let [old, new] = [realm, needed.into()].map(|realm| catalog_of(Change::PutRealm(realm)));
        let statements = describe::diff(&old, &new)?.steps.into_iter().map(|step| step.statement);
        run(store, statements.filter(|statement| !statement.starts_with("DROP")))?;
        let realm = store.with_catalog(|catalog| catalog.realm())?;
        Ok(TargetStore { store, had, realm })
    }

    pub fn has(&self, table: &Table) -> Result<bool> {
        Ok(self.had.table(&table.name)?.is_some())
    }

    /// Prepares `table` to receive rows, and returns its interim definition. In it, an IDENTITY
    /// column accepts explicit values, and continues after `last`, the source's last generated
    /// value.
    pub fn open(&mut self, table: &Table, last: Option<i128>, gets_rows: bool) -> Result<Table> {
        let open =
            |identity: &Identity| Identity { when: Generated::ByDefault, ..identity.resumed(last) };
        let Some(present) = self.had.table(&table.name)? else {
            let created = Table { indexes: Vec::new(), ..with_identity(table, open) };
            return run(self.store, ddl::create_table(&created, &self.realm)).map(|()| created);
        };
        let (Some((column, had)), Some((_, wanted))) = (present.identity(), table.identity())
        else {
            return Ok(Table::clone(&present));
        };
        // Its own sequence may be further along than the source's.
        let (own, mut opened) = (had.resumed(self.store.last_identity(&present)?), open(wanted));
        let is_behind = opened.start.cmp(&own.start) == opened.increment.cmp(&0);
        if !is_behind {
            opened.start = own.start;
        }
        if gets_rows && (is_behind || had.when != Generated::ByDefault) {
            run(self.store, [ddl::set_identity(&present, column, &opened)])?;
        } else {
            opened.when = had.when;
        }
        Ok(with_identity(&present, |_| opened.clone()))
    }

    /// Alters the interim definition, `opened`, into the final one, `table`.
    pub fn close(&mut self, table: &Table, opened: &Table) -> Result<()> {
        let identity = match (opened.identity(), table.identity()) {
            (Some((column, open)), Some((_, wanted))) if open.when != wanted.when => {
                let closed = Identity { when: wanted.when, ..open.clone() };
                Some(ddl::set_identity(table, column, &closed))
            }
            _ => None,
        };
        let missing = table.indexes.iter().filter(|index| opened.index(&index.name).is_none());
        run(self.store, identity.into_iter().chain(missing.map(|it| ddl::create_index(table, it))))
    }
}

fn run(store: &mut dyn Backend, statements: impl IntoIterator<Item = String>) -> Result<()> {
    statements.into_iter().try_for_each(|statement| {
        let ran = store.each_row(&statement, &mut |_| Ok(()));
        let start = statement.split(['(', '\n']).next().unwrap_or_default().trim_end();
        ran.map(drop).map_err(|error| error.moved_to(None).within(start))
    })
}

fn catalog_of(change: Change) -> MemoryCatalog {
    let mut catalog = MemoryCatalog::default();
    catalog.apply([change]);
    catalog
}

fn with_identity(table: &Table, change: impl Fn(&Identity) -> Identity) -> Table {
    let mut table = table.clone();
    for column in &mut table.columns {
        if let Some(identity) = column.identity() {
            column.generator = Some(Generator::Identity(change(identity)));
        }
    }
    table
}

/// Fails unless `present` equals `wanted`, or is the interim definition of an interrupted copy.
fn refuse_difference(present: &Table, wanted: &Table) -> Result<()> {
    let mut finished = with_identity(present, |had| match wanted.identity() {
        Some((_, identity)) if [identity.when, Generated::ByDefault].contains(&had.when) => {
            Identity { when: identity.when, start: identity.start, ..had.clone() }
        }
        _ => had.clone(),
    });
    let mut wanted = wanted.clone();
    finished.indexes.retain(|index| wanted.index(&index.name).is_some());
    wanted.indexes.retain(|index| finished.index(&index.name).is_some());
    // Each region lists the others, so they differ from one store to the next.
    wanted.regions = wanted.regions.and(finished.regions.clone().or(Some(Vec::new())));
    // Compare them as root tables: without its parent in the catalog, a child is not comparable.
    for table in [&mut finished, &mut wanted] {
        table.name.path = table.name.local_name().to_owned();
    }
    let [old, new] = [finished, wanted].map(|table| catalog_of(Change::PutTable(table.into())));
    if describe::diff(&old, &new)?.steps.is_empty() {
        return Ok(());
    }
    let message = format!("the target defines {} otherwise, so nothing was copied", present.name);
    Err(Error::invalid(message).with_hint("nosqlsh diff TO FROM shows the difference"))
}
