//! Conditions, in three-valued logic: `None` is unknown.

use super::Evaluator;
use super::path::not_a;
use crate::check::{Op, SearchOp, TypedExpr, in_mismatch};
use crate::error::{Error, Result};
use crate::value::compare::Comparison;
use crate::value::search::{self, Candidates, SHORT_LIST};
use crate::value::text::describe;
use crate::value::{Items, SequenceType, Type, Value};

impl<'a> Evaluator<'a> {
    /// Whether `condition` is true, rather than false or unknown.
    #[inline]
    pub fn holds(&mut self, condition: &'a TypedExpr) -> Result<bool> {
        match self.truth(condition) {
            Ok(truth) => Ok(truth == Some(true)),
            Err(error) => Err(error.at(condition.span)),
        }
    }

    /// Whether all of `conditions` hold.
    #[inline]
    pub fn all_hold(&mut self, conditions: &'a [TypedExpr]) -> Result<bool> {
        for condition in conditions {
            if !self.holds(condition)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn truth(&mut self, expr: &'a TypedExpr) -> Result<Option<bool>> {
        match (&expr.op, expr.args.as_slice()) {
            (Op::Compare(comparison), [left, right]) => {
                comparison.test(self.operand(left)?, self.operand(right)?)
            }
            (Op::CompareAny(comparison), [left, right]) => {
                self.compare_any(*comparison, left, right, false)
            }
            (Op::Search(SearchOp::Any(comparison)), [left, right]) => {
                self.compare_any(*comparison, left, right, true)
            }
            (Op::And, operands) => self.short_circuit(false, operands),
            (Op::Or, operands) => self.short_circuit(true, operands),
            (Op::Not, [operand]) => Ok(self.truth(operand)?.map(|truth| !truth)),
            (Op::IsNull, [operand]) => Ok(Some(matches!(self.item(operand)?, Value::Null))),
            (Op::Exists, [operand]) => Ok(match self.items(operand)?.as_slice() {
                [Value::Null, ..] => None,
                items => Some(!items.is_empty()),
            }),
            (Op::In(width), args) => self.in_list(args, *width),
            (Op::InSequence, [operands @ .., sequence]) => {
                self.in_sequence(operands, sequence, false)
            }
            (Op::Search(SearchOp::InSequence), [operands @ .., sorted]) => {
                self.in_sequence(operands, sorted, true)
            }
            (Op::Search(SearchOp::In), [operands @ .., sorted]) => {
                let Some(tuple) = self.tuple(operands)? else { return Ok(None) };
                let sorted = self.items(sorted)?;
                is_among(tuple, Candidates { values: sorted.as_slice(), is_sorted: true }, is_equal)
            }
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
    fn operand(&mut self, expr: &'a TypedExpr) -> Result<Value<'a>> {
        match self.items(expr)? {
            Items::One(item) => Ok(item),
            Items::Many(items) => Err(super::too_many(items.len())
                .with_hint("to ask whether any of them matches, use =any, <any, >any and the like")
                .at(expr.span)),
        }
    }

    /// `is_sorted` tells whether `right` is an [`Op::Sorted`].
    fn compare_any(
        &mut self,
        comparison: Comparison,
        left: &'a TypedExpr,
        right: &'a TypedExpr,
        is_sorted: bool,
    ) -> Result<Option<bool>> {
        let left = self.items(left)?;
        if left.as_slice().is_empty() {
            return Ok(Some(false));
        }
        let right = self.items(right)?;
        let (left, right) = (left.as_slice(), right.as_slice());
        if is_sorted || left.len().min(right.len()) <= SHORT_LIST {
            return self.any_pair(comparison, left, Candidates { values: right, is_sorted });
        }
        // A string can be searched for among timestamps, but not the other way round.
        let (comparison, probes, values) = match left {
            [Value::Timestamp(_), ..] => (comparison.swapped(), right, left),
            _ => (comparison, left, right),
        };
        let values = search::sort(values, 1, self.arena);
        self.any_pair(comparison, probes, Candidates { values, is_sorted: true })
    }

    #[inline]
    fn any_pair(
        &self,
        comparison: Comparison,
        probes: &[Value<'_>],
        candidates: Candidates<'_, '_>,
    ) -> Result<Option<bool>> {
        let mut truth = Some(false);
        for probe in probes {
            self.scope.canceller.check()?;
            let is_found =
                candidates.any(std::slice::from_ref(probe), comparison, |candidate| {
                    let outcome = comparison.test(*probe, candidate[0])?;
                    truth = outcome.and(truth);
                    Ok(outcome == Some(true))
                })?;
            if is_found {
                return Ok(Some(true));
            }
        }
        Ok(truth)
    }

    /// Evaluates AND (`decisive` is false) or OR (`decisive` is true), with short-circuiting.
    fn short_circuit(&mut self, decisive: bool, operands: &'a [TypedExpr]) -> Result<Option<bool>> {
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
    fn tuple(&mut self, operands: &'a [TypedExpr]) -> Result<Option<&'a [Value<'a>]>> {
        let tuple =
            self.arena.alloc_slice_try_fill_with(operands.len(), |at| self.item(&operands[at]))?;
        Ok(tuple.iter().all(|part| !matches!(part, Value::Null)).then_some(&*tuple))
    }

    fn in_list(&mut self, args: &'a [TypedExpr], width: usize) -> Result<Option<bool>> {
        let (operands, parts) = args.split_at(width.min(args.len()));
        let Some(tuple) = self.tuple(operands)? else { return Ok(None) };
        let parts =
            self.arena.alloc_slice_try_fill_with(parts.len(), |at| self.item(&parts[at]))?;
        is_among(tuple, Candidates { values: parts, is_sorted: false }, is_equal)
    }

    fn in_sequence(
        &mut self,
        operands: &'a [TypedExpr],
        sequence: &'a TypedExpr,
        is_sorted: bool,
    ) -> Result<Option<bool>> {
        let Some(tuple) = self.tuple(operands)? else { return Ok(None) };
        let items = self.items(sequence)?;
        is_among(tuple, Candidates { values: items.as_slice(), is_sorted }, |own, part| {
            let fits = match own {
                Value::Enum(..) => matches!(part, Value::Enum(..)),
                _ => Type::of(part).is_subtype_of(&Type::of(own)),
            };
            if fits || own.is_nothing() || part.is_nothing() {
                return Comparison::Equal.test(own, part);
            }
            Err(in_mismatch(describe(own), describe(part)))
        })
    }

    /// See [`Op::Sorted`].
    pub(super) fn sorted(&mut self, args: &'a [TypedExpr], width: usize) -> Result<Items<'a>> {
        let items = match args {
            [sequence] => self.items(sequence)?,
            _ => Items::Many(
                self.arena.alloc_slice_try_fill_with(args.len(), |at| self.item(&args[at]))?,
            ),
        };
        Ok(Items::Many(search::sort(items.as_slice(), width, self.arena)))
    }
}

fn is_equal(own: Value<'_>, part: Value<'_>) -> Result<Option<bool>> {
    Comparison::Equal.test(own, part)
}

/// Whether `tuple` equals one of the candidates. The result is unknown only if every comparison is.
fn is_among(
    tuple: &[Value<'_>],
    candidates: Candidates<'_, '_>,
    is_equal: impl Fn(Value<'_>, Value<'_>) -> Result<Option<bool>>,
) -> Result<Option<bool>> {
    let mut result = None;
    let is_found = candidates.any(tuple, Comparison::Equal, |candidate| {
        let mut is_known = true;
        for (own, part) in tuple.iter().zip(candidate) {
            match is_equal(*own, *part)? {
                Some(true) => {}
                None => is_known = false,
                Some(false) => {
                    result = Some(false);
                    return Ok(false);
                }
            }
        }
        Ok(is_known)
    })?;
    Ok(if is_found { Some(true) } else { result })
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
