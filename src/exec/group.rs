//! GROUP BY and aggregates.
//!
//! Hash aggregation, while the groups fit in memory. After that, the rows of new groups are sorted
//! and aggregated one group at a time, as they are when an index gives them in order.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::flow::{Flow, Producer, drain};
use crate::cancel::Canceller;
use crate::check::Grouping;
use crate::error::Result;
use crate::eval::Evaluator;
use crate::functions::Accumulator;
use crate::spill::{Batch, Budget, Record, Sorter, compare_keys, leading_bytes};
use crate::value::encoding::{self, read_varint, write_varint};
use crate::value::{Arena, Arithmetic, Value, ordered};

/// What a group costs beyond its bytes and its accumulators.
const OVERHEAD: usize = 96;

const SIZE_BYTES: usize = size_of::<u32>();

/// Encodes a row for grouping. The record's key is the group key. Its payload is the size of the
/// key's values, those values, and then for each aggregate the count and items of its argument.
pub(super) struct GroupInput<'g>(pub &'g Grouping);

impl Producer for GroupInput<'_> {
    #[inline]
    fn produce<'a>(&'a self, evaluator: &mut Evaluator<'a>, out: &mut Batch) -> Result<()> {
        let Grouping { keys, aggregates } = self.0;
        let values = evaluator.arena.alloc_slice_fill_copy(keys.len(), Value::Null);
        for (value, key) in values.iter_mut().zip(keys) {
            *value = evaluator.item(key)?;
        }
        // As in Oracle, a row that lacks a key is in no group.
        if values.iter().any(|value| matches!(value, Value::Empty)) {
            return Ok(());
        }
        out.write(|out| {
            values.iter().for_each(|value| ordered::write(*value, out));
            let key_end = out.len();
            out.extend_from_slice(&[0; SIZE_BYTES]);
            values.iter().for_each(|value| encoding::write(*value, out));
            let size = (out.len() - key_end - SIZE_BYTES) as u32;
            out[key_end..][..SIZE_BYTES].copy_from_slice(&size.to_le_bytes());
            for argument in aggregates.iter().filter_map(|(_, argument, _)| argument.as_ref()) {
                if let Some(bytes) = evaluator.encoded(argument) {
                    write_varint(1, out);
                    out.extend_from_slice(bytes);
                    continue;
                }
                let items = evaluator.items(argument)?;
                write_varint(items.as_slice().len() as u64, out);
                items.as_slice().iter().for_each(|item| encoding::write(*item, out));
            }
            Ok(Some(key_end))
        })
    }
}

/// A finished group.
pub(super) struct Group<'g> {
    grouping: &'g Grouping,
    key_values: &'g [u8],
    accumulators: &'g [Accumulator],
}

impl Group<'_> {
    /// The values of its key, then those of its aggregates.
    pub fn slots<'a>(
        &'a self,
        arithmetic: Arithmetic,
        arena: &'a Arena,
    ) -> Result<&'a [Value<'a>]> {
        let (keys, mut key_values) = (self.grouping.keys.len(), self.key_values);
        let slot = |at: usize| match at.checked_sub(keys) {
            None => Ok(encoding::read(&mut key_values).unwrap_or(Value::Null)),
            Some(at) => self.accumulators[at]
                .finish(arithmetic, arena)
                .map_err(|it| it.at(self.grouping.aggregates[at].2)),
        };
        Ok(arena.alloc_slice_try_fill_with(keys + self.accumulators.len(), slot)?)
    }
}

type EachGroup<'e> = &'e mut dyn FnMut(&Group<'_>) -> Flow;

pub(super) struct Grouper<'g> {
    grouping: &'g Grouping,
    /// Whether the rows of a group come together, so that a new key finishes the last group.
    is_ordered: bool,
    /// The values of each group's key, by the key.
    groups: IndexMap<Box<[u8]>, Box<[u8]>, RandomState>,
    /// The accumulators of all groups, one group after another.
    accumulators: Vec<Accumulator>,
    last_used: usize,
    memory: usize,
    budget: Budget,
    overflow: Option<Sorter>,
}

impl<'g> Grouper<'g> {
    pub fn new(grouping: &'g Grouping, is_ordered: bool, budget: Budget) -> Self {
        let (groups, accumulators) = Default::default();
        let budget = budget.shared_by(2);
        Grouper {
            grouping,
            is_ordered,
            groups,
            accumulators,
            last_used: 0,
            memory: 0,
            budget,
            overflow: None,
        }
    }

    /// Takes a record that [`GroupInput`] made.
    #[inline]
    pub fn add(&mut self, record: Record<'_>, each_group: EachGroup<'_>) -> Flow {
        let (key_values, mut arguments) = (record.payload.split_first_chunk::<SIZE_BYTES>())
            .and_then(|(size, rest)| rest.split_at_checked(u32::from_le_bytes(*size) as usize))
            .unwrap_or_default();
        let is_last = self
            .groups
            .get_index(self.last_used)
            .is_some_and(|(key, _)| compare_keys(key, record.key).is_eq());
        if !is_last {
            self.last_used = match self.groups.get_index_of(record.key) {
                Some(group) => group,
                None if self.is_ordered => {
                    self.flush(each_group).map(|()| self.open(record.key, key_values))?
                }
                None if self.memory < self.budget.memory => self.open(record.key, key_values),
                None => {
                    let overflow =
                        self.overflow.get_or_insert_with(|| Sorter::new(self.budget.clone()));
                    return Ok(overflow.push(record)?);
                }
            };
        }
        let aggregates = &self.grouping.aggregates;
        let accumulators = &mut self.accumulators[self.last_used * aggregates.len()..];
        for (accumulator, (_, argument, span)) in accumulators.iter_mut().zip(aggregates) {
            if argument.is_none() {
                accumulator.add_row();
                continue;
            }
            for _ in 0..read_varint(&mut arguments).unwrap_or(0) {
                let Some(item) = encoding::read(&mut arguments) else { break };
                self.memory += accumulator.add_item(item).map_err(|error| error.at(*span))?;
            }
        }
        Ok(())
    }

    /// Whether its first aggregate is a `min` or a `max` that has a value.
    pub fn has_extreme(&self) -> bool {
        self.accumulators.first().is_some_and(Accumulator::has_extreme)
    }

    fn open(&mut self, key: &[u8], key_values: &[u8]) -> usize {
        let aggregates = &self.grouping.aggregates;
        self.accumulators
            .extend(aggregates.iter().map(|(aggregate, ..)| Accumulator::new(*aggregate)));
        self.memory +=
            key.len() + key_values.len() + OVERHEAD + aggregates.len() * size_of::<Accumulator>();
        self.groups.insert_full(key.into(), key_values.into()).0
    }

    /// Finishes the group at `position` in the table.
    fn report(&self, position: usize, each_group: EachGroup<'_>) -> Flow {
        let (grouping, width) = (self.grouping, self.grouping.aggregates.len());
        let accumulators = &self.accumulators[position * width..][..width];
        each_group(&Group { grouping, key_values: &self.groups[position], accumulators })
    }

    /// Finishes the one group that is open when rows come in order.
    fn flush(&mut self, each_group: EachGroup<'_>) -> Flow {
        (0..self.groups.len()).try_for_each(|position| self.report(position, each_group))?;
        self.groups.clear();
        self.accumulators.clear();
        Ok(())
    }

    /// Finishes all groups in key order, so that the output does not depend on spilling.
    pub fn finish(mut self, canceller: &Canceller, each_group: EachGroup<'_>) -> Flow {
        // Aggregates without GROUP BY have a result even over no rows.
        if self.grouping.keys.is_empty() && self.groups.is_empty() {
            self.open(&[], &[]);
        }
        let overflow = self.overflow.take();
        let mut held: Vec<_> = self.groups.keys().map(|key| &**key).zip(0..).collect();
        held.sort_by_cached_key(|(key, _)| (leading_bytes(key), *key));
        let mut held = held.into_iter().peekable();
        if let Some(overflow) = overflow {
            let mut rest = Grouper::new(self.grouping, true, self.budget.clone());
            drain(overflow.finish(), canceller, |record| {
                while let Some((_, position)) = held.next_if(|(key, _)| *key < record.key) {
                    rest.flush(each_group)?;
                    self.report(position, each_group)?;
                }
                rest.add(record, each_group)
            })?;
            rest.flush(each_group)?;
        }
        held.try_for_each(|(_, position)| self.report(position, each_group))
    }
}
