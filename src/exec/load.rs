//! Writing many rows at once. They are built on any thread, then sorted and appended.

use std::fmt;
use std::sync::{Arc, Mutex};

use super::changes::{self, CHUNK, Changes};
use super::context::ExecContext;
use super::new_row::{check_replaceable, row_header};
use super::row_builder::{RowBatch, RowBuilder, SharedSequence, generate_keys, identity_key};
use crate::check::ddl::existing_table;
use crate::codec::{Row, RowHeader, read_expiry};
use crate::error::{Error, Result};
use crate::limits;
use crate::plan::Trees;
use crate::schema::{Catalog, Generated, Table, TableName};
use crate::spill::{Batch, Budget, Record, Sorted, Sorter, compare_keys};
use crate::storage::StorageTransaction;
use crate::sync::lock;
use crate::value::Arena;
use crate::worker_pool::WorkerPool;

/// Chunks of sorted rows that may wait to be written.
const CHUNKS_AHEAD: usize = 4;

/// Gives the definition of a table that a [`Load`] is to create.
pub(crate) type TableDefiner<'d> = &'d dyn Fn(&TableName) -> Result<Table>;

/// A bulk write to one or more tables, which is kept whole or not at all.
pub struct Load<'l> {
    run: ExecContext<'l>,
    transaction: &'l mut StorageTransaction,
    namespace: Option<&'l str>,
    definer: Option<TableDefiner<'l>>,
    /// For sorting index entries, while the rows are still held.
    entry_budget: Budget,
    /// The version of all its rows, which distinguishes them from the rows that the table had.
    version: Option<u64>,
    /// Whether a table was started and not finished, so that its indexes lack entries.
    is_unfinished: bool,
}

impl fmt::Debug for Load<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Load").field("namespace", &self.namespace).finish_non_exhaustive()
    }
}

impl<'l> Load<'l> {
    pub(crate) fn new(
        run: ExecContext<'l>,
        transaction: &'l mut StorageTransaction,
        namespace: Option<&'l str>,
        definer: Option<TableDefiner<'l>>,
    ) -> Self {
        let entry_budget = run.budget.shared_by(2);
        Load {
            run,
            transaction,
            namespace,
            definer,
            entry_budget,
            version: None,
            is_unfinished: false,
        }
    }

    pub(crate) fn check_finished(&self) -> Result<()> {
        if self.is_unfinished {
            return Err(Error::invalid("the load of a table was not finished"));
        }
        Ok(())
    }

    /// Starts on a table. It must be [finished](TableLoad::finish) before the next.
    pub fn table(&mut self, name: &str) -> Result<TableLoad<'_>> {
        self.check_finished()?;
        let name = TableName::parse(name, self.namespace);
        if let Some(define) = self.definer
            && self.transaction.table(&name)?.is_none()
        {
            self.transaction.add_table(&define(&name)?, self.run.budget)?;
        }
        let table = existing_table(&name, self.transaction)?;
        let version = match self.version {
            Some(version) => version,
            None => *self.version.insert(self.transaction.next_version()?),
        };
        let header = row_header(&table, None, None, version, self.run.now)?;
        let before = self.transaction.last_identity(&table.name)?;
        self.is_unfinished = true;
        Ok(TableLoad {
            writer: LoadWriter {
                trees: Trees::of(&table),
                run: self.run,
                transaction: self.transaction,
                entries: Changes::new(&self.entry_budget),
                loaded: Loaded::default(),
                version,
                sequence: IdentitySequence { before, last: Arc::new(Mutex::new(before)) },
            },
            header,
            last_key: Vec::new(),
            unordered: None,
            is_unfinished: &mut self.is_unfinished,
            has_failed: false,
        })
    }
}

/// What was written to a table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Loaded {
    /// The rows that were given.
    pub rows: u64,
    /// How many of them replaced a row, stored or given earlier.
    pub replaced: u64,
    /// The encoded keys for which the load was given two different rows, of which the later stayed.
    /// A key may be listed twice, and the list ends at [`limits::CONFLICTING_KEYS`].
    pub conflicts: Vec<Box<[u8]>>,
}

impl Loaded {
    /// Notes that `new` replaces `old`, which was given to the same load.
    fn compare(&mut self, old: Record<'_>, new: Record<'_>) {
        if old.payload != new.payload && self.conflicts.len() < limits::CONFLICTING_KEYS {
            self.conflicts.push(new.key.into());
        }
    }
}

/// The part of a [`Load`] that writes to one table.
pub struct TableLoad<'l> {
    writer: LoadWriter<'l>,
    header: RowHeader<'static>,
    /// Rows are written directly while their keys ascend. After the first that does not, they are
    /// sorted first.
    last_key: Vec<u8>,
    unordered: Option<Sorter>,
    is_unfinished: &'l mut bool,
    /// Whether a write failed or panicked, and may have been made in part.
    has_failed: bool,
}

impl fmt::Debug for TableLoad<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TableLoad").field("table", &self.definition().name).finish_non_exhaustive()
    }
}

impl TableLoad<'_> {
    /// The table.
    pub(crate) fn definition(&self) -> &Arc<Table> {
        &self.writer.trees.table
    }

    /// A builder of rows for this table, for one thread.
    pub fn builder(&self) -> RowBuilder {
        let (table, sequence) =
            (Arc::clone(self.definition()), Arc::clone(&self.writer.sequence.last));
        RowBuilder {
            table,
            header: self.header,
            sequence,
            defers_keys: false,
            is_cloud: self.writer.run.cloud.is_some(),
            arena: Arena::new(),
        }
    }

    /// A builder whose rows may be built out of order, if the table allows that. It leaves an
    /// IDENTITY key to [`write`](Self::write), and refuses a row that gives one.
    pub(crate) fn unordered_builder(&self) -> Option<RowBuilder> {
        let defers_keys = identity_key(self.definition()).is_some();
        (defers_keys || !self.is_sequential()).then(|| RowBuilder { defers_keys, ..self.builder() })
    }

    /// Whether rows must be built in order on one thread, because they use an IDENTITY sequence.
    pub fn is_sequential(&self) -> bool {
        self.definition().identity().is_some()
    }

    /// Takes rows that a [`RowBuilder`] made. Of two with one key, the later stays.
    pub fn write(&mut self, rows: &RowBatch) -> Result<()> {
        let (sequence, lacks_keys) = (&self.writer.sequence.last, rows.lacks_keys);
        let rows = rows.of_load(sequence)?;
        let keyed =
            lacks_keys.then(|| generate_keys(self.definition(), sequence, rows)).transpose()?;
        let had_failed = std::mem::replace(&mut self.has_failed, true);
        self.write_or_sort(keyed.as_ref().unwrap_or(rows)).map(|()| self.has_failed = had_failed)
    }

    fn write_or_sort(&mut self, rows: &Batch) -> Result<()> {
        self.writer.run.canceller.check()?;
        if self.unordered.is_none()
            && let Some(last) = last_if_ascending(&self.last_key, rows)
        {
            self.last_key = last.to_vec();
            return self.writer.write(rows.iter());
        }
        // A load has no other operators, so its sort takes the memory of two.
        let budget = self.writer.run.budget;
        let new_sorter = || Sorter::new(Budget { memory: 2 * budget.memory, ..budget.clone() });
        let sorter = self.unordered.get_or_insert_with(new_sorter);
        rows.iter().try_for_each(|row| sorter.push(row))
    }

    /// Writes what is left, and the index entries.
    pub fn finish(self) -> Result<Loaded> {
        let TableLoad { mut writer, unordered, is_unfinished, has_failed, .. } = self;
        if has_failed {
            return Err(Error::invalid("the load of a table cannot be finished after a failure"));
        }
        if let Some(sorter) = unordered {
            writer.write_sorted(sorter.finish())?;
        }
        let LoadWriter { trees, run, transaction, entries, loaded, sequence, .. } = writer;
        entries.apply(&trees, run, transaction)?;
        if trees.table.identity().is_some() {
            transaction.set_last_identity(&trees.table.name, sequence.last())?;
        }
        *is_unfinished = false;
        Ok(loaded)
    }
}

/// The last key of `rows`, or else `before`, if each key is greater than the one before it.
fn last_if_ascending<'k>(before: &'k [u8], rows: &'k Batch) -> Option<&'k [u8]> {
    rows.iter().try_fold(before, |last, row| compare_keys(last, row.key).is_lt().then_some(row.key))
}

struct LoadWriter<'l> {
    trees: Trees,
    run: ExecContext<'l>,
    transaction: &'l mut StorageTransaction,
    entries: Changes<'l>,
    loaded: Loaded,
    version: u64,
    sequence: IdentitySequence,
}

/// The last value of the table's IDENTITY column before the load, and now.
struct IdentitySequence {
    before: Option<i128>,
    last: SharedSequence,
}

impl IdentitySequence {
    fn last(&self) -> Option<i128> {
        *lock(&self.last)
    }

    fn check_replaceable(&self, table: &Table, row: Record<'_>) -> Result<()> {
        // A GENERATED ALWAYS sequence skips past the loaded values, so it cannot collide with them.
        if table.identity().is_none_or(|(_, identity)| identity.when == Generated::Always) {
            return Ok(());
        }
        check_replaceable(table, Row { key: row.key, body: row.payload }, self.before, self.last())
    }
}

impl LoadWriter<'_> {
    /// Writes all of `sorted`. If there are threads, another gathers the rows into chunks.
    fn write_sorted(&mut self, mut sorted: Sorted) -> Result<()> {
        let mut gather = move |mut chunk: Batch| -> Result<_> {
            chunk.clear();
            while let Some(row) = sorted.current().filter(|_| chunk.size() <= CHUNK) {
                chunk.push(row);
                sorted.advance()?;
            }
            let has_repeats = last_if_ascending(&[], &chunk).is_none();
            Ok((chunk, has_repeats))
        };
        let is_alone = self.run.budget.threads < 2;
        let mut write = |gathered: Result<(Batch, bool)>| -> Result<_> {
            let (chunk, has_repeats) = gathered?;
            self.run.canceller.check()?;
            if has_repeats { self.write_last_of_each(&chunk) } else { self.write(chunk.iter()) }?;
            Ok(Some(chunk).filter(|chunk| !chunk.is_empty()))
        };
        let pool = &WorkerPool::new(CHUNKS_AHEAD);
        if is_alone {
            let mut chunk = Batch::default();
            while let Some(written) = write(gather(chunk))? {
                chunk = written;
            }
            return Ok(());
        }
        (0..CHUNKS_AHEAD).for_each(|position| pool.add(position, Batch::default()));
        pool.run([move || pool.work(gather)], || {
            for position in CHUNKS_AHEAD.. {
                match pool.next_result()?.map(&mut write).transpose()?.flatten() {
                    Some(written) => pool.add(position, written),
                    None => break,
                }
            }
            Ok(())
        })
    }

    /// Writes sorted rows among which keys repeat.
    fn write_last_of_each(&mut self, chunk: &Batch) -> Result<()> {
        let all: Vec<_> = chunk.iter().collect();
        let last_of_each: Vec<_> =
            all.chunk_by(|a, b| a.key == b.key).filter_map(<[_]>::last).copied().collect();
        for pair in all.windows(2).filter(|pair| pair[0].key == pair[1].key) {
            self.sequence.check_replaceable(&self.trees.table, pair[0])?;
            self.loaded.compare(pair[0], pair[1]);
        }
        let repeated = (all.len() - last_of_each.len()) as u64;
        self.loaded.rows += repeated;
        self.loaded.replaced += repeated;
        self.write(last_of_each.into_iter())
    }

    /// Writes rows whose keys ascend.
    fn write<'r>(&mut self, rows: impl Iterator<Item = Record<'r>> + Clone) -> Result<()> {
        let LoadWriter { trees, run, transaction, entries, loaded, version, sequence } = self;
        let (table, mut arena, mut batch) = (&*trees.table, Arena::new(), Batch::default());
        let mut change_entries = |row: Record<'_>, is_new: bool| {
            arena.reset();
            batch.clear();
            let (row, context) =
                (Some(Row { key: row.key, body: row.payload }), run.context(&arena));
            let (old, new) = if is_new { (None, row) } else { (row, None) };
            changes::replace_entries(
                table,
                table.indexes.iter().enumerate(),
                old,
                new,
                &context,
                &mut batch,
            )?;
            entries.extend(&batch)
        };
        let id = transaction.open(&trees.names[0])?;
        if let Some(cloud) = run.cloud {
            for new in rows.clone() {
                let (stored, arena) = (transaction.tree(id).get(new.key)?, Arena::new());
                let old = stored.as_ref().map(|body| Row { key: new.key, body: body.bytes() });
                let old = old.filter(|old| run.is_live(old.body));
                cloud.charge_write(table, old, Some(new.into()), false, &run.context(&arena))?;
            }
        }
        // A row that replaces another is written again, with the other's time of creation.
        let (mut count, mut new_rows, mut renewed) = (0, rows.clone(), Batch::default());
        transaction.change(id, |tree| {
            tree.apply(rows.clone().inspect(|_| count += 1), |old| {
                let new = new_rows.find(|new| new.key == old.key);
                if let Some(new) = new.filter(|_| run.is_live(old.payload)) {
                    loaded.replaced += 1;
                    sequence.check_replaceable(table, old)?;
                    let (header, start) = (Row::from(old).header()?, renewed.size());
                    renewed.write(|out| {
                        out.extend_from_slice(new.key);
                        let key_end = out.len();
                        Row::from(new)
                            .write_created_at(header.created_at, out)
                            .map(|()| Some(key_end))
                    })?;
                    if let Some(new) = renewed.at(start).filter(|_| header.version == *version) {
                        loaded.compare(old, new);
                    }
                }
                change_entries(old, false)
            })?;
            tree.apply(renewed.iter(), |_| Ok(()))
        })?;
        loaded.rows += count;
        if let Some(hour) = rows.clone().filter_map(|row| read_expiry(row.payload)).min() {
            transaction.lower_earliest_expiry(&table.name, hour)?;
        }
        if table.indexes.is_empty() {
            return Ok(());
        }
        let mut renewed = renewed.iter().peekable();
        rows.into_iter().try_for_each(|row| {
            change_entries(renewed.next_if(|it| it.key == row.key).unwrap_or(row), true)
        })
    }
}
