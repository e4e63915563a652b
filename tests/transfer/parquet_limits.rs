//! Parquet files of many batches, and small ones that stand for more than memory holds.

use std::sync::Arc;

use nosqlsh::{ErrorKind, Location, Options};
use parquet::data_type::Int32Type;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use super::*;

/// By pyarrow 27, with zstd: one page of 200 strings, each of a million letters.
const LARGE_PAGE: &[u8] = include_bytes!("files/large-page.parquet");

/// By pyarrow 27: a row with a list of one null, and a row with a list of 20 million.
const LONG_LIST: &[u8] = include_bytes!("files/long-list.parquet");

const ROWS: i32 = 30_000;

/// Rows with an `id` that counts, and a list `v` of that number. In the last, `v` holds a null.
fn counting_file() -> Vec<u8> {
    let schema = "message m { required int32 id; required group v (LIST) { repeated group list { optional int32 element; } } }";
    let (schema, mut file) = (Arc::new(parse_message_type(schema).unwrap()), Vec::new());
    let mut writer = SerializedFileWriter::new(&mut file, schema, Default::default()).unwrap();
    let ids: Vec<_> = (1..=ROWS).collect();
    let defined: Vec<_> = ids.iter().map(|id| if *id < ROWS { 2 } else { 1 }).collect();
    let mut group = writer.next_row_group().unwrap();
    for levels in [None, Some((&defined[..], &vec![0; ids.len()][..]))] {
        let (mut column, (defined, repeated)) =
            (group.next_column().unwrap().unwrap(), levels.unzip());
        column.typed::<Int32Type>().write_batch(&ids, defined, repeated).unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    writer.close().unwrap();
    file
}

#[test]
fn rows_and_errors_are_the_same_on_any_number_of_threads() {
    let file = counting_file();
    for threads in [1, 3] {
        let options = Options { threads, ..Options::default() };
        let mut database = Connection::with_options(Location::Memory, options);
        let source = source(&creating_t(), &file).unwrap();
        let (_, table, _) = import_from(&mut database, &creating_t(), &source).unwrap();
        assert_eq!(table, "id INTEGER, v JSON, PRIMARY KEY(id)");

        run(
            &mut database,
            "DROP TABLE t; CREATE TABLE t (n LONG GENERATED ALWAYS AS IDENTITY, id INTEGER, v ARRAY(INTEGER), PRIMARY KEY(n))",
        );
        let how = Import { tolerates_bad_rows: true, ..into_t(FileFormat::Parquet) };
        let (_, _, rejects) = import_from(&mut database, &how, &source).unwrap();
        assert_says(&rejects, &[r#""line":30000"#, r#"{\"id\":30000,\"v\":[null]}"#]);
        let query = "SELECT count(*) AS n FROM t $t WHERE n = id AND $t.v[0] = id";
        assert_eq!(printed(&mut database, query), r#"{"n":29999}"#);
    }
}

#[test]
fn what_would_not_fit_in_memory_is_refused() {
    for (file, what) in [(LARGE_PAGE, "pages"), (LONG_LIST, "values")] {
        let error = import(&mut Connection::in_memory(), &creating_t(), file).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit);
        assert_says(error.message(), &[what, "128 MiB"]);
    }
}
