//! A query over rows that come from its caller, not from storage.

use super::context::ExecContext;
use super::flow::Halt;
use super::query::{RowSource, run_on};
use super::result::RowSink;
use crate::error::{Error, ErrorKind, Result};
use crate::eval::{Evaluator, Scope};
use crate::plan::QueryPlan;
use crate::spill::Batch;
use crate::value::{Arena, Value};

/// Stands in for the pipeline of a query whose expressions find each row in slot 0.
#[derive(Clone, Copy, Debug)]
pub struct ExternalRows {
    /// Whether the rows of each group come together.
    pub is_ordered: bool,
}

/// Takes rows one at a time. An error ends them, and must be passed on.
pub type EachRow<'e> = &'e mut dyn FnMut(Value<'_>) -> Result<()>;

/// Runs `query` on the rows that `feed` gives, and returns the number of results.
pub fn run_on_external_rows(
    query: &QueryPlan<ExternalRows>,
    feed: &mut dyn FnMut(EachRow<'_>) -> Result<()>,
    run: ExecContext<'_>,
    sink: &mut dyn RowSink,
) -> Result<u64> {
    let source: RowSource<'_> = &mut |producer, consume| {
        let (mut arena, mut batch, mut halt) = (Arena::new(), Batch::default(), None);
        let fed = feed(&mut |row| {
            arena.reset();
            batch.clear();
            let scope = Scope { slots: &[row], ..run.scope() };
            producer.produce(&mut Evaluator::new(scope, &arena), &mut batch)?;
            batch.iter().try_for_each(&mut *consume).map_err(|reason| {
                halt = Some(reason);
                Error::new(ErrorKind::Cancelled, "no more rows are needed")
            })
        });
        halt.map_or_else(|| fed.map_err(Halt::Failed), Err)
    };
    run_on(query, source, query.pipeline.is_ordered, run, sink)
}
