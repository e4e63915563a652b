//! The ranges of keys that an [`AccessPath`] reads, once its values are known.
//!
//! A value that cannot be used in a key search leaves its part, and all later parts, unbounded. So
//! does one that cannot be computed: its condition then fails on the same rows as in a full scan.

use crate::error::Result;
use crate::eval::Evaluator;
use crate::functions::geo;
use crate::plan::{AccessPath, RangeBound};
use crate::spill::Batch;
use crate::value::ordered::{self, AFTER_ALL};
use crate::value::{Items, ItemsBuilder, Type, Value, compare, scratch};

/// The most ranges that the cross product of IN lists is expanded to.
const MOST_RANGES: usize = 100_000;

/// What is known of the ranges that were found.
pub(super) struct RangeFacts {
    /// Whether each is one whole key.
    pub are_keys: bool,
    /// Whether every key in them satisfies all the conditions of the access path.
    pub are_exact: bool,
}

/// Fills `ranges` with sorted, disjoint ranges, each a record of its first key and the key past it.
pub(super) fn find<'a>(
    access: &'a AccessPath,
    evaluator: &mut Evaluator<'a>,
    ranges: &mut Batch,
) -> Result<RangeFacts> {
    let lists = evaluator.arena.alloc_slice_fill_copy(access.equal.len(), Items::EMPTY);
    let (mut usable, mut combinations) = (0, 1_usize);
    for ((list, exprs), part) in lists.iter_mut().zip(&access.equal).zip(&access.parts) {
        let (mut values, mut has_empty, mut has_failed) =
            (ItemsBuilder::new(evaluator.arena), false, false);
        for expr in exprs {
            let items =
                evaluator.items(expr).inspect_err(|_| has_failed = true).unwrap_or(Items::EMPTY);
            has_empty |= items.as_slice().is_empty();
            values.extend(items);
        }
        *list = sorted(values.finish(), evaluator);
        combinations = combinations.saturating_mul(list.as_slice().len());
        // Empty equals only empty, and a primary key column is never empty.
        let may_be_empty = has_empty && access.index.is_some();
        let is_too_many = usable > 0 && combinations > MOST_RANGES;
        if may_be_empty
            || has_failed
            || is_too_many
            || !list.as_slice().iter().all(|it| is_searchable(*it, &part.key_type))
        {
            break;
        }
        usable += 1;
    }
    let next = access.parts.get(usable).filter(|_| usable == lists.len());
    let tail = next.map(|part| tail(access, &part.key_type, evaluator));
    let [low, high] = match tail {
        Some(TailCondition::Between(low, high)) => [low, high],
        _ => [None, None],
    };
    let is_exact_end = |bound: &Option<RangeBound>, end: Option<(Value<'_>, bool)>| {
        bound.is_none() || end.zip(next).is_some_and(|((it, _), part)| is_exact(it, &part.key_type))
    };
    let are_exact = usable == lists.len()
        && (lists.iter().zip(&access.parts))
            .all(|(list, part)| matches!(list, Items::One(it) if is_exact(*it, &part.key_type)))
        && is_exact_end(&access.low, low)
        && is_exact_end(&access.high, high);
    ranges.clear();
    scratch::with_bytes(|prefix| {
        combine(&lists[..usable], &tail.unwrap_or(TailCondition::Any), prefix, ranges)
    })?;
    Ok(RangeFacts { are_keys: usable == access.parts.len(), are_exact })
}

fn sorted<'a>(items: Items<'a>, evaluator: &Evaluator<'a>) -> Items<'a> {
    let Items::Many(items) = items else { return items };
    let mut items = items.to_vec();
    items.sort_unstable_by(|a, b| compare::order(*a, *b));
    items.dedup_by(|a, b| compare::order(*a, *b).is_eq());
    Items::Many(evaluator.arena.alloc_slice_copy(&items))
}

/// Whether comparing keys of type `ty` with `value` agrees with their sort order.
fn is_searchable(value: Value<'_>, ty: &Type) -> bool {
    match (value, ty) {
        (Value::Timestamp(_), Type::Timestamp(_)) | (Value::Enum(..), Type::Enum(_)) => true,
        (Value::Timestamp(_) | Value::Enum(..) | Value::Empty, _) => false,
        (Value::String(_), Type::Timestamp(_) | Type::Enum(_)) => false,
        _ => !value.is_container(),
    }
}

/// Whether keys of type `ty` compare with `value` exactly as their bytes do.
fn is_exact(value: Value<'_>, ty: &Type) -> bool {
    matches!(
        (value, ty),
        (Value::String(_), Type::String)
            | (Value::Integer(_) | Value::Long(_), Type::Integer | Type::Long)
    )
}

/// The condition on the first key part that has no equality.
enum TailCondition<'a> {
    Any,
    /// The low and the high end, each with whether it is included.
    Between(Option<(Value<'a>, bool)>, Option<(Value<'a>, bool)>),
    Cells(Vec<std::ops::RangeInclusive<i64>>),
}

fn tail<'a>(access: &'a AccessPath, ty: &Type, evaluator: &mut Evaluator<'a>) -> TailCondition<'a> {
    if let Some((place, margin)) = access.near.split_first() {
        let margin = margin.first().map_or(Some(0.0), |it| evaluator.item(it).ok()?.as_f64());
        // If the value is not a geometry, evaluating the condition will report that.
        let cells = margin
            .zip(evaluator.item(place).ok())
            .and_then(|(margin, place)| geo::cell_ranges(place, margin).ok());
        return cells.map_or(TailCondition::Any, TailCondition::Cells);
    }
    let mut end = |bound: &'a Option<RangeBound>| {
        let RangeBound { value, inclusive } = bound.as_ref()?;
        match evaluator.items(value) {
            Ok(Items::One(value)) if is_searchable(value, ty) => Some((value, *inclusive)),
            _ => None,
        }
    };
    match (end(&access.low), end(&access.high)) {
        (None, None) => TailCondition::Any,
        (low, high) => TailCondition::Between(low, high),
    }
}

fn combine(
    lists: &[Items<'_>],
    tail: &TailCondition<'_>,
    prefix: &mut Vec<u8>,
    ranges: &mut Batch,
) -> Result<()> {
    if let Some((list, rest)) = lists.split_first() {
        let shared = prefix.len();
        return list.as_slice().iter().try_for_each(|value| {
            prefix.truncate(shared);
            ordered::write(*value, prefix);
            combine(rest, tail, prefix, ranges)
        });
    }
    match tail {
        TailCondition::Any => add(prefix, None, None, ranges),
        TailCondition::Between(low, high) => add(prefix, *low, *high, ranges),
        TailCondition::Cells(cells) => cells.iter().try_for_each(|cells| {
            let [low, high] =
                [cells.start(), cells.end()].map(|cell| Some((Value::Long(*cell), true)));
            add(prefix, low, high, ranges)
        }),
    }
}

fn add(
    prefix: &[u8],
    low: Option<(Value<'_>, bool)>,
    high: Option<(Value<'_>, bool)>,
    ranges: &mut Batch,
) -> Result<()> {
    // An open end stops where values of another kind begin.
    let tags = low.or(high).map(|(value, _)| ordered::comparable_tags(value));
    ranges.write(|out| {
        out.extend_from_slice(prefix);
        match low {
            Some((value, inclusive)) => write_end(value, !inclusive, out),
            None => out.extend(tags.as_ref().map(|tags| *tags.start())),
        }
        let start_ends = out.len();
        out.extend_from_slice(prefix);
        match high {
            Some((value, inclusive)) => write_end(value, inclusive, out),
            None => out.push(tags.map_or(AFTER_ALL, |tags| tags.end() + 1)),
        }
        Ok(Some(start_ends))
    })
}

fn write_end(value: Value<'_>, past_it: bool, out: &mut Vec<u8>) {
    ordered::write(value, out);
    out.extend(past_it.then_some(AFTER_ALL));
}
