//! Apache Parquet, through the column readers and writers of the `parquet` crate.
//!
//! A nested value is spread over one column for each of its leaves. Each entry of a column has a
//! definition level, which counts the optional and repeated nodes above it that are there, and a
//! repetition level, which says in which list it starts a new element. [`schema::SchemaNode`] is the tree
//! that gives those numbers their meaning, for both directions.

mod leaf;
mod measure;
mod read;
mod schema;
mod write;

pub(super) use read::ParquetReader;
pub(super) use write::ParquetSink;

use crate::error::Error;

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::invalid(format!("cannot read the Parquet file: {error}"))
}
