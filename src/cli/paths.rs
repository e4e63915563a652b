//! The files that a command line names or implies.

use std::fs::DirBuilder;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::shell::Script;

/// The script at `path`, where `-` is standard input.
pub(super) fn open_script(path: &Path) -> Result<Script> {
    if path.as_os_str() == "-" { Script::stdin() } else { Script::open(path) }
}

pub(super) fn default_database() -> Result<PathBuf> {
    Ok(data_folder()?.join("default.redb"))
}

/// The folder of the default database and the history, which only its owner may enter.
pub(super) fn data_folder() -> Result<PathBuf> {
    let no_home = || Error::invalid("there is no home folder").with_hint("name a database file");
    let folder = dirs::data_dir().ok_or_else(no_home)?.join("nosqlsh");
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(&folder).map_err(|error| {
        Error::from(error).within(format!("cannot create {}", folder.display()))
    })?;
    Ok(folder)
}
