//! Charging for the rows that a scan reads, as Oracle's cloud would.

use super::context::ExecContext;
use crate::cloud::{Cloud, row_kb};
use crate::codec::Row;
use crate::error::Result;
use crate::eval::Evaluator;
use crate::plan::{Billing, Pipeline};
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
        let (source, arena) = (self.pipeline.source, Arena::new());
        let mut evaluator = Evaluator::new(run.scope().with_row(source, row, &arena), &arena);
        // If a condition fails, the scan itself says so.
        let passes = evaluator.all_hold(&self.billing.entry_conditions).unwrap_or(true);
        self.charge(source, passes.then_some(row))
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
