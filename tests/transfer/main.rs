//! Import, export and dump, through the library.

#![allow(clippy::unwrap_used, clippy::panic, reason = "the helpers of tests may fail as tests do")]

mod csv;
mod dump;
mod json;
mod round_trip;
mod threads;

use nosqlsh::error::Result;
use nosqlsh::transfer::{Dump, Export, Format, Import, Imported, Selection};
use nosqlsh::value::OwnedValue;
use nosqlsh::{Connection, Outcome};

fn run(database: &mut Connection, script: &str) {
    for statement in nosqlsh::syntax::statements(script) {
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

/// The import of a file called `f` into the table `t`.
fn into_t(format: Format) -> Import {
    Import { name: "f".into(), format, table: Some("t".into()), ..Import::default() }
}

fn import(database: &mut Connection, how: &Import, file: impl AsRef<[u8]>) -> Result<Imported> {
    how.run(database, &mut file.as_ref(), &mut |_| {})
}

/// The message and the hint of an import that must fail and leave `t` empty.
fn refusal(database: &mut Connection, how: &Import, file: impl AsRef<[u8]>) -> String {
    let error = import(database, how, file).unwrap_err();
    assert_eq!(printed(database, "SELECT * FROM t"), "");
    format!("{error} / {}", error.hint().unwrap_or_default())
}

fn export(database: &mut Connection, selection: Selection, format: Format) -> Result<String> {
    let mut file = Vec::new();
    Export { selection, format, separator: b',', raw: false }.run(database, &mut file)?;
    Ok(String::from_utf8(file).unwrap())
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
