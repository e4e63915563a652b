//! The setting that decides how NUMBER results are rounded, and what integer overflow does.

use std::num::NonZeroU16;

use bigdecimal::{BigDecimal, RoundingMode};

use crate::limits;

/// How a connection computes: [`EXACT`](Self::EXACT), the default, or [`ORACLE`](Self::ORACLE).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arithmetic {
    /// Rounds each NUMBER result. Without one, only quotients are rounded.
    context: Option<MathContext>,
    is_oracle: bool,
}

impl Arithmetic {
    /// `+`, `-`, `*` and sums of NUMBERs are exact, a quotient has 34 digits, and an INTEGER or a
    /// LONG that overflows is an error.
    pub const EXACT: Arithmetic = Arithmetic { context: None, is_oracle: false };

    /// As in production: a NUMBER result has seven digits, and INTEGER and LONG wrap around.
    pub const ORACLE: Arithmetic =
        Arithmetic { context: Some(MathContext::DECIMAL32), is_oracle: true };

    /// The same, but with every NUMBER result rounded as `context` says.
    pub(crate) const fn rounded_to(self, context: MathContext) -> Self {
        Arithmetic { context: Some(context), ..self }
    }

    /// The same, but with only quotients rounded.
    pub const fn unrounded(self) -> Self {
        Arithmetic { context: None, ..self }
    }

    /// Whether it copies Oracle's wrong results: overflow wraps, and a DOUBLE brings all its binary
    /// digits into a NUMBER.
    pub const fn is_oracle(self) -> bool {
        self.is_oracle
    }

    /// What a quotient is rounded to.
    pub(crate) const fn quotient_context(self) -> MathContext {
        match self.context {
            Some(context) => context,
            None => MathContext::DECIMAL128,
        }
    }

    /// Rounds a sum, a difference or a product.
    pub(crate) fn round(self, number: BigDecimal) -> BigDecimal {
        match self.context {
            Some(context) => context.round(number),
            None => number,
        }
    }
}

impl Default for Arithmetic {
    fn default() -> Self {
        Arithmetic::EXACT
    }
}

/// The significant digits of a result, and the way to round to them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MathContext {
    digits: NonZeroU16,
    rounding: RoundingMode,
}

impl MathContext {
    /// Seven digits, which is Oracle's default.
    pub const DECIMAL32: MathContext = MathContext::new(7, RoundingMode::HalfEven);

    /// 34 digits.
    pub const DECIMAL128: MathContext = MathContext::new(34, RoundingMode::HalfEven);

    /// Rounds to `digits`. Zero, or more than a NUMBER can have, means the maximum.
    pub const fn new(digits: usize, rounding: RoundingMode) -> Self {
        let fits = digits > 0 && digits < limits::DECIMAL_DIGITS;
        let digits = if fits { digits } else { limits::DECIMAL_DIGITS };
        MathContext { digits: NonZeroU16::MIN.saturating_add(digits as u16 - 1), rounding }
    }

    pub(super) fn digits(self) -> u64 {
        self.digits.get().into()
    }

    pub(super) fn round(self, number: BigDecimal) -> BigDecimal {
        if number.digits() > self.digits() {
            number.with_precision_round(self.digits.into(), self.rounding)
        } else {
            number
        }
    }
}
