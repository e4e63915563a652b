//! Records side by side in one buffer.

use crate::error::Result;

const HEADER: usize = 8;

/// A key and a payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record<'a> {
    /// What the record sorts by.
    pub key: &'a [u8],
    /// The rest.
    pub payload: &'a [u8],
}

impl<'a> Record<'a> {
    /// Appends the record to a batch's bytes.
    #[inline]
    pub(super) fn append_to(self, bytes: &mut Vec<u8>) {
        bytes.reserve(size_of(self));
        bytes.extend_from_slice(&header(self.key.len(), self.payload.len()));
        bytes.extend_from_slice(self.key);
        bytes.extend_from_slice(self.payload);
    }

    /// Takes one record from the front of a batch's bytes.
    #[inline]
    pub(super) fn split_off(bytes: &mut &'a [u8]) -> Option<Self> {
        let sizes = u64::from_le_bytes(*bytes.split_off(..HEADER)?.first_chunk()?);
        let key = bytes.split_off(..sizes as u32 as usize)?;
        Some(Record { key, payload: bytes.split_off(..(sizes >> 32) as usize)? })
    }
}

/// Records in the order in which they were added.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub(super) bytes: Vec<u8>,
}

impl Batch {
    /// An empty batch with room for `bytes`.
    pub fn with_capacity(bytes: usize) -> Self {
        Batch { bytes: Vec::with_capacity(bytes) }
    }

    /// Adds a copy of `record`.
    #[inline]
    pub fn push(&mut self, record: Record<'_>) {
        record.append_to(&mut self.bytes);
    }

    /// Adds a record without a copy. `write` appends the key and then the payload. It returns the
    /// buffer's length at the end of the key, or `None` to drop the record.
    #[inline]
    pub fn write(
        &mut self,
        write: impl FnOnce(&mut Vec<u8>) -> Result<Option<usize>>,
    ) -> Result<()> {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&[0; HEADER]);
        let written = write(&mut self.bytes);
        if let Ok(Some(key_end)) = written {
            let sizes = header(key_end - start - HEADER, self.bytes.len() - key_end);
            self.bytes[start..start + HEADER].copy_from_slice(&sizes);
        } else {
            self.bytes.truncate(start);
        }
        written.map(drop)
    }

    /// The records in order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Record<'_>> + Clone {
        let mut rest = self.bytes.as_slice();
        std::iter::from_fn(move || Record::split_off(&mut rest))
    }

    /// The record that was added when [`size`](Self::size) was `offset`.
    #[inline]
    pub fn at(&self, offset: usize) -> Option<Record<'_>> {
        Record::split_off(&mut self.bytes.get(offset..)?)
    }

    /// The bytes taken.
    #[inline]
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Whether there are no records.
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Removes all records.
    pub fn clear(&mut self) {
        self.bytes.clear();
    }
}

#[inline]
fn header(key: usize, payload: usize) -> [u8; HEADER] {
    ((payload as u64) << 32 | key as u64).to_le_bytes()
}

/// The bytes that `record` takes in a batch.
#[inline]
pub(super) fn size_of(record: Record<'_>) -> usize {
    HEADER + record.key.len() + record.payload.len()
}
