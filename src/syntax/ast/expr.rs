//! Expressions.

use super::{Name, QuantifiedType};
use crate::error::Span;
use crate::value::OwnedValue;
use crate::value::arithmetic::Operator;
use crate::value::compare::Comparison;

/// An expression.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    /// Which one.
    pub kind: ExprKind,
    /// Its whole text.
    pub span: Span,
}

/// The forms of an expression.
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// A number with any leading `-`, a string, a boolean, or `null`, which is JSON null.
    Literal(OwnedValue),
    /// A bare identifier: a column or a table's alias.
    Column(Name),
    /// `$name`, or `$` alone.
    Variable(Name),
    /// `?`, numbered from 1 in order of appearance.
    Parameter(usize),
    /// `(expr)`
    Parenthesized(Box<Expr>),
    /// `[a, b]`
    Array(Vec<Expr>),
    /// `{name: value}`
    Map(Vec<(Expr, Expr)>),
    /// An expression and one or more steps from it.
    Path(Box<Expr>, Vec<Step>),
    /// A function call. `seq_transform` and `array_collect` are among them.
    Call(Call),
    /// `count(*)`
    CountStar,
    /// CASE.
    Case {
        /// Each WHEN with its THEN.
        branches: Vec<(Expr, Expr)>,
        /// ELSE.
        otherwise: Option<Box<Expr>>,
    },
    /// `CAST(expr AS type)`
    Cast(Box<Expr>, Box<QuantifiedType>),
    /// `EXTRACT(unit FROM expr)`
    Extract(Name, Box<Expr>),
    /// `-expr`. A unary `+` leaves no node.
    Negate(Box<Expr>),
    /// A chain of `+` and `-`, or one of `*`, `/` and `div`, from left to right.
    Arithmetic(Box<Expr>, Vec<(Operator, Expr)>),
    /// Two or more operands of `||`.
    Concat(Vec<Expr>),
    /// A comparison.
    Compare {
        /// The operator.
        op: Comparison,
        /// Whether it compares sequences, as `=any` does.
        any: bool,
        /// The left operand.
        left: Box<Expr>,
        /// The right operand.
        right: Box<Expr>,
    },
    /// `operand BETWEEN low AND high`
    Between {
        /// What is tested.
        operand: Box<Expr>,
        /// The lower bound.
        low: Box<Expr>,
        /// The upper bound.
        high: Box<Expr>,
    },
    /// `key IN ...` or `(key, key) IN ...`
    In(Vec<Expr>, InCandidates),
    /// `EXISTS expr`
    Exists(Box<Expr>),
    /// `operand IS [NOT] NULL`
    IsNull {
        /// What is tested.
        operand: Box<Expr>,
        /// Whether NOT is there.
        negated: bool,
    },
    /// `operand IS [NOT] OF TYPE (...)`
    IsOfType {
        /// What is tested.
        operand: Box<Expr>,
        /// Whether NOT is there.
        negated: bool,
        /// The types, of which one must fit.
        types: Vec<TypeTest>,
    },
    /// `NOT expr`
    Not(Box<Expr>),
    /// Two or more operands of AND.
    And(Vec<Expr>),
    /// Two or more operands of OR.
    Or(Vec<Expr>),
}

/// A function call.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// The function.
    pub name: Name,
    /// DISTINCT before the argument, which only `count` and `array_collect` can have.
    pub distinct: bool,
    /// The arguments.
    pub arguments: Vec<Expr>,
}

/// One step of a path.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// Which one.
    pub kind: StepKind,
    /// Its text, from the dot or the bracket.
    pub span: Span,
}

/// The forms of a step.
#[derive(Clone, Debug, PartialEq)]
pub enum StepKind {
    /// `.name` or `."name"`
    Field(Name),
    /// `.$variable`, `.?`, `.(expr)` or `.function()`: the expression gives the name.
    ComputedField(Expr),
    /// `.keys(condition)`
    Keys(Option<Expr>),
    /// `.values(condition)`
    Values(Option<Expr>),
    /// `[]`, `[condition]` or `[position]`
    Filter(Option<Expr>),
    /// `[low:high]`
    Slice(Option<Box<Expr>>, Option<Box<Expr>>),
}

/// The right side of IN.
#[derive(Clone, Debug, PartialEq)]
pub enum InCandidates {
    /// `(a, b) IN ((1, 2), (3, 4))`: two or more tuples, whose lengths are not yet checked.
    Tuples(Vec<Vec<Expr>>),
    /// `a IN (1, 2)`: two or more values.
    Values(Vec<Expr>),
    /// `a IN $list[]`: what a path yields. `a IN (1)` is this form too.
    Sequence(Box<Expr>),
}

/// One type of IS OF TYPE.
#[derive(Clone, Debug, PartialEq)]
pub struct TypeTest {
    /// ONLY: subtypes do not count.
    pub only: bool,
    /// The type.
    pub ty: QuantifiedType,
}

impl Step {
    /// The name of the field that it selects, if that is written as a name or a constant string.
    pub fn field_name(&self) -> Option<Name> {
        let mut computed = match &self.kind {
            StepKind::Field(name) => return Some(name.clone()),
            StepKind::ComputedField(computed) => computed,
            _ => return None,
        };
        while let ExprKind::Parenthesized(inner) = &computed.kind {
            computed = inner;
        }
        let ExprKind::Literal(value) = &computed.kind else { return None };
        Some(Name { text: value.get().as_str()?.to_owned(), span: computed.span })
    }
}
