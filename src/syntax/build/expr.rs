//! Operands: literals, constructors, calls and paths.

use super::operators::{is_tuple, refuse_as_name, stray_tuple};
use super::types::quantified_type_in;
use super::{AstBuilder, constant, name, optional};
use crate::error::Result;
use crate::syntax::ast::{Call, Expr, ExprKind, Step, StepKind};
use crate::syntax::grammar::Rule;
use crate::syntax::tree::{Node, Siblings};

impl AstBuilder {
    /// The expressions among the children of `node`.
    pub fn expressions(&mut self, node: Node<'_>) -> Result<Vec<Expr>> {
        let mut expressions = Vec::new();
        for child in node.all(Rule::expression) {
            expressions.push(self.expr(child)?);
        }
        Ok(expressions)
    }

    pub fn path(&mut self, base: Node<'_>, nodes: Siblings<'_>) -> Result<ExprKind> {
        let kind = self.primary(base)?;
        let mut steps = Vec::new();
        for node in nodes {
            steps.push(Step { kind: self.step(node)?, span: node.span() });
        }
        if steps.is_empty() {
            return Ok(kind);
        }
        Ok(ExprKind::Path(Box::new(Expr { kind, span: base.span() }), steps))
    }

    fn step(&mut self, node: Node<'_>) -> Result<StepKind> {
        match node.rule() {
            Rule::array_step => self.array_step(node),
            Rule::map_filter_step if node.has(Rule::KEYS) => {
                self.first_of(node.children()).map(StepKind::Keys)
            }
            Rule::map_filter_step => self.first_of(node.children()).map(StepKind::Values),
            _ => match node.child(0)? {
                field if matches!(field.rule(), Rule::id | Rule::DSTRING | Rule::SSTRING) => {
                    name(field).map(StepKind::Field)
                }
                _ => self.expr(node).map(StepKind::ComputedField),
            },
        }
    }

    fn array_step(&mut self, node: Node<'_>) -> Result<StepKind> {
        let Some(colon) = node.find(Rule::colon) else {
            return self.first_of(node.children()).map(StepKind::Filter);
        };
        let (low, high) = node.children().around(colon);
        Ok(StepKind::Slice(self.first_of(low)?.map(Box::new), self.first_of(high)?.map(Box::new)))
    }

    /// The first expression among `nodes`.
    fn first_of(&mut self, mut nodes: Siblings<'_>) -> Result<Option<Expr>> {
        optional(nodes.find(|it| it.rule() == Rule::expression), |it| self.expr(it))
    }

    fn inner(&mut self, node: Node<'_>) -> Result<Box<Expr>> {
        self.expr(node.get(Rule::expression)?).map(Box::new)
    }

    fn primary(&mut self, node: Node<'_>) -> Result<ExprKind> {
        match node.rule() {
            Rule::id => name(node).map(ExprKind::Column),
            Rule::variable | Rule::context_item => name(node).map(ExprKind::Variable),
            Rule::question_mark => {
                self.parameters += 1;
                Ok(ExprKind::Parameter(self.parameters))
            }
            Rule::parenthesized | Rule::in_list if is_tuple(node) => Err(stray_tuple(node)),
            Rule::parenthesized | Rule::in_list => self.inner(node).map(ExprKind::Parenthesized),
            Rule::array_constructor => self.expressions(node).map(ExprKind::Array),
            Rule::map_constructor => self.expressions(node).map(|it| ExprKind::Map(paired(it))),
            Rule::function_call => self.call(node),
            Rule::count_star => Ok(ExprKind::CountStar),
            Rule::case_expression => self.case(node),
            Rule::cast_expression => self.cast(node),
            Rule::extract_expression => self.extract(node),
            _ => constant(node).map(ExprKind::Literal),
        }
    }

    fn call(&mut self, node: Node<'_>) -> Result<ExprKind> {
        if let Some(distinct) = node.find(Rule::DISTINCT).filter(|_| node.has(Rule::COUNT)) {
            let operand = node.find(Rule::expression);
            operand.map_or(Ok(()), |it| refuse_as_name(distinct, it.children(), true))?;
        }
        Ok(ExprKind::Call(Call {
            name: name(node.child(0)?)?,
            distinct: node.has(Rule::DISTINCT),
            arguments: self.expressions(node)?,
        }))
    }

    fn case(&mut self, node: Node<'_>) -> Result<ExprKind> {
        let mut parts = self.expressions(node)?;
        let otherwise = parts.pop_if(|_| node.has(Rule::ELSE)).map(Box::new);
        Ok(ExprKind::Case { branches: paired(parts), otherwise })
    }

    fn cast(&mut self, node: Node<'_>) -> Result<ExprKind> {
        Ok(ExprKind::Cast(self.inner(node)?, quantified_type_in(node)?.into()))
    }

    fn extract(&mut self, node: Node<'_>) -> Result<ExprKind> {
        Ok(ExprKind::Extract(name(node.get(Rule::id)?)?, self.inner(node)?))
    }
}

fn paired(expressions: Vec<Expr>) -> Vec<(Expr, Expr)> {
    let mut expressions = expressions.into_iter();
    std::iter::from_fn(|| expressions.next().zip(expressions.next())).collect()
}
