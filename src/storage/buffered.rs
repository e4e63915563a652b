//! A file that is [read ahead](super::read_ahead) and [written behind](super::write_behind).

use std::fs::File;
use std::sync::Arc;

use redb::backends::FileBackend;
use redb::{BackendError, StorageBackend};

use super::read_ahead::ReadAhead;
use super::write_behind::WriteBehind;

#[derive(Debug)]
pub(super) struct BufferedFile {
    reads: ReadAhead,
    writes: WriteBehind,
    /// The file itself, for its size and its locks.
    pub raw: Arc<FileBackend>,
}

impl BufferedFile {
    pub fn new(file: File) -> Self {
        let raw = Arc::new(FileBackend::new(file));
        BufferedFile { reads: ReadAhead::default(), writes: WriteBehind::new(raw.clone()), raw }
    }

    pub fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        self.reads.read(offset, out, |offset, out| self.writes.read(offset, out), || self.raw.len())
    }

    pub fn write(&self, offset: u64, bytes: &[u8]) -> Result<(), BackendError> {
        let written = self.writes.write(offset, bytes);
        self.reads.forget(offset, offset + bytes.len() as u64);
        written
    }

    pub fn set_len(&self, size: u64) -> Result<(), BackendError> {
        let resized = self.writes.set_len(size);
        self.reads.forget(size, u64::MAX);
        resized
    }

    /// Hands all writes to the operating system.
    pub fn flush(&self) -> Result<(), BackendError> {
        self.writes.flush()
    }

    pub fn sync(&self) -> Result<(), BackendError> {
        self.writes.sync()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::pages::PAGE;
    use super::*;

    const PAGES: usize = 700;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn reads_see_all_earlier_writes_and_a_sync_leaves_none_waiting(
            steps in prop::collection::vec((0..8_u8, 0..PAGES, 1..400_usize, 0..3_u8), 1..60),
        ) {
            let file = BufferedFile::new(tempfile::tempfile()?);
            let mut model = vec![0; PAGES * PAGE];
            file.set_len(model.len() as u64)?;
            for (action, first, count, byte) in steps {
                let stretch = first * PAGE..(first + count).min(PAGES) * PAGE;
                let offset = stretch.start as u64;
                match action {
                    0..3 => {
                        model[stretch.clone()].fill(byte);
                        file.write(offset, &model[stretch])?;
                    }
                    3 => {
                        model[stretch.start + 1] = byte;
                        file.write(offset + 1, &[byte])?;
                    }
                    _ => {
                        for (offset, expected) in (offset..).step_by(PAGE).zip(model[stretch].chunks(PAGE)) {
                            let mut page = [0; PAGE];
                            file.read(offset, &mut page)?;
                            prop_assert!(page == expected, "at {}", offset);
                        }
                    }
                }
            }
            file.sync()?;
            let mut stored = vec![0; model.len()];
            file.raw.read(0, &mut stored)?;
            prop_assert!(stored == model);
        }
    }

    #[test]
    fn a_write_that_failed_on_the_other_thread_fails_the_sync() {
        let named = tempfile::NamedTempFile::new().unwrap();
        let read_only = BufferedFile::new(File::open(named.path()).unwrap());
        read_only.write(PAGE as u64, &vec![1; 1 << 20]).unwrap();
        assert!(read_only.sync().is_err());
    }
}
