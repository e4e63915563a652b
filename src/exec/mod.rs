//! Running plans and schema changes against storage.
//!
//! Reading is a scan that turns each selected combination of rows into a record of bytes,
//! on as many threads as help, and one consumer that takes the records in order. Writing works out
//! and validates all its changes before it makes the first, so a statement that fails
//! has nothing to undo.

mod billing;
mod changes;
mod conditional;
mod distinct;
mod expiry;
mod fed;
mod first_entry;
mod group;
mod insert;
mod join;
mod key_range;
mod keyed;
mod load;
mod modify;
mod new_row;
mod page;
mod parallel;
mod query;
mod ranges;
mod result;
mod salvage;
mod scan;
mod schema;
mod trail;
mod union;
mod verify;

pub use conditional::{Condition, KeyedAction, KeyedOutcome, KeyedOutcomes, KeyedWrite, write_all};
pub use expiry::{has_expired_rows, reclaim_expired};
pub use fed::{EachRow, Fed, run_fed};
pub use insert::put;
pub use key_range::key_ranges;
pub use keyed::{ColumnBounds, RangeDeleted, RowRange, StoredRow, delete_range, get};
pub(crate) use load::Definer;
pub use load::{Load, Loaded, RowBatch, RowBuilder, TableLoad};
pub use page::{Page, PageSink, is_resumable, run_page};
pub use result::{ResultRow, RowSink};
pub use salvage::salvage;
pub use schema::change_schema;
pub use verify::{Verified, verify};

use crate::cancel::Canceller;
use crate::cloud::Cloud;
use crate::codec::read_expiry;
use crate::error::{Error, Result};
use crate::eval::Scope;
use crate::functions::Context;
use crate::plan::{Plan, Work};
use crate::spill::{Budget, Record};
use crate::storage::Transaction;
use crate::value::timestamp::HOUR_MILLIS;
use crate::value::{Arena, Arithmetic, Items};

pub use result::Written;

/// What a statement runs with, apart from its transaction.
#[derive(Clone, Copy)]
pub struct Run<'r> {
    /// The time of the statement, in milliseconds since 1970.
    pub now: i64,
    /// How it rounds numbers, and whether they wrap.
    pub arithmetic: Arithmetic,
    /// The memory and threads that it may use.
    pub budget: &'r Budget,
    /// Stops it.
    pub canceller: &'r Canceller,
    /// The plan's parameters.
    pub parameters: &'r [Result<Items<'r>>],
    /// How many rows an UPDATE may change.
    pub update_limit: u64,
    /// The last-write metadata of the rows that a statement writes.
    pub metadata: Option<&'r str>,
    /// Decides the order of a query's rows, unless it sorts them.
    pub shuffle_seed: Option<u64>,
    /// Applies the limits of Oracle's cloud, and counts its units.
    pub cloud: Option<&'r Cloud>,
}

impl<'r> Run<'r> {
    /// The scope that has no rows yet.
    pub fn scope(self) -> Scope<'r> {
        Scope::new(self.parameters, self.now, self.arithmetic, self.canceller)
    }

    /// What functions are called with.
    fn context(self, arena: &Arena) -> Context<'_> {
        Context { arena, now_millis: self.now, arithmetic: self.arithmetic }
    }

    /// The hours since 1970.
    fn hour(self) -> u32 {
        (self.now / HOUR_MILLIS).clamp(0, u32::MAX.into()) as u32
    }

    /// Whether the row or the index entry with this value has not expired.
    #[inline]
    fn is_live(self, value: &[u8]) -> bool {
        read_expiry(value).is_none_or(|expiry| expiry > self.hour())
    }
}

/// What running a plan came to.
pub enum Ran<'p> {
    /// A query gave so many rows to its sink.
    Read(u64),
    /// A write has a result, which must wait until the write is safe.
    Wrote(Written<'p>),
}

/// Runs `plan`.
pub fn run<'p>(
    plan: &'p Plan,
    run: Run<'_>,
    transaction: &mut Transaction,
    sink: &mut dyn RowSink,
) -> Result<Ran<'p>> {
    match &plan.work {
        Work::Query(query) => query::run(query, run, transaction, sink).map(Ran::Read),
        Work::Union(outer) => union::run(outer, run, transaction, sink).map(Ran::Read),
        Work::Insert(trees, insert) => insert::run(trees, insert, run, transaction).map(Ran::Wrote),
        Work::Modify(modification) => modify::run(modification, run, transaction).map(Ran::Wrote),
    }
}

/// Why a stream of records ended early.
enum Halt {
    /// Its consumer needs no more.
    Enough,
    Failed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Halt::Failed(error)
    }
}

/// The outcome of passing a record on.
type Flow<T = ()> = Result<T, Halt>;

/// Takes records one at a time.
type Consumer<'c> = &'c mut dyn FnMut(Record<'_>) -> Flow;

/// Ending early for want of need is success.
fn settled(flow: Flow) -> Result<()> {
    match flow {
        Ok(()) | Err(Halt::Enough) => Ok(()),
        Err(Halt::Failed(error)) => Err(error),
    }
}

/// Gives all of `sorted` to `consume`.
fn drain(
    mut sorted: crate::spill::Sorted,
    canceller: &Canceller,
    mut consume: impl FnMut(Record<'_>) -> Flow,
) -> Flow {
    while let Some(record) = sorted.current() {
        canceller.check()?;
        consume(record)?;
        sorted.advance()?;
    }
    Ok(())
}
