//! The pass that finds the fields of the files, their types and a key.

use std::sync::Arc;

use indexmap::IndexMap;

use super::FieldTypes;
use super::key::{KeyCandidates, KeySink};
use super::shape::{InferredType, LEVELS};
use crate::error::{Error, Result};
use crate::limits;
use crate::spill::Batch;
use crate::transfer::csv::Profiles;
use crate::transfer::import::{METADATA, migrator_expiry};
use crate::transfer::input::Input;
use crate::transfer::json::{JsonReader, format_hint, wrapper_hint};
use crate::transfer::pipeline::ImportPipeline;
use crate::transfer::reader::{Converter, FileRow};
use crate::transfer::{FileFormat, Import, ImportSource};
use crate::value::{Arena, Fields, Type, Value};

/// The most rows that are kept for the order of their fields, and the most text of each.
const EXAMPLES: usize = 64;
const EXAMPLE_BYTES: usize = 256 << 10;

pub(super) struct Findings {
    pub fields: FieldTypes,
    /// The positions of fields that can be the key. It is empty if none can.
    pub key: Vec<usize>,
    pub profiles: Profiles,
}

pub(super) fn run(
    import: &Import,
    source: &ImportSource,
    is_collection: bool,
    pipeline: &mut ImportPipeline<'_>,
    mut keys: KeySink,
) -> Result<Findings> {
    let format = common_format(source)?;
    keys.tolerates_bad_rows = import.tolerates_bad_rows;
    let mut surveyor = Surveyor::new(import, format, is_collection);
    let mut profiles = Profiles::default();
    #[cfg_attr(not(feature = "binary-formats"), expect(unused_mut))]
    let mut declared = FieldTypes::default();
    for file in &source.files {
        match format {
            FileFormat::Csv => {
                profiles.add_file(file, import, None, pipeline, &mut surveyor, &mut keys)?
            }
            #[cfg(feature = "binary-formats")]
            FileFormat::Parquet => {
                let reader = crate::transfer::parquet::ParquetReader::open(file)?;
                reader.survey(&mut declared, pipeline, &mut surveyor, &mut keys)?;
            }
            _ => {
                let (mut input, mut reader) =
                    (Input::open(file, import)?, JsonReader::new(format, import));
                if pipeline.feed(&mut input, &mut reader, &mut surveyor, &mut keys)?.is_some() {
                    let error =
                        Error::invalid("-create makes one table, but the file names its own");
                    return Err(input.locate(error));
                }
            }
        }
    }
    surveyor.check_first_row()?;
    let fields = match format {
        FileFormat::Csv => profiles.types().collect(),
        FileFormat::Parquet => declared,
        _ => surveyor.types(),
    };
    if fields.is_empty() {
        return Err(Error::invalid("there are no fields to make a table of"));
    }
    let position = |name: &String| {
        let (position, _, ty) = fields.get_full(name)?;
        let is_exact = matches!(ty, Type::Integer | Type::Long | Type::Number | Type::String);
        (is_exact && !profiles.has_null_markers(name)).then_some(position)
    };
    let unique = keys.unique(surveyor.candidates)?;
    let key = unique.iter().find_map(|names| names.iter().map(position).collect());
    Ok(Findings { key: key.unwrap_or_default(), fields, profiles })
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
#[derive(Clone)]
pub(super) struct Surveyor {
    format: FileFormat,
    /// Whether the user has named the format or the path, so that the first row needs no check.
    takes_rows_as_they_are: bool,
    /// How many levels of containers get a type of their own.
    levels: usize,
    shapes: IndexMap<String, InferredType, foldhash::fast::RandomState>,
    /// For each field of the last row, its position in `shapes`.
    recent: Vec<usize>,
    /// Rows that brought new fields, with those in the order of the file.
    examples: Vec<Arc<serde_json::Value>>,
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
            recent: Vec::new(),
            examples: Vec::new(),
            candidates: KeyCandidates::default(),
            rows: 0,
            format_hint: None,
            wrapper_hint: None,
            revision: 0,
        }
    }

    fn check_first_row(&self) -> Result<()> {
        let (problem, hint) = match (self.format_hint, &self.wrapper_hint) {
            _ if self.takes_rows_as_they_are => return Ok(()),
            (Some(hint), _) => ("the rows have types wrapped around their values", hint),
            (_, Some(hint)) if self.rows == 1 => ("the file is one JSON object", hint.as_str()),
            _ => return Ok(()),
        };
        Err(Error::invalid(problem).with_hint(format!("{hint}; the word json takes it as it is")))
    }

    fn add_shapes(&mut self, fields: Fields<'_>, text: &str) {
        let (known, arena) = (self.shapes.len(), Arena::new());
        self.recent.resize(fields.len(), 0);
        for ((name, value), at) in fields.iter_bytes().zip(&mut self.recent) {
            if self.shapes.get_index(*at).is_none_or(|(recent, _)| recent.as_bytes() != name) {
                let name = String::from_utf8_lossy(name);
                *at = match self.shapes.get_index_of(&*name) {
                    Some(position) => position,
                    None if self.shapes.len() > limits::FIELDS => continue,
                    None if name == METADATA && migrator_expiry(value).is_some() => continue,
                    None => self.shapes.insert_full(name.into_owned(), InferredType::Unknown).0,
                };
            }
            self.revision += usize::from(self.shapes[*at].add(value, self.levels, &arena));
        }
        if self.shapes.len() > known {
            self.revision += 1;
            if self.examples.len() < EXAMPLES && text.len() <= EXAMPLE_BYTES {
                self.examples.extend(serde_json::from_str(text).map(Arc::new));
            }
        }
    }

    fn types(&self) -> FieldTypes {
        let examples = self.examples.iter().filter_map(|example| example.as_object()).flatten();
        let others = self.shapes.keys().map(|name| (name, &serde_json::Value::Null));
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
                self.format_hint = format_hint(document);
                // One row with an id and a list of its parts is no wrapper.
                let has_id = fields.iter().any(|(name, _)| super::is_key_name(name));
                self.wrapper_hint = wrapper_hint(document).filter(|_| !has_id);
            }
        }
        if self.rows < 2 {
            (self.rows, self.revision) = (self.rows + 1, self.revision + 1);
        }
        if !matches!(self.format, FileFormat::Csv | FileFormat::Parquet) {
            self.add_shapes(fields, text);
        }
        self.revision += usize::from(self.candidates.add(fields, out)?);
        Ok(())
    }

    fn revision(&self) -> usize {
        self.revision
    }
}
