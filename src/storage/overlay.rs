//! A file whose changes stay in memory, so that it can be recovered without being touched.

use std::sync::{PoisonError, RwLock};

use redb::StorageBackend;

use super::disk::{Disk, IoResult, copy_overlap};

#[derive(Debug)]
pub(super) struct OverlayFile {
    disk: Disk,
    changes: RwLock<OverlayState>,
}

#[derive(Debug)]
struct OverlayState {
    size: u64,
    /// How many bytes of the underlying file are still visible.
    visible: u64,
    /// Offsets and bytes, oldest first. Recovery writes only a few.
    patches: Vec<(u64, Vec<u8>)>,
}

impl OverlayFile {
    pub fn new(disk: Disk) -> IoResult<Self> {
        let size = disk.len()?;
        Ok(OverlayFile {
            disk,
            changes: OverlayState { size, visible: size, patches: Vec::new() }.into(),
        })
    }
}

impl StorageBackend for OverlayFile {
    fn len(&self) -> IoResult<u64> {
        Ok(self.changes.read().unwrap_or_else(PoisonError::into_inner).size)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> IoResult {
        let changes = self.changes.read().unwrap_or_else(PoisonError::into_inner);
        let end = offset.saturating_add(out.len() as u64);
        if end > changes.size {
            return Err(std::io::Error::from(std::io::ErrorKind::UnexpectedEof).into());
        }
        let (stored, added) = out.split_at_mut((changes.visible.clamp(offset, end) - offset) as _);
        self.disk.read(offset, stored)?;
        added.fill(0);
        changes
            .patches
            .iter()
            .for_each(|(start, bytes)| copy_overlap((*start, bytes), (offset, out)));
        Ok(())
    }

    fn set_len(&self, size: u64) -> IoResult {
        let mut changes = self.changes.write().unwrap_or_else(PoisonError::into_inner);
        (changes.size, changes.visible) = (size, changes.visible.min(size));
        for (start, bytes) in &mut changes.patches {
            bytes.truncate(size.saturating_sub(*start) as usize);
        }
        Ok(())
    }

    fn close(&self) -> IoResult {
        self.disk.close()
    }

    fn sync_data(&self) -> IoResult {
        Ok(())
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> IoResult {
        let mut changes = self.changes.write().unwrap_or_else(PoisonError::into_inner);
        changes.patches.push((offset, bytes.to_vec()));
        Ok(())
    }
}
