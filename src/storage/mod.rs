//! The database file: sorted trees of bytes, in transactions. This is the only user of redb.

mod catalog;
mod file;
mod notice;
mod reader;
mod transaction;
mod tree;

pub use file::{Access, Location, Store};
pub use notice::Notice;
pub use reader::Reader;
pub use transaction::{Transaction, TreeId};
pub use tree::{Entry, Held, KeyRange, Scan, Tree, TreeWriter};

use crate::error::{Error, ErrorKind};

/// Restates an error of redb's in our terms.
#[cold]
fn failed(error: impl Into<redb::Error>) -> Error {
    match error.into() {
        redb::Error::DatabaseAlreadyOpen => {
            Error::new(ErrorKind::Busy, "another process is using the database")
        }
        redb::Error::Corrupted(detail) => {
            Error::new(ErrorKind::Corrupt, format!("the database is damaged: {detail}"))
        }
        redb::Error::Io(error) => Error::new(ErrorKind::Io, error.to_string()),
        other => Error::new(ErrorKind::Io, other.to_string()),
    }
}
