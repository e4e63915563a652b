//! The spacing of DESCRIBE AS JSON: an object has a line for each member, and an array adds none.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use crate::error::{Error, Result};
use crate::schema::quoting;

/// `value` in Oracle's layout.
pub(super) fn pretty(value: &impl Serialize) -> Result<String> {
    let mut text = Vec::new();
    let written =
        value.serialize(&mut Serializer::with_formatter(&mut text, JsonFormatter { depth: 0 }));
    written.map_err(|error| Error::invalid(error.to_string()))?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

struct JsonFormatter {
    /// How many objects are open.
    depth: usize,
}

impl JsonFormatter {
    fn new_line<W: ?Sized + Write>(&self, out: &mut W) -> io::Result<()> {
        write!(out, "\n{:1$}", "", 2 * self.depth)
    }
}

impl Formatter for JsonFormatter {
    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth += 1;
        out.write_all(b"{")
    }

    fn end_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth -= 1;
        self.new_line(out)?;
        out.write_all(b"}")
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        out.write_all(if first { b"" } else { b"," })?;
        self.new_line(out)
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b" : ")
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        out.write_all(if first { b"" } else { b", " })
    }

    /// serde_json escapes only the controls below U+0020, but terminals obey others too.
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        out.write_all(quoting::printable(text).as_bytes())
    }
}
