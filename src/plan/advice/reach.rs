//! Whether a statement runs on one shard of a cluster or on all.
//!
//! Oracle sends a statement to one partition if WHERE fixes the shard key of one of the
//! comma-joined tables, with a single primary key search. Indexes and hints make no difference.

use std::fmt;

use super::{known_value, selection_of};
use crate::check::{Checked, CheckedStatement, Op, Selection, TypedExpr};
use crate::functions::RowProperty;
use crate::schema::Place;
use crate::value::compare::{Comparison, are_comparable};
use crate::value::{Type, Value};

/// Where a cluster runs a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// On the one shard that holds its shard key.
    OneShardKey,
    /// Each query of a union on the shard that holds its own shard key.
    ShardKeyPerQuery,
    /// Everywhere.
    AllShards,
}

impl Reach {
    /// The reach of a statement.
    pub fn of(checked: &Checked) -> Self {
        let has_key = |it: &Selection| it.targets.iter().any(|target| is_pinned(it, target.source));
        match &checked.statement {
            CheckedStatement::Union(it)
                if it.branches.iter().all(|it| has_key(&it.select.selection)) =>
            {
                Reach::ShardKeyPerQuery
            }
            CheckedStatement::Union(_) => Reach::AllShards,
            _ if selection_of(checked).is_none_or(has_key) => Reach::OneShardKey,
            _ => Reach::AllShards,
        }
    }
}

impl fmt::Display for Reach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Reach::OneShardKey => "on a cluster: one shard key",
            Reach::ShardKeyPerQuery => "on a cluster: one shard key for each query",
            Reach::AllShards => "on a cluster: all shards",
        })
    }
}

/// How many values a key column can have under the conditions, from the most to the fewest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ValueCount {
    Any,
    Listed,
    One,
}

/// Whether the conditions leave `source` to one partition.
pub(in crate::plan) fn is_pinned(selection: &Selection, source: usize) -> bool {
    let (table, conditions) = (&selection.sources[source].table, &selection.conditions);
    let values = (0..table.key.len()).map(|position| {
        let is_column = |op: &Op| {
            matches!(op, Op::Column(it, column) if *it == source && column.place == Place::Key(position))
        };
        values_of(&is_column, conditions)
    });
    let searched: Vec<ValueCount> = values.take_while(|it| *it != ValueCount::Any).collect();
    // A list makes a search for each of its values, even if it lies beyond the shard key.
    let is_one_search =
        searched.len() >= table.shard_key_len && !searched.contains(&ValueCount::Listed);
    let is_partition = |op: &Op| *op == Op::RowProperty(source, RowProperty::Partition);
    is_one_search || values_of(&is_partition, conditions) == ValueCount::One
}

/// A column has one value by `=`, by an IN that repeats one, or by two bounds that meet.
fn values_of(is_column: &dyn Fn(&Op) -> bool, conditions: &[TypedExpr]) -> ValueCount {
    let is_column = |expr: &TypedExpr| match (&expr.op, &expr.args[..]) {
        (Op::Cast(_), [inner]) => inner.ty.item == expr.ty.item && is_column(&inner.op),
        (op, _) => is_column(op),
    };
    let (mut fewest, mut lows, mut highs) = (ValueCount::Any, Vec::new(), Vec::new());
    for condition in conditions {
        match (&condition.op, &condition.args[..]) {
            (Op::Compare(comparison), [left, right]) => {
                let sides = [(left, *comparison, right), (right, comparison.swapped(), left)];
                let side = sides.into_iter().find(|it| is_column(it.0) && is_key_value(it.0, it.2));
                match side {
                    Some((_, Comparison::Equal, _)) => return ValueCount::One,
                    Some((_, Comparison::GreaterOrEqual, value)) => lows.extend(known_value(value)),
                    Some((_, Comparison::LessOrEqual, value)) => highs.extend(known_value(value)),
                    _ => {}
                }
            }
            (Op::In(width), args) => {
                let (subjects, parts) = args.split_at(*width);
                let Some(at) = subjects.iter().position(is_column) else { continue };
                let values = listed(&subjects[at], parts[at..].iter().step_by(*width));
                // Tuples are searched one by one, even where they agree on this column. `IN (1)` is
                // a sequence to Oracle, of a length that it does not know.
                let is_list = *width > 1 || parts.len() == 1;
                fewest = fewest.max(if is_list { values.min(ValueCount::Listed) } else { values });
            }
            (Op::InSequence, [subjects @ .., list])
                if list.is_fixed() && subjects.iter().any(is_column) =>
            {
                fewest = fewest.max(ValueCount::Listed);
            }
            _ => {}
        }
    }
    if lows.iter().any(|low| highs.contains(low)) { ValueCount::One } else { fewest }
}

/// How many values IN allows `column`, not counting repeats and candidates that can never match.
fn listed<'e>(
    column: &TypedExpr,
    candidates: impl Iterator<Item = &'e TypedExpr> + Clone,
) -> ValueCount {
    let mut possible = candidates.filter(|it| {
        let written = it.as_written();
        are_comparable(&column.ty.item, &written.ty.item)
            && !written.as_constant().is_some_and(Value::is_nothing)
    });
    if !possible.clone().all(|it| is_key_value(column, it)) {
        return ValueCount::Any;
    }
    let first = possible.next();
    if possible.all(|it| Some(it) == first) { ValueCount::One } else { ValueCount::Listed }
}

/// Whether Oracle looks `value` up in `column`, rather than comparing it with every row.
pub(in crate::plan) fn is_key_value(column: &TypedExpr, value: &TypedExpr) -> bool {
    let value = value.as_written();
    let varies = value.contains(&|op| match op {
        Op::Call(function) => {
            !function.is_deterministic && !function.name.starts_with("current_time")
        }
        _ => op.source().is_some() || matches!(op, Op::Slot(_)),
    });
    let (ty, is_constant) = match &value.op {
        _ if varies => return false,
        Op::Parameter(_) if value.ty.item.is_wildcard() => return true,
        Op::Constant(constant) => (Type::of(constant.get()), true),
        op => match known_value(value) {
            Some(known) => (Type::of(known.get()), true),
            None if matches!(op, Op::Filter { .. }) || value.ty.quantity.may_be_many() => {
                return false;
            }
            None => (value.ty.item.clone(), false),
        },
    };
    match (&column.ty.item, &ty) {
        (Type::Integer | Type::Long, _) => matches!(ty, Type::Integer | Type::Long),
        (Type::Float | Type::Double, Type::Number) => is_constant,
        (Type::Timestamp(_), Type::String) => is_constant,
        (key, _) => !ty.is_wildcard() && are_comparable(key, &ty),
    }
}
