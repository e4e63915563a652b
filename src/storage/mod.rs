//! The database file: sorted trees of bytes, in transactions. This is the only user of redb.

mod backup;
mod buffered;
mod catalog;
mod containment;
mod deferred;
mod disk;
mod file;
mod lock;
mod opening;
mod overlay;
mod pages;
mod read_ahead;
mod reader;
mod transaction;
mod tree;
mod write_behind;

pub use backup::back_up;
pub use containment::{contain, silence_contained_panics};
pub use disk::{Monitor, Operation, is_database};
pub use file::{Access, Compacted, Location, Store};
pub use opening::Terms;
pub use reader::Reader;
pub use transaction::{Transaction, TreeId};
pub use tree::{Entry, Held, KeyRange, Scan, Tree, TreeWriter};

use crate::error::{Error, ErrorKind};

/// Restates an error of redb's in our terms.
#[cold]
fn failed(error: impl Into<redb::Error>) -> Error {
    match error.into() {
        redb::Error::Corrupted(detail) => damaged(detail),
        redb::Error::Io(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
            damaged("a page lies past the end of the file")
        }
        redb::Error::Io(error) => Error::new(ErrorKind::Io, error.to_string()),
        redb::Error::UpgradeRequired(_)
        | redb::Error::TableTypeMismatch(_)
        | redb::Error::TableIsMultimap(_) => not_ours(),
        other @ (redb::Error::UnorderedKey | redb::Error::TypeDefinitionChanged(_)) => {
            damaged(other)
        }
        other => Error::new(ErrorKind::Io, other.to_string()),
    }
}

fn damaged(detail: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Corrupt, format!("the database is damaged: {detail}"))
}

fn not_ours() -> Error {
    Error::new(ErrorKind::Corrupt, "this is not a nosqlsh database")
}
