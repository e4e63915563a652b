//! The built-in functions. One registry feeds the checker, the evaluator, help and completion.
//!
//! A scalar function declares what it does with each argument that is missing, repeated, NULL or of
//! another type, so its body sees only single values of the right kind.

mod aggregate;
mod definition;
pub mod geo;
mod math;
mod memo;
mod parameter;
mod pattern;
mod row;
mod sequence;
mod string;
mod time;

pub use aggregate::{Accumulator, Aggregate};
pub use definition::{Argument, Body, CallContext, Function};
pub use row::{RowFacts, RowProperty};

/// The functions by family, under the headings that help and the reference use.
pub static FAMILIES: &[(&str, &[Function])] = &[
    ("Strings", string::FUNCTIONS),
    ("Patterns", pattern::FUNCTIONS),
    ("Mathematics", math::FUNCTIONS),
    ("Timestamps", time::FUNCTIONS),
    ("Parts of a timestamp", time::PARTS),
    ("Sequences and JSON", sequence::FUNCTIONS),
    ("Aggregates", aggregate::FUNCTIONS),
    ("Row properties", row::FUNCTIONS),
    ("GeoJSON", geo::FUNCTIONS),
];

/// Every function.
pub fn all() -> impl Iterator<Item = &'static Function> + Clone {
    FAMILIES.iter().flat_map(|(_, functions)| *functions)
}

/// The function of this name. As in Oracle, case matters.
pub fn find(name: &str) -> Option<&'static Function> {
    all().find(|function| function.name == name)
}

/// The function behind `a || b || c`.
pub fn concat() -> &'static Function {
    &string::CONCAT
}

/// `seq_concat`.
pub fn seq_concat() -> &'static Function {
    &sequence::SEQ_CONCAT
}

/// The function behind `EXTRACT(unit FROM timestamp)`. The unit may be in any case.
pub fn extract(unit: &str) -> Option<&'static Function> {
    time::PARTS.iter().find(|function| function.name.eq_ignore_ascii_case(unit))
}

/// The units that [`extract`] knows.
pub fn extract_units() -> impl Iterator<Item = &'static str> {
    time::PARTS.iter().map(|function| function.name)
}

#[cfg(test)]
mod tests;
