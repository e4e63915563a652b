//! Files in and out: [`Import`], [`Export`] and [`Dump`].
//!
//! An import is three stages. `input` decodes the file, a `reader` for its format turns text into
//! rows, and the `pipeline` hands those to the table. Only the pipeline and the three commands
//! themselves call the back end.

mod csv;
mod dump;
mod export;
mod file;
mod import;
mod input;
mod json;
mod pipeline;
mod reader;

use std::path::Path;

pub use csv::{CsvOptions, DateOrder, DecimalMark, OTHER_FIELDS, write_cell, write_json_cell};
pub use dump::Dump;
pub use export::{Export, Selection};
pub use file::write_file;
pub use import::{Import, Imported, ImportedTable};

use crate::value::Value;

/// How a file holds rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// An object for each row.
    #[default]
    Json,
    /// A record of cells for each row.
    Csv,
}

impl Format {
    /// The format that the name of a file suggests.
    pub fn of_file(path: &Path) -> Format {
        if has_extension(path, "csv") || Format::has_tabs(path) {
            Format::Csv
        } else {
            Format::Json
        }
    }

    /// Whether the name of a file says that tabs part its cells.
    pub fn has_tabs(path: &Path) -> bool {
        has_extension(path, "tsv") || has_extension(path, "tab")
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

/// `number` in a form whose text reads back as it. Text is read as a DOUBLE first, and for a rare
/// FLOAT, rounding twice gives its neighbour. That one is written with all its digits.
fn readable_float(number: f32) -> Value<'static> {
    let read = zmij::Buffer::new().format(number).parse::<f64>();
    let is_missed = number.is_finite() && read.is_ok_and(|wide| wide as f32 != number);
    if is_missed { Value::Double(number.into()) } else { Value::Float(number) }
}
