//! UPDATE and DELETE.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::scope::{Checker, StatementPart};
use super::{Action, CheckedDelete, CheckedUpdate, Clause, Op, RefusedItems, TypedExpr};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::schema::{Column, Generated, Generator, Place, Table};
use crate::syntax::ast::{self, UpdateClause};
use crate::value::arithmetic::Operator;
use crate::value::compare::Comparison;
use crate::value::{Type, Value};

impl Checker<'_> {
    pub fn delete(&mut self, delete: &ast::Delete) -> Result<CheckedDelete> {
        self.declare(&delete.declarations)?;
        self.sources.push(self.written_source(&delete.table)?);
        let selection = self.rows_where(delete.filter.as_ref())?;
        Ok(CheckedDelete { selection, returning: self.returning(delete.returning.as_ref())? })
    }

    pub fn update(&mut self, update: &ast::Update) -> Result<CheckedUpdate> {
        self.declare(&update.declarations)?;
        self.allows_undeclared = true;
        self.part = StatementPart::Input;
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

        // Oracle builds the new value of a JSON target as JSON only if the statement has JSON
        // elsewhere.
        for clause in
            clauses.iter_mut().filter(|it| self.builds_json && *it.target_type() == Type::Json)
        {
            if let Action::Set(value) | Action::Add(_, value) | Action::Put(value) =
                &mut clause.action
                && matches!(value.op, Op::Array | Op::Map)
            {
                value.make_json(&[]);
            }
        }
        let is_never_true = |it: &&TypedExpr| match (&it.op, &it.args[..]) {
            (Op::IsNull, [operand]) => !self.may_be_null(operand),
            _ => it.as_constant() == Some(Value::Boolean(false)),
        };
        if let Some(never) = selection.conditions.iter().find(is_never_true) {
            return Err(Error::invalid("UPDATE needs a WHERE that can be true").at(never.span));
        }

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
        let first_free = (0..table.key.len()).find(|position| !is_fixed(*position));
        let searched = 0..=first_free.unwrap_or(table.key.len());
        if let Some(list) = selection.conditions.iter().find(|it| lists_keys(it, &searched)) {
            return Err(Error::invalid("UPDATE cannot use IN on the primary key")
                .with_hint("run it once for each key, or give a range of keys")
                .at(list.span));
        }
        if selection.conditions.iter().any(|it| filters_keys(it, &searched)) {
            let form = "an UPDATE that tests its key other than by = or a range, as with OR";
            self.note_failure(form, "run it once for each key");
        }
        Ok(CheckedUpdate { selection, clauses, ttl, returning })
    }

    fn clause(
        &mut self,
        table: &Table,
        target: &ast::Expr,
        written: &UpdateClause,
    ) -> Result<Clause> {
        self.in_assignment =
            !matches!(written, UpdateClause::Remove(_) | UpdateClause::Merge { .. });
        let target = self.expr(target)?;
        let action = self.with_context([("$", target.ty.item.clone())], |it| it.action(written))?;
        self.in_assignment = false;
        let (column, steps) = split_target(table, &target)?;
        let counts = is_counter(table, &column, &steps);
        let mut clause = Clause { column, steps, action, counts, span: target.span };
        check_rules(&clause, &target)?;
        self.note_clause(&clause);
        guard_values(&mut clause);
        Ok(clause)
    }

    fn action(&mut self, clause: &UpdateClause) -> Result<Action> {
        Ok(match clause {
            UpdateClause::Set { value, .. } => Action::Set(self.expr(value)?.gathered()),
            UpdateClause::Add { position, elements, .. } => {
                let position =
                    position.as_ref().map(|it| self.expr_of(it, &Type::Number, "a position"));
                let hint = "if this is part of what is added, put all of that in parentheses";
                Action::Add(
                    position
                        .transpose()
                        .map_err(|it| if it.hint().is_some() { it } else { it.with_hint(hint) })?,
                    self.expr(elements)?,
                )
            }
            UpdateClause::Put { fields, .. } => Action::Put(self.expr(fields)?),
            UpdateClause::Merge { patch, .. } => {
                let mut patch = self.expr(patch)?;
                patch.guard(RefusedItems::Number, merge_of_number("a patch"));
                self.prechecks.extend(patch.is_fixed().then(|| patch.clone()));
                Action::Merge(patch)
            }
            UpdateClause::Remove(_) | UpdateClause::Ttl(_) => Action::Remove,
        })
    }
}

/// The error for a NUMBER in the `part` of a JSON MERGE.
pub fn merge_of_number(part: &str) -> Error {
    Error::invalid(format!("JSON MERGE cannot take {part} that holds a NUMBER"))
        .with_hint("use SET, PUT and REMOVE, or store the number as a DOUBLE")
}

/// The column that a target lies in, and the steps from there.
fn split_target(table: &Table, target: &TypedExpr) -> Result<(Arc<Column>, Vec<TypedExpr>)> {
    let (mut start, mut steps) = (target, Vec::new());
    while let (true, [input, operands @ ..]) = (start.op.is_step(), &start.args[..]) {
        let placeholder = TypedExpr::constant(Value::Empty, input.span);
        let args = std::iter::once(placeholder).chain(operands.iter().cloned()).collect();
        steps.push(TypedExpr::new(start.op.clone(), args, start.ty.clone(), start.span));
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

fn is_counter(table: &Table, column: &Column, steps: &[TypedExpr]) -> bool {
    let leads_to = |path: &[String]| {
        path.len() == steps.len()
            && path.iter().zip(steps).all(|(name, step)| step.op == Op::Field(name.as_str().into()))
    };
    column.generator == Some(Generator::Counter)
        || table.counters_in(column.place).any(|counter| leads_to(&counter.path))
}

fn check_rules(clause: &Clause, target: &TypedExpr) -> Result<()> {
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

/// Makes a clause fail on the new values that production refuses.
fn guard_values(clause: &mut Clause) {
    let target = clause.target_type().clone();
    let is_top_field = clause.column.is_document() && clause.steps.len() == 1;
    match (&mut clause.action, &target) {
        (Action::Set(value), _) => value.check_conversion(&target),
        (Action::Add(_, value), Type::Array(element)) => value.check_conversion(element),
        (Action::Put(value), _) => value.check_conversion(&target),
        _ => {}
    }
    if let Action::Set(value) | Action::Merge(value) = &mut clause.action
        && is_top_field
        && value.ty.item.is_wildcard()
    {
        let error = Error::invalid("a top-level field of a document cannot be set to null")
            .with_hint("REMOVE the field, or write the whole document with UPSERT");
        value.guard(RefusedItems::JsonNull, error);
    }
}

/// Whether the condition is an IN on one of the key columns at `positions`.
fn lists_keys(condition: &TypedExpr, positions: &RangeInclusive<usize>) -> bool {
    let width = match condition.op {
        Op::In(width) => width,
        Op::InSequence => condition.args.len() - 1,
        _ => return false,
    };
    let (operands, candidates) = condition.args.split_at(width);
    let is_key = |expr: &TypedExpr| match &expr.op {
        Op::Column(_, column) => matches!(column.place, Place::Key(at) if positions.contains(&at)),
        _ => false,
    };
    operands.iter().any(is_key) && candidates.iter().all(TypedExpr::is_fixed)
}

/// Whether `value` is `target + x` or `target - x`.
fn adds_to(target: &TypedExpr, value: &TypedExpr) -> bool {
    match (&value.op, &value.args[..]) {
        (Op::Arithmetic(operators), [first, _]) => {
            matches!(operators[..], [Operator::Add | Operator::Subtract])
                && (first == target || first.op == Op::Variable(0))
        }
        _ => false,
    }
}

/// Whether the condition reads only key columns, but is not a bound on a `searched` one.
fn filters_keys(condition: &TypedExpr, searched: &RangeInclusive<usize>) -> bool {
    let is_searched = |expr: &TypedExpr| match &expr.op {
        Op::Column(_, it) => matches!(it.place, Place::Key(at) if searched.contains(&at)),
        _ => false,
    };
    let is_bound = match (&condition.op, &condition.args[..]) {
        (Op::Compare(comparison), [a, b]) if *comparison != Comparison::NotEqual => {
            [(a, b), (b, a)].into_iter().any(|(key, value)| is_searched(key) && value.is_fixed())
        }
        _ => false,
    };
    let reads_more = |op: &Op| match op {
        Op::Column(_, column) => !column.is_key(),
        _ => op.source().is_some(),
    };
    !is_bound && condition.contains(&|op| op.source().is_some()) && !condition.contains(&reads_more)
}

/// Whether the condition gives the key column at `position` one value.
fn fixes_key(condition: &TypedExpr, position: usize) -> bool {
    let is_key = |expr: &TypedExpr| matches!(&expr.op, Op::Column(_, it) if it.place == Place::Key(position));
    match (&condition.op, &condition.args[..]) {
        (Op::Compare(Comparison::Equal), [a, b]) => {
            [(a, b), (b, a)].into_iter().any(|(key, value)| is_key(key) && value.is_fixed())
        }
        _ => false,
    }
}
