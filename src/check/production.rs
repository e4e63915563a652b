//! Notes on statements that work here, but that fail or go wrong on Oracle NoSQL 25.3.

use super::scope::Checker;
use super::update_key::{fixed_key_columns, key_position};
use super::{Action, Clause, Grouping, Op, Selection, TypedExpr};
use crate::functions::{Aggregate, Function};
use crate::syntax::ast;
use crate::value::ordered::Direction;

impl Checker<'_> {
    /// Adds a note, unless the statement has it already.
    pub fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Notes that production fails on `form`, and what to do `instead`.
    pub fn note_failure(&mut self, form: &str, instead: &str) {
        self.note(format!("Oracle NoSQL 25.3 fails on {form}; {instead}"));
    }

    /// Notes a `form` that only later releases have.
    pub fn note_release_26(&mut self, form: &str) {
        self.note(format!("{form} needs Oracle NoSQL 26.1 or later; 25.3 lacks it"));
    }

    pub fn note_call(&mut self, function: &Function) {
        match function.name {
            "seq_sort" => {
                self.note_failure("seq_sort", "sort with ORDER BY, or in the application")
            }
            "last_write_metadata" => self.note_release_26(function.name),
            "creation_time" | "creation_time_millis" => {
                self.note_release_26("a creation time other than 0");
            }
            _ => {}
        }
    }

    pub fn note_conditions(&mut self, conditions: &[TypedExpr]) {
        // It fails only where it would search the key for the test.
        let is_key = |expr: &TypedExpr| {
            key_position(expr).is_some_and(|position| position <= fixed_key_columns(conditions))
        };
        let tests_key = |expr: &TypedExpr| expr.op == Op::IsNull && expr.args.iter().all(is_key);
        let is_target = |expr: &TypedExpr| {
            self.outer_joined.iter().all(|it| !expr.contains(&|op| op.source() == Some(*it)))
        };
        if conditions
            .iter()
            .any(|it| it.op == Op::Not && it.args.iter().all(tests_key) && is_target(it))
        {
            self.note_failure(
                "IS NOT NULL of a key column",
                "leave it out, as a key is never NULL",
            );
        }
    }

    pub fn note_query(
        &mut self,
        query: &ast::Query,
        selection: &Selection,
        order: &[(TypedExpr, Direction)],
    ) {
        if query.select.distinct && query.select.items.is_empty() {
            self.note_failure("SELECT DISTINCT *", "leave DISTINCT out, or list the columns");
        }
        let mut keys = order.iter().take(if query.select.distinct { order.len() } else { 1 });
        if selection.targets.len() > 1 && keys.any(|(key, _)| key.is_fixed()) {
            self.note_failure("a join that is sorted by a constant", "leave the constant out");
        }
    }

    pub fn note_grouping(&mut self, grouping: &Grouping, selection: &Selection) {
        let counts_typed_items = grouping.aggregates.iter().any(|(aggregate, argument, _)| {
            matches!(aggregate, Aggregate::Count | Aggregate::Average)
                && argument.as_ref().is_some_and(|it| {
                    it.ty.quantity.may_be_many()
                        && it.ty.item.is_atomic()
                        && !it.ty.item.is_wildcard()
                })
        });
        if counts_typed_items && (!grouping.keys.is_empty() || selection.targets.len() > 1) {
            let form =
                "count or avg of a typed sequence, unless an index gives the groups in order";
            self.note_failure(form, "write sum(seq_count(...)) for the count");
        }
    }

    pub fn note_clause(&mut self, clause: &Clause) {
        let is_distinct = |expr: &TypedExpr| {
            let value = expr.as_written();
            !value.ty.item.is_atomic()
                && matches!(value.op, Op::Call(it) if it.name == "seq_distinct")
        };
        if !matches!(clause.action, Action::Merge(_)) && clause.action.operands().any(is_distinct) {
            self.note_failure(
                "an UPDATE to seq_distinct of JSON",
                "cast its items to their type first",
            );
        }
    }
}
