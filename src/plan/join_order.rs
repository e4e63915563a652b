//! Which of two joined tables is read first.

use crate::check::{JoinTree, Op, Selection, TypedExpr, joined_sources};
use crate::value::Type;

/// Puts a child before its parent if only the child has conditions. These can then use its indexes,
/// and parents are read only for matching rows. Returns whether it swapped them.
pub(super) fn put_filtered_child_first(selection: &mut Selection) -> bool {
    let Selection { sources, targets, conditions, hints, .. } = selection;
    let [parent, child] = &targets[..] else { return false };
    let is_lone = |it: &JoinTree| it.ancestors.is_empty() && it.descendants.is_empty();
    let (pair, table) = ([parent.source, child.source], &sources[parent.source].table);
    let is_equated = |position: usize| {
        let mut pairs = conditions.iter().filter_map(|it| joined_sources(it, position));
        pairs.any(|[left, right]| [left, right] == pair || [right, left] == pair)
    };
    let reads = |it: &TypedExpr, source| it.contains(&|op| op.source() == Some(source));
    let has_own = |own, other| conditions.iter().any(|it| reads(it, own) && !reads(it, other));
    let is_better = hints.is_empty()
        && is_lone(parent)
        && is_lone(child)
        && table.name.is_ancestor_of(&sources[child.source].table.name)
        && (0..table.key.len()).all(is_equated)
        && has_own(child.source, parent.source)
        && !has_own(parent.source, child.source);
    if is_better {
        targets.reverse();
    }
    is_better
}

/// Whether a condition is safe to test before the parent is found. A row without a parent is not in
/// the join, so it must not cause an error.
pub(super) fn cannot_fail(expr: &TypedExpr) -> bool {
    match &expr.op {
        Op::Column(_, column) => column.field.ty != Type::Json,
        Op::Compare(_) | Op::In(_) | Op::IsNull | Op::Not | Op::And | Op::Or => {
            expr.args.iter().all(cannot_fail)
        }
        op => matches!(op, Op::Constant(_) | Op::Parameter(_)),
    }
}
