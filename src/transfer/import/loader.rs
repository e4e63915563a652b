//! Turns the rows of a file into those of a table, and writes them.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::ImportContext;
use super::rejects::Rejects;
use crate::error::{Error, Result};
use crate::exec::{RowBatch, RowBuilder, TableLoad};
use crate::schema::Table;
use crate::transfer::infer::{Surveyor, misfit};
use crate::transfer::json::{format_hint, wrapper_hint};
use crate::transfer::names::{ColumnNames, LISTED_NAMES, listed, unknown_columns};
use crate::transfer::reader::{BadRow, Converter, FileRow, RecordSink};
use crate::value::timestamp::HOUR_MILLIS;
use crate::value::{Arena, Fields, Value, scratch};

/// The field in which Oracle's Migrator exports a row's expiry.
pub(in crate::transfer) const METADATA: &str = "_metadata";

/// When the row with this [`METADATA`] expires, in milliseconds since 1970; 0 is never. `None` if
/// the Migrator would not have written the value, which is then the user's own.
pub(in crate::transfer) fn migrator_expiry(metadata: Value<'_>) -> Option<i64> {
    const YEAR_2001: i64 = 1_000_000_000_000;
    metadata.field("expiration")?.as_i64().filter(|millis| *millis == 0 || *millis >= YEAR_2001)
}

pub(super) struct Loader {
    /// For rows that live as long as the table says.
    builder: RowBuilder,
    /// For rows that bring their expiry.
    expiring: RowBuilder,
    arena: Arena,
    state: LoaderState,
}

#[derive(Clone)]
struct LoaderState {
    table: Arc<Table>,
    names: Arc<ColumnNames>,
    /// The fields of the last document and their columns. The next most likely has the same.
    recent: Vec<(Vec<u8>, Option<usize>)>,
    skip_unknown: bool,
    now: i64,
    /// Whether the first row is still to be checked for the JSON of another database.
    checks_format: bool,
    format_hint: Option<&'static str>,
    skipped: BTreeSet<String>,
    has_expired_rows: bool,
    /// The survey that must confirm each row, if the table is a guess.
    survey: Option<Surveyor>,
}

impl Loader {
    pub fn new(job: ImportContext<'_>, table: &TableLoad<'_>) -> Self {
        let state = LoaderState {
            table: table.definition().clone(),
            names: Arc::new(ColumnNames::of(table.definition())),
            recent: Vec::new(),
            skip_unknown: job.import.skip_unknown,
            now: job.now,
            checks_format: job.import.format.is_none(),
            format_hint: None,
            skipped: BTreeSet::new(),
            has_expired_rows: false,
            survey: job.proposal.and_then(|it| it.unconfirmed.clone()).filter(Surveyor::has_shapes),
        };
        Loader { builder: table.builder(), expiring: table.builder(), arena: Arena::new(), state }
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        let LoaderState { skipped, format_hint, has_expired_rows, .. } = &self.state;
        let notes = [
            (!skipped.is_empty()).then(|| format!("Left out the fields {}.", listed(skipped))),
            format_hint.map(|hint| format!("It seems that {hint}.")),
            has_expired_rows.then(|| "Left out the rows that had expired.".to_owned()),
        ];
        notes.into_iter().flatten()
    }

    fn add_document(&mut self, document: Value<'_>, out: &mut RowBatch) -> Result<()> {
        let Loader { builder, expiring, arena, state } = self;
        let (Value::Map(fields) | Value::Record(fields)) = document else {
            return builder.add_document(document, out);
        };
        arena.reset();
        let (mut columns, mut has_metadata) = (None, true);
        if !state.table.json_collection {
            let values = arena.alloc_slice_fill_copy(state.table.columns.len(), Value::Empty);
            has_metadata = state.place(fields, values, arena)?;
            columns = Some(values);
        } else if let Some(survey) = &mut state.survey {
            for (at, (name, value)) in fields.iter_bytes().enumerate() {
                survey.confirm(at, name, value, arena)?;
            }
        }
        let metadata = has_metadata.then(|| document.field(METADATA)).flatten();
        let expiry = metadata.and_then(migrator_expiry);
        let builder = match expiry {
            None => builder,
            Some(millis @ 1..) if millis <= state.now => {
                // A guessed key is checked by loading it, which this row would escape.
                if state.survey.is_some() {
                    return Err(misfit());
                }
                state.has_expired_rows = true;
                return Ok(());
            }
            Some(millis) => {
                let hour = millis.unsigned_abs().div_ceil(HOUR_MILLIS.unsigned_abs());
                expiring.set_expiry((hour > 0).then(|| hour.try_into().unwrap_or(u32::MAX)));
                expiring
            }
        };
        match columns {
            Some(values) => builder.add_columns(values, out),
            None => {
                builder.add_document(state.keyed(document, fields, expiry.is_some(), arena)?, out)
            }
        }
    }
}

impl LoaderState {
    /// Puts each field at the position of its column, and says whether there is [`METADATA`] too.
    #[inline]
    fn place<'v>(
        &mut self,
        fields: Fields<'v>,
        values: &mut [Value<'v>],
        arena: &Arena,
    ) -> Result<bool> {
        let mut has_others = false;
        for (at, (name, value)) in fields.iter_bytes().enumerate() {
            if let Some(survey) = &mut self.survey {
                survey.confirm(at, name, value, arena)?;
            }
            if self.recent.get(at).is_none_or(|(recent, _)| recent != name) {
                self.look_up(at, name);
            }
            let Some(position) = self.recent[at].1 else {
                has_others = true;
                continue;
            };
            match std::mem::replace(&mut values[position], value) {
                Value::Empty => {}
                earlier if earlier == value => {}
                earlier => {
                    let name = &self.table.columns[position].field.name;
                    let message = format!("{name} is given twice, as {earlier} and as {value}");
                    return Err(Error::invalid(message));
                }
            }
        }
        if has_others { self.check_others(fields) } else { Ok(false) }
    }

    fn look_up(&mut self, at: usize, name: &[u8]) {
        self.recent.resize_with(self.recent.len().max(at + 1), Default::default);
        let (recent, position) = &mut self.recent[at];
        name.clone_into(recent);
        *position = self.names.find(&String::from_utf8_lossy(name));
    }

    /// Skips or refuses the fields that have no column, and says whether one is [`METADATA`].
    fn check_others(&mut self, fields: Fields<'_>) -> Result<bool> {
        let (mut unknown, mut has_metadata) = (Vec::new(), false);
        for ((name, value), _) in fields.iter().zip(&self.recent).filter(|(_, it)| it.1.is_none()) {
            match name == METADATA && migrator_expiry(value).is_some() {
                true => has_metadata = true,
                false => unknown.push(name),
            }
        }
        let is_all_unknown = unknown.len() + usize::from(has_metadata) == fields.len();
        if !unknown.is_empty() && (is_all_unknown || !self.skip_unknown) {
            let hint = match self.skip_unknown {
                true => "-skip-unknown would leave nothing of this row",
                false => "-skip-unknown leaves such fields out",
            };
            let error = unknown_columns(&unknown, &self.table, hint);
            let is_mostly_unknown = 2 * unknown.len() >= fields.len();
            let wrapped = is_mostly_unknown.then(|| wrapper_hint(Value::Map(fields))).flatten();
            return Err(wrapped.into_iter().fold(error, Error::with_hint));
        }
        for name in unknown {
            if self.skipped.len() <= LISTED_NAMES && !self.skipped.contains(name) {
                self.skipped.insert(name.to_owned());
            }
        }
        Ok(has_metadata)
    }

    /// The document of a JSON collection with its key fields renamed to the key's columns, if it
    /// has them under the original names that the columns' comments record.
    fn keyed<'v>(
        &self,
        document: Value<'v>,
        fields: Fields<'v>,
        drops_metadata: bool,
        arena: &'v Arena,
    ) -> Result<Value<'v>> {
        let keys = self.table.columns.iter().map(|column| &column.field);
        let renamed = keys.filter_map(|key| {
            let original = key.comment.as_deref().filter(|_| document.field(&key.name).is_none());
            Some((original?, key.name.as_str()))
        });
        let renamed = bumpalo::collections::Vec::from_iter_in(renamed, arena);
        if renamed.is_empty() && !drops_metadata {
            return Ok(document);
        }
        let kept = fields.iter().filter(|(name, _)| !drops_metadata || *name != METADATA);
        scratch::build_value(arena, |out| {
            let map = out.begin_map();
            let name_of = |name| renamed.iter().find(|it| it.0 == name).map_or(name, |it| it.1);
            out.fill(map, kept.map(|(name, value)| (name_of(name), value)));
            Ok(())
        })
    }
}

impl Converter for Loader {
    type Output = RowBatch;

    #[inline]
    fn add(&mut self, row: FileRow<'_>, out: &mut RowBatch) -> Result<()> {
        let document = match row {
            FileRow::Columns(values) => return self.builder.add_columns(values, out),
            FileRow::Document(document, _) => document,
        };
        if std::mem::take(&mut self.state.checks_format) {
            self.state.format_hint = format_hint(document);
        }
        let added = self.add_document(document, out);
        added.map_err(|error| self.state.format_hint.into_iter().fold(error, Error::with_hint))
    }

    fn revision(&self) -> usize {
        let LoaderState { skipped, format_hint, has_expired_rows, .. } = &self.state;
        skipped.len() + usize::from(format_hint.is_some()) + usize::from(*has_expired_rows)
    }
}

pub(super) struct TableSink<'l, 's, 'w> {
    pub table: TableLoad<'l>,
    pub rejects: &'s mut Rejects<'w>,
}

impl RecordSink for TableSink<'_, '_, '_> {
    type Converter = Loader;

    fn fork(&self, loader: &Loader) -> Option<Loader> {
        let (builder, expiring) =
            (self.table.unordered_builder()?, self.table.unordered_builder()?);
        Some(Loader { builder, expiring, arena: Arena::new(), state: loader.state.clone() })
    }

    fn write(&mut self, rows: &RowBatch) -> Result<()> {
        self.table.write(rows)
    }

    fn reject(&mut self, row: BadRow<'_>) -> Result<()> {
        self.rejects.add(row)
    }
}
