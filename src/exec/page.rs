//! Running a query a page at a time, with nothing kept between pages but a position.
//!
//! A position is a checksum, the number of results so far, and the [trail](super::trail) of the
//! last. It holds keys rather than offsets, so it stays valid after writes: a row that exists
//! unchanged throughout is delivered exactly once.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::context::ExecContext;
use super::flow::{Halt, into_result};
use super::past_limit;
use super::projection::{OffsetLimit, Projector};
use super::result::RowSink;
use super::scan::scan_after;
use crate::error::{Error, Result};
use crate::plan::QueryPlan;
use crate::storage::StorageTransaction;

/// Takes the rows of one page.
pub trait PageSink: RowSink {
    /// Whether the page ends here. It is asked after each row.
    fn is_full(&self) -> bool;
}

/// Which page of a result is wanted.
#[derive(Clone, Copy, Debug, Default)]
pub struct Page<'p> {
    /// Identifies the statement and its variables. A position is valid only with the same id.
    pub query_id: u64,
    /// The position that the page before returned, or `None` for the first page.
    pub after: Option<&'p [u8]>,
}

/// Whether [`run_page`] can run `query`: no result may depend on other rows.
pub fn is_resumable(query: &QueryPlan) -> bool {
    query.grouping.is_none() && query.order.is_empty() && !query.distinct
}

/// Gives `sink` the rows of `page`, and returns the position after them unless the result has
/// ended. It does not look ahead, so the last page may be empty.
pub fn run_page(
    query: &QueryPlan,
    page: Page<'_>,
    run: ExecContext<'_>,
    transaction: &mut StorageTransaction,
    sink: &mut dyn PageSink,
) -> Result<Option<Vec<u8>>> {
    if !is_resumable(query) {
        return Err(Error::invalid("a query that sorts or groups cannot be run a page at a time"));
    }
    let seal = PositionChecksum::of(query, page.query_id);
    let mut window = OffsetLimit::of(query, run)?;
    let mut trail = &[][..];
    if let Some(position) = page.after {
        (window.returned, trail) = seal.open(position).ok_or_else(|| {
            Error::invalid("the position to go on from is not of this query and its present plan")
                .with_hint("start the query again")
        })?;
        window.skip = 0;
    }
    let columns = &query.projection.fields;
    sink.begin(columns)?;
    let mut next = None;
    if window.returned < window.limit {
        let (projector, kb_before) = (Projector::new(query), past_limit::kb_read(run));
        into_result(scan_after(
            &query.pipeline,
            Some(trail),
            &projector,
            run,
            transaction,
            &mut |it| {
                // A record without values means that the page has reached its limit of KB read.
                let (is_delivered, has_read_enough) = (window.skip == 0, it.payload.is_empty());
                if !has_read_enough {
                    window.take(columns, it.payload, sink)?;
                }
                if is_delivered && (has_read_enough || sink.is_full()) {
                    next = Some(seal.close(window.returned, it.key));
                    return Err(Halt::Enough);
                }
                Ok(())
            },
        ))?;
        if page.after.is_none() {
            past_limit::charge(query, window.returned, kb_before, run, transaction)?;
        }
    }
    Ok(next)
}

/// A checksum that ties a position to its query and plan. It is not a secret: a forged position can
/// only skip some of the query's own results.
struct PositionChecksum(DefaultHasher);

impl PositionChecksum {
    fn of(query: &QueryPlan, query_id: u64) -> Self {
        let (pipeline, mut hasher) = (&query.pipeline, DefaultHasher::new());
        (query_id, &pipeline.trees, pipeline.source, pipeline.access.backwards).hash(&mut hasher);
        for part in &pipeline.access.parts {
            format!("{part} {}", part.key_type).hash(&mut hasher);
        }
        pipeline.stages.iter().for_each(|stage| std::mem::discriminant(stage).hash(&mut hasher));
        PositionChecksum(hasher)
    }

    fn checksum(&self, contents: &[u8]) -> [u8; 8] {
        let mut hasher = self.0.clone();
        contents.hash(&mut hasher);
        hasher.finish().to_be_bytes()
    }

    fn close(&self, returned: usize, trail: &[u8]) -> Vec<u8> {
        let contents = [&(returned as u64).to_be_bytes(), trail].concat();
        [&self.checksum(&contents), &contents[..]].concat()
    }

    fn open<'p>(&self, position: &'p [u8]) -> Option<(usize, &'p [u8])> {
        let (checksum, contents) = position.split_first_chunk()?;
        let (returned, trail) = contents.split_first_chunk()?;
        let returned = usize::try_from(u64::from_be_bytes(*returned)).ok()?;
        (*checksum == self.checksum(contents)).then_some((returned, trail))
    }
}
