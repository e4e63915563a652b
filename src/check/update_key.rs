//! What the WHERE of an UPDATE must say about the primary key.

use super::expression::predicate;
use super::scope::Checker;
use super::{Op, RefusedItems, TypedExpr};
use crate::error::{Error, Result, Span};
use crate::schema::{Place, Table};
use crate::value::compare::Comparison;
use crate::value::{Type, Value};

/// The bounds of one WHERE that are tried against each other.
const COMPARED_BOUNDS: usize = 32;

/// A comparison of a key column with a value that is the same for all rows.
struct KeyBound<'e> {
    /// The column's position in the key.
    position: usize,
    column_type: &'e Type,
    comparison: Comparison,
    value: &'e TypedExpr,
}

impl<'e> KeyBound<'e> {
    fn of(condition: &'e TypedExpr) -> Option<Self> {
        let (Op::Compare(comparison), [left, right]) = (&condition.op, &condition.args[..]) else {
            return None;
        };
        let sides = [(left, *comparison, right), (right, comparison.swapped(), left)];
        sides.into_iter().find_map(|(key, comparison, value)| {
            let position = key_position(key)?;
            (value.is_fixed() && comparison != Comparison::NotEqual).then_some(KeyBound {
                position,
                column_type: &key.ty.item,
                comparison,
                value,
            })
        })
    }

    fn value_type(&self) -> &Type {
        &self.value.as_written().ty.item
    }

    /// Oracle does not search a key of whole numbers for a value that may have a fraction.
    fn is_searched(&self) -> bool {
        !self.column_type.is_subtype_of(&Type::Long)
            || !matches!(self.value_type(), Type::Float | Type::Double | Type::Number)
    }

    fn is_never_true(&self) -> bool {
        let value = self.value.as_written();
        value.as_constant() == Some(Value::JsonNull) && self.comparison == Comparison::Equal
    }
}

/// How many of the first key columns `conditions` give one value each.
pub(super) fn fixed_key_columns(conditions: &[TypedExpr]) -> usize {
    let bounds = conditions.iter().filter_map(KeyBound::of);
    let equalities = bounds.filter(|it| it.comparison == Comparison::Equal && it.is_searched());
    let mut positions: Vec<_> = equalities.map(|it| it.position).collect();
    positions.sort_unstable();
    positions.dedup();
    positions
        .into_iter()
        .enumerate()
        .take_while(|(expected, position)| expected == position)
        .count()
}

/// The position in the primary key of the column that `expr` is.
pub(super) fn key_position(expr: &TypedExpr) -> Option<usize> {
    match &expr.op {
        Op::Column(_, column) if let Place::Key(position) = column.place => Some(position),
        _ => None,
    }
}

impl Checker<'_> {
    /// Refuses the `conditions` of an UPDATE of `table` that production refuses, and notes those
    /// that it fails on.
    pub fn check_update_key(
        &mut self,
        table: &Table,
        conditions: &[TypedExpr],
        has_returning: bool,
        span: Span,
    ) -> Result<()> {
        if let Some(never) = conditions.iter().find(|it| self.is_never_true(it)) {
            return Err(never_true().at(never.span));
        }
        let fixed = fixed_key_columns(conditions);
        let (needed, rule) = match has_returning {
            true => {
                (table.key.len(), "with RETURNING, UPDATE needs the whole primary key in WHERE")
            }
            false => (table.shard_key_len, "UPDATE needs the whole shard key in WHERE"),
        };
        let bounds: Vec<_> = conditions.iter().filter_map(KeyBound::of).collect();
        if let Some(free) = table.key_columns().take(needed).nth(fixed) {
            let name = &free.field.name;
            let hint = match bounds.iter().find(|it| it.position == fixed && !it.is_searched()) {
                Some(bound) => format!(
                    "compare {name} with a value of type {}, not {}",
                    bound.column_type,
                    bound.value_type()
                ),
                None => format!("add {name} = ..., joined to the rest by AND"),
            };
            return Err(Error::invalid(rule).with_hint(hint).at(span));
        }
        if let Some(list) = conditions.iter().find(|it| lists_keys(it, fixed)) {
            return Err(Error::invalid("UPDATE cannot use IN on the primary key")
                .with_hint("run it once for each key, or give a range of keys")
                .at(list.span));
        }
        self.precheck_bounds(&bounds[..bounds.len().min(COMPARED_BOUNDS)]);
        for condition in conditions.iter().filter(|it| is_tested_on_keys(it, fixed)) {
            if condition.contains(&|op| op.source().is_some()) {
                let form = "an UPDATE that tests its key other than by = or a range, as with OR";
                self.note_failure(form, "run it once for each key");
            } else {
                let form = "an UPDATE with a condition that reads no column, such as 1 = 1";
                self.note_failure(form, "leave it out");
            }
        }
        Ok(())
    }

    fn is_never_true(&self, condition: &TypedExpr) -> bool {
        match (&condition.op, &condition.args[..]) {
            (Op::IsNull, [operand]) => !self.may_be_null(operand),
            (Op::Compare(_), _) => KeyBound::of(condition).is_some_and(|it| it.is_never_true()),
            _ => condition.as_constant() == Some(Value::Boolean(false)),
        }
    }

    /// Makes the statement fail if two bounds exclude each other. That is decided when it runs,
    /// because a cached plan gets its constants only then.
    fn precheck_bounds(&mut self, bounds: &[KeyBound<'_>]) {
        let known: Vec<_> =
            bounds.iter().filter(|it| it.is_searched() && !self.reads_variable(it.value)).collect();
        for (lower, upper) in known.iter().flat_map(|lower| known.iter().map(move |it| (lower, it)))
        {
            if lower.position == upper.position
                && !std::ptr::eq(lower, upper)
                && let Some(excludes) = lower.comparison.excludes_if(upper.comparison)
            {
                let values = vec![lower.value.clone(), upper.value.clone()];
                let span = upper.value.span;
                let mut test = predicate(Op::Compare(excludes), values, span);
                test.guard(RefusedItems::True, never_true());
                self.prechecks.push(test);
            }
        }
    }
}

fn never_true() -> Error {
    Error::invalid("UPDATE needs a WHERE that can be true")
}

/// Whether the condition is an IN on one of the `fixed` key columns, or on the next.
fn lists_keys(condition: &TypedExpr, fixed: usize) -> bool {
    let width = match condition.op {
        Op::In(width) => width,
        Op::InSequence => condition.args.len() - 1,
        _ => return false,
    };
    let (operands, candidates) = condition.args.split_at(width);
    operands.iter().filter_map(key_position).any(|position| position <= fixed)
        && candidates.iter().all(TypedExpr::is_fixed)
}

/// Whether Oracle would test the condition on each key that it finds: it needs no more than the
/// key, and is not a bound of the search.
fn is_tested_on_keys(condition: &TypedExpr, fixed: usize) -> bool {
    let is_bound =
        KeyBound::of(condition).is_some_and(|it| it.position <= fixed && it.is_searched());
    let reads_more = |op: &Op| match op {
        Op::Column(_, column) => !column.is_key(),
        _ => op.source().is_some(),
    };
    !is_bound && condition.as_constant().is_none() && !condition.contains(&reads_more)
}
