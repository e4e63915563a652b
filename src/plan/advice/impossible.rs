//! Paths that yield nothing, and conditions that are never true, whatever the rows are.

use super::{Warning, WarningRule, known_value};
use crate::check::{
    Checked, CheckedSelect, CheckedStatement, JoinedRelative, Op, Selection, TypedExpr,
};
use crate::error::Span;
use crate::plan::key_path::{KeyPath, VariablePaths};
use crate::schema::IndexedAs;
use crate::value::compare::{Comparison, are_comparable};
use crate::value::{OwnedValue, Type, Value};

/// The comparisons of one AND that are tried against each other.
const MOST_COMPARISONS: usize = 64;

pub(super) fn warnings(checked: &Checked, selection: &Selection) -> Vec<Warning> {
    let mut finder = NeverMatchFinder { selection, found: Vec::new() };
    finder.conjunction(&selection.conditions);
    selection.variables.iter().for_each(|(_, domain)| finder.visit(domain));
    for target in &selection.targets {
        finder.relatives(&target.ancestors);
        finder.relatives(&target.descendants);
    }
    match &checked.statement {
        CheckedStatement::Select(select) => finder.results(select),
        CheckedStatement::Union(union) => finder.results(&union.outer),
        CheckedStatement::Update(update) => {
            let operands = update.clauses.iter().flat_map(|clause| clause.action.operands());
            operands.for_each(|operand| finder.visit(operand));
        }
        CheckedStatement::Insert(_) | CheckedStatement::Delete(_) => {}
    }
    // A path that yields nothing is the cause of any mismatch around it.
    let is_explained = |span: Span| {
        let mut places = finder.found.iter().filter_map(|warning| warning.span);
        places.any(|it| span.start <= it.start && it.end <= span.end)
    };
    let mismatches = checked.never_true.iter().filter(|(span, _)| !is_explained(*span));
    let mut found: Vec<_> =
        mismatches.map(|(span, reason)| never(reason.clone()).at(*span)).collect();
    found.extend(finder.found);
    // BETWEEN is two comparisons.
    found.dedup_by_key(|warning| warning.span);
    found
}

struct NeverMatchFinder<'f> {
    selection: &'f Selection,
    found: Vec<Warning>,
}

impl NeverMatchFinder<'_> {
    fn results(&mut self, select: &CheckedSelect) {
        let groups = select.grouping.iter().flat_map(|grouping| {
            grouping.keys.iter().chain(grouping.aggregates.iter().flat_map(|it| &it.1))
        });
        let order = select.order.iter().map(|(expr, _)| expr);
        select.projection.values.iter().chain(groups).chain(order).for_each(|it| self.visit(it));
    }

    fn relatives(&mut self, relatives: &[JoinedRelative]) {
        for relative in relatives {
            self.conjunction(&relative.on);
            self.relatives(&relative.descendants);
        }
    }

    fn conjunction(&mut self, conditions: &[TypedExpr]) {
        conditions.iter().for_each(|condition| self.visit(condition));
        let bounds: Vec<_> =
            conditions.iter().filter_map(ConstantBound::of).take(MOST_COMPARISONS).collect();
        let conflict = bounds.iter().enumerate().find_map(|(position, later)| {
            let mut earlier = bounds[..position].iter();
            Some((earlier.find(|it| it.excludes(later) || later.excludes(it))?, later))
        });
        self.found.extend(conflict.map(|(earlier, later)| {
            let [first, second] = [earlier, later].map(ConstantBound::text);
            never(format!("no value is both {first} and {second}")).at(later.subject.span)
        }));
    }

    fn visit(&mut self, expr: &TypedExpr) {
        let known = self.found.len();
        match (&expr.op, &expr.args[..]) {
            (Op::And, parts) => self.conjunction(parts),
            // IS NOT NULL may be needless, but it does match.
            (Op::Not, [TypedExpr { op: Op::IsNull, args, .. }]) => {
                args.iter().for_each(|arg| self.visit(arg))
            }
            (_, args) => args.iter().for_each(|arg| self.visit(arg)),
        }
        if self.found.len() == known {
            self.found.extend(self.fault(expr).map(|warning| warning.at(expr.span)));
        }
    }

    fn fault(&self, expr: &TypedExpr) -> Option<Warning> {
        match (&expr.op, &expr.args[..]) {
            (op, [input, ..]) if op.is_step() && expr.ty.item == Type::Empty => {
                let ty = &input.ty.item;
                (*ty != Type::Empty).then(|| {
                    never(format!(
                        "this path yields nothing, as a value of type {ty} has no fields"
                    ))
                })
            }
            (Op::Compare(_) | Op::CompareAny(_), [left, right]) => {
                self.mismatch(left, right).or_else(|| self.mismatch(right, left))
            }
            (Op::In(1), [subject, candidates @ ..]) => {
                candidates.iter().find_map(|it| self.mismatch(subject, it))
            }
            (Op::IsNull, [TypedExpr { op: Op::Column(source, column), .. }]) => {
                // An outer join does give NULL for a row that is missing.
                let is_there = self.selection.targets.iter().any(|it| it.source == *source);
                (is_there && !column.field.nullable)
                    .then(|| never(format!("{} is never NULL", column.field.name)))
            }
            _ => None,
        }
    }

    fn mismatch(&self, subject: &TypedExpr, value: &TypedExpr) -> Option<Warning> {
        let written = value.as_written();
        // An index refuses rows with another type than it declares.
        let path = KeyPath::of(subject, &VariablePaths::default())?;
        self.selection.sources.get(path.source)?.table.indexes.iter().find_map(|index| {
            let field =
                index.fields.iter().find(|field| path.is(field) && field.function.is_none())?;
            let Some(IndexedAs::Atomic(ty)) = &field.declared else { return None };
            let other = &written.ty.item;
            let is_null = written.as_constant().is_some_and(Value::is_nothing);
            (!is_null && !are_comparable(ty, other)).then(|| {
                let name = &index.name;
                never(format!(
                    "index {name} holds {field} to {ty}, so comparing it with {other} is never true"
                ))
            })
        })
    }
}

fn never(message: String) -> Warning {
    Warning::new(WarningRule::NeverMatches, message)
}

/// A comparison of one value of a row with a constant.
struct ConstantBound<'e> {
    subject: &'e TypedExpr,
    comparison: Comparison,
    value: OwnedValue,
}

impl<'e> ConstantBound<'e> {
    fn of(condition: &'e TypedExpr) -> Option<Self> {
        let (Op::Compare(comparison), [left, right]) = (&condition.op, &condition.args[..]) else {
            return None;
        };
        let sides = [(left, *comparison, right), (right, comparison.swapped(), left)];
        let (subject, comparison, value) = sides.into_iter().find(|it| !it.0.is_fixed())?;
        let value = known_value(value).filter(|_| subject.is_deterministic())?;
        Some(ConstantBound { subject, comparison, value })
    }

    /// Whether the range from this lower bound to `upper` is empty.
    fn excludes(&self, upper: &ConstantBound<'_>) -> bool {
        let Some(gap) = self.comparison.excludes_if(upper.comparison) else { return false };
        self.subject == upper.subject
            && gap.test(self.value.get(), upper.value.get()) == Ok(Some(true))
    }

    fn text(&self) -> String {
        let relation = match self.comparison {
            Comparison::Equal => "equal to",
            Comparison::NotEqual => "other than",
            Comparison::Less => "below",
            Comparison::LessOrEqual => "at most",
            Comparison::Greater => "above",
            Comparison::GreaterOrEqual => "at least",
        };
        format!("{relation} {}", self.value.get())
    }
}
