//! The pass that finds the fields of the files, their types and a key.

use std::sync::Arc;

use indexmap::IndexMap;

use super::field_order::FieldOrder;
use super::key::{KeyCandidates, KeySink};
use super::shape::{InferredType, LEVELS};
use super::{FieldTypes, misfit, names_own_table};
use crate::error::{Error, Result};
use crate::limits;
use crate::spill::Batch;
use crate::transfer::csv::Profiles;
use crate::transfer::import::{METADATA, migrator_expiry};
use crate::transfer::input::Input;
use crate::transfer::json::{JsonReader, format_hint, wrapper_hint};
#[cfg(feature = "binary-formats")]
use crate::transfer::parquet::ParquetReader;
use crate::transfer::pipeline::ImportPipeline;
use crate::transfer::reader::{Converter, FileRow, RecordSink};
use crate::transfer::{FileFormat, Import, ImportSource};
use crate::value::cast::{Conversion, cast};
use crate::value::{Arena, Fields, Type, Value};

/// The most rows that are kept for the order of their fields, and the most text of each.
const EXAMPLES: usize = 64;
const EXAMPLE_BYTES: usize = 256 << 10;

pub(super) struct SurveyResult {
    pub fields: FieldTypes,
    /// The positions of fields that can be the key. It is empty if none can.
    pub key: Vec<usize>,
    pub profiles: Profiles,
    pub surveyor: Surveyor,
}

pub(super) fn run(
    import: &Import,
    source: &ImportSource,
    is_collection: bool,
    pipeline: &mut ImportPipeline<'_>,
    mut keys: KeySink,
) -> Result<SurveyResult> {
    let format = common_format(source)?;
    let mut surveyor = Surveyor::new(import, format, is_collection);
    let mut profiles = Profiles::default();
    #[cfg(feature = "binary-formats")]
    if format == FileFormat::Parquet {
        surveyor.declared = declared_types(source)?;
    }
    for file in &source.files {
        match format {
            _ if keys.has_enough() => break,
            #[cfg(feature = "binary-formats")]
            FileFormat::Parquet => {
                let is_wanted = |name: &str| super::is_key_name(name) || surveyor.is_in_doubt(name);
                let reader = ParquetReader::open(file)?.only(is_wanted);
                reader.feed(pipeline, &mut surveyor, &mut keys)?;
            }
            FileFormat::Csv => {
                profiles.add_file(file, import, None, pipeline, &mut surveyor, &mut keys)?
            }
            _ => {
                let (mut input, mut reader) =
                    (Input::open(file, import)?, JsonReader::new(format, import));
                if pipeline.feed(&mut input, &mut reader, &mut surveyor, &mut keys)?.is_some() {
                    return Err(input.locate(names_own_table()));
                }
            }
        }
    }
    surveyor.check_format()?;
    let fields = match format {
        FileFormat::Csv => profiles.types().collect(),
        FileFormat::Parquet => std::mem::take(&mut surveyor.declared),
        _ => surveyor.types(),
    };
    if fields.is_empty() {
        return Err(Error::invalid("there are no fields to make a table of"));
    }
    let position = |name: &String| {
        let (position, _, ty) = fields.get_full(name)?;
        let can_be_key = ty.is_numeric() || *ty == Type::String;
        (can_be_key && !profiles.has_null_markers(name)).then_some(position)
    };
    let unique = keys.unique(std::mem::take(&mut surveyor.candidates))?;
    let key = unique.iter().find_map(|names| names.iter().map(position).collect());
    Ok(SurveyResult { key: key.unwrap_or_default(), fields, profiles, surveyor })
}

/// The types that hold the columns of all the Parquet files, going by their schemas.
#[cfg(feature = "binary-formats")]
fn declared_types(source: &ImportSource) -> Result<FieldTypes> {
    let mut types = FieldTypes::default();
    for file in &source.files {
        for (name, own) in ParquetReader::open(file)?.types() {
            let ty = types.entry(name.clone()).or_insert_with(|| own.clone());
            *ty = Some(ty.union(&own)).filter(|it| !it.is_wildcard()).unwrap_or(Type::Json);
        }
    }
    Ok(types)
}

fn common_format(source: &ImportSource) -> Result<FileFormat> {
    let Some(first) = source.files.first() else { return Ok(FileFormat::Json) };
    match source.files.iter().find(|file| file.format != first.format) {
        None => Ok(first.format),
        Some(other) => {
            Err(Error::invalid(format!("{} and {} differ in format", first.name, other.name))
                .with_hint("-create needs one format: name it, or give a pattern such as '*.csv'"))
        }
    }
}

/// Looks for a key in rows of any format, and finds the shapes of those in JSON.
#[derive(Clone, Debug)]
pub(in crate::transfer) struct Surveyor {
    format: FileFormat,
    /// Whether the user has named the format or the path, so that the rows need no check.
    takes_rows_as_they_are: bool,
    /// How many levels of containers get a type of their own.
    levels: usize,
    shapes: IndexMap<String, InferredType, foldhash::fast::RandomState>,
    /// The types in Parquet's schema. A nested one becomes JSON if a list or a map has a null.
    declared: FieldTypes,
    /// For each field of the last row, its position in `shapes`.
    recent: Vec<usize>,
    /// Rows that brought new fields, with those in the order of the file.
    examples: Vec<Arc<FieldOrder>>,
    candidates: KeyCandidates,
    /// Counts up to two.
    rows: usize,
    format_hint: Option<&'static str>,
    wrapper_hint: Option<String>,
    revision: usize,
}

impl Surveyor {
    fn new(import: &Import, format: FileFormat, is_collection: bool) -> Self {
        Surveyor {
            format,
            takes_rows_as_they_are: import.format == Some(FileFormat::Json),
            levels: if is_collection { 0 } else { LEVELS },
            shapes: IndexMap::default(),
            declared: FieldTypes::default(),
            recent: Vec::new(),
            examples: Vec::new(),
            candidates: KeyCandidates::default(),
            rows: 0,
            format_hint: None,
            wrapper_hint: None,
            revision: 0,
        }
    }

    fn check_format(&self) -> Result<()> {
        let (problem, hint) = match (self.format_hint, &self.wrapper_hint) {
            _ if self.takes_rows_as_they_are => return Ok(()),
            (Some(hint), _) => ("the rows have types wrapped around their values", hint),
            (_, Some(hint)) if self.rows == 1 => ("the file is one JSON object", hint.as_str()),
            _ => return Ok(()),
        };
        Err(Error::invalid(problem).with_hint(format!("{hint}; the word json takes it as it is")))
    }

    /// Whether the values of a Parquet column may yet change its type.
    fn is_in_doubt(&self, name: &str) -> bool {
        self.levels > 0 && self.declared.get(name).is_some_and(Type::is_container)
    }

    fn check_declared(&mut self, fields: Fields<'_>) {
        for (name, value) in fields.iter().filter(|(_, value)| value.is_container()) {
            if self.is_in_doubt(name)
                && cast(value, &self.declared[name], Conversion::Load, &Arena::new()).is_err()
            {
                self.declared[name] = Type::Json;
                self.revision += 1;
            }
        }
    }

    /// Whether it finds the types. A CSV reader has its own profiles, and Parquet has a schema.
    pub fn has_shapes(&self) -> bool {
        !matches!(self.format, FileFormat::Csv | FileFormat::Parquet)
    }

    /// Fails if the field at position `at` of a row shows anything that the survey has not seen.
    #[inline]
    pub fn confirm(
        &mut self,
        at: usize,
        name: &[u8],
        value: Value<'_>,
        arena: &Arena,
    ) -> Result<()> {
        if self.add_field(at, name, value, arena) { Err(misfit()) } else { Ok(()) }
    }

    /// Returns whether the field is new or widens its shape.
    #[inline]
    fn add_field(&mut self, at: usize, name: &[u8], value: Value<'_>, arena: &Arena) -> bool {
        let recent = self.recent.get(at).and_then(|it| self.shapes.get_index_mut(*it));
        match recent.filter(|(recent, _)| recent.as_bytes() == name) {
            Some((_, shape)) => shape.add(value, self.levels, arena),
            None => self.add_moved_field(at, &String::from_utf8_lossy(name), value, arena),
        }
    }

    fn add_moved_field(&mut self, at: usize, name: &str, value: Value<'_>, arena: &Arena) -> bool {
        let known = self.shapes.len();
        let position = match self.shapes.get_index_of(name) {
            Some(position) => position,
            None if known > limits::FIELDS => return false,
            None if name == METADATA && migrator_expiry(value).is_some() => return false,
            None => self.shapes.insert_full(name.to_owned(), InferredType::Unknown).0,
        };
        self.recent.resize(self.recent.len().max(at + 1), 0);
        self.recent[at] = position;
        self.shapes[position].add(value, self.levels, arena) || position == known
    }

    fn add_shapes(&mut self, fields: Fields<'_>, text: &str) {
        let (known, revision, arena) = (self.shapes.len(), self.revision, Arena::new());
        for (at, (name, value)) in fields.iter_bytes().enumerate() {
            self.revision += usize::from(self.add_field(at, name, value, &arena));
        }
        if self.revision != revision && self.format == FileFormat::Json {
            self.format_hint = self.format_hint.or_else(|| format_hint(Value::Map(fields)));
        }
        if self.shapes.len() > known
            && self.examples.len() < EXAMPLES
            && text.len() <= EXAMPLE_BYTES
        {
            self.examples.push(Arc::new(FieldOrder::of(text)));
        }
    }

    fn types(&self) -> FieldTypes {
        let examples = self.examples.iter().flat_map(|example| example.fields());
        let others = self.shapes.keys().map(|name| (name, FieldOrder::UNKNOWN));
        let mut types = FieldTypes::default();
        for (name, example) in examples.chain(others) {
            if let Some(shape) = self.shapes.get(name) {
                types.entry(name.clone()).or_insert_with(|| shape.ty(example));
            }
        }
        types
    }
}

impl Converter for Surveyor {
    type Output = Batch;

    fn add(&mut self, row: FileRow<'_>, out: &mut Batch) -> Result<()> {
        let FileRow::Document(document @ (Value::Map(fields) | Value::Record(fields)), text) = row
        else {
            return Ok(());
        };
        if self.rows == 0 {
            self.candidates = KeyCandidates::of(fields, Some(self.format));
            if self.format == FileFormat::Json {
                // An object with an id and an array is a row, not a wrapper around rows.
                let has_id = fields.iter().any(|(name, _)| super::is_key_name(name));
                self.wrapper_hint = wrapper_hint(document).filter(|_| !has_id);
            }
        }
        if self.rows < 2 {
            (self.rows, self.revision) = (self.rows + 1, self.revision + 1);
        }
        if self.has_shapes() {
            self.add_shapes(fields, text);
        } else if self.format == FileFormat::Parquet {
            self.check_declared(fields);
        }
        self.revision += usize::from(self.candidates.add(fields, out)?);
        Ok(())
    }

    fn revision(&self) -> usize {
        self.revision
    }
}
