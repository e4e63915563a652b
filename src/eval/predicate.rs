//! Conditions, in three-valued logic: `None` is unknown.

use super::Evaluator;
use super::path::not_a;
use crate::check::{Expr, Op};
use crate::error::{Error, Result};
use crate::value::compare::{self, Comparison};
use crate::value::text::describe;
use crate::value::{Items, SequenceType, Type, Value};

impl<'a> Evaluator<'a> {
    /// Whether `condition` is true, rather than false or unknown.
    #[inline]
    pub fn holds(&mut self, condition: &'a Expr) -> Result<bool> {
        match self.truth(condition) {
            Ok(truth) => Ok(truth == Some(true)),
            Err(error) => Err(error.at(condition.span)),
        }
    }

    /// Whether all of `conditions` hold.
    #[inline]
    pub fn all_hold(&mut self, conditions: &'a [Expr]) -> Result<bool> {
        for condition in conditions {
            if !self.holds(condition)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn truth(&mut self, expr: &'a Expr) -> Result<Option<bool>> {
        match (&expr.op, expr.args.as_slice()) {
            (Op::Compare(comparison), [left, right]) => {
                comparison.test(self.operand(left)?, self.operand(right)?)
            }
            (Op::CompareAny(comparison), [left, right]) => {
                self.compare_any(*comparison, left, right)
            }
            (Op::And, operands) => self.unless_any_is(false, operands),
            (Op::Or, operands) => self.unless_any_is(true, operands),
            (Op::Not, [operand]) => Ok(self.truth(operand)?.map(|truth| !truth)),
            (Op::IsNull, [operand]) => Ok(Some(matches!(self.item(operand)?, Value::Null))),
            (Op::Exists, [operand]) => Ok(match self.items(operand)?.as_slice() {
                [Value::Null, ..] => None,
                items => Some(!items.is_empty()),
            }),
            (Op::In(width), args) => self.in_list(args, *width),
            (Op::InSequence, [operands @ .., sequence]) => self.in_sequence(operands, sequence),
            (Op::InSorted, [operand, sorted]) => self.in_sorted(operand, sorted),
            (Op::IsOfType(types), [operand]) => {
                Ok(is_of_type(self.items(operand)?.as_slice(), &operand.ty.item, types))
            }
            (Op::Aggregate(_), _) => Err(Error::invalid("an aggregate cannot be used here")),
            _ => match self.item(expr)? {
                Value::Boolean(truth) => Ok(Some(truth)),
                Value::Empty => Ok(Some(false)),
                Value::Null => Ok(None),
                other => Err(not_a("a condition", "true or false", other).at(expr.span)),
            },
        }
    }

    /// One side of a comparison.
    #[inline]
    fn operand(&mut self, expr: &'a Expr) -> Result<Value<'a>> {
        match self.items(expr)? {
            Items::One(item) => Ok(item),
            Items::Many(items) => Err(super::too_many(items.len())
                .with_hint("to ask whether any of them matches, use =any, <any, >any and the like")
                .at(expr.span)),
        }
    }

    fn compare_any(
        &mut self,
        comparison: Comparison,
        left: &'a Expr,
        right: &'a Expr,
    ) -> Result<Option<bool>> {
        let (left, mut truth) = (self.items(left)?, Some(false));
        if left.as_slice().is_empty() {
            return Ok(truth);
        }
        let right = self.items(right)?;
        for left in left.as_slice() {
            for right in right.as_slice() {
                match comparison.test(*left, *right)? {
                    Some(true) => return Ok(Some(true)),
                    Some(false) => {}
                    None => truth = None,
                }
            }
        }
        Ok(truth)
    }

    /// AND, which a false operand decides, or OR, which a true one does.
    fn unless_any_is(&mut self, decisive: bool, operands: &'a [Expr]) -> Result<Option<bool>> {
        let mut result = Some(!decisive);
        for operand in operands {
            match self.truth(operand).map_err(|error| error.at(operand.span))? {
                Some(truth) if truth == decisive => return Ok(Some(decisive)),
                Some(_) => {}
                None => result = None,
            }
        }
        Ok(result)
    }

    /// The left side of IN, or `None` if it holds a NULL.
    fn tuple(&mut self, operands: &'a [Expr]) -> Result<Option<&'a [Value<'a>]>> {
        let tuple =
            self.arena.alloc_slice_try_fill_with(operands.len(), |at| self.item(&operands[at]))?;
        Ok(tuple.iter().all(|part| !matches!(part, Value::Null)).then_some(&*tuple))
    }

    fn in_list(&mut self, args: &'a [Expr], width: usize) -> Result<Option<bool>> {
        let (operands, parts) = args.split_at(width.min(args.len()));
        let Some(tuple) = self.tuple(operands)? else { return Ok(None) };
        let parts =
            self.arena.alloc_slice_try_fill_with(parts.len(), |at| self.item(&parts[at]))?;
        is_among(tuple, parts, is_equal)
    }

    fn in_sequence(&mut self, operands: &'a [Expr], sequence: &'a Expr) -> Result<Option<bool>> {
        let Some(tuple) = self.tuple(operands)? else { return Ok(None) };
        is_among(tuple, self.items(sequence)?.as_slice(), |own, part| {
            if own.is_nothing() || part.is_nothing() || Type::of(part).intersects(&Type::of(own)) {
                return Comparison::Equal.test(own, part);
            }
            Err(Error::invalid(format!(
                "IN cannot compare {} with {}",
                describe(own),
                describe(part)
            )))
        })
    }

    fn in_sorted(&mut self, operand: &'a Expr, sorted: &'a Expr) -> Result<Option<bool>> {
        let (value, sorted) = (self.item(operand)?, self.items(sorted)?);
        let sorted = sorted.as_slice();
        let is_searchable = value.is_numeric() || value.as_str().is_some();
        match (value, sorted) {
            (Value::Null, _) | (_, [Value::Null, ..]) => Ok(None),
            _ if is_searchable => {
                Ok(Some(sorted.binary_search_by(|it| compare::order(*it, value)).is_ok()))
            }
            _ => is_among(&[value], sorted, is_equal),
        }
    }
}

fn is_equal(own: Value<'_>, part: Value<'_>) -> Result<Option<bool>> {
    Comparison::Equal.test(own, part)
}

/// Whether `tuple` equals one of those that `parts` spell. That is unknown only if it is for all.
fn is_among(
    tuple: &[Value<'_>],
    parts: &[Value<'_>],
    is_equal: impl Fn(Value<'_>, Value<'_>) -> Result<Option<bool>>,
) -> Result<Option<bool>> {
    let mut result = None;
    for candidate in parts.chunks_exact(tuple.len().max(1)) {
        let mut truth = Some(true);
        for (own, part) in tuple.iter().zip(candidate) {
            match is_equal(*own, *part)? {
                Some(true) => {}
                None => truth = None,
                Some(false) => {
                    truth = Some(false);
                    break;
                }
            }
        }
        if truth == Some(true) {
            return Ok(truth);
        }
        result = result.or(truth);
    }
    Ok(result)
}

fn is_of_type(
    items: &[Value<'_>],
    declared: &Type,
    types: &[(SequenceType, bool)],
) -> Option<bool> {
    let known = || items.iter().filter(|item| !matches!(item, Value::Null));
    let is_match = types.iter().any(|(wanted, only)| {
        let fits =
            |ty: Type| if *only { ty == wanted.item } else { ty.is_subtype_of(&wanted.item) };
        let is_counted =
            known().next().is_none() && !items.is_empty() || wanted.quantity.allows(items.len());
        is_counted && known().all(|item| fits(type_of(*item, declared)))
    });
    (!is_match || known().count() == items.len()).then_some(is_match)
}

/// The type of an item that an expression of type `declared` yielded. Values do not carry the
/// types of containers, symbols or binaries, so those come from the expression where it has them.
fn type_of(item: Value<'_>, declared: &Type) -> Type {
    let of_all = |values: &mut dyn Iterator<Item = Value<'_>>| match values
        .fold(Type::Empty, |ty, value| ty.union(&type_of(value, &Type::Any)))
    {
        Type::Empty | Type::AnyJsonAtomic => Type::Json,
        ty => ty,
    };
    match (item, declared) {
        (Value::Array(_), Type::Array(_))
        | (Value::Map(_), Type::Map(_))
        | (Value::Record(_), Type::Record(_))
        | (Value::Enum(..), Type::Enum(_))
        | (Value::Binary(_), Type::FixedBinary(_)) => declared.clone(),
        (Value::Array(_), Type::Json) => Type::array(Type::Json),
        (Value::Map(_), Type::Json) => Type::map(Type::Json),
        (Value::Array(array), _) => Type::array(of_all(&mut array.iter())),
        (Value::Map(map), _) => Type::map(of_all(&mut map.values())),
        _ => Type::of(item),
    }
}
