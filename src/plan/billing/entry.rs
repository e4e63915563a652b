//! What a key or an index entry tells without its row.

use crate::check::{Op, TypedExpr};
use crate::functions::RowProperty;
use crate::plan::access::{AccessChooser, AccessPath};
use crate::plan::key_path::{KeyPath, VariablePaths};
use crate::plan::predicates::{Predicate, PredicateTest};
use crate::schema::IndexField;

/// A key or an index entry of one source.
#[derive(Default)]
pub(super) struct KeyEntry<'e> {
    source: usize,
    /// The sources that are read before it.
    outer: &'e [usize],
    /// Its parts.
    fields: &'e [IndexField],
    /// The predicates on those parts that Oracle applies to it.
    predicates: Vec<&'e Predicate>,
    /// The one among them that is on a multi-key part.
    on_array: Option<&'e Predicate>,
}

impl<'e> KeyEntry<'e> {
    pub fn primary_key(source: usize) -> Self {
        KeyEntry { source, ..KeyEntry::default() }
    }

    pub fn of(chooser: &AccessChooser<'e>, access: &'e AccessPath, outer: &'e [usize]) -> Self {
        let is_on = |it: &Predicate, is_multi_key: bool| {
            let mut parts = access.parts.iter();
            parts.any(|part| part.is_multi_key() == is_multi_key && it.path.is_covered_by(part))
        };
        // Conditions on an array may be true of different entries, so only one is applied.
        let all = chooser.predicates.iter().copied();
        let on_array = all.clone().filter(|it| is_on(it, true)).min_by_key(|it| {
            (!access.searches_by(it), !matches!(it.test, PredicateTest::Among(_)))
        });
        let is_applied = |it: &&Predicate| {
            is_on(it, false)
                || is_on(it, true)
                    && (access.searches_by(it) || on_array.is_some_and(|on| on.origin == it.origin))
        };
        let predicates = all.filter(is_applied).collect();
        KeyEntry { source: chooser.source, outer, fields: &access.parts, predicates, on_array }
    }

    /// The multi-key part that Oracle filters entries by, and the values that pass.
    pub fn element_filter(&self, chooser: &AccessChooser<'_>) -> Option<(usize, AccessPath)> {
        let predicate = self.on_array?;
        let at = self.fields.iter().position(|it| predicate.path.is_covered_by(it))?;
        Some((at, chooser.by_element(&self.fields[at], predicate)))
    }

    /// Whether it holds all that `expr` reads of its source.
    pub fn covers(&self, expr: &TypedExpr) -> bool {
        use RowProperty::{ExpirationTime, ExpirationTimeMillis, RemainingDays, RemainingHours};
        let path =
            KeyPath::of(expr, &VariablePaths::default()).filter(|it| it.source == self.source);
        match &expr.op {
            _ if path.is_some_and(|path| self.fields.iter().any(|it| path.is(it))) => true,
            Op::Column(_, column) if column.is_key() => true,
            Op::CompareAny(_) => !expr.contains(&|op| op.source() == Some(self.source)),
            Op::Or => expr.args.iter().all(|it| self.covers(it) || self.compares_element(it)),
            Op::RowProperty(
                _,
                ExpirationTime | ExpirationTimeMillis | RemainingDays | RemainingHours,
            ) => true,
            op => op.source() != Some(self.source) && expr.args.iter().all(|it| self.covers(it)),
        }
    }

    /// Whether `expr` compares any value of a multi-key field with a fixed one.
    fn compares_element(&self, expr: &TypedExpr) -> bool {
        let (Op::CompareAny(_), [subject, value]) = (&expr.op, &expr.args[..]) else {
            return false;
        };
        let path = KeyPath::of(subject, &VariablePaths::default());
        let mut fields = self.fields.iter().filter(|field| field.is_multi_key());
        let path = path.filter(|it| it.source == self.source && value.is_fixed());
        path.is_some_and(|path| fields.any(|field| path.is_covered_by(field)))
    }

    /// Whether `condition` is evaluated on the entry, before its row is read.
    pub fn decides(&self, condition: &TypedExpr) -> bool {
        let is_later = |source: usize| source != self.source && !self.outer.contains(&source);
        let reads_later = condition
            .contains(&|op| matches!(op, Op::Slot(_)) || op.source().is_some_and(is_later));
        let is_outer =
            !self.outer.is_empty() && !condition.contains(&|op| op.source() == Some(self.source));
        let is_comparison = matches!(condition.op, Op::Compare(_) | Op::CompareAny(_) | Op::In(_));
        let is_applied = || self.predicates.iter().any(|it| it.origin == condition.span);
        !reads_later && !is_outer && (self.covers(condition) || is_comparison && is_applied())
    }
}
