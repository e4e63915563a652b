//! How NUMBER arithmetic rounds.

use std::cell::Cell;
use std::num::NonZeroU64;

use bigdecimal::RoundingMode;

use crate::limits;

thread_local! {
    static CURRENT: Cell<MathContext> = const { Cell::new(MathContext::DEFAULT) };
}

/// The significant digits of a result, and the way to round to them.
///
/// It belongs to the thread, as a floating-point environment does. Whoever gives part of a
/// statement to another thread passes it on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MathContext {
    pub(super) digits: NonZeroU64,
    pub(super) rounding: RoundingMode,
}

impl MathContext {
    /// Oracle's default, DECIMAL32.
    pub const DEFAULT: MathContext = MathContext::new(7, RoundingMode::HalfEven);

    /// As many digits as a NUMBER can have.
    pub const EXACT: MathContext = MathContext::new(limits::DECIMAL_DIGITS, RoundingMode::HalfEven);

    /// Rounds to so many digits. Zero, or more than a NUMBER can have, is as many as it can have.
    pub const fn new(digits: usize, rounding: RoundingMode) -> Self {
        let fits = digits > 0 && digits < limits::DECIMAL_DIGITS;
        let digits = if fits { digits } else { limits::DECIMAL_DIGITS };
        MathContext { digits: NonZeroU64::MIN.saturating_add(digits as u64 - 1), rounding }
    }

    /// The one that this thread uses now.
    pub fn current() -> Self {
        CURRENT.get()
    }

    /// Makes this the thread's context while `work` runs.
    pub fn scope<T>(self, work: impl FnOnce() -> T) -> T {
        let outer = CURRENT.replace(self);
        let result = work();
        CURRENT.set(outer);
        result
    }
}
