//! Summaries of many rows.

use nosqlsh::internal::summary::Summarize;

use super::*;

/// The record for each path of a column that has these JSON values.
fn paths(values: impl Iterator<Item = String>) -> Vec<OwnedValue> {
    let mut database = database("CREATE TABLE t (id INTEGER, j JSON, PRIMARY KEY(id))");
    let file: String =
        values.enumerate().map(|(id, j)| format!("{{\"id\":{id},\"j\":{j}}}")).collect();
    import(&mut database, &into_t(FileFormat::Json), file).unwrap();
    let selection = RowSelection::Query("SELECT j FROM t".into());
    Summarize { selection, sample: None, has_paths: true }.run(&mut database).unwrap().paths
}

fn column(paths: &[OwnedValue], name: &str) -> String {
    let cells: Vec<_> = paths.iter().map(|it| it.get().field(name).unwrap().to_string()).collect();
    cells.join(" ").replace('"', "")
}

#[test]
fn names_that_are_data_fold_into_one_path() {
    for rows in [20, 3000] {
        let paths = paths((0..rows).map(|n| format!(r#"{{"u{n}":{{"seen":{{"d{n}":{n}}}}}}}"#)));
        assert_eq!(column(&paths, "path"), "j j.values() j.values().seen j.values().seen.values()");
        assert_eq!(column(&paths, "values"), format!("{rows} {rows} {rows} {rows}"));
        assert_eq!(column(&paths, "max"), format!("null null null {}", rows - 1));
    }
}

#[test]
fn a_wide_record_keeps_its_names() {
    let fields: Vec<_> = (0..300).map(|n| format!("\"f{n}\":1")).collect();
    assert_eq!(paths((0..3).map(|_| format!("{{{}}}", fields.join(",")))).len(), 301);
}

#[test]
fn the_number_of_paths_is_bounded() {
    let nest = |n: u32| {
        let wrap = |inner: String, bit: u32| {
            if n >> bit & 1 == 0 { format!("[{inner}]") } else { format!("{{\"a\":{inner}}}") }
        };
        (0..30).rev().fold("0".to_owned(), wrap)
    };
    assert!(paths((0..1000).map(nest)).len() <= nosqlsh::internal::limits::SUMMARY_PATHS + 1);
}

#[test]
fn distinct_values_are_estimated_closely() {
    let paths = paths((0..20_000).map(|n| format!(r#"{{"n":{n},"s":"user {}"}}"#, n / 2)));
    for (path, exact) in paths[1..].iter().zip([20_000.0, 10_000.0]) {
        let estimate = path.get().field("distinct").unwrap().as_f64().unwrap();
        assert!((estimate / exact - 1.0).abs() < 0.05, "{estimate}");
    }
}
