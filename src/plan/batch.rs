//! Joins the clauses of a long UPDATE, so that a column is rewritten once for many of them.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::check::{Action, Clause, Op, TypedExpr};
use crate::schema::Place;
use crate::value::Type;

/// Up to this many clauses, each rewrites its column.
const FEW_CLAUSES: usize = 16;

/// The slot of a column, and the names of the fields on the way into it.
type FieldPath = (usize, Vec<Box<str>>);

/// A run of clauses in which none reads what an earlier one wrote.
#[derive(Default)]
struct ClauseGroup {
    by_column: HashMap<usize, usize>,
    batches: Vec<Vec<Clause>>,
    targets: HashSet<FieldPath>,
    /// The targets, and the containers that hold them.
    changed: HashSet<FieldPath>,
    /// The targets whose new values must be converted before a clause looks into them.
    unconverted: HashSet<FieldPath>,
    /// Those of them that were replaced, and so may not even be an array or a map yet.
    replaced: HashSet<FieldPath>,
}

/// Clauses with the same effect as `clauses`.
pub(super) fn batched(clauses: Vec<Clause>, has_counters: impl Fn(Place) -> bool) -> Vec<Clause> {
    if clauses.len() <= FEW_CLAUSES {
        return clauses;
    }
    let (mut done, mut run) = (Vec::new(), ClauseGroup::default());
    for clause in clauses {
        let target = target(&clause).filter(|_| !has_counters(clause.column.place));
        if target.as_ref().is_none_or(|target| run.affects(&clause, target)) {
            std::mem::take(&mut run).finish(&mut done);
        }
        match target {
            Some(target) => run.add(clause, target),
            None => done.push(clause),
        }
    }
    run.finish(&mut done);
    done
}

/// Where the targets of `clause` lie, unless it has rules that are applied to a whole column.
fn target(clause: &Clause) -> Option<FieldPath> {
    let Place::Stored(slot) = clause.column.place else { return None };
    // An array step treats a lone JSON value as an array of one.
    let is_field = |step: &TypedExpr| matches!(step.op, Op::Field(_) | Op::ComputedField);
    let may_be_whole = clause.steps.is_empty()
        || clause.column.field.ty == Type::Json && !clause.steps.iter().any(is_field);
    if clause.column.generator.is_some() || may_be_whole && !grows(clause) {
        return None;
    }
    let names = clause.steps.iter().map_while(|step| match &step.op {
        Op::Field(name) => Some(name.clone()),
        _ => None,
    });
    Some((slot, names.collect()))
}

fn grows(clause: &Clause) -> bool {
    matches!(clause.action, Action::Add(..) | Action::Put(_))
}

/// Whether the conversion to the column's type can change what lies inside the clause's new values.
fn may_reshape(clause: &Clause) -> bool {
    let target = clause.target_type();
    let mut values = clause.action.operands();
    match target {
        Type::Json => values.any(|value| !value.ty.item.is_subtype_of(&Type::Json)),
        Type::Array(part) | Type::Map(part) if grows(clause) => !part.is_atomic(),
        _ => !target.is_atomic() && values.next().is_some(),
    }
}

fn prefixes((slot, names): &FieldPath) -> impl Iterator<Item = FieldPath> {
    (0..=names.len()).map(|length| (*slot, names[..length].to_vec()))
}

impl ClauseGroup {
    /// Whether `clause` needs to see the row as the run leaves it.
    fn affects(&self, clause: &Clause, target: &FieldPath) -> bool {
        let in_steps = || clause.steps.iter().flat_map(|step| step.args.iter().skip(1));
        let mut exprs = in_steps().chain(clause.action.operands());
        let uses_variable = |expr: &TypedExpr| expr.contains(&|op| matches!(op, Op::Variable(_)));
        let goes_on = clause.steps.len() > target.1.len();
        let depth = target.1.len() + usize::from(goes_on);
        prefixes(target).take(depth).any(|it| self.unconverted.contains(&it))
            || grows(clause) && self.replaced.contains(target)
            || exprs.any(|it| self.is_read_by(it) || uses_variable(it) && self.overlaps(target))
    }

    fn overlaps(&self, path: &FieldPath) -> bool {
        self.changed.contains(path) || prefixes(path).any(|it| self.targets.contains(&it))
    }

    fn is_read_by(&self, expr: &TypedExpr) -> bool {
        match read_path(expr) {
            Some(path) => self.overlaps(&path),
            None => {
                expr.op.source().is_some() && !matches!(expr.op, Op::Column(..))
                    || expr.args.iter().any(|arg| self.is_read_by(arg))
            }
        }
    }

    fn add(&mut self, clause: Clause, target: FieldPath) {
        if may_reshape(&clause) {
            self.unconverted.insert(target.clone());
            self.replaced.extend((!grows(&clause)).then(|| target.clone()));
        }
        self.changed.extend(prefixes(&target));
        let batch = *self.by_column.entry(target.0).or_insert(self.batches.len());
        self.batches.resize_with(self.batches.len().max(batch + 1), Vec::new);
        self.batches[batch].push(clause);
        self.targets.insert(target);
    }

    fn finish(self, done: &mut Vec<Clause>) {
        for mut batch in self.batches {
            let [first, .., last] = &batch[..] else {
                done.append(&mut batch);
                continue;
            };
            let (column, span) = (Arc::clone(&first.column), first.span.to(last.span));
            let action = Action::Batch(batch);
            done.push(Clause { column, steps: Vec::new(), action, counts: false, span });
        }
    }
}

fn read_path(expr: &TypedExpr) -> Option<FieldPath> {
    match (&expr.op, &expr.args[..]) {
        (Op::Column(_, column), _) => match column.place {
            Place::Stored(slot) => Some((slot, Vec::new())),
            _ => None,
        },
        (Op::Field(name), [input]) => read_path(input).map(|mut path| {
            path.1.push(name.clone());
            path
        }),
        _ => None,
    }
}
