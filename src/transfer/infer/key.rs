//! Finds fields that can be the primary key: they have a usual name, and are unique and never null.

use super::survey::Surveyor;
use crate::backend::Backend;
use crate::cancel::Canceller;
use crate::error::Result;
use crate::limits;
use crate::spill::{Batch, Sorter};
use crate::transfer::reader::{BadRow, RecordSink};
use crate::transfer::{FileFormat, scratch_budget};
use crate::value::{Fields, Value, ordered};

/// Whether a CSV or Parquet column with this name is worth showing to [`KeyCandidates`].
pub(in crate::transfer) fn is_key_name(name: &str) -> bool {
    usual_keys(None).iter().any(|key| key[0].eq_ignore_ascii_case(name))
}

/// The keys to try, the best first.
fn usual_keys(format: Option<FileFormat>) -> &'static [&'static [&'static str]] {
    match format {
        Some(FileFormat::MongoDb) => &[&["_id"]],
        // An export does not say what its key is, but most tables follow this convention.
        Some(FileFormat::DynamoDb) => &[&["pk", "sk"], &["pk"], &["id"]],
        _ => &[&["id"], &["_id"]],
    }
}

/// The field names of each possible key, or `None` once a row has lacked one.
#[derive(Clone, Default)]
pub(super) struct KeyCandidates(Vec<Option<Vec<String>>>);

impl KeyCandidates {
    /// The usual keys that the first row has.
    pub fn of(first: Fields<'_>, format: Option<FileFormat>) -> Self {
        let spelt = |usual: &&str| {
            first
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(usual))
                .map(|it| it.0.to_owned())
        };
        KeyCandidates(
            usual_keys(format).iter().map(|key| key.iter().map(spelt).collect()).collect(),
        )
    }

    /// Adds a record for each key that `row` has, and says whether it rules any out.
    pub fn add(&mut self, row: Fields<'_>, out: &mut Batch) -> Result<bool> {
        let mut is_changed = false;
        for (number, candidate) in (0..).zip(&mut self.0) {
            let Some(names) = candidate else { continue };
            let size = out.size();
            out.write(|out| {
                let start = out.len();
                out.push(number);
                for name in &*names {
                    match row.iter_bytes().find(|it| it.0 == name.as_bytes()) {
                        Some((_, it)) if it.is_numeric() || matches!(it, Value::String(_)) => {
                            ordered::write(it, out);
                        }
                        _ => return Ok(None),
                    }
                }
                Ok((out.len() - start <= limits::KEY_BYTES).then_some(out.len()))
            })?;
            if out.size() == size {
                (*candidate, is_changed) = (None, true);
            }
        }
        Ok(is_changed)
    }
}

/// Sorts the records of [`KeyCandidates`], which brings equal keys together.
pub(super) struct KeySink {
    sorter: Sorter,
    canceller: Canceller,
    pub tolerates_bad_rows: bool,
}

impl KeySink {
    pub fn new(database: &dyn Backend) -> Self {
        let sorter = Sorter::new(scratch_budget(database));
        KeySink { sorter, canceller: database.canceller(), tolerates_bad_rows: false }
    }

    /// The candidates that no two rows share a value of, the best first.
    pub fn unique(self, KeyCandidates(mut candidates): KeyCandidates) -> Result<Vec<Vec<String>>> {
        let (mut sorted, mut last) = (self.sorter.finish(), Vec::new());
        while let Some(record) = sorted.current() {
            self.canceller.check()?;
            if record.key == last {
                candidates[usize::from(last[0])] = None;
            }
            record.key.clone_into(&mut last);
            sorted.advance()?;
        }
        Ok(candidates.into_iter().flatten().collect())
    }
}

impl RecordSink for KeySink {
    type Converter = Surveyor;

    fn fork(&self, surveyor: &Surveyor) -> Option<Surveyor> {
        Some(surveyor.clone())
    }

    fn write(&mut self, keys: &Batch) -> Result<()> {
        keys.iter().try_for_each(|key| self.sorter.push(key))
    }

    fn reject(&mut self, row: BadRow<'_>) -> Result<()> {
        if self.tolerates_bad_rows { Ok(()) } else { Err(row.into_error()) }
    }
}
