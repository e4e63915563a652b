//! Every bound on input, in one place. `docs/limits.md` states them for users.

/// Bytes of text in one statement.
pub const STATEMENT_BYTES: usize = 16 << 20;

/// Levels of nesting in an expression, a type or a value.
pub const NESTING: usize = 128;

/// Levels in the tree of an expression, where an operator counts as a bracket does.
pub const EXPRESSION_DEPTH: usize = 2 * NESTING;

/// Bytes in one stored row, or in any value that a query builds.
pub const ROW_BYTES: usize = 64 << 20;

/// Bytes in a primary key or an index entry.
pub const KEY_BYTES: usize = 64 << 10;

/// Magnitude of a NUMBER's decimal exponent.
pub const DECIMAL_EXPONENT: i64 = 100_000;

/// Significant digits in a NUMBER.
pub const DECIMAL_DIGITS: usize = 10_000;
