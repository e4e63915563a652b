//! The conditions that need no test, because every key that is read meets them.

use super::key_path::{KeyPath, VariablePaths};
use super::{AccessPath, RangeBound};
use crate::check::{Op, TypedExpr};
use crate::value::compare::Comparison;

/// Whether the key range of `access` already enforces `condition` on `source`. This holds only if
/// the values have the keys' exact type, which is checked at run time.
pub(super) fn is_enforced_by_range(
    condition: &TypedExpr,
    access: &AccessPath,
    source: usize,
) -> bool {
    let (Op::Compare(comparison), [left, right]) = (&condition.op, &condition.args[..]) else {
        return false;
    };
    [(left, *comparison, right), (right, comparison.swapped(), left)].into_iter().any(
        |(subject, comparison, value)| {
            let is_end = |bound: &Option<RangeBound>, inclusive: bool| {
                bound.as_ref().is_some_and(|it| it.value == *value && it.inclusive == inclusive)
            };
            let Some(part) = part_of(subject, access, source) else { return false };
            match (comparison, access.equal.get(part).map(Vec::as_slice)) {
                (Comparison::Equal, Some([only])) => only == value,
                _ if part != access.equal.len() || !access.near.is_empty() => false,
                (Comparison::Greater, _) => is_end(&access.low, false),
                (Comparison::GreaterOrEqual, _) => is_end(&access.low, true),
                (Comparison::Less, _) => is_end(&access.high, false),
                (Comparison::LessOrEqual, _) => is_end(&access.high, true),
                (Comparison::Equal | Comparison::NotEqual, _) => false,
            }
        },
    )
}

/// The position of the key part whose value is exactly `subject`.
fn part_of(subject: &TypedExpr, access: &AccessPath, source: usize) -> Option<usize> {
    if subject.contains(&|op| !matches!(op, Op::Column(..) | Op::Field(_))) {
        return None;
    }
    let path = KeyPath::of(subject, &VariablePaths::default()).filter(|it| it.source == source)?;
    access.parts.iter().position(|part| path.is(part))
}
