//! The type of the keys and values that redb stores.

use std::cmp::Ordering;

use redb::{Key, TypeName, Value};

use crate::spill::compare_keys;

/// `&[u8]`, except that inner pages hold whole keys. A shortened one would lie among the keys of
/// the next block, and a search for those would read the wrong leaf first.
#[derive(Debug)]
pub(super) struct RedbBytes;

impl Value for RedbBytes {
    type SelfType<'a> = &'a [u8];
    type AsBytes<'a> = &'a [u8];

    fn fixed_width() -> Option<usize> {
        None
    }

    #[inline]
    fn from_bytes<'a>(bytes: &'a [u8]) -> &'a [u8]
    where
        Self: 'a,
    {
        bytes
    }

    #[inline]
    fn as_bytes<'a, 'b: 'a>(bytes: &'a &'b [u8]) -> &'a [u8]
    where
        Self: 'b,
    {
        bytes
    }

    /// The encoding and the order are those of `&[u8]`, so either can read the other's tables. redb's
    /// changelog for 5.0 gives this as the way to read a table with a type of one's own.
    fn type_name() -> TypeName {
        <&[u8]>::type_name()
    }
}

impl Key for RedbBytes {
    #[inline]
    fn compare(a: &[u8], b: &[u8]) -> Ordering {
        compare_keys(a, b)
    }
}
