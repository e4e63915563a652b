//! Plans as Oracle would make them, and what its cloud charges for their rows.
//!
//! The price of a query is that of Oracle's plan, which may read far more than our best. Oracle
//! pays 1 KB for each key or index entry, tests on it the conditions that it covers, and pays for the
//! rest of the row only if those hold and the statement needs more than the entry has.

use foldhash::HashSet;

use super::access::{AccessChooser, AccessPath};
use super::key_path::{KeyPath, VariablePaths};
use super::predicates::Predicate;
use crate::check::{IndexHint, JoinedRelative, Op, Selection, TypedExpr};
use crate::error::Result;
use crate::functions::RowProperty;
use crate::schema::IndexField;
use crate::value::compare::Comparison;

/// Which rows of a pipeline cost more than their keys.
#[derive(Debug, Default)]
pub struct Billing {
    /// The conditions that the first table's key or index entry can decide.
    pub entry_conditions: Vec<TypedExpr>,
    /// For each source, whether the statement needs more of its rows than their entries.
    pub needs_rows: Vec<bool>,
    /// Whether the rows are read for a write.
    pub is_for_write: bool,
    /// Whether an empty result is still charged, as it is within one shard key.
    pub has_minimum: bool,
}

/// What a statement computes from the rows that it selects.
#[derive(Clone, Debug)]
pub(super) enum Purpose {
    Query(Vec<TypedExpr>),
    Update,
    /// With what it returns.
    Delete(Vec<TypedExpr>),
}

/// All that a statement asks of its rows.
pub(super) struct RowRequirements {
    conditions: Vec<TypedExpr>,
    /// What is computed apart from the conditions.
    others: Vec<TypedExpr>,
    is_update: bool,
    is_for_write: bool,
}

impl RowRequirements {
    pub fn of(selection: &Selection, purpose: &Purpose) -> Self {
        fn add_joins(relatives: &[JoinedRelative], out: &mut Vec<TypedExpr>) {
            for relative in relatives {
                out.extend_from_slice(&relative.on);
                add_joins(&relative.descendants, out);
            }
        }
        let mut others = match purpose {
            Purpose::Query(results) | Purpose::Delete(results) => results.clone(),
            Purpose::Update => Vec::new(),
        };
        others.extend(selection.variables.iter().map(|(_, domain)| domain.clone()));
        for target in &selection.targets {
            add_joins(&target.ancestors, &mut others);
            add_joins(&target.descendants, &mut others);
        }
        RowRequirements {
            conditions: selection.conditions.clone(),
            others,
            is_update: matches!(purpose, Purpose::Update),
            is_for_write: !matches!(purpose, Purpose::Query(_)),
        }
    }

    /// Drops the predicates that follow from an OR, which Oracle never searches by.
    pub fn keep_searchable(&self, predicates: &mut Vec<Predicate>) {
        let ors = self.conditions.iter().filter(|it| it.contains(&|op| *op == Op::Or));
        let ors: HashSet<_> = ors.map(|it| it.span).collect();
        predicates.retain(|predicate| !ors.contains(&predicate.origin));
    }

    /// Oracle's choice among the primary key and the indexes of the first table. A whole key beats
    /// an index that covers the statement, and that beats the one which tests most.
    pub fn choose(&self, chooser: &AccessChooser<'_>, hints: &[IndexHint]) -> Result<AccessPath> {
        if hints.iter().any(|hint| hint.force) {
            return chooser.best(hints);
        }
        let (table, primary) = (chooser.table, chooser.primary());
        if self.is_update || is_searched_whole(&primary, table.key.len()) {
            return Ok(primary);
        }
        let rank = |access: &AccessPath| {
            let index = access.index.map(|at| &table.indexes[at]);
            let is_whole_key = index.is_some_and(|it| is_searched_whole(access, it.fields.len()));
            let entry = KeyEntry::of(chooser, access);
            let is_multi_key = index.is_some_and(|index| index.is_multi_key());
            let covers = self.is_covered(&entry) && (!is_multi_key || access.narrowed_parts() > 0);
            let is_hinted = hints.iter().any(|hint| hint.index == access.index);
            let score = self.score(&entry, access);
            let tie_breakers = (access.is_ordered, !is_multi_key, index.is_none());
            (is_whole_key, covers, is_hinted, score, tie_breakers)
        };
        let indexes = (0..table.indexes.len()).filter_map(|index| chooser.secondary(index));
        Ok(indexes.fold(primary, |best, next| if rank(&next) > rank(&best) { next } else { best }))
    }

    /// Each part of the key that is searched counts, and each further condition that `entry` decides.
    fn score(&self, entry: &KeyEntry<'_>, access: &AccessPath) -> usize {
        let searched = &access.parts[..access.narrowed_parts()];
        let filters = self.conditions.iter().filter(|condition| {
            entry.decides(condition) && !entry.has_predicate(condition, searched)
        });
        let filters =
            filters.map(|it| if it.op == Op::Compare(Comparison::Equal) { 26 } else { 7 });
        let equal = access.equal.iter().map(|values| if values.len() == 1 { 50 } else { 35 });
        let ends = [access.low.is_some(), access.high.is_some(), !access.near.is_empty()];
        filters.chain(equal).sum::<usize>() + 16 * ends.into_iter().filter(|it| *it).count()
    }

    fn is_covered(&self, entry: &KeyEntry<'_>) -> bool {
        !self.is_update
            && self.others.iter().all(|expr| entry.covers(expr))
            && self.conditions.iter().all(|it| entry.covers(it) || entry.decides(it))
    }

    /// The billing of a pipeline with this many `sources`, whose first is read by `access`.
    pub fn billing(
        &self,
        chooser: &AccessChooser<'_>,
        access: &AccessPath,
        sources: usize,
    ) -> Billing {
        let first = KeyEntry::of(chooser, access);
        let needs_rows = (0..sources).map(|source| match source == chooser.source {
            true => !self.is_covered(&first),
            false => !self.is_covered(&KeyEntry { source, fields: &[], predicates: &[] }),
        });
        Billing {
            entry_conditions: self
                .conditions
                .iter()
                .filter(|it| first.decides(it))
                .cloned()
                .collect(),
            needs_rows: needs_rows.collect(),
            is_for_write: self.is_for_write,
            has_minimum: false,
        }
    }
}

/// Whether `access` gives one value to each of the `width` parts of a key.
fn is_searched_whole(access: &AccessPath, width: usize) -> bool {
    access.equal.iter().filter(|values| values.len() == 1).count() == width
}

/// A key or an index entry of one source.
struct KeyEntry<'e> {
    source: usize,
    /// Its parts.
    fields: &'e [IndexField],
    predicates: &'e [&'e Predicate],
}

impl<'e> KeyEntry<'e> {
    fn of(chooser: &'e AccessChooser<'_>, access: &'e AccessPath) -> Self {
        KeyEntry { source: chooser.source, fields: &access.parts, predicates: &chooser.predicates }
    }

    /// Whether it holds all that `expr` reads of its source.
    fn covers(&self, expr: &TypedExpr) -> bool {
        use RowProperty::{ExpirationTime, ExpirationTimeMillis, RemainingDays, RemainingHours};
        let path =
            KeyPath::of(expr, &VariablePaths::default()).filter(|it| it.source == self.source);
        match &expr.op {
            _ if path.is_some_and(|path| self.fields.iter().any(|it| path.is(it))) => true,
            Op::Column(_, column) if column.is_key() => true,
            Op::RowProperty(
                _,
                ExpirationTime | ExpirationTimeMillis | RemainingDays | RemainingHours,
            ) => true,
            op => op.source() != Some(self.source) && expr.args.iter().all(|it| self.covers(it)),
        }
    }

    /// Whether `condition` can be evaluated on the entry alone.
    fn decides(&self, condition: &TypedExpr) -> bool {
        let reads_others = condition.contains(&|op| {
            matches!(op, Op::Slot(_)) || op.source().is_some_and(|source| source != self.source)
        });
        let is_comparison = matches!(condition.op, Op::Compare(_) | Op::CompareAny(_) | Op::In(_));
        !reads_others
            && (self.covers(condition)
                || is_comparison && self.has_predicate(condition, self.fields))
    }

    /// Whether `condition` compares one of `fields` with a value.
    fn has_predicate(&self, condition: &TypedExpr, fields: &[IndexField]) -> bool {
        let mut own = self.predicates.iter().filter(|it| it.origin == condition.span);
        own.any(|it| fields.iter().any(|field| it.path.is_covered_by(field)))
    }
}
