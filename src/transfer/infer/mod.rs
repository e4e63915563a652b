//! Works out a table for files that came without one, in a survey of their rows.
//!
//! The table is always the one that a survey of all the rows gives. To save that pass, a database
//! file is first loaded into a table that is guessed from the start of the input. The survey goes
//! on beside that load, which is rolled back if a row tells it anything new, or repeats a key.

mod field_order;
mod key;
mod numbers;
mod shape;
mod survey;

use std::io::Write;

use indexmap::IndexMap;

use super::csv::Profiles;
use super::names::{Namer, listed};
use super::pipeline::ImportPipeline;
use super::{FileFormat, Import, ImportSource, Imported, OTHER_FIELDS};
use crate::backend::Backend;
use crate::describe::ddl;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::schema::TableName;
use crate::syntax::quote;
use crate::value::Type;

pub(super) use key::is_key_name;
pub(super) use numbers::{NumberProfile, needed_precision};
#[cfg(feature = "binary-formats")]
pub(super) use shape::record_or_json;
pub(super) use survey::Surveyor;

/// What the user asks of a table that an import creates.
#[derive(Clone, Debug, Default)]
pub struct NewTable {
    /// The fields of its primary key. Without any, a key is found or generated.
    pub key: Vec<String>,
    /// Whether it is to be a JSON collection.
    pub is_collection: bool,
}

/// A table that holds all the rows of an [`ImportSource`].
#[derive(Debug)]
pub struct Proposal {
    /// Its CREATE TABLE, without the semicolon.
    pub statement: String,
    /// The name as a statement writes it.
    table: String,
    /// Whether the key is fields of the file that the user did not name.
    is_key_chosen: bool,
    pub(super) profiles: Profiles,
    /// If the table is a guess, the survey that must [confirm](Surveyor::confirm) each row.
    pub(super) unconfirmed: Option<Surveyor>,
}

/// How much of the input a survey reads.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Start,
    Whole,
}

/// The error that ends the load of a guessed table.
pub(super) fn misfit() -> Error {
    Error::invalid("the row does not fit the table that was guessed")
}

pub(super) fn names_own_table() -> Error {
    Error::invalid("-create makes one table, but the file names its own")
}

/// The fields of the files in their order, with types that fit all their values.
type FieldTypes = IndexMap<String, Type>;

impl Import {
    /// Creates the table that [`propose`](Self::propose) gives, and loads it as [`run`](Self::run)
    /// does. `show` gets its CREATE TABLE, even if the load then fails.
    pub fn run_creating(
        &self,
        database: &mut dyn Backend,
        source: &ImportSource,
        show: &mut dyn FnMut(&str),
        rejects: &mut dyn Write,
        progress: &mut dyn FnMut(u64),
    ) -> Result<Imported> {
        // A cluster cannot roll a wrong guess back.
        if database.as_file().is_ok() {
            let guessed = self.infer(database, source, Extent::Start, progress).and_then(|guess| {
                let imported = self.run(database, source, Some(&guess), rejects, progress)?;
                show(&guess.statement);
                Ok(imported)
            });
            // Retry with a full survey, which reports the error again if a row is really bad.
            match guessed {
                Err(error) if is_about_rows(&error) => {}
                outcome => return outcome,
            }
        }
        let proposal = self.propose(database, source, progress)?;
        show(&proposal.statement);
        self.run(database, source, Some(&proposal), rejects, progress)
    }

    /// Reads all of `source`, and proposes the table that [`create`](Import::create) asks for.
    pub fn propose(
        &self,
        database: &mut dyn Backend,
        source: &ImportSource,
        progress: &mut dyn FnMut(u64),
    ) -> Result<Proposal> {
        self.infer(database, source, Extent::Whole, progress)
    }

    fn infer(
        &self,
        database: &mut dyn Backend,
        source: &ImportSource,
        extent: Extent,
        progress: &mut dyn FnMut(u64),
    ) -> Result<Proposal> {
        let (Some(name), Some(wanted)) = (&self.table, &self.create) else {
            return Err(Error::invalid("-create needs a name").with_hint("add -table NAME"));
        };
        let name = TableName::parse(name, database.namespace());
        if database.with_catalog(|catalog| catalog.table(&name))?.is_some() {
            return Err(Error::new(ErrorKind::TableExists, format!("table {name} exists"))
                .with_hint("leave -create out to add the rows to it"));
        }
        let is_foreign = matches!(self.format, Some(FileFormat::MongoDb | FileFormat::DynamoDb));
        let is_collection = wanted.is_collection || is_foreign;
        let keys = key::KeySink::new(database, self, extent);
        let mut pipeline = ImportPipeline::new(database, progress);
        let found = survey::run(self, source, is_collection, &mut pipeline, keys)?;
        // An export of a JSON collection has the documents in one column.
        let is_collection = is_collection || found.fields.contains_key(OTHER_FIELDS);
        let key = match wanted.key.is_empty() {
            true => found.key,
            false => named_key(&wanted.key, &found.fields)?,
        };
        let table = ddl::table_name(&name);
        Ok(Proposal {
            statement: statement(&table, &found.fields, &key, is_collection)?,
            table,
            is_key_chosen: wanted.key.is_empty() && !key.is_empty(),
            profiles: found.profiles,
            unconfirmed: (extent == Extent::Start).then_some(found.surveyor),
        })
    }
}

fn is_about_rows(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Invalid | ErrorKind::Limit | ErrorKind::CloudLimit(_))
}

/// The positions among `fields` of those that the user named, as headings name columns.
fn named_key(names: &[String], fields: &FieldTypes) -> Result<Vec<usize>> {
    let originals: Vec<_> = fields.keys().map(String::as_str).collect();
    let legal = Namer::default().name_all(&originals);
    let position = |name: &String| {
        let is_named = |it: &str| it.eq_ignore_ascii_case(name);
        (fields.get_index_of(name))
            .or_else(|| legal.iter().position(|it| is_named(it)))
            .or_else(|| originals.iter().position(|it| is_named(it)))
            .ok_or_else(|| {
                Error::invalid(format!("the file has no field {name:?} for the key"))
                    .with_hint(format!("it has {}", listed(&originals)))
            })
    };
    names.iter().map(position).collect()
}

/// The CREATE TABLE for `fields`. Without a `key` among them, it gets an IDENTITY column.
fn statement(
    table: &str,
    fields: &FieldTypes,
    key: &[usize],
    is_collection: bool,
) -> Result<String> {
    if !is_collection && fields.len() + usize::from(key.is_empty()) > limits::FIELDS {
        let message = format!("a table may have at most {} columns", limits::FIELDS);
        return Err(Error::new(ErrorKind::Limit, message).with_hint("add -collection"));
    }
    let mut namer = Namer::default();
    let originals: Vec<_> = fields.keys().map(String::as_str).collect();
    let names = namer.name_all(&originals);
    let mut key_names: Vec<_> = key.iter().map(|position| names[*position].clone()).collect();
    let mut lines = Vec::new();
    if key.is_empty() {
        let name = if namer.take("id") { "id".to_owned() } else { namer.name("row_id") };
        lines.push(format!("{name} LONG GENERATED ALWAYS AS IDENTITY"));
        key_names.push(name);
    }
    for (position, ((original, ty), name)) in fields.iter().zip(&names).enumerate() {
        if key.contains(&position) && !ty.is_atomic() {
            let message = format!("{original:?} cannot be in the key, as it needs the type {ty}");
            return Err(Error::invalid(message));
        }
        if !is_collection || key.contains(&position) {
            let comment = (original != name).then(|| format!(" COMMENT {}", quote(original)));
            lines.push(format!("{name} {ty}{}", comment.unwrap_or_default()));
        }
    }
    lines.push(format!("PRIMARY KEY({})", key_names.join(", ")));
    let kind = if is_collection { " AS JSON COLLECTION" } else { "" };
    Ok(format!("CREATE TABLE {table} (\n  {}\n){kind}", lines.join(",\n  ")))
}

impl Proposal {
    /// Creates the table and runs `load`. If that fails, the table is not there.
    pub(super) fn create<T>(
        &self,
        database: &mut dyn Backend,
        load: impl FnOnce(&mut dyn Backend) -> Result<T>,
    ) -> Result<T> {
        let run = |database: &mut dyn Backend, sql: &str| {
            database.each_row(sql, &mut |_| Ok(())).map_err(|error| error.moved_to(None))
        };
        let can_undo = database.as_file().is_ok();
        database.in_transaction(|database| {
            run(database, &self.statement)?;
            let loaded = load(database);
            if loaded.is_ok() || can_undo {
                return loaded;
            }
            database.canceller().reset();
            loaded.map_err(|error| match run(database, &format!("DROP TABLE {}", self.table)) {
                Ok(_) => error,
                Err(_) => error.within(format_args!("table {} is left over", self.table)),
            })
        })
    }

    /// Refuses a load in which the key that was chosen turned out not to be unique.
    pub(super) fn check(&self, imported: &Imported) -> Result<()> {
        if self.is_key_chosen && imported.tables.iter().any(|table| table.replaced > 0) {
            return Err(
                Error::invalid("two rows have the same key").with_hint("name one with -key")
            );
        }
        Ok(())
    }
}
