//! Writes a file whole or not at all.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::atomic_file::{AtomicFile, FileAccess};
use crate::error::{Error, ErrorKind, Result};

const BUFFER_BYTES: usize = 128 << 10;

/// Gives `path` what `fill` writes. The file appears, or changes, only once all of it is on disk.
///
/// A file that exists is replaced only if `overwrite` says so, and then keeps its permissions.
pub fn write_file<T>(
    path: &Path,
    overwrite: bool,
    fill: impl FnOnce(&mut dyn Write) -> Result<T>,
) -> Result<T> {
    let failure = |error: io::Error| match error.kind() {
        io::ErrorKind::AlreadyExists => Error::invalid(format!("{} exists", path.display()))
            .with_hint("add -overwrite to replace it"),
        io::ErrorKind::NotFound => {
            Error::new(ErrorKind::Io, format!("the folder of {} does not exist", path.display()))
        }
        _ => cannot_write(path, &error).into(),
    };
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return Err(Error::invalid(format!("{} is not an ordinary file", path.display()))
            .with_hint("leave -file out to write to standard output"));
    }
    let draft = AtomicFile::create(path, overwrite, FileAccess::Usual).map_err(failure)?;
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, NamedErrorWriter(draft.file(), path));
    let outcome = fill(&mut out)?;
    out.into_inner().map_err(io::IntoInnerError::into_error)?;
    draft.commit().map_err(failure)?;
    Ok(outcome)
}

/// A temporary file whose errors name its destination.
struct NamedErrorWriter<'n>(&'n fs::File, &'n Path);

impl Write for NamedErrorWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).map_err(|error| cannot_write(self.1, &error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {}: {}", path.display(), error.kind()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_replaced_only_on_request_and_only_whole() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("rows.csv");
        let write = |overwrite, text: &str, outcome: Result<()>| {
            write_file(&path, overwrite, |out| {
                out.write_all(text.as_bytes())?;
                outcome
            })
        };
        let files = || fs::read_dir(folder.path()).unwrap().count();

        write(false, "half", Err(Error::invalid("stop"))).unwrap_err();
        assert_eq!(files(), 0);
        write(false, "one", Ok(())).unwrap();
        write(false, "two", Ok(())).unwrap_err();
        write(true, "half", Err(Error::invalid("stop"))).unwrap_err();
        assert_eq!((fs::read_to_string(&path).unwrap().as_str(), files()), ("one", 1));
        write(true, "two", Ok(())).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "two");
    }
}
