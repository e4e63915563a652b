//! UPDATE and DELETE.

use std::sync::Arc;

use super::scope::{Checker, Part};
use super::{Action, Clause, Delete, Expr, Op, Update};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::schema::{Column, Generated, Generator, Place, Table};
use crate::syntax::ast::{self, UpdateClause};
use crate::value::arithmetic::Operator;
use crate::value::compare::Comparison;
use crate::value::{Type, Value};

impl Checker<'_> {
    pub fn delete(&mut self, delete: &ast::Delete) -> Result<Delete> {
        self.declare(&delete.declarations)?;
        self.sources.push(self.written_source(&delete.table)?);
        let selection = self.rows_where(delete.filter.as_ref())?;
        Ok(Delete { selection, returning: self.returning(delete.returning.as_ref())? })
    }

    pub fn update(&mut self, update: &ast::Update) -> Result<Update> {
        self.declare(&update.declarations)?;
        self.allows_undeclared = true;
        self.part = Part::Input;
        let source = self.written_source(&update.table)?;
        let table = Arc::clone(&source.table);
        self.sources.push(source);
        if update.clauses.len() > limits::FIELDS {
            let message = format!("an UPDATE may have at most {} clauses", limits::FIELDS);
            return Err(Error::new(ErrorKind::Limit, message)
                .with_hint("one PUT or ADD can take many fields or elements")
                .at(update.table.name.span));
        }
        let (mut clauses, mut ttl) = (Vec::new(), None);
        for clause in &update.clauses {
            match clause {
                UpdateClause::Ttl(written) => ttl = Some(self.row_ttl(written)?),
                UpdateClause::Set { target, .. }
                | UpdateClause::Add { target, .. }
                | UpdateClause::Put { target, .. }
                | UpdateClause::Merge { target, .. }
                | UpdateClause::Remove(target) => {
                    clauses.push(
                        self.clause(&table, target, clause).map_err(|it| it.at(target.span))?,
                    );
                }
            }
        }
        let selection = self.rows_where(Some(&update.filter))?;
        let returning = self.returning(update.returning.as_ref())?;

        let is_fixed = |position| selection.conditions.iter().any(|it| fixes_key(it, position));
        let (needed, rule) = match returning {
            Some(_) => {
                (table.key.len(), "with RETURNING, UPDATE needs the whole primary key in WHERE")
            }
            None => (table.shard_key_len, "UPDATE needs the whole shard key in WHERE"),
        };
        if let Some((_, free)) =
            table.key_columns().enumerate().take(needed).find(|it| !is_fixed(it.0))
        {
            return Err(Error::invalid(rule)
                .with_hint(format!("add {} = ..., joined to the rest by AND", free.field.name))
                .at(update.filter.span));
        }
        Ok(Update { selection, clauses, ttl, returning })
    }

    fn clause(
        &mut self,
        table: &Table,
        target: &ast::Expr,
        written: &UpdateClause,
    ) -> Result<Clause> {
        let target = self.expr(target)?;
        let action = self.with_context([("$", target.ty.item.clone())], |it| it.action(written))?;
        let (column, steps) = split_target(table, &target)?;
        let counts = is_counter(table, &column, &steps);
        let clause = Clause { column, steps, action, counts, span: target.span };
        check_rules(&clause, &target)?;
        Ok(clause)
    }

    fn action(&mut self, clause: &UpdateClause) -> Result<Action> {
        Ok(match clause {
            UpdateClause::Set { value, .. } => Action::Set(self.expr(value)?.gathered()),
            UpdateClause::Add { position, elements, .. } => {
                let position =
                    position.as_ref().map(|it| self.expr_of(it, &Type::Number, "a position"));
                Action::Add(position.transpose()?, self.expr(elements)?)
            }
            UpdateClause::Put { fields, .. } => Action::Put(self.expr(fields)?),
            UpdateClause::Merge { patch, .. } => Action::Merge(self.expr(patch)?),
            UpdateClause::Remove(_) | UpdateClause::Ttl(_) => Action::Remove,
        })
    }
}

/// The column that a target lies in, and the steps from there.
fn split_target(table: &Table, target: &Expr) -> Result<(Arc<Column>, Vec<Expr>)> {
    let (mut start, mut steps) = (target, Vec::new());
    while let (true, [input, operands @ ..]) = (start.op.is_step(), &start.args[..]) {
        let placeholder = Expr::constant(Value::Empty, input.span);
        let args = std::iter::once(placeholder).chain(operands.iter().cloned()).collect();
        steps.push(Expr::new(start.op.clone(), args, start.ty.clone(), start.span));
        start = input;
    }
    steps.reverse();
    let starts_with_field = steps.first().is_none_or(|step| step.op == Op::ComputedField);
    match &start.op {
        Op::Column(_, column) => Ok((Arc::clone(column), steps)),
        Op::Row(..) if table.json_collection && starts_with_field => {
            Ok((Arc::new(Column::document().clone()), steps))
        }
        _ => Err(Error::invalid(format!(
            "a target must be a column of {} or a path into one",
            table.name
        ))),
    }
}

fn is_counter(table: &Table, column: &Column, steps: &[Expr]) -> bool {
    let leads_to = |path: &[String]| {
        path.len() == steps.len()
            && path.iter().zip(steps).all(|(name, step)| step.op == Op::Field(name.as_str().into()))
    };
    column.generator == Some(Generator::Counter)
        || table.counters_in(column.place).any(|counter| leads_to(&counter.path))
}

fn check_rules(clause: &Clause, target: &Expr) -> Result<()> {
    let Clause { column, steps, action, counts, .. } = clause;
    let name = &column.field.name;
    let holder = target.args.first().map(|input| &input.ty.item);
    let problem = match action {
        _ if column.is_key() => format!("{name} is part of the primary key, which cannot change"),
        _ if column.identity().is_some_and(|identity| identity.when == Generated::Always) => {
            format!("{name} is GENERATED ALWAYS, so it cannot be set")
        }
        Action::Set(value) if *counts && adds_to(target, value) => return Ok(()),
        _ if *counts => "an MR_COUNTER can only be set to itself plus or minus a number".to_owned(),
        Action::Set(_) | Action::Remove if steps.is_empty() && column.is_document() => {
            "a whole document cannot be set or removed; use UPSERT or DELETE".to_owned()
        }
        Action::Remove if steps.is_empty() => {
            format!("the column {name} cannot be removed; set it to NULL")
        }
        Action::Remove if matches!((&target.op, holder), (Op::Field(_), Some(Type::Record(_)))) => {
            "a field cannot be removed from a record; set it to NULL".to_owned()
        }
        Action::Set(_) | Action::Add(..) | Action::Put(_)
            if target.contains(&|op| *op == Op::Keys) =>
        {
            "keys() cannot be the target of SET, ADD or PUT".to_owned()
        }
        Action::Merge(_) if !column.is_document() && !target.ty.item.is_subtype_of(&Type::Json) => {
            format!("JSON MERGE needs a JSON target, not {}", target.ty.item)
        }
        Action::Merge(patch) if patch.contains(&|op| op.source().is_some()) => {
            return Err(Error::invalid("a patch cannot depend on the row").at(patch.span));
        }
        _ => return Ok(()),
    };
    Err(Error::invalid(problem))
}

/// Whether `value` is `target + x` or `target - x`.
fn adds_to(target: &Expr, value: &Expr) -> bool {
    match (&value.op, &value.args[..]) {
        (Op::Arithmetic(operators), [first, _]) => {
            matches!(operators[..], [Operator::Add | Operator::Subtract])
                && (first == target || first.op == Op::Variable(0))
        }
        _ => false,
    }
}

/// Whether the condition gives the key column at `position` one value.
fn fixes_key(condition: &Expr, position: usize) -> bool {
    let is_key =
        |expr: &Expr| matches!(&expr.op, Op::Column(_, it) if it.place == Place::Key(position));
    match (&condition.op, &condition.args[..]) {
        (
            Op::Compare(Comparison::Equal) | Op::CompareAny(Comparison::Equal) | Op::InSequence,
            [a, b],
        ) => [(a, b), (b, a)].into_iter().any(|(key, value)| {
            let is_single =
                matches!(condition.op, Op::Compare(_)) || !value.ty.quantity.may_be_many();
            is_key(key) && value.is_fixed() && is_single
        }),
        _ => false,
    }
}
