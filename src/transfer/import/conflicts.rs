//! Different rows with one key.
//!
//! A load reports only the conflicting keys, so that it need not keep a line number for each row.
//! If there are any, a second pass finds the lines. The first row with such a key stays, and each
//! later one that differs is a bad row.

use std::hash::BuildHasher;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::ImportContext;
use super::feed::FileFeeder;
use super::loader::Loader;
use super::rejects::Rejects;
use crate::error::{Error, ErrorKind, Result};
use crate::exec::{Load, RowBatch, TableLoad};
use crate::limits;
use crate::schema::TableName;
use crate::transfer::pipeline::ImportPipeline;
use crate::transfer::reader::{BadRow, Converter, FileRow, RecordSink};

const HINT: &str = "-keep-last keeps the last row with each key";

type EncodedKey = Box<[u8]>;

/// The conflicts of each table, by [`TableName::key`].
#[derive(Default)]
pub(super) struct Conflicts(IndexMap<String, TableConflicts>);

struct TableConflicts {
    name: TableName,
    keys: HashSet<EncodedKey>,
    /// Whether the load has listed all the keys.
    is_complete: bool,
    first_rows: HashMap<EncodedKey, FirstRow>,
    rejected: u64,
}

struct FirstRow {
    place: String,
    hash: u64,
    has_rival: bool,
}

impl Conflicts {
    pub fn add(&mut self, name: &TableName, keys: Vec<EncodedKey>) {
        let table = self.0.entry(name.key()).or_insert_with(|| TableConflicts {
            name: name.clone(),
            keys: HashSet::default(),
            is_complete: true,
            first_rows: HashMap::default(),
            rejected: 0,
        });
        table.is_complete &= keys.len() < limits::CONFLICTING_KEYS;
        table.keys.extend(keys);
    }

    /// Fails at the first conflict or, if bad rows are tolerated, puts the first row with each key
    /// back. Gives the number of rows that each table lost to `rejects`.
    pub fn resolve(
        mut self,
        job: ImportContext<'_>,
        load: &mut Load<'_>,
        pipeline: &mut ImportPipeline<'_>,
        rejects: &mut Rejects<'_>,
    ) -> Result<Vec<(TableName, u64)>> {
        if self.0.values().all(|table| table.keys.is_empty()) {
            return Ok(Vec::new());
        }
        if job.import.tolerates_bad_rows && self.0.values().any(|table| !table.is_complete) {
            let most = limits::CONFLICTING_KEYS;
            let message = format!("{most} or more rows have the key of a different row");
            return Err(Error::new(ErrorKind::Limit, message).with_hint(HINT));
        }
        FileFeeder::new(job).each_table(load, pipeline, |feed, table, pipeline| {
            let definition = table.definition().clone();
            let TableConflicts { keys, first_rows, rejected, .. } =
                self.0.get_mut(&definition.name.key()).ok_or_else(|| unplaced(&definition.name))?;
            let loader = Loader::new(job, &table);
            let mut filter = KeyFilter { loader, keys };
            let mut sink =
                ConflictSink { table, rejects, first_rows, rejected, row: RowBatch::default() };
            let next_table = feed.fill(Some(&definition), pipeline, &mut filter, &mut sink)?;
            sink.table.finish().map(|_| next_table)
        })?;
        // A generated key would be different in the second pass.
        let is_placed = |table: &TableConflicts| {
            table.first_rows.values().filter(|row| row.has_rival).count() == table.keys.len()
        };
        let outcome = |table| match is_placed(&table) {
            true => Ok((table.name, table.rejected)),
            false => Err(unplaced(&table.name)),
        };
        self.0.into_values().map(outcome).collect()
    }
}

fn unplaced(name: &TableName) -> Error {
    Error::invalid(format!("two different rows for {name} have the same key")).with_hint(HINT)
}

/// Passes on only the rows with one of `keys`, and reports each as bad, so that the sink learns its
/// line.
struct KeyFilter<'k> {
    loader: Loader,
    keys: &'k HashSet<EncodedKey>,
}

impl Converter for KeyFilter<'_> {
    type Output = RowBatch;

    fn add(&mut self, row: FileRow<'_>, out: &mut RowBatch) -> Result<()> {
        self.loader.add(row, out)?;
        if out.iter().any(|row| self.keys.contains(row.key)) {
            return Err(Error::invalid("the key is in conflict"));
        }
        out.clear();
        Ok(())
    }
}

struct ConflictSink<'l, 's, 'w> {
    table: TableLoad<'l>,
    rejects: &'s mut Rejects<'w>,
    first_rows: &'s mut HashMap<EncodedKey, FirstRow>,
    rejected: &'s mut u64,
    /// The row that [`KeyFilter`] passed on last.
    row: RowBatch,
}

impl<'s> RecordSink for ConflictSink<'_, 's, '_> {
    type Converter = KeyFilter<'s>;

    fn fork(&self, _: &KeyFilter<'s>) -> Option<KeyFilter<'s>> {
        None
    }

    fn write(&mut self, row: &RowBatch) -> Result<()> {
        self.row.clone_from(row);
        Ok(())
    }

    fn reject(&mut self, bad: BadRow<'_>) -> Result<()> {
        // Without a row, this is one that the first pass has rejected.
        let Some(row) = self.row.iter().next() else { return Ok(()) };
        let hash = foldhash::quality::FixedState::default().hash_one(row.payload);
        let Some(first) = self.first_rows.get_mut(row.key) else {
            let first = FirstRow { place: bad.place.to_string(), hash, has_rival: false };
            self.first_rows.insert(row.key.into(), first);
            return self.table.write(&self.row);
        };
        if first.hash == hash {
            return Ok(());
        }
        first.has_rival = true;
        *self.rejected += 1;
        let message = format!("the row has the same key as a different one in {}", first.place);
        self.rejects.add(BadRow { error: Error::invalid(message).with_hint(HINT), ..bad })
    }
}
