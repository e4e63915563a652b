//! The statements that lead from one schema to another.
//!
//! A table is altered where ALTER TABLE can do the job. If its key, the type of a field or its kind
//! has changed, it is dropped and recreated, with its descendants. Lesser changes that no ALTER can
//! make, such as a new comment or default, are only reported: they do not justify losing the rows.

mod fields;
mod losses;
mod scope;
mod table;

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::sync::Arc;

pub use scope::DiffScope;

use super::ddl;
use crate::error::Result;
use crate::schema::{Catalog, Realm, Table, TableName};

/// A migration from one schema to another. It prints as a script.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Diff {
    /// The statements, in the order in which they must run.
    pub steps: Vec<MigrationStep>,
    /// The differences that no ALTER can make, for which a table is created again.
    pub obstacles: Vec<String>,
    /// The differences that no ALTER can make and that remain after the statements.
    pub remaining: Vec<String>,
}

/// One statement of a [`Diff`].
#[derive(Clone, Debug, PartialEq)]
pub struct MigrationStep {
    /// The statement, without `;`.
    pub statement: String,
    /// The data that it destroys.
    pub loses: Option<String>,
    /// What else to know before running it.
    pub remarks: Vec<String>,
    /// Whether it prints as a comment: see [`Diff::withhold_losses`].
    pub is_withheld: bool,
    /// The table that it creates, alters or drops.
    table: Option<TableName>,
}

impl Diff {
    /// Whether the two schemas are the same.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty() && self.remaining.is_empty()
    }

    fn run(&mut self, statements: impl IntoIterator<Item = String>) {
        self.steps.extend(statements.into_iter().map(MigrationStep::new));
    }
}

impl MigrationStep {
    fn new(statement: String) -> Self {
        MigrationStep {
            statement,
            loses: None,
            remarks: Vec::new(),
            is_withheld: false,
            table: None,
        }
    }

    fn losing(statement: String, data: String) -> Self {
        MigrationStep { loses: Some(data), ..MigrationStep::new(statement) }
    }
}

/// Remarks and withheld statements are `#` comments, which Oracle's shell skips too.
impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for step in &self.steps {
            step.remarks.iter().try_for_each(|remark| writeln!(f, "# {remark}"))?;
            step.loses.iter().try_for_each(|data| writeln!(f, "# LOSES DATA: {data}"))?;
            if step.is_withheld {
                writeln!(f, "# {};", step.statement.replace('\n', "\n# "))?;
            } else {
                writeln!(f, "{};", step.statement)?;
            }
        }
        Ok(())
    }
}

/// The migration from the schema in `old` to that in `new`.
pub fn diff(old: &dyn Catalog, new: &dyn Catalog) -> Result<Diff> {
    let by_key =
        |tables: Vec<Arc<Table>>| tables.into_iter().map(|it| (it.name.key(), it)).collect();
    let (old_tables, new_tables): (TablesByKey, TablesByKey) =
        (by_key(old.tables("")?), by_key(new.tables("")?));
    let (old_realm, new_realm) = (old.realm()?, new.realm()?);
    let mut diff = Diff::default();
    let kept = drop_tables(&old_tables, &new_tables, &mut diff);
    let is_replicating =
        kept.iter().any(|key| old_tables.get(key).is_some_and(|it| it.regions.is_some()));
    let realm = grow_realm(&old_realm, &new_realm, is_replicating, &mut diff);
    for (key, table) in &new_tables {
        let first = diff.steps.len();
        match old_tables.get(key).filter(|_| kept.contains(key)) {
            Some(was) => table::alter(was, table, &realm, &mut diff),
            None => {
                diff.run(ddl::create_table(table, &realm));
                diff.run(table.indexes.iter().map(|index| ddl::create_index(table, index)));
            }
        }
        diff.steps[first..].iter_mut().for_each(|step| step.table = Some(table.name.clone()));
    }
    let regions = old_realm.active_remote_regions();
    let regions = regions.filter(|name| new_realm.active_remote_region(name).is_none());
    diff.run(regions.map(|name| format!("DROP REGION {name}")));
    let namespaces = old_realm.namespaces.iter().filter(|name| !new_realm.has_namespace(name));
    diff.run(namespaces.map(|name| format!("DROP NAMESPACE {name}")));
    Ok(diff)
}

/// Tables by the keys of their names, so parents come first.
type TablesByKey = BTreeMap<String, Arc<Table>>;

/// Drops the tables that are removed or must be recreated, and returns the keys of the others.
fn drop_tables(old: &TablesByKey, new: &TablesByKey, diff: &mut Diff) -> HashSet<String> {
    let mut kept = HashSet::new();
    let mut drops = Vec::new();
    for (key, table) in old {
        let name = &table.name;
        let lost_parent = name.parent().filter(|parent| !kept.contains(&parent.key()));
        let remarks = match (new.get(key), lost_parent) {
            (None, _) => Vec::new(),
            (Some(_), Some(parent)) => {
                vec![format!("{name} is created again, because {parent} is.")]
            }
            (Some(wanted), None) => {
                let obstacles = table::obstacles(table, wanted);
                if obstacles.is_empty() {
                    kept.insert(key.clone());
                    continue;
                }
                diff.obstacles.extend(obstacles.iter().map(|it| format!("in {name}, {it}")));
                obstacles.iter().map(|it| format!("{name} is created again: {it}.")).collect()
            }
        };
        let statement = format!("DROP TABLE {}", ddl::table_name(name));
        let step = MigrationStep::losing(statement, format!("every row of {name}"));
        drops.push(MigrationStep { remarks, table: Some(name.clone()), ..step });
    }
    diff.steps.extend(drops.into_iter().rev());
    kept
}

/// Creates the namespaces and regions that `old` lacks, and returns `new` with the local region
/// that the database will really have.
fn grow_realm(old: &Realm, new: &Realm, is_replicating: bool, diff: &mut Diff) -> Realm {
    let namespaces = new.namespaces.iter().filter(|name| !old.has_namespace(name));
    diff.run(namespaces.map(|name| format!("CREATE NAMESPACE {name}")));
    let mut reached = Realm { local_region: old.local_region.clone(), ..new.clone() };
    match (&old.local_region, &new.local_region) {
        (None, None) => {}
        (_, Some(name)) if old.is_local_region(name) => {}
        (_, Some(name)) if is_replicating || old.remote_region_id(name).is_some() => {
            diff.remaining.push(format!("the local region becomes {name}"));
        }
        (_, Some(name)) => {
            diff.run([format!("SET LOCAL REGION {name}")]);
            reached.local_region = Some(name.clone());
        }
        (Some(name), None) => {
            diff.remaining.push(format!("the local region loses its name, {name}"))
        }
    }
    for name in new.active_remote_regions().filter(|name| old.active_remote_region(name).is_none())
    {
        if reached.is_local_region(name) {
            diff.remaining.push(format!("the local region {name} becomes a remote one"));
        } else {
            diff.run([format!("CREATE REGION {name}")]);
        }
    }
    reached
}
