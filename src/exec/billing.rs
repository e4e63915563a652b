//! Charging for the rows that a scan reads, as Oracle's cloud would.

use std::sync::Mutex;

use foldhash::{HashMap, HashSet};

use super::context::ExecContext;
use super::flow::{Flow, Halt};
use super::orphans::Orphans;
use super::ranges;
use crate::check::{JoinedRelative, TypedExpr};
use crate::cloud::{Cloud, partition, row_kb};
use crate::codec::{Row, damaged, row_tree};
use crate::error::Result;
use crate::eval::{Evaluator, Scope};
use crate::plan::{AccessPath, Billing, Pipeline, Stage};
use crate::schema::Catalog;
use crate::spill::Batch;
use crate::storage::{KeyRange, StorageTransaction, Tree};
use crate::sync::lock;
use crate::value::{Arena, ordered};

/// Charges for the rows of one scan of a pipeline.
pub(super) struct Biller<'b> {
    cloud: &'b Cloud,
    billing: &'b Billing,
    pipeline: &'b Pipeline,
    run: ExecContext<'b>,
    trees: &'b [Tree<'b>],
    /// The only partition that is read.
    partition: Option<u64>,
    /// The KB that the meter showed when the scan began.
    kb_before: u64,
    memory: Mutex<JoinMemory>,
    /// The keys of the rows whose later index entries a DELETE does not meet.
    deleted: Mutex<HashSet<Vec<u8>>>,
}

/// What Oracle remembers from one row of a join to the next.
#[derive(Default)]
struct JoinMemory {
    /// By source, the key of the ancestor that it holds.
    ancestors: HashMap<usize, Vec<u8>>,
    /// Whether it is skipping the keys below a descendant that failed its ON.
    is_skipping: bool,
    /// Whether the next key is the last that it reads.
    is_ending: bool,
}

impl<'b> Biller<'b> {
    pub fn of(
        pipeline: &'b Pipeline,
        run: ExecContext<'b>,
        trees: &'b [Tree<'b>],
    ) -> Result<Option<Self>> {
        let Some((cloud, billing)) = run.cloud.zip(pipeline.billing.as_deref()) else {
            return Ok(None);
        };
        let kb_before = cloud.meter.reading().read_kb;
        let mut partition = cloud.trial.and_then(|trial| trial.partition);
        if let Some(access) = &billing.shard_key {
            let (arena, mut found) = (Arena::new(), Batch::default());
            ranges::find(access, &mut Evaluator::new(run.scope(), &arena), &mut found)?;
            let only = found.iter().next().filter(|_| found.iter().count() == 1);
            partition = only.and_then(|range| partition_of(pipeline, range.key).ok());
        }
        let (memory, deleted) = Default::default();
        Ok(Some(Biller {
            cloud,
            billing,
            pipeline,
            run,
            trees,
            partition,
            kb_before,
            memory,
            deleted,
        }))
    }

    /// Charges for a key or an index `entry` of the first table, which leads to `row`. Returns
    /// whether Oracle meets it at all; if not, the row is in no result.
    #[cold]
    pub fn first(&self, entry: &[u8], row: Row<'_>) -> Flow<bool> {
        let (source, arena) = (self.pipeline.source, Arena::new());
        if !self.run.is_live(row.body) || lock(&self.deleted).contains(row.key) {
            return Ok(false);
        }
        let scope = self.run.scope().with_row(source, row, &arena);
        if self.partition.is_none() || self.partition == Some(partition_of(self.pipeline, row.key)?)
        {
            return self.entry(source, entry, row, scope);
        }
        // An index has the entries of all partitions.
        let conditions = &self.billing.sources[source].range_conditions;
        let is_met = self.pipeline.access.index.is_some() && all_hold(conditions, scope);
        self.charge_kb(u64::from(is_met))?;
        Ok(false)
    }

    /// As [`first`](Self::first), for any of the comma-joined tables. `scope` has the row.
    #[cold]
    pub fn entry(&self, source: usize, entry: &[u8], row: Row<'_>, scope: Scope<'_>) -> Flow<bool> {
        let billed = &self.billing.sources[source];
        let is_met = all_hold(&billed.range_conditions, scope);
        if is_met {
            let passes = all_hold(&billed.entry_conditions, scope)
                && billed
                    .element_filter
                    .as_ref()
                    .map_or(Ok(true), |it| admits(it, entry, scope))?;
            self.charge(source, Some(row).filter(|_| passes))?;
            if passes && billed.deleted_if.as_ref().is_some_and(|it| all_hold(it, scope)) {
                lock(&self.deleted).insert(row.key.to_vec());
            }
        }
        Ok(is_met)
    }

    /// Charges for the row of an ancestor. Oracle keeps one that `meets_on` for its next children.
    #[cold]
    pub fn ancestor(&self, source: usize, found: Option<Row<'_>>, meets_on: bool) -> Flow {
        let kept = found.filter(|_| meets_on).map(|row| row.key.to_vec());
        let before = lock(&self.memory).ancestors.insert(source, kept.unwrap_or_default());
        let new = found.filter(|row| before.is_none_or(|before| before != row.key));
        new.map_or(Ok(()), |row| self.charge(source, Some(row)))
    }

    /// Charges for a `row` of `child`, and for the keys below `child` that join nothing, up to its
    /// next row under `parent`. Without a row, those before its first.
    #[cold]
    pub fn descendant(
        &self,
        parent: &[u8],
        child: &JoinedRelative,
        row: Option<Row<'_>>,
        meets_on: bool,
    ) -> Flow {
        if row.is_some() {
            self.charge(child.source, row)?;
        }
        if child.descendants.is_empty() {
            return Ok(());
        }
        let is_skipping = !meets_on && self.billing.sources[child.source].is_in_chain;
        lock(&self.memory).is_skipping = is_skipping;
        if is_skipping {
            return Ok(());
        }
        let orphans = Orphans { run: self.run, trees: self.trees, is_met: &|_| Ok(true) };
        let mut gap = KeyRange::with_prefix(parent);
        if let Some(row) = row {
            gap.start = KeyRange::with_prefix(row.key).end;
        }
        orphans.end_at_first_row(child.source, &mut gap)?;
        if let Some(row) = row.filter(|_| !meets_on) {
            gap.start = row.key.to_vec();
        }
        self.charge_kb(orphans.count(&child.descendants, &gap)?)
    }

    /// Takes the `outcome` of a result whose last row has no descendants. Oracle knows that only from
    /// the next key, so a trial that has enough goes on to it.
    #[cold]
    pub fn childless(&self, outcome: Flow) -> Flow {
        if matches!(outcome, Err(Halt::Enough)) && self.cloud.trial.is_some() {
            lock(&self.memory).is_ending = true;
            return Ok(());
        }
        outcome
    }

    /// Charges for the orphans that follow `row` of the first table in its partition, in a range of
    /// its keys that stops at `end`. After a row that fails on its key, Oracle skips them.
    #[cold]
    pub fn orphans_after(&self, row: Row<'_>, end: &[u8]) -> Flow {
        let (pipeline, arena) = (self.pipeline, Arena::new());
        let children = pipeline.stages.iter().find_map(|stage| match stage {
            Stage::Descendants(target, children) if *target == pipeline.source => Some(children),
            _ => None,
        });
        let scope = self.run.scope().with_row(pipeline.source, row, &arena);
        let conditions = &self.billing.sources[pipeline.source].entry_conditions;
        let Some(children) = children.filter(|_| all_hold(conditions, scope)) else {
            return Ok(());
        };
        let own = partition_of(pipeline, row.key)?;
        let is_met = &|key: &[u8]| Ok(partition_of(pipeline, key)? == own);
        let orphans = Orphans { run: self.run, trees: self.trees, is_met };
        let mut gap = KeyRange { start: KeyRange::with_prefix(row.key).end, end: end.to_vec() };
        orphans.end_at_first_row(pipeline.source, &mut gap)?;
        let (columns, is_skipping) = (pipeline.table().key.len(), lock(&self.memory).is_skipping);
        self.charge_kb(orphans.up_to_a_child(children, gap, columns, is_skipping)?)
    }

    fn charge(&self, source: usize, row: Option<Row<'_>>) -> Flow {
        let row = row.filter(|_| self.billing.sources[source].needs_row);
        self.charge_kb(row.map_or(Ok(1), |row| row_kb(&self.pipeline.sources[source].table, row))?)
    }

    fn charge_kb(&self, kb: u64) -> Flow {
        self.cloud.charge_read(kb, self.billing.is_for_write);
        if kb > 0 && lock(&self.memory).is_ending { Err(Halt::Enough) } else { Ok(()) }
    }

    /// Whether the scan has read as much as one page may.
    pub fn is_page_full(&self) -> bool {
        self.kb_read() > self.cloud.max_read_kb
    }

    /// Charges 1 KB for a search that found nothing, if it [`has_minimum`].
    pub fn charge_minimum(&self) {
        if self.cloud.trial.is_none() && self.kb_read() == 0 {
            self.cloud.charge_read(1, self.billing.is_for_write);
        }
    }

    fn kb_read(&self) -> u64 {
        self.cloud.meter.reading().read_kb - self.kb_before
    }
}

/// Whether a search of `ranges` costs 1 KB even if it finds nothing. One that reads primary keys
/// backwards does only if it meets an orphan, which Oracle keeps among them.
pub(super) fn has_minimum(
    pipeline: &Pipeline,
    ranges: &Batch,
    run: ExecContext<'_>,
    transaction: &mut StorageTransaction,
) -> Result<bool> {
    let Some(billing) = &pipeline.billing else { return Ok(false) };
    if !billing.reverses_keys {
        return Ok(billing.has_minimum);
    }
    for table in transaction.descendants(&pipeline.table().name)? {
        let rows = transaction.open(&row_tree(&table.name))?;
        let orphans = Orphans { run, trees: &[transaction.tree(rows)], is_met: &|_| Ok(true) };
        for range in ranges.iter() {
            let mut range = KeyRange { start: range.key.to_vec(), end: range.payload.to_vec() };
            if orphans.end_at_first_row(0, &mut range)? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// A condition that cannot be computed counts as true, so that the scan itself reports it.
fn all_hold(conditions: &[TypedExpr], scope: Scope<'_>) -> bool {
    let arena = Arena::new();
    Evaluator::new(scope, &arena).all_hold(conditions).unwrap_or(true)
}

/// Whether the part `at` of an index `entry` has one of `values`.
fn admits((at, values): &(usize, AccessPath), entry: &[u8], scope: Scope<'_>) -> Result<bool> {
    let (arena, mut found) = (Arena::new(), Batch::default());
    ranges::find(values, &mut Evaluator::new(scope, &arena), &mut found)?;
    let rest = &entry[ordered::prefix(entry, *at).ok_or_else(damaged)?.len()..];
    Ok(found.iter().any(|range| range.key <= rest && rest < range.payload))
}

/// The partition of a key in the hierarchy that `pipeline` reads.
fn partition_of(pipeline: &Pipeline, key: &[u8]) -> Result<u64> {
    ordered::prefix(key, pipeline.table().shard_key_len).map(partition).ok_or_else(damaged)
}
