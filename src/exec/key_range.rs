//! Which rows a statement will read, as far as that can be told without running it.

use super::context::ExecContext;
use super::new_row::column_value;
use super::ranges;
use crate::check::{CheckedInsert, InsertDestination};
use crate::eval::Evaluator;
use crate::plan::{Plan, Work};
use crate::spill::Batch;
use crate::value::cast::Conversion;
use crate::value::{Arena, ordered};

/// The tree in which `plan` looks rows up by primary key. `ranges` gets the key ranges, each a
/// record of its start and end. This is only for prefetching, so errors are ignored.
pub fn key_ranges<'p>(
    plan: &'p Plan,
    run: ExecContext<'_>,
    arena: &Arena,
    ranges: &mut Batch,
) -> Option<&'p str> {
    let mut evaluator = Evaluator::new(run.scope(), arena);
    let pipeline = match &plan.work {
        Work::Insert(trees, insert) => {
            return new_key(insert, &mut evaluator, ranges).map(|()| trees.names[0].as_str());
        }
        Work::Query(query) => &query.pipeline,
        Work::Union(_) => return None,
        Work::Modify(modification) => &modification.pipeline,
    };
    let access = Some(&pipeline.access).filter(|it| it.index.is_none() && !it.equal.is_empty())?;
    ranges::find(access, &mut evaluator, ranges).ok()?;
    Some(&pipeline.trees[pipeline.source])
}

fn new_key<'a>(
    insert: &'a CheckedInsert,
    evaluator: &mut Evaluator<'a>,
    ranges: &mut Batch,
) -> Option<()> {
    let mut write = |out: &mut Vec<u8>| {
        let start = out.len();
        for key in &insert.table.key {
            let is_its = |it: &InsertDestination| matches!(it, InsertDestination::Column(at) if *at == key.column);
            let (_, expr) = insert.values.iter().find(|(destination, _)| is_its(destination))?;
            let (column, value) = (&insert.table.columns[key.column], evaluator.item(expr).ok()?);
            ordered::write(
                column_value(column, value, Conversion::Assignment, evaluator.arena).ok()?,
                out,
            );
        }
        let key_end = out.len();
        out.extend_from_within(start..);
        out.push(ordered::AFTER_ALL);
        Some(key_end)
    };
    ranges.clear();
    ranges.write(|out| Ok(write(out))).ok()
}
