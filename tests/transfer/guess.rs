//! A table that is guessed from the start of a file ends up as the one that all its rows give.

use nosqlsh::{Location, Options};

use super::*;

/// With [`pad`], more than a guess looks at.
const ROWS: usize = 1500;

fn pad() -> String {
    "x".repeat(1000)
}

/// The definition of the table, which must be the same with a guess and without, as must the rows,
/// the notes and the rejects.
fn definition(how: &Import, source: &ImportSource) -> String {
    let (mut surveyed, mut rejects) = (Connection::in_memory(), Vec::new());
    let proposal = how.propose(&mut surveyed, source, &mut |_| {}).unwrap();
    let expected = how.run(&mut surveyed, source, Some(&proposal), &mut rejects, &mut |_| {});
    let options = Options { threads: 3, ..Options::default() };
    let mut guessed = Connection::with_options(Location::Memory, options);
    let (imported, table, rejected) = import_from(&mut guessed, how, source).unwrap();
    assert_eq!((imported, rejected.into_bytes()), (expected.unwrap(), rejects));
    assert!(
        dump(&mut guessed, &Dump::default()) == dump(&mut surveyed, &Dump::default()),
        "{table}"
    );
    table
}

fn csv(usual: &str, last_row: &str) -> String {
    let rows: String = (0..ROWS).map(|n| format!("{n},{usual},{}\n", pad())).collect();
    format!("id,v,pad\n{rows}{last_row},x\n")
}

fn json(usual: &str, last_row: &str) -> String {
    let row = |n| format!("{{\"id\":{n},\"v\":{usual},\"pad\":\"{}\"}}\n", pad());
    (0..ROWS).map(row).collect::<String>() + last_row
}

#[test]
fn the_last_row_of_csv_counts() {
    for (usual, last_row, expected) in [
        ("1", "-1,2", "v INTEGER, pad STRING, PRIMARY KEY(id)"),
        ("1", "-1,2.0", "v DOUBLE"),
        ("1", "-1,007", "v STRING"),
        ("0.5", "-1,0.12345678901234567890", "v NUMBER"),
        ("", "-1,5", "v INTEGER"),
        ("true", "-1,yes", "v STRING"),
        ("2031-01-31", "-1,2031-01-31 09:30:00.25", "v TIMESTAMP(2)"),
        ("1/2/2031", "-1,13/2/2031", "v TIMESTAMP(0)"),
        ("1.250", "-1,\"1.250,5\"", "v DOUBLE"),
        ("1", "7,1", "KEY(row_id)"),
        ("1", ",1", "KEY(row_id)"),
    ] {
        let source = source(&creating_t(), csv(usual, last_row)).unwrap();
        assert_says(&definition(&creating_t(), &source), &[expected]);
    }
}

#[test]
fn a_late_key_that_is_blank_or_looks_like_another_rules_the_column_out() {
    for last_row in ["\"\",1", " 7,1"] {
        let file = csv("1", last_row).replacen("\n0,", "\nfirst,", 1);
        let source = source(&creating_t(), file).unwrap();
        assert_says(&definition(&creating_t(), &source), &["id STRING", "KEY(row_id)"]);
    }
}

#[test]
fn the_last_row_of_json_counts() {
    let how = Import { skip_unknown: true, ..creating_t() };
    for (usual, last_row, expected) in [
        ("1", r#"{"id":-1}"#, "v INTEGER, pad STRING, PRIMARY KEY(id)"),
        ("1", r#"{"id":-1,"v":"2"}"#, "v JSON"),
        ("1", r#"{"id":-1,"V":2}"#, "V_2 INTEGER"),
        ("1", r#"{"id":-1,"late":null}"#, "late JSON"),
        ("\"2031-01-31\"", r#"{"id":-1,"v":"2031-01-31T00:00:00.001Z"}"#, "v TIMESTAMP(3)"),
        (r#"{"a":1,"b":2}"#, r#"{"id":-1,"v":{"a":1}}"#, "v JSON"),
        ("1", r#"{"id":7}"#, "KEY(row_id)"),
        ("1", r#"{"id":7,"_metadata":{"expiration":1100000000000}}"#, "KEY(row_id)"),
    ] {
        assert_says(&definition(&how, &source(&how, json(usual, last_row)).unwrap()), &[expected]);
    }
}

#[test]
fn a_collection_gets_the_types_of_all_rows() {
    let how =
        Import { create: Some(NewTable { key: vec![], is_collection: true }), ..creating_t() };
    for (file, expected) in
        [(csv("1", "-1,x"), "id INTEGER"), (json("1", r#"{"id":"5000"}"#), "KEY(row_id)")]
    {
        assert_says(&definition(&how, &source(&how, file).unwrap()), &[expected]);
    }
}

#[test]
fn a_row_that_does_not_fit_the_guess_is_not_rejected() {
    let how = Import { tolerates_bad_rows: true, ..creating_t() };
    let source = source(&how, csv("1", "short\n-1,0.5")).unwrap();
    assert_says(&definition(&how, &source), &["v DOUBLE"]);
}

#[test]
fn a_later_file_may_bring_a_column() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.csv"), csv("1", "-1,1")).unwrap();
    std::fs::write(folder.path().join("b.csv"), "id,v,late\n-2,1,\n").unwrap();
    let how = Import { skip_unknown: true, ..creating_t() };
    let source = ImportSource::at(folder.path(), "f", &how, &Default::default()).unwrap();
    assert_says(&definition(&how, &source), &["late STRING"]);
}

#[test]
fn a_late_line_cannot_name_another_table() {
    let mut database = database("CREATE TABLE u (id INTEGER, PRIMARY KEY(id))");
    let file = json("1", "Table: u\n{\"id\":1}");
    assert_says(&refusal(&mut database, &creating_t(), file), &["line 1501", "one table"]);
    assert_eq!(printed(&mut database, "SELECT * FROM u"), "");
}
