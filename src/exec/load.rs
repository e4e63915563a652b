//! Writing many rows at once. They are built on any thread, then sorted and appended.

use std::sync::{Arc, Mutex};

use super::changes::{self, CHUNK, Changes};
use super::context::ExecContext;
use super::flow::{drain, into_result};
use super::new_row::{RowInput, RowMaker, check_replaceable, default_expiry};
use crate::check::ddl::existing_table;
use crate::cloud;
use crate::codec::{Row, RowHeader, read_expiry, write_row};
use crate::error::{Error, Result};
use crate::eval::index_entries;
use crate::functions::CallContext;
use crate::limits;
use crate::plan::Trees;
use crate::schema::{Catalog, Generated, Table, TableName};
use crate::spill::{Batch, Budget, Record, Sorter};
use crate::storage::StorageTransaction;
use crate::sync::lock;
use crate::value::cast::Conversion;
use crate::value::{Arena, Value};

/// Gives the definition of a table that a [`Load`] is to create.
pub(crate) type TableDefiner<'d> = &'d dyn Fn(&TableName) -> Result<Table>;

/// A bulk write to one or more tables, which is kept whole or not at all.
pub struct Load<'l> {
    run: ExecContext<'l>,
    transaction: &'l mut StorageTransaction,
    namespace: Option<&'l str>,
    definer: Option<TableDefiner<'l>>,
    /// Half of the statement's, as rows and index entries are sorted at the same time.
    budget: Budget,
    /// The version of all its rows, which distinguishes them from the rows that the table had.
    version: Option<u64>,
    /// Whether a table was started and not finished, so that its indexes lack entries.
    is_unfinished: bool,
}

impl<'l> Load<'l> {
    pub(crate) fn new(
        run: ExecContext<'l>,
        transaction: &'l mut StorageTransaction,
        namespace: Option<&'l str>,
        definer: Option<TableDefiner<'l>>,
    ) -> Self {
        let budget = run.budget.shared_by(2);
        Load { run, transaction, namespace, definer, budget, version: None, is_unfinished: false }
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
            self.transaction.put_table(&define(&name)?)?;
        }
        let table = existing_table(&name, self.transaction)?;
        let version = match self.version {
            Some(version) => version,
            None => *self.version.insert(self.transaction.next_version()?),
        };
        let header = RowHeader::new(default_expiry(&table, self.run.now)?, version, self.run.now);
        let before = self.transaction.last_identity(&table.name)?;
        self.is_unfinished = true;
        Ok(TableLoad {
            writer: LoadWriter {
                trees: Trees::of(&table),
                run: self.run,
                transaction: self.transaction,
                entries: Changes::new(&self.budget),
                loaded: Loaded::default(),
                version,
                sequence: Sequence { before, last: Arc::new(Mutex::new(before)) },
            },
            header,
            last_key: Vec::new(),
            unordered: None,
            budget: &self.budget,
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
    budget: &'l Budget,
    is_unfinished: &'l mut bool,
    /// Whether a write failed or panicked, and may have been made in part.
    has_failed: bool,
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
            is_cloud: self.writer.run.cloud.is_some(),
            arena: Arena::new(),
        }
    }

    /// Whether rows must be built in order on one thread, because they use an IDENTITY sequence.
    pub fn is_sequential(&self) -> bool {
        self.definition().identity().is_some()
    }

    /// Takes rows that a [`RowBuilder`] made. Of two with one key, the later stays.
    pub fn write(&mut self, rows: &RowBatch) -> Result<()> {
        let rows = rows.of_load(&self.writer.sequence.last)?;
        let had_failed = std::mem::replace(&mut self.has_failed, true);
        self.write_or_sort(rows).map(|()| self.has_failed = had_failed)
    }

    fn write_or_sort(&mut self, rows: &Batch) -> Result<()> {
        self.writer.run.canceller.check()?;
        let last = rows
            .iter()
            .try_fold(self.last_key.as_slice(), |last, row| (last < row.key).then_some(row.key));
        if let (Some(last), None) = (last, &self.unordered) {
            self.last_key = last.to_vec();
            return self.writer.write(rows.iter());
        }
        let sorter = self.unordered.get_or_insert_with(|| Sorter::new(self.budget.clone()));
        rows.iter().try_for_each(|row| sorter.push(row))
    }

    /// Writes what is left, and the index entries.
    pub fn finish(self) -> Result<Loaded> {
        let TableLoad { mut writer, unordered, is_unfinished, has_failed, .. } = self;
        if has_failed {
            return Err(Error::invalid("the load of a table cannot be finished after a failure"));
        }
        if let Some(sorter) = unordered {
            let mut chunk = Batch::default();
            into_result(drain(sorter.finish(), writer.run.canceller, |row| {
                chunk.push(row);
                if chunk.size() > CHUNK {
                    writer.write_sorted(&mut chunk)?;
                }
                Ok(())
            }))?;
            writer.write_sorted(&mut chunk)?;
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

struct LoadWriter<'l> {
    trees: Trees,
    run: ExecContext<'l>,
    transaction: &'l mut StorageTransaction,
    entries: Changes<'l>,
    loaded: Loaded,
    version: u64,
    sequence: Sequence,
}

/// The last value of the table's IDENTITY column before the load, and now.
struct Sequence {
    before: Option<i128>,
    last: SharedSequence,
}

impl Sequence {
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
    /// Writes and empties a chunk of sorted rows, among which keys may repeat.
    fn write_sorted(&mut self, chunk: &mut Batch) -> Result<()> {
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
        self.write(last_of_each.into_iter())?;
        chunk.clear();
        Ok(())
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
                cloud.charge_write(table, old, Some(new.into()), &run.context(&arena))?;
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

/// Rows that the [`RowBuilder`]s of one [`TableLoad`] have made, which no other load takes.
#[derive(Clone, Debug, Default)]
pub struct RowBatch {
    rows: Batch,
    /// Identifies the load, as each has its own sequence.
    load: Option<SharedSequence>,
}

type SharedSequence = Arc<Mutex<Option<i128>>>;

impl RowBatch {
    /// The encoded rows.
    #[doc(hidden)]
    pub fn iter(&self) -> impl Iterator<Item = Record<'_>> {
        self.rows.iter()
    }

    /// The bytes taken.
    pub fn size(&self) -> usize {
        self.rows.size()
    }

    /// Removes all rows.
    pub fn clear(&mut self) {
        self.rows.clear();
    }

    #[inline]
    fn of_load(&self, load: &SharedSequence) -> Result<&Batch> {
        match self.rows.is_empty() || self.load.as_ref().is_some_and(|it| Arc::ptr_eq(it, load)) {
            true => Ok(&self.rows),
            false => Err(Error::invalid("the rows were built for another load")),
        }
    }

    #[inline]
    fn for_load(&mut self, load: &SharedSequence) -> Result<&mut Batch> {
        if self.of_load(load)?.is_empty() {
            self.load = Some(Arc::clone(load));
        }
        Ok(&mut self.rows)
    }
}

/// Checks and encodes rows for a [`TableLoad`]. Values are converted as for JSON text.
pub struct RowBuilder {
    table: Arc<Table>,
    header: RowHeader<'static>,
    sequence: SharedSequence,
    /// Whether rows must be within the limits of Oracle's cloud.
    is_cloud: bool,
    arena: Arena,
}

impl RowBuilder {
    /// Makes the next rows expire at `hour` since 1970, or never, whatever the table's TTL.
    pub fn set_expiry(&mut self, hour: Option<u32>) {
        self.header.expiry = hour;
    }

    /// Adds the row whose columns are the fields of `document`.
    pub fn add_document(&mut self, document: Value<'_>, rows: &mut RowBatch) -> Result<()> {
        self.arena.reset();
        let mut given = RowInput::nothing(&self.table, &self.arena);
        given.add_fields(&self.table, document, false, &self.arena)?;
        self.add(given, rows)
    }

    /// Adds the row with these values in the table's columns; [`Value::Empty`] gives none.
    pub fn add_columns(&mut self, values: &[Value<'_>], rows: &mut RowBatch) -> Result<()> {
        self.arena.reset();
        let given = RowInput::nothing(&self.table, &self.arena);
        given.columns.iter_mut().zip(values).for_each(|(column, value)| *column = *value);
        self.add(given, rows)
    }

    fn add<'a>(&'a self, given: RowInput<'a>, rows: &mut RowBatch) -> Result<()> {
        let (table, arena) = (&*self.table, &self.arena);
        let mut shared = table.identity().map(|_| lock(&self.sequence));
        let mut unused = None;
        let sequence = shared.as_deref_mut().unwrap_or(&mut unused);
        let mut maker = RowMaker { table, rule: Conversion::Load, sequence, restores: true };
        rows.for_load(&self.sequence)?.write(|out| {
            let start = out.len();
            let slots = maker.make(given, arena, out)?;
            let key_end = out.len();
            write_row(self.header, slots, out)?;
            // Checked here, where the caller knows which line of its file this is.
            let row = Row { key: &out[start..key_end], body: &out[key_end..] };
            let context = CallContext {
                arena,
                now_millis: self.header.modified_at,
                arithmetic: Default::default(),
                canceller: None,
            };
            for index in &table.indexes {
                index_entries(table, index, row, &context)?;
            }
            if self.is_cloud {
                cloud::limits::check_row(table, row, &context)?;
            }
            Ok(Some(key_end))
        })
    }
}
