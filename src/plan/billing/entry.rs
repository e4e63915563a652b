//! What a key or an index entry tells without its row.

use crate::check::{Op, TypedExpr};
use crate::functions::RowProperty;
use crate::plan::access::{AccessChooser, AccessPath};
use crate::plan::key_path::{KeyPath, VariablePaths};
use crate::plan::predicates::Predicate;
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
}

impl<'e> KeyEntry<'e> {
    pub fn primary_key(source: usize) -> Self {
        KeyEntry { source, ..KeyEntry::default() }
    }

    pub fn of(chooser: &AccessChooser<'e>, access: &'e AccessPath, outer: &'e [usize]) -> Self {
        // Conditions on an array may be true of different entries, so only one is applied.
        let searches_array =
            access.parts[..access.narrowed_parts()].iter().any(|it| it.is_multi_key());
        let is_applied = |it: &&Predicate| {
            access.parts.iter().any(|field| {
                it.path.is_covered_by(field)
                    && !(field.is_multi_key() && searches_array && !access.searches_by(it))
            })
        };
        let predicates = chooser.predicates.iter().copied().filter(is_applied).collect();
        KeyEntry { source: chooser.source, outer, fields: &access.parts, predicates }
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
