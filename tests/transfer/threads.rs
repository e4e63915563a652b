//! Files of many blocks give the same rows and errors on any number of threads.

use nosqlsh::{Location, Options};

use super::*;

const ROWS: usize = 3000;

fn outcome(threads: usize, format: FileFormat, file: &[u8]) -> Result<(Imported, String)> {
    let options = Options { threads, ..Options::default() };
    let mut database = Connection::with_options(Location::Memory, options);
    run(&mut database, "CREATE TABLE t (id INTEGER, note STRING, doc JSON, PRIMARY KEY(id))");
    let imported = import(&mut database, &into_t(format), file)?;
    let totals = "SELECT count(*) AS n, sum(id) AS ids, sum(length(note)) AS letters FROM t";
    Ok((imported, printed(&mut database, totals)))
}

/// `row` makes a record of `lines` lines from an id and a note.
fn check(format: FileFormat, ends: [&str; 3], lines: usize, row: impl Fn(&str, &str) -> String) {
    let [start, between, end] = ends;
    let note = "é".repeat(150);
    let file = |bad: &[usize]| {
        let id = |n: usize| if bad.contains(&n) { "true".to_owned() } else { n.to_string() };
        let records: Vec<_> = (0..ROWS).map(|n| row(&id(n), &note)).collect();
        [start, &records.join(between), end].concat().into_bytes()
    };
    let good = outcome(1, format, &file(&[])).unwrap();
    assert_says(&good.1, &[&format!("\"n\":{ROWS},\"ids\":{}", ROWS * (ROWS - 1) / 2)]);
    assert_eq!(outcome(3, format, &file(&[])).unwrap(), good);

    let mut bad = file(&[2000, 2500]);
    bad.push(0xff);
    let error = outcome(1, format, &bad).unwrap_err();
    assert_says(error.message(), &[&format!("line {}", 2000 * lines + 1), "true"]);
    assert_eq!(outcome(3, format, &bad).unwrap_err(), error);
}

#[test]
fn json_lines() {
    check(FileFormat::Json, ["", "\n", ""], 1, |id, note| {
        format!(r#"{{"id":{id},"note":"{note}"}}"#)
    });
}

#[test]
fn json_whose_parts_look_like_rows() {
    let row = |id: &str, note: &str| {
        format!("{{\"id\":{id},\"doc\":[\n{{\"id\":0}}],\"note\":\"{note}\"}}")
    };
    check(FileFormat::Json, ["[", ",\n", "]"], 2, row);
    check(FileFormat::Json, ["[", ",", "]"], 0, |id, note| row(id, note).replace('\n', ""));
}

#[test]
fn csv_whose_cells_look_like_rows() {
    check(FileFormat::Csv, ["", "\r\n", ""], 3, |id, note| format!("{id},\"\n0,{note},\n\",5\""));
}

#[test]
fn a_record_may_span_many_blocks() {
    let note = "x".repeat(1 << 20);
    let file = format!("1,a,\n2,\"{note}\",\n3,b,\n");
    let (_, totals) = outcome(2, FileFormat::Csv, file.as_bytes()).unwrap();
    assert_eq!(totals, format!(r#"{{"n":3,"ids":6,"letters":{}}}"#, note.len() + 2));
}

#[test]
fn an_identity_counts_in_file_order() {
    let mut database = database(
        "CREATE TABLE t (id INTEGER GENERATED ALWAYS AS IDENTITY, n INTEGER, pad STRING, PRIMARY KEY(id))",
    );
    let file: String = (1..=ROWS).map(|n| format!(",{n},{}\n", "x".repeat(200))).collect();
    import(&mut database, &into_t(FileFormat::Csv), file).unwrap();
    let query = "SELECT count(*) AS n FROM t WHERE id = n";
    assert_eq!(printed(&mut database, query), format!("{{\"n\":{ROWS}}}"));
}

#[test]
fn an_identity_goes_on_after_a_value_that_a_row_gives() {
    let mut database =
        Connection::with_options(Location::Memory, Options { threads: 3, ..Options::default() });
    run(
        &mut database,
        "CREATE TABLE t (id INTEGER GENERATED ALWAYS AS IDENTITY, n INTEGER, pad STRING, PRIMARY KEY(id))",
    );
    let row =
        |n: usize| format!("{},{n},{}\n", if n == 9000 { "9000" } else { "" }, "x".repeat(200));
    let file: String = (1..ROWS).chain(9000..9000 + ROWS).map(row).collect();
    import(&mut database, &into_t(FileFormat::Csv), file).unwrap();
    let query = "SELECT count(*) AS n FROM t WHERE id = n";
    assert_eq!(printed(&mut database, query), format!("{{\"n\":{}}}", 2 * ROWS - 1));
}

#[test]
fn a_created_table_is_the_same_on_any_number_of_threads() {
    let pad = "x".repeat(200);
    let number = |n: usize| if n == ROWS - 100 { "0.5".to_owned() } else { n.to_string() };
    let csv = (0..ROWS).map(|n| format!("{},{},{pad}\n", n % (ROWS - 1), number(n)));
    let json = (0..ROWS).map(|n| format!("{{\"id\":{n},\"n\":{},\"pad\":\"{pad}\"}}\n", number(n)));
    for (file, key) in
        [(format!("id,n,pad\n{}", csv.collect::<String>()), "row_id"), (json.collect(), "id")]
    {
        for threads in [1, 3] {
            let options = Options { threads, ..Options::default() };
            let mut database = Connection::with_options(Location::Memory, options);
            let source = source(&creating_t(), &file).unwrap();
            let (imported, table, _) = import_from(&mut database, &creating_t(), &source).unwrap();
            assert!(
                table.ends_with(&format!("id INTEGER, n DOUBLE, pad STRING, PRIMARY KEY({key})"))
            );
            assert_eq!(imported.tables[0].rows, ROWS as u64);
        }
    }
}
