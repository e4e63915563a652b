//! Comparison and sort order.
