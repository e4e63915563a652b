//! Detecting a file's format.

use redb::{ReadTransaction, ReadableTable, TableError, WriteTransaction};

use super::panics::catch_panic;
use super::transaction::definition;
use super::{failed, not_ours};
use crate::codec::FORMAT_VERSION;
use crate::error::{Error, ErrorKind, Result};

/// The redb table that holds the format number in every format. Format 1 has its catalog there too.
pub(super) const FORMAT_TABLE: &str = "nosqlsh";
pub(super) const FORMAT_KEY: &[u8] = b"format";

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormatVersion {
    /// Nothing was ever committed.
    Blank,
    /// Format 1: each entry is one redb value, without a checksum.
    Version1,
    /// [`FORMAT_VERSION`].
    Current,
}

impl FormatVersion {
    /// Refuses a file that we cannot read.
    pub(super) fn of(snapshot: &ReadTransaction) -> Result<FormatVersion> {
        let stored = catch_panic(|| match snapshot.open_table(definition(FORMAT_TABLE)) {
            Err(TableError::TableDoesNotExist(_)) => {
                let is_blank = snapshot.list_tables().map_err(failed)?.next().is_none()
                    && snapshot.list_multimap_tables().map_err(failed)?.next().is_none();
                if is_blank { Ok(None) } else { Err(not_ours()) }
            }
            table => {
                let table = table.map_err(failed)?;
                let stored = table.get(FORMAT_KEY).map_err(failed)?.ok_or_else(not_ours)?;
                serde_json::from_slice(stored.value()).map(Some).map_err(|_| not_ours())
            }
        });
        match stored? {
            None => Ok(FormatVersion::Blank),
            Some(1) => Ok(FormatVersion::Version1),
            Some(FORMAT_VERSION) => Ok(FormatVersion::Current),
            Some(other) => {
                let message = format!(
                    "the file has format version {other}, and this nosqlsh reads up to {FORMAT_VERSION}"
                );
                Err(Error::new(ErrorKind::Corrupt, message)
                    .with_hint("open it with a newer nosqlsh"))
            }
        }
    }

    /// Marks the file as one of the current format.
    pub(super) fn record_current(transaction: &WriteTransaction) -> Result<()> {
        catch_panic(|| {
            transaction.delete_table(definition(FORMAT_TABLE)).map_err(failed)?;
            let mut table = transaction.open_table(definition(FORMAT_TABLE)).map_err(failed)?;
            table
                .insert(FORMAT_KEY, FORMAT_VERSION.to_string().as_bytes())
                .map(drop)
                .map_err(failed)
        })
    }
}
