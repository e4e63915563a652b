//! Writes a file so that it appears whole or not at all, and survives a power cut once it has.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A file that is written beside its destination. Dropping it removes it.
#[derive(Debug)]
pub struct AtomicFile {
    draft: NamedTempFile,
    destination: PathBuf,
    overwrite: bool,
}

/// Who may read a new file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readers {
    /// Its owner alone.
    Owner,
    /// Whoever the umask allows.
    Usual,
}

impl AtomicFile {
    /// Starts the file for `path`. One that exists is an [`io::ErrorKind::AlreadyExists`] unless
    /// `overwrite` is set, and then keeps its permissions.
    pub fn create(path: &Path, overwrite: bool, readers: Readers) -> io::Result<Self> {
        if !overwrite && path.symlink_metadata().is_ok() {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        // Through a symbolic link, it is the linked file that is replaced.
        let destination = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let mut builder = tempfile::Builder::new();
        builder.prefix(".nosqlsh-");
        let draft = match readers {
            Readers::Owner => builder.tempfile_in(folder_of(&destination))?,
            Readers::Usual => {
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

    /// Where the file lies until it is committed.
    pub fn draft_path(&self) -> &Path {
        self.draft.path()
    }

    /// Syncs the file, gives it its name, and syncs its folder.
    pub fn commit(self) -> io::Result<()> {
        self.file().sync_all()?;
        match self.overwrite {
            true => self.draft.persist(&self.destination)?,
            false => self.draft.persist_noclobber(&self.destination)?,
        };
        sync_folder_of(&self.destination)
    }
}

/// Makes the name of the file at `path` survive a power cut.
pub fn sync_folder_of(path: &Path) -> io::Result<()> {
    File::open(folder_of(&fs::canonicalize(path)?))?.sync_all()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
