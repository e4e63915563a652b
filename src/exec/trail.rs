//! A trail: the position of a result in the scan that yields it.
//!
//! A pipeline is a set of nested loops. A trail has one step for each: the key of the first table's
//! row or index entry, the key of each joined row, the number of each branch or unnested item. A
//! scan resumes by starting each loop at its step, for as long as the outer loops are at theirs.

use std::cell::RefCell;

use crate::value::encoding::{read_varint, write_varint};

/// Tracks one thread's position in the loops.
pub(super) struct Trail<'t> {
    /// The trail of the last result that was delivered, or nothing at the start.
    resumed: &'t [u8],
    /// The steps of the loops that are open, each after its length.
    steps: RefCell<Vec<u8>>,
}

impl<'t> Trail<'t> {
    pub fn after(resumed: &'t [u8]) -> Self {
        Trail { resumed, steps: RefCell::default() }
    }

    /// The trail that resumes a scan at the key `step` of its first loop, with nothing of that key
    /// delivered. No real step is empty, so no result has this trail.
    pub fn before(step: &[u8]) -> Vec<u8> {
        let trail = Trail::after(&[]);
        trail.enter(step);
        trail.enter(&[]);
        trail.steps.into_inner()
    }

    /// The step at which the loop that begins now must start, unless it starts afresh.
    pub fn resume_at(&self) -> Option<&'t [u8]> {
        let mut rest = self.resumed.strip_prefix(self.steps.borrow().as_slice())?;
        let length = usize::try_from(read_varint(&mut rest)?).ok()?;
        rest.get(..length)
    }

    /// Pushes a step, and returns what [`leave`](Self::leave) needs to pop it.
    pub fn enter(&self, step: &[u8]) -> usize {
        let mut steps = self.steps.borrow_mut();
        let outer = steps.len();
        write_varint(step.len() as u64, &mut steps);
        steps.extend_from_slice(step);
        outer
    }

    pub fn leave(&self, outer: usize) {
        self.steps.borrow_mut().truncate(outer);
    }

    /// Calls `read` with the present trail, unless its result was delivered already.
    pub fn if_new<T>(&self, read: impl FnOnce(&[u8]) -> T) -> Option<T> {
        let steps = self.steps.borrow();
        (*steps != self.resumed).then(|| read(&steps))
    }
}
