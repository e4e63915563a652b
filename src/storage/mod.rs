//! The database file: sorted trees of bytes, in transactions. This is the only user of redb.
//!
//! A [`Store`] lends a handle on the file to each [`StorageTransaction`]. Its [`Tree`]s verify the
//! checksum of every entry that they read. Below redb, `disk` buffers the I/O.

mod backup;
mod catalog;
mod deferred;
mod disk;
mod format;
mod handle;
mod key_type;
mod overlay;
mod panics;
mod read_ahead;
mod reader;
mod savepoint;
mod scan;
mod store;
mod transaction;
mod tree;
mod tree_writer;
mod waiting;
mod window;
mod write_behind;

pub use disk::{IoOperation, Monitor};
pub(crate) use format::FormatVersion;
pub(crate) use handle::OpenOptions;
pub use handle::is_database;
pub use panics::silence_storage_panics;
pub(crate) use reader::SeekCursor;
pub(crate) use store::{AccessMode, AccessPattern, Store};
pub use store::{Compacted, Location};
pub(crate) use transaction::{StorageTransaction, TreeId};
pub(crate) use tree::{KeyRange, Tree};
pub(crate) use waiting::Wait;
pub(crate) use window::Window;

use crate::error::{Error, ErrorKind};

/// Converts a redb error to ours.
#[cold]
fn failed(error: impl Into<redb::Error>) -> Error {
    match error.into() {
        redb::Error::Corrupted(detail) => damaged(detail),
        redb::Error::Io(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
            damaged("a page lies past the end of the file")
        }
        redb::Error::Io(error) => Error::caused_by(ErrorKind::Io, error),
        redb::Error::Backend(error) => error
            .downcast::<Error>()
            .map_or_else(|other| Error::new(ErrorKind::Io, other.to_string()), |ours| *ours),
        redb::Error::UpgradeRequired(_)
        | redb::Error::TableTypeMismatch(_)
        | redb::Error::TableIsMultimap(_) => not_ours(),
        other @ (redb::Error::UnorderedKey | redb::Error::TypeDefinitionChanged(_)) => {
            damaged(other)
        }
        other => Error::new(ErrorKind::Io, other.to_string()),
    }
}

#[cold]
fn damaged(detail: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Corrupt, format!("the database is damaged: {detail}"))
        .with_hint("verifying it lists the damage, and salvaging it copies all that is sound")
        .with_shell_hint("verify lists the damage, and backup -salvage copies all that is sound")
}

fn not_ours() -> Error {
    Error::new(ErrorKind::Corrupt, "this is not a nosqlsh database")
}
