//! A buffer of bytes whose older part can move to a temporary file.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::Path;

use positioned_io::{Cursor, ReadAt, WriteAt};

use crate::error::{Error, Result};

/// Bytes that are appended in memory, and spilled when the owner says so.
#[derive(Debug, Default)]
pub struct SpillBuffer {
    /// The bytes since the last spill. Append here.
    pub tail: Vec<u8>,
    file: Option<File>,
    spilled: usize,
}

impl SpillBuffer {
    /// How many bytes there are, on disk and in memory.
    #[inline]
    pub fn len(&self) -> usize {
        self.spilled + self.tail.len()
    }

    /// Whether there are no bytes.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Moves the tail to a temporary file in `folder`. After a failure, the tail is still there.
    #[cold]
    pub fn spill(&mut self, folder: &Path) -> Result<()> {
        self.append_tail_to_file(folder).map_err(|error| {
            let folder = folder.display();
            Error::from(error).within(format_args!("cannot write a temporary file in {folder}"))
        })?;
        self.spilled += self.tail.len();
        self.tail.clear();
        Ok(())
    }

    fn append_tail_to_file(&mut self, folder: &Path) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(temporary_file(folder)?),
        };
        file.write_all_at(self.spilled as u64, &self.tail)
    }

    /// The bytes of `range`, which were appended with no spill between them.
    #[inline]
    pub fn get(&self, range: Range<usize>) -> Result<Cow<'_, [u8]>> {
        if range.start >= self.spilled {
            return Ok(self.tail[range.start - self.spilled..range.end - self.spilled].into());
        }
        let mut bytes = Vec::new();
        self.read_spilled(range, &mut bytes)?;
        Ok(bytes.into())
    }

    /// Replaces the content of `out` with `range` of the file.
    pub(super) fn read_spilled(&self, range: Range<usize>, out: &mut Vec<u8>) -> io::Result<()> {
        out.resize(range.len(), 0);
        self.file.iter().try_for_each(|file| file.read_exact_at(range.start as u64, out))
    }

    /// Writes all the bytes to `target`.
    pub fn write_to(&self, target: &mut dyn Write) -> io::Result<()> {
        if let Some(file) = &self.file {
            io::copy(&mut Cursor::new(file).take(self.spilled as u64), target)?;
        }
        target.write_all(&self.tail)
    }

    /// Keeps only the first `length` bytes.
    pub fn truncate(&mut self, length: usize) {
        self.spilled = self.spilled.min(length);
        self.tail.truncate(length - self.spilled);
    }

    /// Removes all the bytes, and the file.
    pub fn clear(&mut self) {
        (self.file, self.spilled) = (None, 0);
        self.tail.clear();
    }
}

/// An anonymous file in `folder`, or in the system's temporary folder if that one is read-only.
fn temporary_file(folder: &Path) -> io::Result<File> {
    use io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
    tempfile::tempfile_in(folder).or_else(|error| match error.kind() {
        PermissionDenied | ReadOnlyFilesystem => tempfile::tempfile(),
        _ => Err(error),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_are_read_back_across_spills_and_truncation() {
        let mut buffer = SpillBuffer::default();
        for (kept, added) in [(0, "abc"), (3, "def"), (4, "gh")] {
            buffer.truncate(kept);
            buffer.tail.extend(added.bytes());
            buffer.spill(&std::env::temp_dir()).unwrap();
        }
        buffer.tail.extend(b"ij");
        let mut all = Vec::new();
        buffer.write_to(&mut all).unwrap();
        assert_eq!((&*all, buffer.len()), (&b"abcdghij"[..], 8));
        assert_eq!([&*buffer.get(4..6).unwrap(), &*buffer.get(6..8).unwrap()], [b"gh", b"ij"]);
    }
}
