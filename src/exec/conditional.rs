//! Conditional puts and deletes, applied atomically.
//!
//! No two may have the same key, so each is evaluated against the stored rows alone.

use std::sync::Arc;

use foldhash::HashSet;

use super::changes::{self, Changes};
use super::context::ExecContext;
use super::keyed::{StoredRow, key_prefix};
use super::new_row::{RowInput, RowMaker, check_replaceable, last_identity, row_header};
use crate::cancel::Canceller;
use crate::cloud::{self, BatchBill, Cloud};
use crate::codec::{Row, RowHeader, damaged, field_order, write_row};
use crate::error::{Error, Result};
use crate::eval::{stored_values, with_field};
use crate::plan::Trees;
use crate::schema::{Column, Generator, Place, Table, Ttl};
use crate::spill::Batch;
use crate::storage::StorageTransaction;
use crate::value::cast::Conversion;
use crate::value::{Arena, OwnedValue, Value, ordered};

/// A put or a delete of one row.
#[derive(Clone, Debug)]
pub struct KeyedWrite<'a> {
    /// The table, as the database defines it now.
    pub table: Arc<Table>,
    /// What to do.
    pub action: KeyedAction<'a>,
    /// When to do it.
    pub condition: WriteCondition,
    /// Whether all the writes are aborted if this one's condition fails.
    pub is_required: bool,
    /// Whether to return the existing row.
    pub returns_existing: bool,
}

/// What a [`KeyedWrite`] does.
#[derive(Clone, Copy, Debug)]
pub enum KeyedAction<'a> {
    /// Writes a whole row. Its counters stay as they were.
    Put {
        /// An object with its columns.
        row: Value<'a>,
        /// The row as it was given, with a record for each object whose field order is to be kept.
        original: Value<'a>,
        /// Its TTL, if not the table's.
        ttl: Option<Ttl>,
        /// Whether it takes over the expiry of a row that it replaces.
        keeps_expiry: bool,
        /// JSON text to keep as its last-write metadata.
        metadata: Option<&'a str>,
    },
    /// Deletes the row whose key columns are the fields of this object.
    Delete(Value<'a>),
}

/// The precondition of a [`KeyedWrite`] on the row with its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteCondition {
    /// Nothing.
    Always,
    /// That there is none.
    Absent,
    /// That there is one.
    Present,
    /// That it has this version.
    Version(u64),
}

impl WriteCondition {
    fn holds(self, row: Option<Row<'_>>) -> Result<bool> {
        Ok(match (self, row) {
            (WriteCondition::Always, _)
            | (WriteCondition::Absent, None)
            | (WriteCondition::Present, Some(_)) => true,
            (WriteCondition::Version(version), Some(row)) => row.header()?.version == version,
            _ => false,
        })
    }
}

/// The result of a [`KeyedWrite`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KeyedOutcome {
    /// Whether a row was put or deleted.
    pub is_done: bool,
    /// The version of the row that was put.
    pub version: Option<u64>,
    /// The value that its IDENTITY or UUID column was given.
    pub generated: Option<OwnedValue>,
    /// The existing row, if that was asked for.
    pub existing: Option<StoredRow>,
}

/// The result of several [`KeyedWrite`]s.
#[derive(Clone, Debug, PartialEq)]
pub enum KeyedOutcomes {
    /// The outcome of each.
    Applied(Vec<KeyedOutcome>),
    /// Nothing changed, because the required write at this position was not done.
    Aborted(usize, KeyedOutcome),
}

/// Does `writes`, whose rows must be in one hierarchy and have one shard key.
pub fn write_all(
    writes: &[KeyedWrite<'_>],
    run: ExecContext<'_>,
    transaction: &mut StorageTransaction,
) -> Result<KeyedOutcomes> {
    let (mut tables, mut arena) = (Vec::<PendingChanges<'_>>::new(), Arena::new());
    let (mut outcomes, mut shard) = (Vec::with_capacity(writes.len()), None);
    let mut bill = run.cloud.map(|cloud| BatchBill::new(&cloud.meter));
    for write in writes {
        run.canceller.check()?;
        arena.reset();
        let known = tables.iter().position(|it| it.trees.table.name == write.table.name);
        let position = known.unwrap_or(tables.len());
        if known.is_none() {
            tables.push(PendingChanges::new(&write.table, run, transaction)?);
        }
        let (key, outcome) = tables[position].add(write, run, &arena, transaction)?;
        if let Some(bill) = &mut bill {
            bill.add(&key, write.is_required && !outcome.is_done);
        }
        if writes.len() > 1 {
            let own = (write.table.name.root().key(), shard_key(&write.table, &key)?.to_vec());
            if *shard.get_or_insert_with(|| own.clone()) != own {
                let rule = "rows that are written together need one root table and one shard key";
                return Err(Error::invalid(rule));
            }
            if !tables[position].keys.insert(key) {
                return Err(Error::invalid("rows that are written together need different keys"));
            }
        }
        outcomes.push(outcome);
    }
    bill.into_iter().for_each(BatchBill::finish);
    let unmet =
        writes.iter().zip(&outcomes).position(|(write, it)| write.is_required && !it.is_done);
    if let Some(position) = unmet {
        return Ok(KeyedOutcomes::Aborted(position, outcomes.swap_remove(position)));
    }
    // Stopping between two tables would leave half of the writes done.
    let run = ExecContext { canceller: &Canceller::default(), ..run };
    tables.into_iter().try_for_each(|table| table.apply(run, transaction))?;
    Ok(KeyedOutcomes::Applied(outcomes))
}

fn shard_key<'k>(table: &Table, key: &'k [u8]) -> Result<&'k [u8]> {
    ordered::prefix(key, table.shard_key_len).ok_or_else(damaged)
}

/// The changes to one table that are computed but not yet applied.
struct PendingChanges<'b> {
    trees: Trees,
    changes: Changes<'b>,
    keys: HashSet<Vec<u8>>,
    stored_identity: Option<i128>,
    last_identity: Option<i128>,
}

/// A row to put, before it is combined with the existing one.
struct NewRow<'a> {
    slots: &'a [Value<'a>],
    original: Value<'a>,
    ttl: Option<Ttl>,
    keeps_expiry: bool,
    metadata: Option<&'a str>,
    generated: Option<&'a Column>,
    last_identity: Option<i128>,
}

impl<'b> PendingChanges<'b> {
    fn new(
        table: &Arc<Table>,
        run: ExecContext<'b>,
        transaction: &StorageTransaction,
    ) -> Result<Self> {
        let last_identity = last_identity(table, transaction)?;
        Ok(PendingChanges {
            trees: Trees::of(table),
            changes: Changes::new(run.budget),
            keys: HashSet::default(),
            stored_identity: last_identity,
            last_identity,
        })
    }

    /// Computes the changes of `write`, and returns its key too.
    fn add<'a>(
        &mut self,
        write: &'a KeyedWrite<'a>,
        run: ExecContext<'_>,
        arena: &'a Arena,
        transaction: &mut StorageTransaction,
    ) -> Result<(Vec<u8>, KeyedOutcome)> {
        let table = &*write.table;
        let (key, new) = self.prepare(write, arena)?;
        let (rows, version) =
            (transaction.open_for_keys(&self.trees.names[0])?, transaction.next_version()?);
        let stored = transaction.tree(rows).get(&key)?;
        let old = stored.as_ref().map(|body| Row { key: &key, body: body.bytes() });
        let live = old.filter(|row| run.is_live(row.body));
        let existing = live.filter(|_| write.returns_existing);
        let mut outcome = KeyedOutcome {
            is_done: write.condition.holds(live)? && (new.is_some() || live.is_some()),
            existing: existing.map(|row| StoredRow::read(table, row, arena)).transpose()?,
            ..KeyedOutcome::default()
        };
        if let Some(cloud) = run.cloud {
            cloud::limits::check_key(table, &key, arena)?;
            charge_for_read(cloud, write, existing, outcome.is_done)?;
        }
        if outcome.is_done {
            if let Some((new, replaced)) = new.as_ref().zip(live) {
                check_replaceable(table, replaced, self.last_identity, new.last_identity)?;
            }
            let body =
                new.as_ref().map(|new| new.body(table, live, version, run, arena)).transpose()?;
            let row = body.as_ref().map(|body| Row { key: &key, body });
            let (context, mut batch) = (run.context(arena), Batch::default());
            changes::replace(table, old, row, &context, &mut batch)?;
            if let Some(cloud) = run.cloud {
                let sets_ttl = new.as_ref().is_some_and(|new| !new.keeps_expiry);
                cloud.charge_write(table, live, row, sets_ttl, &context)?;
            }
            self.changes.extend(&batch)?;
            if let Some((new, row)) = new.zip(row) {
                let generated = new.generated.map(|column| row.column(column, arena));
                outcome.generated = generated.transpose()?.map(OwnedValue::from);
                outcome.version = Some(version);
                self.last_identity = new.last_identity;
            }
        }
        Ok((key, outcome))
    }

    /// The key of `write`, and its row if it is a put.
    fn prepare<'a>(
        &self,
        write: &'a KeyedWrite<'a>,
        arena: &'a Arena,
    ) -> Result<(Vec<u8>, Option<NewRow<'a>>)> {
        let table = &*write.table;
        let (row, original, ttl, keeps_expiry, metadata) = match write.action {
            KeyedAction::Delete(key) => {
                return Ok((key_prefix(table, key, table.key.len(), arena)?.0, None));
            }
            KeyedAction::Put { row, original, ttl, keeps_expiry, metadata } => {
                (row, original, ttl, keeps_expiry, metadata)
            }
        };
        let mut given = RowInput::nothing(table, arena);
        given.add_fields(table, row, arena)?;
        let mut generated = None;
        for (column, value) in table.columns.iter().zip(given.columns.iter_mut()) {
            if column.generator == Some(Generator::Counter) {
                *value = Value::Empty;
            } else if column.is_generated() && value.is_nothing() {
                generated = Some(column);
            }
        }
        let (mut key, mut last_identity) = (Vec::new(), self.last_identity);
        let slots = RowMaker {
            table,
            rule: Conversion::Load,
            sequence: &mut last_identity,
            restores: false,
        }
        .make(given, arena, &mut key)?;
        Ok((
            key,
            Some(NewRow { slots, original, ttl, keeps_expiry, metadata, generated, last_identity }),
        ))
    }

    fn apply(self, run: ExecContext<'_>, transaction: &mut StorageTransaction) -> Result<()> {
        self.changes.apply(&self.trees, run, transaction)?;
        if self.last_identity == self.stored_identity {
            return Ok(());
        }
        transaction.set_last_identity(&self.trees.table.name, self.last_identity)
    }
}

impl<'a> NewRow<'a> {
    /// Its stored form, in place of `old`.
    fn body(
        &self,
        table: &'a Table,
        old: Option<Row<'a>>,
        version: u64,
        run: ExecContext<'_>,
        arena: &'a Arena,
    ) -> Result<Vec<u8>> {
        let expiry = match (old, self.ttl.or(table.ttl)) {
            (Some(_), _) if self.keeps_expiry => None,
            (_, Some(ttl)) => Some(ttl.expiry(run.now)?),
            (_, None) => Some(None),
        };
        let slots = arena.alloc_slice_copy(self.slots);
        if let Some(old) = old {
            keep_counters(table, stored_values(table, old, arena)?, slots, arena)?;
        }
        let mut body = Vec::with_capacity(512);
        let header = row_header(table, expiry, old, version, run.now)?;
        write_row(RowHeader { metadata: self.metadata, ..header }, slots, &mut body)?;
        match self.original {
            // The table gives its columns their order.
            Value::Record(columns) if !table.json_collection => {
                field_order::write(columns.values(), &mut body)
            }
            whole => field_order::write([whole].into_iter(), &mut body),
        }
        Ok(body)
    }
}

/// Charges for the read that `write` makes. `existing` is the row that it was asked to report.
fn charge_for_read(
    cloud: &Cloud,
    write: &KeyedWrite<'_>,
    existing: Option<Row<'_>>,
    is_done: bool,
) -> Result<()> {
    // The row is not returned to a client that gave its current version.
    let returned =
        existing.filter(|_| !(is_done && matches!(write.condition, WriteCondition::Version(_))));
    let is_blind = write.condition == WriteCondition::Always
        && matches!(write.action, KeyedAction::Put { .. });
    if is_blind && returned.is_none() {
        Ok(())
    } else {
        cloud.charge_lookup(&write.table, returned, true)
    }
}

/// Only UPDATE changes an MR_COUNTER.
fn keep_counters<'a>(
    table: &'a Table,
    old: &[Value<'a>],
    new: &mut [Value<'a>],
    arena: &'a Arena,
) -> Result<()> {
    for column in &table.columns {
        if let (Some(Generator::Counter), Place::Stored(slot)) = (&column.generator, column.place) {
            new[slot] = old[slot];
        }
    }
    for counter in &table.json_counters {
        let count = counter.path.iter().try_fold(old[counter.slot], |it, name| it.field(name));
        if let Some(count) = count {
            new[counter.slot] = with_field(new[counter.slot], &counter.path, count, arena)?;
        }
    }
    Ok(())
}
