//! Decimal numbers.
