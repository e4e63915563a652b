//! Finds fields that can be the primary key: they have a usual name, and are unique and never null.

use super::Extent;
use super::survey::Surveyor;
use crate::backend::Backend;
use crate::cancel::Canceller;
use crate::error::Result;
use crate::limits;
use crate::spill::{Batch, Sorter};
use crate::transfer::reader::{BadRow, RecordSink};
use crate::transfer::{FileFormat, Import, scratch_budget};
use crate::value::{Fields, Value, ordered};

/// How many blocks of rows make [`Extent::Start`]. That is about a megabyte.
const SAMPLE_BLOCKS: usize = 8;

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
#[derive(Clone, Debug, Default)]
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
    tolerates_bad_rows: bool,
    /// How many more blocks of rows to take, if not all.
    blocks_left: Option<usize>,
}

impl KeySink {
    pub fn new(database: &dyn Backend, import: &Import, extent: Extent) -> Self {
        KeySink {
            sorter: Sorter::new(scratch_budget(database)),
            canceller: database.canceller(),
            tolerates_bad_rows: import.tolerates_bad_rows,
            blocks_left: (extent == Extent::Start).then_some(SAMPLE_BLOCKS),
        }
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
        self.blocks_left.is_none().then(|| surveyor.clone())
    }

    fn write(&mut self, keys: &Batch) -> Result<()> {
        self.blocks_left = self.blocks_left.map(|left| left.saturating_sub(1));
        keys.iter().try_for_each(|key| self.sorter.push(key))
    }

    fn reject(&mut self, row: BadRow<'_>) -> Result<()> {
        if self.tolerates_bad_rows { Ok(()) } else { Err(row.into_error()) }
    }

    fn has_enough(&self) -> bool {
        self.blocks_left == Some(0)
    }
}
