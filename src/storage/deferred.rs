//! Single changes that wait in memory, to reach their tree together and in the order of their keys.
//!
//! A script that writes rows in no order would otherwise copy, and perhaps write out, the same
//! pages again and again.

use foldhash::HashMap;

use crate::spill::{Record, leading_bytes};

/// What a change costs beyond its bytes.
const OVERHEAD: usize = 64;

/// The new value of each changed key of one tree. An empty one is a removal.
#[derive(Default)]
pub(super) struct Deferred {
    values: HashMap<Box<[u8]>, Box<[u8]>>,
    bytes: usize,
}

impl Deferred {
    /// Takes a change, and returns the memory that it adds.
    pub fn push(&mut self, Record { key, payload }: Record<'_>) -> usize {
        let bytes = key.len() + payload.len() + OVERHEAD;
        self.values.insert(key.into(), payload.into());
        self.bytes += bytes;
        bytes
    }

    #[inline]
    pub fn get(&self, key: &[u8]) -> Option<&[u8]> {
        self.values.get(key).map(|value| &**value)
    }

    /// The memory that all changes take; 0 if there are none.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn sorted(&self) -> Vec<Record<'_>> {
        let mut changes: Vec<_> =
            self.values.iter().map(|(key, payload)| Record { key, payload }).collect();
        changes.sort_by_cached_key(|change| (leading_bytes(change.key), change.key));
        changes
    }
}
