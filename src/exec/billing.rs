//! Charging for the rows that a scan reads, as Oracle's cloud would.

use super::context::ExecContext;
use super::orphans::Orphans;
use crate::check::JoinedRelative;
use crate::cloud::{Cloud, row_kb};
use crate::codec::Row;
use crate::error::Result;
use crate::eval::Evaluator;
use crate::plan::{Billing, Pipeline, Stage};
use crate::storage::Tree;
use crate::value::Arena;

/// Charges for the rows of one pipeline.
#[derive(Clone, Copy)]
pub(super) struct Biller<'b> {
    cloud: &'b Cloud,
    billing: &'b Billing,
    pipeline: &'b Pipeline,
    /// The KB that the meter showed when the scan began.
    kb_before: u64,
}

impl<'b> Biller<'b> {
    pub fn of(pipeline: &'b Pipeline, run: ExecContext<'b>) -> Option<Self> {
        let (cloud, billing) = (run.cloud?, pipeline.billing.as_deref()?);
        Some(Biller { cloud, billing, pipeline, kb_before: cloud.meter.reading().read_kb })
    }

    /// Charges for a key or an index entry of the first table, which leads to `row`.
    #[cold]
    pub fn first(self, row: Row<'_>, run: ExecContext<'_>) -> Result<()> {
        if !run.is_live(row.body) {
            return Ok(());
        }
        self.charge(self.pipeline.source, self.passes(row, run).then_some(row))
    }

    /// Whether the conditions on the key or the index entry of `row` hold.
    fn passes(self, row: Row<'_>, run: ExecContext<'_>) -> bool {
        let (source, arena) = (self.pipeline.source, Arena::new());
        let mut evaluator = Evaluator::new(run.scope().with_row(source, row, &arena), &arena);
        // If a condition fails, the scan itself says so.
        evaluator.all_hold(&self.billing.entry_conditions).unwrap_or(true)
    }

    /// Charges for the orphans that follow `row` of the first table, in a range of its keys that
    /// stops at `end`. After a row that fails on its key, Oracle skips them.
    #[cold]
    pub fn orphans_after(
        self,
        row: Row<'_>,
        end: &[u8],
        run: ExecContext<'_>,
        trees: &[Tree<'_>],
    ) -> Result<()> {
        let pipeline = self.pipeline;
        let children = pipeline.stages.iter().find_map(|stage| match stage {
            Stage::Descendants(target, children) if *target == pipeline.source => Some(children),
            _ => None,
        });
        if let Some(children) = children.filter(|_| run.is_live(row.body) && self.passes(row, run))
        {
            let keys = Orphans { pipeline, run, trees }.after(row.key, end, children)?;
            self.cloud.charge_read(keys, self.billing.is_for_write);
        }
        Ok(())
    }

    /// Charges for the rows below the one with `key` whose row of `child` is missing.
    #[cold]
    pub fn orphans_below(
        self,
        key: &[u8],
        child: &JoinedRelative,
        run: ExecContext<'_>,
        trees: &[Tree<'_>],
    ) -> Result<()> {
        let keys = Orphans { pipeline: self.pipeline, run, trees }.below(key, child)?;
        self.cloud.charge_read(keys, self.billing.is_for_write);
        Ok(())
    }

    /// Charges for a row of a joined table.
    #[cold]
    pub fn joined(self, source: usize, row: Row<'_>) -> Result<()> {
        self.charge(source, Some(row))
    }

    fn charge(self, source: usize, row: Option<Row<'_>>) -> Result<()> {
        let row = row.filter(|_| self.billing.needs_rows[source]);
        let kb = row.map_or(Ok(1), |row| row_kb(&self.pipeline.sources[source].table, row))?;
        self.cloud.charge_read(kb, self.billing.is_for_write);
        Ok(())
    }

    /// Whether the scan has read as much as one page may.
    pub fn is_page_full(self) -> bool {
        self.kb_read() > self.cloud.max_read_kb
    }

    /// A search of one shard key costs 1 KB even if it finds nothing.
    pub fn finish(self) {
        if self.billing.has_minimum && self.kb_read() == 0 {
            self.cloud.charge_read(1, self.billing.is_for_write);
        }
    }

    fn kb_read(self) -> u64 {
        self.cloud.meter.reading().read_kb - self.kb_before
    }
}
