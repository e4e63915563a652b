//! Small files that hold passwords, keys and settings.

use std::path::Path;

use crate::error::{Error, Result};

/// The contents of a small file.
pub(crate) fn read(path: &Path) -> Result<String> {
    std::fs::read_to_string(path)
        .map_err(|error| Error::from(error).within(format_args!("cannot read {}", path.display())))
}

/// The first line of a small file, such as one that holds a password.
pub fn first_line(path: &Path) -> Result<String> {
    Ok(read(path)?.lines().next().unwrap_or_default().to_owned())
}
