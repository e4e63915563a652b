//! Copying a database to a new file.

use std::io;
use std::path::Path;

use super::format::FORMAT_KEY;
use super::{AccessMode, Location, OpenOptions, StorageTransaction, Store, Wait};
use crate::atomic_file::{AtomicFile, FileAccess};
use crate::cancel::Canceller;
use crate::codec::meta;
use crate::error::{Error, Result};
use crate::spill::Batch;

/// How many bytes of entries are appended at once.
const CHUNK: usize = 256 << 10;

impl Store {
    /// Creates a database at `path` with what `fill` writes. It appears only once it is whole.
    pub fn create_backup<T>(
        &self,
        path: &Path,
        wait: &Wait,
        fill: impl FnOnce(&mut StorageTransaction) -> Result<T>,
    ) -> Result<T> {
        let failure = |error: io::Error| match error.kind() {
            io::ErrorKind::AlreadyExists => Error::invalid(format!("{} exists", path.display()))
                .with_hint("a backup never replaces a file: give it a new name"),
            kind => Error::from(io::Error::from(kind))
                .within(format!("cannot write {}", path.display())),
        };
        let draft = AtomicFile::create(path, false, FileAccess::Owner).map_err(failure)?;
        let options = OpenOptions { monitor: None, ..self.options.clone() };
        let store = Store::new(Location::File(draft.draft_path().to_owned()), options);
        let filled = store.begin(AccessMode::Write, wait).and_then(|mut copy| {
            let filled = fill(&mut copy)?;
            copy.commit().map(|()| filled)
        });
        let filled =
            filled.map_err(|it| it.within(format_args!("no backup in {}", path.display())))?;
        draft.commit().map(|()| filled).map_err(failure)
    }
}

impl StorageTransaction {
    /// Removes every table and namespace. Row versions keep counting.
    pub fn clear(&mut self) -> Result<()> {
        self.next_version()?;
        self.tables.get_mut().clear();
        for name in self.tree_names()?.iter().map(String::as_str).chain([meta::TREE]) {
            self.delete_tree(name)?;
        }
        self.open(meta::TREE).map(drop)
    }

    /// Copies this snapshot to `copy`, an empty database. Any damage is an error.
    pub fn copy_to(&mut self, copy: &mut StorageTransaction, canceller: &Canceller) -> Result<()> {
        let mut names = self.tree_names()?;
        names.push(meta::TREE.to_owned());
        // Use the catalog's list, which still names a tree that damage has hidden from redb.
        self.each_meta(meta::COUNT, |name, _| {
            names.push(name.to_owned());
            Ok(())
        })?;
        names.sort_unstable();
        names.dedup();
        for name in names {
            let (from, to, mut chunk) = (self.open(&name)?, copy.open(&name)?, Batch::default());
            let mut append = |chunk: &mut Batch| {
                canceller.check()?;
                copy.change(to, |tree| tree.apply(chunk.iter(), |_| Ok(()))).map(|()| chunk.clear())
            };
            self.tree(from).for_each(|entry| {
                // The copy has its own format, and counts its own blocks.
                let is_own =
                    entry.key == FORMAT_KEY || entry.key.starts_with(meta::COUNT.as_bytes());
                if !(is_own && name == meta::TREE) {
                    chunk.push(entry);
                }
                if chunk.size() > CHUNK { append(&mut chunk) } else { Ok(()) }
            })?;
            append(&mut chunk)?;
        }
        copy.schema_version = self.schema_version;
        copy.advance_version_past(self.last_version()?)
    }
}
