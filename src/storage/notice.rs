//! Telling other processes that a server holds the file, and where it listens.
//!
//! The notice is a small file beside the database. It counts only while its lock is held, so one
//! that a crash left behind misleads nobody.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};

const LONGEST_URL: u64 = 256;

/// A posted notice. Dropping it takes it down.
#[derive(Debug)]
pub struct Notice {
    path: PathBuf,
    _locked: File,
}

impl Notice {
    /// Says that the server at `url` holds `database`, whose exclusive lock the caller has.
    pub fn post(database: &Path, url: &str) -> Result<Self> {
        let path = notice_path(database)?;
        let post = || {
            // Creating it anew never follows a link that someone left in its place.
            drop(fs::remove_file(&path));
            let mut file =
                OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path)?;
            file.write_all(url.as_bytes())?;
            file.lock().map(|()| file)
        };
        let file = post().map_err(|error| Error::from(error).within(path.display()))?;
        Ok(Notice { path, _locked: file })
    }
}

impl Drop for Notice {
    fn drop(&mut self) {
        drop(fs::remove_file(&self.path));
    }
}

/// The error for a `database` that a server holds, if one does.
pub(super) fn held_by_server(database: &Path) -> Option<Error> {
    let path = notice_path(database).ok().filter(|path| path.is_file())?;
    let file = File::open(path).ok()?;
    let Err(TryLockError::WouldBlock) = file.try_lock_shared() else { return None };
    let mut url = String::new();
    file.take(LONGEST_URL).read_to_string(&mut url).ok()?;
    url.retain(|character| character.is_ascii_graphic());
    let error = Error::new(ErrorKind::Busy, format!("the server at {url} holds the file"));
    Some(error.with_hint(format!("connect to it with --endpoint {url}")))
}

fn notice_path(database: &Path) -> std::io::Result<PathBuf> {
    Ok(fs::canonicalize(database)?.with_added_extension("server"))
}
