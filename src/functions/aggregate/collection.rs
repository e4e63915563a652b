//! The items that `array_collect` and the DISTINCT aggregates keep.

use foldhash::HashSet;

use super::Aggregate;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::value::{Arena, Value, encoding, ordered, scratch};

/// What the set and the allocator spend on a key, besides its bytes.
const KEY_OVERHEAD: usize = 40;

#[derive(Clone, Debug, Default)]
pub(super) struct Collection {
    /// The encoded items in order. A count keeps none.
    items: Vec<u8>,
    /// The ordered encodings of the items seen, if they must be distinct.
    keys: HashSet<Box<[u8]>>,
    key_bytes: usize,
}

impl Collection {
    pub(super) fn add(&mut self, item: Value<'_>, aggregate: Aggregate) -> Result<()> {
        let is_wanted = aggregate == Aggregate::Collect
            || scratch::with_bytes(|key| {
                ordered::write(item, key);
                self.insert(key)
            });
        if is_wanted && aggregate != Aggregate::CountDistinct {
            encoding::write(item, &mut self.items);
        }
        self.check_size()
    }

    fn check_size(&self) -> Result<()> {
        if self.key_bytes > limits::DISTINCT_BYTES {
            let mebibytes = limits::DISTINCT_BYTES >> 20;
            let rule = format!("a DISTINCT aggregate may keep at most {mebibytes} MiB of values");
            let hint = "SELECT DISTINCT and GROUP BY have no such limit";
            return Err(Error::new(ErrorKind::Limit, rule).with_hint(hint));
        }
        if self.items.len() > limits::ROW_BYTES {
            let rule = format!("array_collect may gather at most {} bytes", limits::ROW_BYTES);
            return Err(Error::new(ErrorKind::Limit, rule));
        }
        Ok(())
    }

    /// Whether `key` is new.
    fn insert(&mut self, key: &[u8]) -> bool {
        let is_new = !self.keys.contains(key);
        if is_new {
            self.keys.insert(key.into());
            self.key_bytes += key.len() + KEY_OVERHEAD;
        }
        is_new
    }

    fn items(&self) -> impl Iterator<Item = Value<'_>> {
        let mut rest = &self.items[..];
        std::iter::from_fn(move || encoding::read(&mut rest))
    }

    pub(super) fn distinct_count(&self) -> usize {
        self.keys.len()
    }

    pub(super) fn to_array<'a>(&self, arena: &'a Arena) -> Result<Value<'a>> {
        scratch::build_value(arena, |out| {
            out.array(self.items());
            Ok(())
        })
    }

    pub(super) fn heap_size(&self) -> usize {
        size_of::<Self>() + self.items.capacity() + self.key_bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distinct_values_are_bounded() {
        let mut collection = Collection::default();
        collection.add(Value::Integer(1), Aggregate::CountDistinct).unwrap();
        collection.key_bytes = limits::DISTINCT_BYTES;
        assert_eq!(collection.add(Value::Integer(1), Aggregate::CountDistinct), Ok(()));
        let error = collection.add(Value::Integer(2), Aggregate::CountDistinct).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit);
    }
}
