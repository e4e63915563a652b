//! Joins the clauses of a long UPDATE into batches, which edit a draft of the row in place.

use std::sync::Arc;

use crate::check::{Action, Clause, Op, TypedExpr};
use crate::schema::Place;

/// Up to this many clauses, each rewrites its column.
const FEW_CLAUSES: usize = 16;

/// Clauses with the same effect as `clauses`.
pub(super) fn batched(clauses: Vec<Clause>) -> Vec<Clause> {
    if clauses.len() <= FEW_CLAUSES {
        return clauses;
    }
    let reads_whole_row = |op: &Op| op.source().is_some() && !matches!(op, Op::Column(..));
    let mut done: Vec<Clause> = Vec::new();
    for mut clause in clauses {
        if clause.contains(&reads_whole_row) {
            done.push(clause);
            continue;
        }
        let in_steps = clause.steps.iter_mut().flat_map(|step| step.args.iter_mut().skip(1));
        in_steps.chain(clause.action.operands_mut()).for_each(read_from_draft);
        match done.last_mut() {
            Some(Clause { action: Action::Batch(batch), .. }) => batch.push(clause),
            _ => {
                let (column, span) = (Arc::clone(&clause.column), clause.span);
                let action = Action::Batch(vec![clause]);
                done.push(Clause { column, steps: Vec::new(), action, counts: false, span });
            }
        }
    }
    done
}

/// Wraps each longest path of direct steps from a stored column in [`Op::Drafted`].
fn read_from_draft(expr: &mut TypedExpr) {
    let mut start = &*expr;
    while start.is_direct_step() {
        start = &start.args[0];
    }
    match &start.op {
        Op::Column(_, column) if matches!(column.place, Place::Stored(_)) => expr.wrap(Op::Drafted),
        _ => expr.args.iter_mut().for_each(read_from_draft),
    }
}
