//! Reading a result a page at a time.

use super::statement::parameters;
use super::{Connection, Prepared};
use crate::error::{Error, Result};
use crate::exec::{self, Page, PageSink, Run};
use crate::plan::Work;
use crate::storage::Access;
use crate::value::Arena;

impl Prepared {
    /// Whether it is a query that [`Connection::stream_page`] can run.
    pub fn is_resumable(&self) -> bool {
        matches!(&self.plan.plan.work, Work::Query(query) if exec::is_resumable(query))
    }
}

impl Connection {
    /// Gives `sink` one page of a query that neither sorts nor groups, at the cost of that page
    /// alone. Returns the position after it, unless the result has ended.
    pub fn stream_page(
        &mut self,
        prepared: &mut Prepared,
        page: Page<'_>,
        sink: &mut dyn PageSink,
    ) -> Result<Option<Vec<u8>>> {
        self.statement(|database| {
            database.check_anew(prepared)?;
            let (plan, arena) = (&prepared.plan.plan, Arena::new());
            let Work::Query(query) = &plan.work else {
                return Err(Error::invalid("only a SELECT has pages"));
            };
            let run = database.options.run(&database.budget, &database.canceller);
            let values = parameters(plan, &database.plans.shape, &database.variables, run, &arena)?;
            let run = Run { parameters: &values, ..run };
            database.transactions.atomically(Access::Read, |transaction| {
                exec::run_page(query, page, run, transaction, sink)
            })
        })
    }
}
