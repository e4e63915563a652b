//! Parquet files and workbooks that other programs wrote.

use super::*;

/// By DuckDB 2.0: a row with a value of each of its types, and one of NULLs and empty containers.
const DUCKDB: &[u8] = include_bytes!("files/duckdb.parquet");

/// By pyarrow 27, with gzip, version 2 of the data page, and the INT96 timestamps of Spark.
const PYARROW: &[u8] = include_bytes!("files/pyarrow.parquet");

/// By openpyxl: the sheet Sales, with a title in B1 and a table from B3 on, and the sheet Other.
const WORKBOOK: &[u8] = include_bytes!("files/sales.xlsx");

/// An empty sheet, and one whose table has a further cell beside its last row. By xlwt, by odfpy,
/// and put together from the specification.
const OTHER_WORKBOOKS: [&[u8]; 3] = [
    include_bytes!("files/shifts.xls"),
    include_bytes!("files/shifts.ods"),
    include_bytes!("files/shifts.xlsb"),
];

#[test]
fn duckdbs_types_keep_their_values() {
    let (table, rows) = created(&creating_t(), DUCKDB);
    assert_eq!(
        table,
        "id INTEGER, Zip_Code STRING COMMENT \"Zip Code\", d NUMBER, big NUMBER, day TIMESTAMP(0), \
         ts TIMESTAMP(6), tm STRING, l ARRAY(INTEGER), ln JSON, \
         s RECORD(x INTEGER, y ARRAY(STRING), t TIMESTAMP(6)), m MAP(DOUBLE), mi MAP(STRING), \
         ll ARRAY(ARRAY(INTEGER)), ls ARRAY(RECORD(a INTEGER)), j JSON, b BINARY, u STRING, \
         ub NUMBER, iv STRING, f FLOAT, bo BOOLEAN, odd JSON, PRIMARY KEY(id)"
    );
    let parts = [
        r#""d":1.5,"big":12345678901234567890.12,"day":"2031-01-02T00:00:00Z""#,
        r#""ts":"2031-01-02T03:04:05.123456Z","tm":"01:02:03.5","l":[1,2],"ln":[1,null]"#,
        r#""m":{"k":1.5},"mi":{"1":"a"},"ll":[[1],[],[2,3]],"ls":[{"a":1}],"j":{"j":[1,null]}"#,
        r#""b":"qg==","u":"123e4567-e89b-12d3-a456-426614174000","ub":18446744073709551615"#,
        r#""l":[],"ln":null,"s":null,"m":{},"mi":null,"ll":null,"ls":[],"j":null"#,
    ];
    assert_says(&rows, &parts);
}

#[test]
fn pyarrows_types_keep_their_values() {
    assert_eq!(
        created(&creating_t(), PYARROW).1,
        r#"{"row_id":1,"id":3,"ns":"1970-01-01T00:00:00.000000001Z","cat":"x","n":null,"h":1.5,"l":[{"a":null,"b":[1]}]} {"row_id":2,"id":3,"ns":null,"cat":"y","n":null,"h":2.0,"l":null}"#
    );
}

#[test]
fn a_bad_row_of_parquet_is_named() {
    let mut database = database("CREATE TABLE t (cat ENUM(x), PRIMARY KEY(cat))");
    let how = Import { skip_unknown: true, ..into_t(FileFormat::Parquet) };
    assert_says(&refusal(&mut database, &how, PYARROW), &["f, row 2", "\"y\""]);
}

#[test]
fn a_damaged_file_is_an_error() {
    for file in [PYARROW, WORKBOOK].into_iter().chain(OTHER_WORKBOOKS) {
        assert_says(
            &refusal(&mut Connection::in_memory(), &creating_t(), &file[..file.len() / 2]),
            &["f: "],
        );
    }
}

#[test]
fn a_sheet_is_read_like_csv() {
    let (table, rows) = created(&creating_t(), WORKBOOK);
    assert_says(&table, &["ID INTEGER, Zip STRING, When TIMESTAMP(0), Price DOUBLE, Ok BOOLEAN"]);
    assert_eq!(
        rows,
        r#"{"ID":1,"Zip":"01234","When":"2031-01-02T00:00:00Z","Price":1.234,"Ok":true,"At":"09:30:00","Note":"a\n\"b\""} {"ID":2,"Zip":"99999","When":"2031-01-02T03:04:05Z","Price":850.0,"Ok":false,"At":null,"Note":null}"#
    );
    let sheet = |name: &str| Import { sheet: Some(name.into()), ..creating_t() };
    assert_says(&created(&sheet("other"), WORKBOOK).0, &["a STRING"]);
    assert_says(
        &refusal(&mut Connection::in_memory(), &sheet("x"), WORKBOOK),
        &["\"Sales\", \"Other\""],
    );
}

#[test]
fn every_kind_of_workbook_gives_the_same_table() {
    for file in OTHER_WORKBOOKS {
        assert_eq!(
            created(&creating_t(), file).1,
            r#"{"id":1,"day":"2031-01-02T00:00:00Z","at":"09:30:00","pay":1.25,"ok":true,"column6":null} {"id":2,"day":"2031-01-03T00:00:00Z","at":"18:00:00","pay":850.0,"ok":false,"column6":"late"}"#
        );
    }
}

#[test]
fn a_workbook_that_unpacks_to_too_much_is_refused() {
    use std::io::Read;
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive.start_file("xl/sharedStrings.xml", zip::write::SimpleFileOptions::default()).unwrap();
    std::io::copy(&mut std::io::repeat(b' ').take(257 << 20), &mut archive).unwrap();
    let file = archive.finish().unwrap().into_inner();
    assert_says(&refusal(&mut Connection::in_memory(), &creating_t(), file), &["256 MiB"]);
}
