//! Writes a file atomically: it appears whole or not at all, and then survives a power cut.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A temporary file beside its destination, renamed on commit and removed on drop.
#[derive(Debug)]
pub struct AtomicFile {
    draft: NamedTempFile,
    destination: PathBuf,
    overwrite: bool,
}

/// Who may read a new file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileAccess {
    /// Its owner alone.
    Owner,
    /// Whoever the umask allows.
    Usual,
}

impl AtomicFile {
    /// Starts the file for `path`. If `path` exists, this fails with
    /// [`io::ErrorKind::AlreadyExists`], unless `overwrite` is set; then the new file keeps the old
    /// one's permissions.
    pub fn create(path: &Path, overwrite: bool, readers: FileAccess) -> io::Result<Self> {
        if !overwrite && path.symlink_metadata().is_ok() {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        // Through a symbolic link, it is the linked file that is replaced.
        let destination = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let mut builder = tempfile::Builder::new();
        builder.prefix(".nosqlsh-");
        let draft = match readers {
            FileAccess::Owner => builder.tempfile_in(folder_of(&destination))?,
            FileAccess::Usual => {
                builder.make_in(folder_of(&destination), |it| File::create_new(it))?
            }
        };
        if let Ok(existing) = fs::metadata(&destination) {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        Ok(AtomicFile { draft, destination, overwrite })
    }

    /// The file to write to.
    pub fn file(&self) -> &File {
        self.draft.as_file()
    }

    /// The path of the temporary file.
    pub fn draft_path(&self) -> &Path {
        self.draft.path()
    }

    /// Syncs the file, renames it to its destination, and syncs its folder.
    pub fn commit(self) -> io::Result<()> {
        self.file().sync_all()?;
        match self.overwrite {
            true => self.draft.persist(&self.destination)?,
            false => self.draft.persist_noclobber(&self.destination)?,
        };
        sync_folder_of(&self.destination)
    }
}

/// Syncs the folder that holds `path`, so that the file's directory entry survives a power cut.
pub fn sync_folder_of(path: &Path) -> io::Result<()> {
    crate::platform::sync_folder(folder_of(&fs::canonicalize(path)?))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
