//! Turns a long `a = 1 OR a = 2 OR ...` into `a IN (1, 2, ...)`, which is searched.
//!
//! The two forms differ in when they are false rather than unknown, so this is done only where
//! false and unknown have the same effect.

use std::mem;

use crate::check::{Op, TypedExpr};
use crate::functions;
use crate::value::compare::Comparison;
use crate::value::search::SHORT_LIST;
use crate::value::{Quantity, Type};

/// How many different subjects of one OR are gathered.
const MOST_SUBJECTS: usize = 16;

/// Equalities of fixed values with the same subjects.
#[derive(PartialEq)]
struct EqualityShape {
    /// Whether the operator is `=any`.
    is_any: bool,
    subjects: Vec<TypedExpr>,
}

/// Rewrites the OR chains in `condition`, where false and unknown have the same effect.
pub(super) fn gather_equalities(condition: &mut TypedExpr) {
    if condition.op == Op::Or && condition.args.len() > SHORT_LIST {
        gather(condition);
    }
    match condition.op {
        Op::And | Op::Or => condition.args.iter_mut().for_each(gather_equalities),
        _ => gather_in_filters(condition),
    }
}

/// Rewrites the chains in the conditions of the path steps in `expr`.
pub(super) fn gather_in_filters(expr: &mut TypedExpr) {
    match (&expr.op, &mut expr.args[..]) {
        (Op::Filter { .. } | Op::Keys | Op::Values, [input, condition]) => {
            gather_in_filters(input);
            gather_equalities(condition);
        }
        (_, args) => args.iter_mut().for_each(gather_in_filters),
    }
}

fn gather(or: &mut TypedExpr) {
    // Each list stands where its first equality did, after any test that guards its subjects.
    let mut lists: Vec<(EqualityShape, usize)> = Vec::new();
    for term in mem::take(&mut or.args) {
        let Some((shape, values)) = equalities(&term) else {
            or.args.push(term);
            continue;
        };
        match lists.iter().find(|(known, _)| *known == shape) {
            Some((shape, position)) => {
                let list = &mut or.args[*position];
                if shape.is_any { &mut list.args[1].args } else { &mut list.args }.extend(values);
            }
            None if lists.len() == MOST_SUBJECTS => or.args.push(term),
            None => {
                let list = list(&shape, values, or);
                lists.push((shape, or.args.len()));
                or.args.push(list);
            }
        }
    }
    if let [_] = or.args[..] {
        *or = or.args.swap_remove(0);
    }
}

fn list(shape: &EqualityShape, values: Vec<TypedExpr>, or: &TypedExpr) -> TypedExpr {
    let mut args = shape.subjects.clone();
    let op = if shape.is_any {
        let ty = Type::Any.times(Quantity::Any);
        args.push(TypedExpr::new(Op::Call(functions::seq_concat()), values, ty, or.span));
        Op::CompareAny(Comparison::Equal)
    } else {
        args.extend(values);
        Op::In(shape.subjects.len())
    };
    TypedExpr::new(op, args, or.ty.clone(), or.span)
}

/// What `term` equates, if it is one equality or an AND of several.
fn equalities(term: &TypedExpr) -> Option<(EqualityShape, Vec<TypedExpr>)> {
    let is_any = term.op == Op::CompareAny(Comparison::Equal);
    let parts = if term.op == Op::And { &term.args[..] } else { std::slice::from_ref(term) };
    let (mut subjects, mut values) = (Vec::new(), Vec::new());
    for part in parts {
        let [left, right] = &part.args[..] else { return None };
        let (subject, value) = if is_literal(left) { (right, left) } else { (left, right) };
        if !is_any && part.op != Op::Compare(Comparison::Equal) || !is_literal(value) {
            return None;
        }
        let is_path = !subject.contains(&|op| {
            !matches!(op, Op::Column(..) | Op::Slot(_) | Op::Variable(_) | Op::Field(_))
        });
        subjects.push(match subjects.is_empty() {
            true if subject.is_deterministic() => subject.clone(),
            // AND may have short-circuited before a later subject, so evaluating it must not fail.
            false if is_path => subject.clone().gathered(),
            _ => return None,
        });
        values.push(value.clone());
    }
    Some((EqualityShape { is_any, subjects }, values))
}

fn is_literal(expr: &TypedExpr) -> bool {
    matches!(expr.as_written().op, Op::Constant(_) | Op::Parameter(_))
}
