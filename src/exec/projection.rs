//! The last steps of a query: computing each result, and applying OFFSET and LIMIT.

use std::sync::atomic::{AtomicU64, Ordering};

use super::context::ExecContext;
use super::flow::{Flow, Halt, Producer};
use super::result::{ResultRow, RowSink, write_values};
use crate::check::TypedExpr;
use crate::error::{Error, Result};
use crate::eval::Evaluator;
use crate::plan::QueryPlan;
use crate::spill::{Batch, leading_bytes};
use crate::value::text::describe;
use crate::value::{Arena, Field};

/// Makes the record of a result: its sort key and its values.
pub(super) struct Projector<'p, Rows> {
    pub query: &'p QueryPlan<Rows>,
    /// Under a LIMIT, the leading bytes of a sort key past which rows cannot be in the result.
    pub cutoff: AtomicU64,
}

impl<'p, Rows> Projector<'p, Rows> {
    pub fn new(query: &'p QueryPlan<Rows>) -> Self {
        Projector { query, cutoff: AtomicU64::new(u64::MAX) }
    }
}

impl<Rows: Sync> Producer for Projector<'_, Rows> {
    #[inline]
    fn produce<'a>(&'a self, evaluator: &mut Evaluator<'a>, out: &mut Batch) -> Result<()> {
        let QueryPlan { order, projection, .. } = self.query;
        out.write(|out| {
            let start = out.len();
            for (expr, direction) in order {
                let value = evaluator.item(expr)?;
                if value.is_container() {
                    let message =
                        format!("ORDER BY needs an atomic value, not {}", describe(value));
                    return Err(Error::invalid(message).at(expr.span));
                }
                direction.write(value, out);
            }
            let key_end = out.len();
            if leading_bytes(&out[start..]) > self.cutoff.load(Ordering::Relaxed) {
                return Ok(None);
            }
            write_values(projection, evaluator, out)?;
            Ok(Some(key_end))
        })
    }
}

fn row_count(count: Option<&TypedExpr>, run: ExecContext<'_>) -> Result<Option<usize>> {
    let Some(count) = count else { return Ok(None) };
    let arena = Arena::new();
    let value = Evaluator::new(run.scope(), &arena).item(count)?;
    let rows = value
        .as_i64()
        .and_then(|rows| i32::try_from(rows).ok())
        .and_then(|rows| usize::try_from(rows).ok());
    rows.map(Some).ok_or_else(|| {
        let message = format!(
            "LIMIT and OFFSET need a whole number from 0 to {}, not {}",
            i32::MAX,
            describe(value)
        );
        Error::invalid(message).at(count.span)
    })
}

/// OFFSET and LIMIT.
pub(super) struct OffsetLimit {
    pub skip: usize,
    pub limit: usize,
    pub returned: usize,
}

impl OffsetLimit {
    pub fn of<Rows>(query: &QueryPlan<Rows>, run: ExecContext<'_>) -> Result<Self> {
        let limit = row_count(query.limit.as_ref(), run)?.unwrap_or(usize::MAX);
        Ok(OffsetLimit {
            skip: row_count(query.offset.as_ref(), run)?.unwrap_or(0),
            limit,
            returned: 0,
        })
    }

    #[inline]
    pub fn take(&mut self, columns: &[Field], values: &[u8], sink: &mut dyn RowSink) -> Flow {
        if self.skip > 0 {
            self.skip -= 1;
            return Ok(());
        }
        sink.row(ResultRow::new(columns, values))?;
        self.returned += 1;
        if self.returned == self.limit { Err(Halt::Enough) } else { Ok(()) }
    }
}
