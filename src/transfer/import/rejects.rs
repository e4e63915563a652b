//! Where bad rows go.

use std::io::Write;

use crate::error::Result;
use crate::transfer::reader::BadRow;

pub(super) struct Rejects<'w> {
    /// Without it, the first bad row stops the import.
    out: Option<&'w mut dyn Write>,
    count: u64,
}

impl<'w> Rejects<'w> {
    pub fn new(out: Option<&'w mut dyn Write>) -> Self {
        Rejects { out, count: 0 }
    }

    pub fn add(&mut self, row: BadRow<'_>) -> Result<()> {
        let Some(out) = &mut self.out else { return Err(row.into_error()) };
        self.count += 1;
        let entry = serde_json::json!({
            "file": row.place.file,
            "line": row.place.number,
            "reason": row.error.message(),
            "row": row.text.trim_end_matches(['\r', '\n']),
        });
        Ok(writeln!(out, "{entry}")?)
    }

    /// Counts the rows. Call it before the commit, which must not happen if they cannot be written.
    pub fn finish(&mut self) -> Result<u64> {
        self.out.as_mut().map_or(Ok(()), |out| out.flush())?;
        Ok(self.count)
    }
}
