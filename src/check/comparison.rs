//! Comparisons, BETWEEN and IN.

use super::expression::predicate;
use super::scope::Checker;
use super::{Expr, Op, Reading};
use crate::error::{Error, ErrorKind, Result, Span};
use crate::limits;
use crate::schema::{Column, Generator, PathStep, Place, Table};
use crate::syntax::ast::{self, InCandidates};
use crate::value::compare::{Comparison, are_comparable};
use crate::value::{Type, Value};

impl Checker<'_> {
    pub fn compare(
        &mut self,
        comparison: Comparison,
        any: bool,
        left: &ast::Expr,
        right: &ast::Expr,
        span: Span,
    ) -> Result<Expr> {
        let (left, right) = (self.expr(left)?, self.expr(right)?);
        let mut compared = self.comparison(comparison, left, right, span);
        if any {
            compared.op = Op::CompareAny(comparison);
        }
        Ok(compared)
    }

    pub fn between(
        &mut self,
        operand: &ast::Expr,
        low: &ast::Expr,
        high: &ast::Expr,
        span: Span,
    ) -> Result<Expr> {
        let (operand, low, high) = (self.expr(operand)?, self.expr(low)?, self.expr(high)?);
        // The operand is used twice, so BETWEEN nested in it doubles the work at each level.
        if operand.size() > limits::BETWEEN_OPERAND {
            let most = limits::BETWEEN_OPERAND;
            let message =
                format!("the first operand of BETWEEN may have at most {most} operations");
            return Err(Error::new(ErrorKind::Limit, message).at(span));
        }
        let bounds = vec![
            self.comparison(Comparison::GreaterOrEqual, operand.clone(), low, span),
            self.comparison(Comparison::LessOrEqual, operand, high, span),
        ];
        Ok(predicate(Op::And, bounds, span))
    }

    fn comparison(&mut self, comparison: Comparison, left: Expr, right: Expr, span: Span) -> Expr {
        self.note_if_never_true(comparison, &left, &right);
        let right = self.comparand(comparison, &left, right);
        let left = self.comparand(comparison, &right, left);
        predicate(Op::Compare(comparison), vec![left, right], span)
    }

    pub fn is_in(
        &mut self,
        operands: &[ast::Expr],
        candidates: &InCandidates,
        span: Span,
    ) -> Result<Expr> {
        let mut args = self.exprs(operands)?;
        let width = args.len();
        let parts: Vec<&ast::Expr> = match candidates {
            InCandidates::Sequence(sequence) => {
                let sequence = self.expr(sequence)?;
                if let [Expr { ty, .. }] = &args[..]
                    && !are_comparable(&ty.item, &sequence.ty.item)
                {
                    return Err(Error::invalid(format!(
                        "IN cannot compare {} with {}",
                        ty.item, sequence.ty.item
                    ))
                    .at(span));
                }
                args.push(sequence);
                return Ok(predicate(Op::InSequence, args, span));
            }
            InCandidates::Values(values) => values.iter().collect(),
            InCandidates::Tuples(tuples) => {
                if let Some(odd) = tuples.iter().find(|tuple| tuple.len() != width) {
                    let message =
                        format!("IN compares {width} values, but this list has {}", odd.len());
                    return Err(Error::invalid(message).at(odd.first().map_or(span, |it| it.span)));
                }
                tuples.iter().flatten().collect()
            }
        };
        for (position, part) in parts.into_iter().enumerate() {
            let candidate = self.expr(part)?;
            args.push(self.comparand(Comparison::Equal, &args[position % width], candidate));
        }
        Ok(predicate(Op::In(width), args, span))
    }

    /// `value`, to be read as a value of the kind that `other` has.
    fn comparand(&mut self, comparison: Comparison, other: &Expr, value: Expr) -> Expr {
        let ty = &value.ty.item;
        let reading = match &other.ty.item {
            // JSON from a row is read as a timestamp only if it meets one, and not a NULL.
            Type::Timestamp(_) if ty.is_wildcard() && !value.is_fixed() => None,
            Type::Timestamp(_) | Type::Enum(_) if ty.intersects(&Type::String) => {
                Some(Reading::As(other.ty.item.clone()))
            }
            _ if !value.is_fixed() || other.is_fixed() => None,
            Type::Float | Type::Double if *ty != other.ty.item && ty.intersects(&Type::Number) => {
                Some(Reading::As(other.ty.item.clone()))
            }
            _ => match &other.op {
                Op::Column(source, column) => {
                    key_reading(&self.sources[*source].table, column, comparison)
                }
                _ => None,
            },
        };
        let Some(reading) = reading else { return value };
        let (ty, span) = (Type::Any.times(value.ty.quantity), value.span);
        let is_time = matches!(reading, Reading::As(Type::Timestamp(_)));
        let read = Expr::new(Op::Comparand(reading), vec![value], ty, span);
        if is_time {
            self.precheck_literal(&read);
        }
        read
    }

    fn note_if_never_true(&mut self, comparison: Comparison, left: &Expr, right: &Expr) {
        let note = why_never_true(comparison, left, right);
        self.notes.extend(note.filter(|note| !self.notes.contains(note)));
    }
}

/// Why the types of its operands keep a comparison from ever being true, if they do.
pub fn why_never_true(comparison: Comparison, left: &Expr, right: &Expr) -> Option<String> {
    let describe = |expr: &Expr| match &expr.op {
        Op::Column(_, column) => format!("{} ({})", column.field.name, expr.ty.item),
        _ => format!("a value of type {}", expr.ty.item),
    };
    let is_null = |expr: &Expr| expr.as_constant() == Some(Value::JsonNull);
    let typed = [(left, right), (right, left)]
        .into_iter()
        .find(|(typed, other)| is_null(other) && !typed.ty.item.is_wildcard());
    Some(match typed {
        Some((typed, _)) if comparison != Comparison::NotEqual => format!(
            "comparing {} with null is never true, as null is JSON's null; use IS NULL",
            describe(typed)
        ),
        None if !are_comparable(&left.ty.item, &right.ty.item) => {
            format!("comparing {} with {} is never true", describe(left), describe(right))
        }
        _ => return None,
    })
}

/// What a value must be in order to be looked up in `column`.
fn key_reading(table: &Table, column: &Column, comparison: Comparison) -> Option<Reading> {
    let name = &column.field.name;
    if matches!(column.generator, Some(Generator::Uuid { .. })) {
        let path = [PathStep::Field(name.clone())];
        let mut indexed = table.indexes.iter().flat_map(|index| &index.fields);
        let is_looked_up = column.is_key() || indexed.any(|field| field.path == path);
        return Some(Reading::Uuid {
            looked_up: is_looked_up && comparison != Comparison::NotEqual,
        });
    }
    let Place::Key(position) = column.place else { return None };
    let key = table.key.get(position).filter(|key| key.size.is_some())?;
    (comparison == Comparison::Equal).then(|| Reading::SizedKey(*key, name.clone()))
}
