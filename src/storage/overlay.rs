//! A file whose changes stay in memory, so that it can be recovered without being touched.

use std::sync::{Arc, PoisonError, RwLock};

use redb::{BackendError, StorageBackend};

use super::disk::Disk;
use super::pages::copy_overlap;

#[derive(Debug)]
pub(super) struct Overlay {
    disk: Arc<Disk>,
    changes: RwLock<Changes>,
}

#[derive(Debug)]
struct Changes {
    size: u64,
    /// How much of the file shows through.
    visible: u64,
    /// Offsets and bytes, oldest first. Recovery writes only a few.
    patches: Vec<(u64, Vec<u8>)>,
}

impl Overlay {
    pub fn new(disk: Arc<Disk>) -> std::io::Result<Self> {
        let size = disk.size()?;
        Ok(Overlay { disk, changes: Changes { size, visible: size, patches: Vec::new() }.into() })
    }
}

impl StorageBackend for Overlay {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.changes.read().unwrap_or_else(PoisonError::into_inner).size)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        // redb commits as it closes. Here that is of no use, and damage could make it panic.
        if self.disk.is_closing() {
            return Err(std::io::Error::other("the file is being closed").into());
        }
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

    fn set_len(&self, size: u64) -> Result<(), BackendError> {
        let mut changes = self.changes.write().unwrap_or_else(PoisonError::into_inner);
        (changes.size, changes.visible) = (size, changes.visible.min(size));
        for (start, bytes) in &mut changes.patches {
            bytes.truncate(size.saturating_sub(*start) as usize);
        }
        Ok(())
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        Ok(())
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> Result<(), BackendError> {
        let mut changes = self.changes.write().unwrap_or_else(PoisonError::into_inner);
        changes.patches.push((offset, bytes.to_vec()));
        Ok(())
    }
}
