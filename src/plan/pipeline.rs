//! The order in which tables are joined, variables bound and conditions tested.

use std::sync::Arc;

use super::access::{Access, Chooser, Wishes};
use super::billing::{Billing, Needs};
use super::predicates::{Predicate, predicates};
use super::{Counter, disjunction, join_order, proof};
use crate::check::{Expr, Op, Relative, Selection, Source, Target, joined_sources};
use crate::codec;
use crate::error::Result;
use crate::schema::{Place, Table};
use crate::value::search::SHORT_LIST;

/// Yields the combinations of rows that FROM and WHERE select.
#[derive(Debug)]
pub struct Pipeline {
    /// The tables.
    pub sources: Vec<Source>,
    /// The tree of each source's rows, then that of the index that is read, if one is.
    pub trees: Vec<String>,
    /// The source that is read first.
    pub source: usize,
    /// How it is read.
    pub access: Access,
    /// What happens to each of its rows.
    pub stages: Vec<Stage>,
    /// How many leading conditions of the first stage the range of keys may prove.
    pub asked: usize,
    /// The positions of the conditions of the first stage that a key or an index can test. A row
    /// that one of them rejects is the cause of no error, as another plan would not have read it.
    pub narrowing: Vec<usize>,
    /// Values that fail the statement if they cannot be computed, even if no row needs them.
    pub prechecks: Vec<Expr>,
    /// Whether nothing is computed from the rows that pass all stages.
    pub only_counts: bool,
    /// Counts the rows of the first source, for `explain analyze`.
    pub rows_read: Option<Counter>,
    /// What the cloud charges for its rows, if it was planned as Oracle would.
    pub billing: Option<Box<Billing>>,
}

/// One step of a [`Pipeline`]. It passes none, one or many combinations on for each that it gets.
#[derive(Debug)]
pub enum Stage {
    /// Passes on those for which all the conditions hold.
    Filter(Vec<Expr>),
    /// Adds each row of a source in a range of its primary key.
    Join(usize, Box<Access>),
    /// Adds each row of a source whose key starts as that of another source does.
    Merge {
        /// The source.
        source: usize,
        /// The other source.
        other: usize,
        /// How many key columns are the same.
        columns: usize,
    },
    /// Adds the row of an ancestor that holds the row of this source, or none.
    Ancestor(usize, Relative),
    /// Adds each line of descendants of the row of this source, or none if it has none.
    Descendants(usize, Vec<Relative>),
    /// Puts each item of the expression in the next slot, under this name.
    Unnest(String, Expr),
    /// Keeps these values, which vary with the loop at this depth, for the loops that follow.
    Invariants(usize, Vec<Expr>),
    /// Counts what passes, for `explain analyze`.
    Count(Counter),
}

/// What is known at some point of a pipeline.
#[derive(Default)]
struct Known {
    sources: Vec<usize>,
    slots: usize,
}

impl Known {
    fn has_all_of(&self, expr: &Expr) -> bool {
        !expr.contains(&|op| match op {
            Op::Slot(slot) => *slot >= self.slots,
            _ => op.source().is_some_and(|source| !self.sources.contains(&source)),
        })
    }

    fn usable<'p>(&self, predicates: &'p [Predicate], source: usize) -> Vec<&'p Predicate> {
        let is_known = |expr: &Expr| {
            self.has_all_of(expr)
                && expr.is_deterministic()
                && !expr.contains(&|op| matches!(op, Op::Variable(_)))
        };
        let is_usable =
            |it: &&Predicate| it.path.source == source && it.test.operands().iter().all(is_known);
        predicates.iter().filter(is_usable).collect()
    }

    fn add(&mut self, relatives: &[Relative]) {
        for relative in relatives {
            self.sources.push(relative.source);
            self.add(&relative.descendants);
        }
    }
}

/// Whether a key or an index of `table` can test `condition`, from which `predicates` may follow.
fn can_narrow(condition: &Expr, table: &Table, predicates: &[&Predicate]) -> bool {
    let reads_only_keys = !condition.contains(&|op| match op {
        Op::Column(_, column) => !column.is_key(),
        _ => op.source().is_some(),
    });
    let fields = || table.indexes.iter().flat_map(|index| &index.fields);
    let mut own = predicates.iter().filter(|it| it.origin == condition.span);
    reads_only_keys || own.any(|it| fields().any(|field| it.path.is_covered_by(field)))
}

impl Pipeline {
    pub(super) fn new(mut selection: Selection, wishes: &Wishes<'_>) -> Result<Self> {
        let needs = wishes.billed_as.as_ref().map(|purpose| Needs::of(&selection, purpose));
        if needs.is_none() {
            selection.conditions.iter_mut().for_each(disjunction::gather_equalities);
        }
        let mut billing = None;
        let mut predicates = predicates(&selection);
        needs.iter().for_each(|needs| needs.keep_searchable(&mut predicates));
        let Selection { sources, targets, variables, conditions, hints } = selection;
        let is_alone = sources.len() == 1 && variables.is_empty();
        let (stages, known) = Default::default();
        let mut builder = Builder { conditions, stages, known, child_leads: wishes.child_leads };
        let (mut first, no_wishes) = (None, Wishes::default());
        for Target { source, ancestors, descendants } in targets {
            let (table, predicates) =
                (&sources[source].table, builder.known.usable(&predicates, source));
            let chooser = Chooser { table, source, predicates, wishes: &no_wishes, is_alone };
            if first.is_some() {
                // A long list would be looked up anew for each row that came before.
                let is_short = |it: &&Predicate| {
                    let values = it.test.operands();
                    values.len() <= SHORT_LIST
                        && !values.iter().any(|it| it.ty.quantity.may_be_many() && it.is_fixed())
                };
                let predicates = chooser.predicates.iter().copied().filter(is_short).collect();
                builder.join(source, Chooser { predicates, ..chooser }.primary());
            } else if let Some(needs) = &needs {
                let chooser = Chooser { wishes, ..chooser };
                let access = needs.choose(&chooser, &hints)?;
                billing = Some(Box::new(needs.billing(&chooser, &access, sources.len())));
                first = Some((source, access));
            } else if wishes.use_keys {
                first = Some((source, Chooser { wishes, ..chooser }.best(&hints)?));
            } else {
                first = Some((source, Chooser { predicates: Vec::new(), ..chooser }.primary()));
            }
            builder.relatives(source, ancestors, descendants);
        }
        for (name, domain) in variables {
            builder.known.slots += 1;
            builder.push(Stage::Unnest(name, domain));
        }
        let Builder { conditions, mut stages, .. } = builder;
        stages.extend((!conditions.is_empty()).then_some(Stage::Filter(conditions)));

        let (source, access) = first.unwrap_or_default();
        let (table, mut asked, mut narrowing) = (&sources[source].table, 0, Vec::new());
        if let Some(Stage::Filter(conditions)) = stages.first_mut() {
            let is_asked = |condition: &Expr| proof::is_asked(condition, &access, source);
            conditions.sort_by_cached_key(|condition| !is_asked(condition));
            asked = conditions.partition_point(is_asked);
            let usable = Known::default().usable(&predicates, source);
            narrowing.extend(
                (0..conditions.len()).filter(|at| can_narrow(&conditions[*at], table, &usable)),
            );
        }
        let mut trees: Vec<_> = sources.iter().map(|it| codec::row_tree(&it.table.name)).collect();
        trees.extend(
            access.index.map(|index| codec::index_tree(&table.name, &table.indexes[index].name)),
        );
        Ok(Pipeline {
            sources,
            trees,
            source,
            access,
            stages,
            asked,
            narrowing,
            prechecks: Vec::new(),
            only_counts: false,
            rows_read: None,
            billing,
        })
    }

    /// Yields every row of `table`.
    pub fn all_of(table: &Arc<Table>) -> Self {
        let wishes = Wishes::default();
        let access =
            Chooser { table, source: 0, predicates: Vec::new(), wishes: &wishes, is_alone: true }
                .primary();
        let sources = vec![Source { table: Arc::clone(table), alias: String::new() }];
        Pipeline {
            sources,
            trees: vec![codec::row_tree(&table.name)],
            source: 0,
            access,
            stages: Vec::new(),
            asked: 0,
            narrowing: Vec::new(),
            prechecks: Vec::new(),
            only_counts: false,
            rows_read: None,
            billing: None,
        }
    }

    /// The table that is read first.
    pub fn table(&self) -> &Table {
        &self.sources[self.source].table
    }

    /// The conditions of its filters.
    pub(super) fn conditions_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.stages.iter_mut().flat_map(|stage| match stage {
            Stage::Filter(conditions) => conditions.as_mut_slice(),
            _ => &mut [],
        })
    }
}

/// The source whose first key columns are all that `access` asks for.
fn merged_with(access: &Access) -> Option<usize> {
    let mut sources =
        access.equal.iter().zip(&access.parts).enumerate().map(|(position, (values, part))| {
            let [Expr { op: Op::Column(source, column), .. }] = &values[..] else { return None };
            (column.place == Place::Key(position) && column.field.ty == part.key_type)
                .then_some(*source)
        });
    let first = sources.next()??;
    (sources.all(|source| source == Some(first)) && access.low.is_none() && access.high.is_none())
        .then_some(first)
}

struct Builder {
    /// The conditions that have no place yet.
    conditions: Vec<Expr>,
    stages: Vec<Stage>,
    known: Known,
    child_leads: bool,
}

impl Builder {
    fn join(&mut self, source: usize, access: Access) {
        let Some(other) = merged_with(&access) else {
            return self.stages.push(Stage::Join(source, Box::new(access)));
        };
        // Equal bytes have proved these conditions.
        let columns = access.equal.len();
        let is_proved = |condition: &Expr, position| {
            joined_sources(condition, position)
                .is_some_and(|it| it == [source, other] || it == [other, source])
        };
        self.conditions
            .retain(|condition| !(0..columns).any(|position| is_proved(condition, position)));
        self.stages.push(Stage::Merge { source, other, columns });
    }

    fn relatives(&mut self, source: usize, ancestors: Vec<Relative>, descendants: Vec<Relative>) {
        self.known.sources.push(source);
        self.filter();
        for ancestor in ancestors {
            self.known.sources.push(ancestor.source);
            self.push(Stage::Ancestor(source, ancestor));
        }
        if !descendants.is_empty() {
            self.known.add(&descendants);
            self.push(Stage::Descendants(source, descendants));
        }
    }

    fn push(&mut self, stage: Stage) {
        self.stages.push(stage);
        self.filter();
    }

    /// Tests each condition as soon as all that it reads is known.
    fn filter(&mut self) {
        let lacks_parent = self.child_leads && self.known.sources.len() == 1;
        let is_ready = |it: &mut Expr| {
            self.known.has_all_of(it)
                && it.is_deterministic()
                && (!lacks_parent || join_order::cannot_fail(it))
        };
        let ready: Vec<_> = self.conditions.extract_if(.., is_ready).collect();
        self.stages.extend((!ready.is_empty()).then_some(Stage::Filter(ready)));
    }
}
