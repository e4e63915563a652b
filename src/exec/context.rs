//! What every operator needs to know about the running statement.

use crate::cancel::Canceller;
use crate::cloud::Cloud;
use crate::codec::read_expiry;
use crate::error::Result;
use crate::eval::Scope;
use crate::functions::CallContext;
use crate::spill::Budget;
use crate::value::timestamp::HOUR_MILLIS;
use crate::value::{Arena, Arithmetic, Items};

/// The context in which a statement runs, apart from its transaction.
#[derive(Clone, Copy)]
pub struct ExecContext<'r> {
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
    /// Shuffles the rows of a query without ORDER BY, with this seed.
    pub shuffle_seed: Option<u64>,
    /// Applies the limits of Oracle's cloud, and counts its units.
    pub cloud: Option<&'r Cloud>,
}

impl<'r> ExecContext<'r> {
    /// The scope that has no rows yet.
    pub fn scope(self) -> Scope<'r> {
        Scope::new(self.parameters, self.now, self.arithmetic, self.canceller)
    }

    /// The context for calls of functions.
    pub(super) fn context<'a>(self, arena: &'a Arena) -> CallContext<'a>
    where
        'r: 'a,
    {
        CallContext {
            arena,
            now_millis: self.now,
            arithmetic: self.arithmetic,
            canceller: Some(self.canceller),
        }
    }

    /// The hours since 1970.
    pub(super) fn hour(self) -> u32 {
        (self.now / HOUR_MILLIS).clamp(0, u32::MAX.into()) as u32
    }

    /// Whether the row or the index entry with this value has not expired.
    #[inline]
    pub(super) fn is_live(self, value: &[u8]) -> bool {
        read_expiry(value).is_none_or(|expiry| expiry > self.hour())
    }
}
