//! Copying a database to a new file.

use std::io;
use std::path::Path;

use super::disk::sync_folder_of;
use super::{Access, Location, Store, Terms, Transaction};
use crate::error::{Error, Result};
use crate::spill::{Batch, Record};

/// How many bytes of entries are appended at once.
const CHUNK: usize = 256 << 10;

/// Writes all that `source` sees to a new file at `path`, which appears only once it is whole.
pub fn back_up(source: &mut Transaction, path: &Path, terms: &Terms) -> Result<()> {
    let failure = |error: io::Error| match error.kind() {
        io::ErrorKind::AlreadyExists => Error::invalid(format!("{} exists", path.display()))
            .with_hint("a backup never replaces a file: give it a new name"),
        kind => {
            Error::from(io::Error::from(kind)).within(format!("cannot write {}", path.display()))
        }
    };
    if path.symlink_metadata().is_ok() {
        return Err(failure(io::ErrorKind::AlreadyExists.into()));
    }
    let target = std::path::absolute(path).map_err(failure)?;
    let folder = target.parent().unwrap_or(&target);
    let draft =
        tempfile::Builder::new().prefix(".nosqlsh-").tempfile_in(folder).map_err(failure)?;
    let terms = Terms { monitor: None, ..terms.clone() };
    let fill = |source: &mut Transaction| {
        let mut store = Store::new(Location::File(draft.path().to_owned()), terms.clone());
        let mut copy = store.begin(Access::Write)?;
        for name in source.tree_names()? {
            copy_tree(&name, source, &mut copy, &terms)?;
        }
        copy.commit()
    };
    fill(source).map_err(|error| error.within(format_args!("no backup in {}", path.display())))?;
    draft.as_file().sync_all().map_err(failure)?;
    draft.persist_noclobber(&target).map_err(|refusal| failure(refusal.error))?;
    sync_folder_of(&target).map_err(failure)
}

fn copy_tree(
    name: &str,
    source: &mut Transaction,
    copy: &mut Transaction,
    terms: &Terms,
) -> Result<()> {
    let (from, to) = (source.open(name)?, copy.open(name)?);
    let mut entries = source.tree(from).scan_from(&[])?.peekable();
    let mut chunk = Batch::default();
    while entries.peek().is_some() {
        terms.canceller.check()?;
        chunk.clear();
        while chunk.size() < CHUNK
            && let Some(entry) = entries.next().transpose()?
        {
            chunk.push(Record { key: entry.key(), payload: entry.value() });
        }
        copy.change(to, |tree| tree.insert_all(chunk.iter(), |_| Ok(())))?;
    }
    Ok(())
}
