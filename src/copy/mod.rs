//! Copies the schema and the rows of one store to another, each a file or a cluster.
//!
//! A copy only adds: it drops nothing, alters no column, and leaves alone a row that differs unless
//! it is told to overwrite. It goes by what it finds in the target and keeps no state of its own,
//! so a copy that was cut short is finished by running it again.

mod rows;
mod schema;

use std::fmt;

use crate::backend::{Backend, row_count, select_from};
use crate::error::{Error, Result};
use crate::schema::{Catalog, MemoryCatalog, Table, TableName};
use rows::RowComparison;
use schema::TargetStore;

/// How to copy.
#[derive(Clone, Copy, Debug, Default)]
pub struct CopyJob {
    /// Whether a row of the target that differs from the source's is replaced.
    pub overwrite: bool,
}

/// Receives the progress of a copy.
pub trait CopyObserver {
    /// The copy is at this `stage` of `table`, and has handled `rows` of it.
    fn progress(&mut self, table: &TableName, stage: CopyStage, rows: u64);

    /// A table is done.
    fn copied(&mut self, table: &CopiedTable) -> Result<()>;
}

/// What is being done with a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyStage {
    /// Its rows are read, from both stores.
    Reading,
    /// This many rows are to be written.
    Writing(u64),
    /// Its indexes are built and its rows counted.
    Finishing,
}

/// What became of one table.
#[derive(Clone, Debug, PartialEq)]
pub struct CopiedTable {
    /// The table.
    pub name: TableName,
    /// How its rows compared before the copy.
    pub rows: RowCounts,
    /// Whether the rows that differed were replaced.
    pub overwritten: bool,
    /// The key of the first row that differed.
    pub first_differing: Option<String>,
    /// The rows that the target has now, by its own count.
    pub counted: u64,
}

/// How the rows of a table compare between the source and the target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RowCounts {
    /// Only the source has their keys.
    pub missing: u64,
    /// Both have them, with the same values and expiry.
    pub same: u64,
    /// Both have their keys, but the rows differ.
    pub differing: u64,
    /// Only the target has their keys.
    pub extra: u64,
}

impl CopyJob {
    /// Copies every table, parents first. It fails at the end if the target then lacks any row as
    /// the source has it.
    pub fn run(
        self,
        source: &mut dyn Backend,
        target: &mut dyn Backend,
        observer: &mut dyn CopyObserver,
    ) -> Result<()> {
        source.in_snapshot(|source| self.copy_all(source, target, observer))
    }

    fn copy_all(
        self,
        source: &mut dyn Backend,
        target: &mut dyn Backend,
        observer: &mut dyn CopyObserver,
    ) -> Result<()> {
        let wanted = source.with_catalog(MemoryCatalog::copy_of)?;
        let mut target = TargetStore::prepare(target, &wanted)?;
        let mut copied = Vec::new();
        for table in wanted.tables("")? {
            let done = self.table(&table, source, &mut target, observer).map_err(|error| {
                let hint = error
                    .shell_hint()
                    .unwrap_or("run the copy again to go on from here")
                    .to_owned();
                error
                    .moved_to(None)
                    .within(format_args!("cannot copy {}", table.name))
                    .with_hint(hint)
            })?;
            observer.copied(&done)?;
            copied.push(done);
        }
        verdict(&copied)
    }

    fn table(
        self,
        table: &Table,
        source: &mut dyn Backend,
        target: &mut TargetStore<'_>,
        observer: &mut dyn CopyObserver,
    ) -> Result<CopiedTable> {
        let name = &table.name;
        let mut reading = |rows| observer.progress(name, CopyStage::Reading, rows);
        let present = target.has(table)?.then_some(&mut *target.store);
        let RowComparison { counts, first_differing, pending } =
            rows::compare(table, source, present, self.overwrite, &mut reading)?;
        let total = counts.missing + if self.overwrite { counts.differing } else { 0 };
        let opened = target.open(table, source.last_identity(table)?, total > 0)?;
        if total > 0 {
            let mut writing = |rows| observer.progress(name, CopyStage::Writing(total), rows);
            rows::write(table, pending, target.store, self.overwrite, &mut writing)?;
        }
        observer.progress(name, CopyStage::Finishing, 0);
        target.close(table, &opened)?;
        let counted = target.store.single_value(&select_from(name, "count(*)"))?;
        Ok(CopiedTable {
            name: name.clone(),
            rows: counts,
            overwritten: self.overwrite,
            first_differing,
            counted: counted.get().as_i64().unwrap_or(0).unsigned_abs(),
        })
    }
}

impl CopiedTable {
    fn in_source(&self) -> u64 {
        self.rows.missing + self.rows.same + self.rows.differing
    }
}

/// Prints one line: `users: 3 rows in the source, 3 in the target (2 copied, 1 there already)`.
impl fmt::Display for CopiedTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let RowCounts { missing, same, differing, extra } = self.rows;
        let (name, rows) = (&self.name, row_count(self.in_source()));
        write!(
            f,
            "{name}: {rows} in the source, {} in the target ({missing} copied",
            self.counted
        )?;
        let fate = if self.overwritten { "overwritten" } else { "different and left alone" };
        for (count, what) in
            [(same, "there already"), (differing, fate), (extra, "only in the target")]
        {
            if count > 0 {
                write!(f, ", {count} {what}")?;
            }
        }
        f.write_str(")")
    }
}

fn verdict(copied: &[CopiedTable]) -> Result<()> {
    if let Some(table) = copied.iter().find(|it| it.counted != it.in_source() + it.rows.extra) {
        let expected = row_count(table.in_source() + table.rows.extra);
        let message = format!(
            "the target should have {expected} in {}, but has {}",
            table.name, table.counted
        );
        return Err(Error::invalid(message)
            .with_hint("rows may have expired, or been written by others: run the copy again"));
    }
    let kept = copied.iter().filter(|table| !table.overwritten);
    match kept.into_iter().find_map(|table| Some((&table.name, table.first_differing.as_ref()?))) {
        Some((name, key)) => Err(Error::invalid(format!(
            "rows that differ in the target were left alone, such as {key} of {name}"
        ))
        .with_hint("--overwrite replaces them")),
        None => Ok(()),
    }
}
