//! Files in and out: [`Import`], [`Export`] and [`Dump`].
//!
//! An import reads an [`ImportSource`] in passes. In each, a `reader` for the format turns the file into
//! rows, a converter turns those into records, and the `pipeline` hands the records to a sink. One
//! pass loads the table. If that is to be created, `infer` surveys the rows before or beside it.

mod csv;
mod dump;
#[cfg(feature = "binary-formats")]
mod excel;
mod export;
mod file;
mod format;
mod import;
mod infer;
mod input;
mod json;
mod names;
#[cfg(feature = "binary-formats")]
mod parquet;
mod pipeline;
mod reader;
mod source;

pub use csv::{CsvOptions, DateOrder, DecimalMark, write_cell, write_json_cell};
pub use dump::Dump;
pub use export::{Export, RowSelection};
pub use file::write_file;
pub use format::{Compression, FileFormat, FileName};
pub use import::{Import, Imported, ImportedTable};
pub use infer::{NewTable, Proposal};
pub use source::ImportSource;

use crate::backend::Backend;
use crate::spill::Budget;
use crate::value::Value;

/// The name of the column that holds the rest of a JSON collection's document, as an object.
pub const OTHER_FIELDS: &str = "(other fields)";

/// What a sort or a spool outside the store may use.
fn scratch_budget(database: &dyn Backend) -> Budget {
    let (memory, threads) = (database.options().memory / 5, database.options().threads.max(1));
    Budget { memory, threads, folder: std::env::temp_dir().into() }
}

/// `number` in a form whose text reads back as it. Text is read as a DOUBLE first, and for a rare
/// FLOAT, rounding twice gives its neighbour. That one is written with all its digits.
fn readable_float(number: f32) -> Value<'static> {
    let read = zmij::Buffer::new().format(number).parse::<f64>();
    let is_missed = number.is_finite() && read.is_ok_and(|wide| wide as f32 != number);
    if is_missed { Value::Double(number.into()) } else { Value::Float(number) }
}
