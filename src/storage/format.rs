//! Telling a file's format, and upgrading it.

use std::ops::Bound;

use redb::{ReadTransaction, ReadableTable, TableError, TableHandle, WriteTransaction};

use super::panics::catch_panic;
use super::transaction::definition;
use super::tree::Bytes;
use super::{failed, not_ours};
use crate::cancel::Canceller;
use crate::codec::{Checksum, FORMAT_VERSION, meta};
use crate::error::{Error, ErrorKind, Result};

/// The name that a tree has while it is copied.
const UPGRADING: &str = "upgrading";

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Nothing was ever committed.
    Blank,
    /// The released format without checksums.
    Version1,
    /// [`FORMAT_VERSION`].
    Current,
}

impl Format {
    /// Refuses a file that we cannot read.
    pub(super) fn of(snapshot: &ReadTransaction) -> Result<Format> {
        catch_panic(|| match snapshot.open_table(definition(meta::TREE)) {
            Err(TableError::TableDoesNotExist(_)) => {
                let is_blank = snapshot.list_tables().map_err(failed)?.next().is_none()
                    && snapshot.list_multimap_tables().map_err(failed)?.next().is_none();
                if is_blank { Ok(Format::Blank) } else { Err(not_ours()) }
            }
            catalog => Format::recorded_in(&catalog.map_err(failed)?)?.ok_or_else(not_ours),
        })
    }

    pub(super) fn recorded_in(
        catalog: &impl ReadableTable<Bytes, Bytes>,
    ) -> Result<Option<Format>> {
        let checksum = Checksum::of_tree(meta::TREE);
        let number = |bytes: &[u8]| str::from_utf8(bytes).ok()?.parse::<u64>().ok();
        let read = |key: &str| -> Result<_> {
            let stored = catalog.get(key.as_bytes()).map_err(failed)?;
            Ok(stored.and_then(|it| {
                number(checksum.verify(key.as_bytes(), it.value()).unwrap_or(it.value()))
            }))
        };
        match read(meta::FORMAT)? {
            Some(1) => Ok(Some(Format::Version1)),
            Some(FORMAT_VERSION) => Ok(Some(Format::Current)),
            Some(other) => {
                let message = format!(
                    "the file has format version {other}, and this nosqlsh reads up to {FORMAT_VERSION}"
                );
                Err(Error::new(ErrorKind::Corrupt, message)
                    .with_hint("open it with a newer nosqlsh"))
            }
            // Damage to this one record should not put all others out of reach.
            None => Ok(read(meta::SCHEMA)?.map(|_| Format::Current)),
        }
    }
}

/// Rewrites each tree of a file of format 1 with checksums. Its keys and values stay as they are.
pub(super) fn upgrade(transaction: &WriteTransaction, canceller: &Canceller) -> Result<()> {
    let mut sealed = Vec::new();
    for tree in Vec::from_iter(transaction.list_tables().map_err(failed)?) {
        let (name, checksum) = (tree.name(), Checksum::of_tree(tree.name()));
        let old = transaction.open_table(definition(name)).map_err(failed)?;
        let mut new = transaction.open_table(definition(UPGRADING)).map_err(failed)?;
        let mut end = new.upper_bound_mut(Bound::<&[u8]>::Unbounded).map_err(failed)?;
        for entry in old.iter().map_err(failed)? {
            canceller.check()?;
            let (key, value) = entry.map_err(failed)?;
            let value = checksum.seal(key.value(), value.value(), &mut sealed);
            end.insert_before(key.value(), value).map_err(failed)?;
        }
        end.close().map_err(failed)?;
        transaction.delete_table(old).map_err(failed)?;
        transaction.rename_table(new, definition(name)).map_err(failed)?;
    }
    Ok(())
}
