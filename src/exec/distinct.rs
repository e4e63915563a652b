//! DISTINCT: the first of each set of equal rows, in the order in which they came.

use foldhash::HashSet;

use super::flow::{Flow, drain};
use crate::cancel::Canceller;
use crate::error::Result;
use crate::spill::{Budget, Record, Sorter};
use crate::value::{encoding, ordered};

/// What a key costs in the set beyond its bytes.
const OVERHEAD: usize = 56;

/// Keeps a set of seen rows while it fits in memory. Later rows spill to disk, each with its
/// sequence number.
pub(super) struct Distinct {
    budget: Budget,
    seen: HashSet<Box<[u8]>>,
    memory: usize,
    deferred: Sorter,
    deferred_count: u64,
    key: Vec<u8>,
    payload: Vec<u8>,
}

impl Distinct {
    pub fn new(budget: Budget) -> Self {
        let (seen, key, payload) = Default::default();
        Distinct {
            deferred: Sorter::new(budget.clone()),
            budget,
            seen,
            memory: 0,
            deferred_count: 0,
            key,
            payload,
        }
    }

    /// Whether the row is known to be the first with these values. If it has to be spilled,
    /// [`finish`](Self::finish) decides.
    pub fn is_new(&mut self, values: &[u8]) -> Result<bool> {
        self.key.clear();
        let mut rest = values;
        while let Some(value) = encoding::read(&mut rest) {
            ordered::write(value, &mut self.key);
        }
        if self.seen.contains(self.key.as_slice()) {
            return Ok(false);
        }
        if self.memory < self.budget.memory {
            self.memory += self.key.len() + OVERHEAD;
            return Ok(self.seen.insert(self.key.as_slice().into()));
        }
        self.payload.clear();
        self.payload.extend_from_slice(&self.deferred_count.to_be_bytes());
        self.payload.extend_from_slice(values);
        self.deferred_count += 1;
        self.deferred.push(Record { key: &self.key, payload: &self.payload }).map(|()| false)
    }

    /// Gives `take` the values of the distinct rows among those that were spilled.
    pub fn finish(self, canceller: &Canceller, mut take: impl FnMut(&[u8]) -> Flow) -> Flow {
        drop(self.seen);
        let (mut in_line, mut last) = (Sorter::new(self.budget), Vec::new());
        drain(self.deferred.finish(), canceller, |record| {
            if record.key != last {
                record.key.clone_into(&mut last);
                let (key, payload) = record.payload.split_at(size_of::<u64>());
                in_line.push(Record { key, payload })?;
            }
            Ok(())
        })?;
        drain(in_line.finish(), canceller, |record| take(record.payload))
    }
}
