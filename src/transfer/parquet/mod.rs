//! Apache Parquet, through the column readers and writers of the `parquet` crate.
//!
//! A nested value is spread over one column for each of its leaves. Each entry of a column has a
//! definition level, which counts the optional and repeated nodes above it that are there, and a
//! repetition level, which says in which list it starts a new element. [`schema::SchemaNode`] is the tree
//! that gives those numbers their meaning, for both directions.

mod assemble;
mod batches;
mod codec;
mod leaf;
mod logical;
mod measure;
mod pages;
mod read;
mod schema;
mod write;

pub(super) use read::ParquetReader;
pub(super) use write::ParquetSink;

use parquet::errors::ParquetError;

use crate::error::Error;

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::invalid(format!("cannot read the Parquet file: {error}"))
}

/// Our own error again, if the crate has only passed it on.
fn from_parquet(error: ParquetError) -> Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(unreadable, |ours| *ours),
        other => unreadable(other),
    }
}
