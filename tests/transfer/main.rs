//! Import, export and dump, through the library.

#![allow(clippy::unwrap_used, clippy::panic, reason = "the helpers of tests may fail as tests do")]

#[cfg(feature = "binary-formats")]
mod binary;
mod create;
mod csv;
mod dump;
mod guess;
mod json;
#[cfg(feature = "binary-formats")]
mod parquet_limits;
mod round_trip;
mod sources;
mod summary;
mod threads;

use nosqlsh::OwnedValue;
use nosqlsh::Result;
use nosqlsh::internal::transfer::{
    Dump, Export, FileFormat, Import, ImportSource, Imported, NewTable, RowSelection,
};
use nosqlsh::{Connection, Outcome};

fn run(database: &mut Connection, script: &str) {
    for statement in nosqlsh::internal::syntax::statements(script) {
        let sql = &script[statement.start..statement.end];
        database.execute(sql).unwrap_or_else(|error| panic!("{sql}: {error}"));
    }
}

fn database(script: &str) -> Connection {
    let mut database = Connection::in_memory();
    run(&mut database, script);
    database
}

fn rows(database: &mut Connection, query: &str) -> Vec<OwnedValue> {
    match database.execute(query).unwrap() {
        Outcome::Rows(rows) => rows.map(Result::unwrap).collect(),
        _ => panic!("{query} gave no rows"),
    }
}

/// The rows of `query` as JSON, with a space between them.
fn printed(database: &mut Connection, query: &str) -> String {
    rows(database, query).iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
}

/// The import into the table `t`.
fn into_t(format: FileFormat) -> Import {
    Import { format: Some(format), table: Some("t".into()), ..Import::default() }
}

/// The import that creates the table `t`, from a file of any format.
fn creating_t() -> Import {
    Import { create: Some(NewTable::default()), format: None, ..into_t(FileFormat::Json) }
}

/// A file called `f`.
fn source(how: &Import, file: impl AsRef<[u8]>) -> Result<ImportSource> {
    ImportSource::spool(&mut file.as_ref(), "f", how, &Default::default())
}

/// What was imported, the definition of the table if it was created, and the rejected rows.
fn import_from(
    database: &mut Connection,
    how: &Import,
    source: &ImportSource,
) -> Result<(Imported, String, String)> {
    let (mut statement, mut rejects) = (String::new(), Vec::new());
    let imported = match how.create {
        Some(_) => {
            let show = &mut |it: &str| statement.push_str(it);
            how.run_creating(database, source, show, &mut rejects, &mut |_| {})?
        }
        None => how.run(database, source, None, &mut rejects, &mut |_| {})?,
    };
    let definition = statement.replace("CREATE TABLE t (\n  ", "").replace("\n  ", " ");
    Ok((imported, definition.replace("\n)", ""), String::from_utf8(rejects).unwrap()))
}

fn import(database: &mut Connection, how: &Import, file: impl AsRef<[u8]>) -> Result<Imported> {
    Ok(import_from(database, how, &source(how, file)?)?.0)
}

/// The definition and the rows of the table that `how` creates.
fn created(how: &Import, file: impl AsRef<[u8]>) -> (String, String) {
    let mut database = Connection::in_memory();
    let (_, definition, _) = import_from(&mut database, how, &source(how, file).unwrap()).unwrap();
    (definition, printed(&mut database, "SELECT * FROM t"))
}

/// The message and the hint of an import that must fail and leave `t` empty, or not there.
fn refusal(database: &mut Connection, how: &Import, file: impl AsRef<[u8]>) -> String {
    let error = import(database, how, file).unwrap_err();
    match how.create {
        Some(_) => assert!(database.table("t").is_err()),
        None => assert_eq!(printed(database, "SELECT * FROM t"), ""),
    }
    format!("{error} / {}", error.hint().unwrap_or_default())
}

fn export_bytes(
    database: &mut Connection,
    selection: RowSelection,
    format: FileFormat,
) -> Result<Vec<u8>> {
    let (mut file, compression) = (Vec::new(), None);
    Export { selection, format, compression, separator: b',', raw: false }
        .run(database, &mut file)?;
    Ok(file)
}

fn export(
    database: &mut Connection,
    selection: RowSelection,
    format: FileFormat,
) -> Result<String> {
    Ok(String::from_utf8(export_bytes(database, selection, format)?).unwrap())
}

fn dump(database: &mut Connection, what: &Dump) -> String {
    let mut script = Vec::new();
    what.run(database, &mut script).unwrap();
    String::from_utf8(script).unwrap()
}

#[track_caller]
fn assert_says(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "{message:?} lacks {part:?}");
    }
}
