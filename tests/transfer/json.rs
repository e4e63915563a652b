//! The layouts of JSON files.

use super::*;

const SCHEMA: &str = "CREATE TABLE t (id INTEGER, tags ARRAY(STRING), PRIMARY KEY(id));
                      CREATE TABLE t.part (n INTEGER, PRIMARY KEY(n))";

#[test]
fn every_layout_gives_the_same_rows() {
    for file in [
        "{\"id\":1,\"tags\":[\"}{\"]}\n{\"id\":2}\n",
        "{\"id\":1,\"tags\":[\"}{\"]}{\"ID\":\"2\"}",
        "\u{feff}// stock\r\n[\r\n {\r\n  \"tags\": [\"}{\"],\r\n  \"id\": 1\r\n },\r\n {\"id\": 2, \"tags\": null}\r\n]",
        "[]\n[{\"id\":2}] # the second\n[{\"id\":1,\"tags\":[\"}{\"]}]",
    ] {
        let mut database = database(SCHEMA);
        import(&mut database, &into_t(Format::Json), file).unwrap();
        let expected = r#"{"id":1,"tags":["}{"]} {"id":2,"tags":null}"#;
        assert_eq!(printed(&mut database, "SELECT * FROM t"), expected, "{file}");
    }
}

#[test]
fn a_timestamp_may_have_a_space_for_its_t() {
    let mut database = database("CREATE TABLE t (at TIMESTAMP(0), PRIMARY KEY(at))");
    let refused = refusal(&mut database, &into_t(Format::Json), r#"{"at":"2031-01-31 noon"}"#);
    assert_says(&refused, &["2031-01-31 noon", "not a timestamp"]);
    import(&mut database, &into_t(Format::Json), r#"{"at":"2031-01-31 09:30:00+01:00"}"#).unwrap();
    assert_eq!(printed(&mut database, "SELECT * FROM t"), r#"{"at":"2031-01-31T08:30:00Z"}"#);
}

#[test]
fn a_file_can_name_its_tables() {
    let file = "Table: t\n{\"id\":1}\n TABLE : t.part\n{\"id\":1,\"n\":1}\nTable:T\n{\"id\":1}\n";
    let how = Import { table: None, ..into_t(Format::Json) };
    let tables = import(&mut database(SCHEMA), &how, file).unwrap().tables;
    let counts: Vec<_> = tables.iter().map(|it| (&*it.name.path, it.rows, it.replaced)).collect();
    assert_eq!(counts, [("t", 2, 1), ("t.part", 1, 0)]);
    let late_mistake = format!("{file}Table: t.prat\n");
    assert_says(&refusal(&mut database(SCHEMA), &how, late_mistake), &["line 7", "t.part"]);
    assert_says(&refusal(&mut database(SCHEMA), &how, "\n{\"id\":1}"), &["line 2", "-table"]);
}

#[test]
fn a_refusal_names_the_place_and_the_cause() {
    let cases: [(&str, &[&str]); 7] = [
        ("{\"id\":1}\n{\"id\":\"two\"}", &["f, line 2", "id", "\"two\""]),
        ("{\"id\":1}\n{\"id\":2,\"tagz\":[]}", &["line 2", "tagz"]),
        ("{\"id\":1}\n{\n  \"id\" 2}", &["line 3, character 8", "':'"]),
        ("{\"id\":1}\n{\"id\":2,\n", &["line 2", "ends inside"]),
        ("[{\"id\":1},\n", &["line 2", "']'"]),
        ("[{\"id\":1}\n{\"id\":2}]", &["line 2", "','"]),
        ("id,tags\n1,\n", &["line 1", "object", "csv"]),
    ];
    for (file, parts) in cases {
        assert_says(&refusal(&mut database(SCHEMA), &into_t(Format::Json), file), parts);
    }
}

#[test]
fn unknown_fields_are_skipped_on_request() {
    let mut database = database(SCHEMA);
    let how = Import { skip_unknown: true, ..into_t(Format::Json) };
    import(&mut database, &how, r#"{"id":1,"colour":"red"}"#).unwrap();
    assert_eq!(printed(&mut database, "SELECT * FROM t"), r#"{"id":1,"tags":null}"#);
}

#[test]
fn only_a_query_is_exported() {
    let mut database = database(&format!("{SCHEMA}; INSERT INTO t VALUES (1, [])"));
    let mut exported =
        |sql: &str| export(&mut database, Selection::Query(sql.into()), Format::Json);
    assert!(exported("DELETE FROM t RETURNING *").is_err());
    assert_eq!(exported("SELECT id + 1 AS n FROM t;").unwrap(), "{\"n\":2}\n");
}

#[test]
fn a_sequence_of_numbers_moves_past_imported_values() {
    for (last, next) in [("10", "11"), ("1.2E+3", "1201"), ("1E+20", "100000000000000000001")] {
        let mut database =
            database("CREATE TABLE t (id NUMBER GENERATED ALWAYS AS IDENTITY, PRIMARY KEY(id))");
        import(&mut database, &into_t(Format::Json), format!(r#"{{"id":{last}}}"#)).unwrap();
        let inserted = printed(&mut database, "INSERT INTO t VALUES (DEFAULT) RETURNING id");
        assert_eq!(inserted, format!(r#"{{"id":{next}}}"#));
    }
}
