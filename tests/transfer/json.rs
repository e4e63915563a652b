//! The layouts of JSON files.

use super::*;

const SCHEMA: &str = "CREATE TABLE t (id INTEGER, tags ARRAY(STRING), PRIMARY KEY(id));
                      CREATE TABLE t.part (n INTEGER, PRIMARY KEY(n))";

#[test]
fn every_layout_gives_the_same_rows() {
    for file in [
        "{\"id\":1,\"tags\":[\"}{\"]}\n{\"id\":2}\n",
        "{\"id\":1,\"tags\":[\"}{\"]}{\"ID\":\"2\"}",
        "{\"id\":1.0,\"tags\":[\"}{\"]}{\"id\":2e0}",
        "\u{feff}// stock\r\n[\r\n {\r\n  \"tags\": [\"}{\"],\r\n  \"id\": 1\r\n },\r\n {\"id\": 2, \"tags\": null}\r\n]",
        "[]\n[{\"id\":2}] # the second\n[{\"id\":1,\"tags\":[\"}{\"]}]",
    ] {
        let mut database = database(SCHEMA);
        import(&mut database, &into_t(FileFormat::Json), file).unwrap();
        let expected = r#"{"id":1,"tags":["}{"]} {"id":2,"tags":null}"#;
        assert_eq!(printed(&mut database, "SELECT * FROM t"), expected, "{file}");
    }
}

#[test]
fn a_timestamp_may_have_a_space_for_its_t() {
    let mut database = database("CREATE TABLE t (at TIMESTAMP(0), PRIMARY KEY(at))");
    let refused = refusal(&mut database, &into_t(FileFormat::Json), r#"{"at":"2031-01-31 noon"}"#);
    assert_says(&refused, &["2031-01-31 noon", "not a timestamp"]);
    import(&mut database, &into_t(FileFormat::Json), r#"{"at":"2031-01-31 09:30:00+01:00"}"#)
        .unwrap();
    assert_eq!(printed(&mut database, "SELECT * FROM t"), r#"{"at":"2031-01-31T08:30:00Z"}"#);
}

#[test]
fn a_file_can_name_its_tables() {
    let file = "Table: t\n{\"id\":1}\n TABLE : t.part\n{\"id\":1,\"n\":1}\nTable:T\n{\"id\":1}\n";
    let how = Import { table: None, ..into_t(FileFormat::Json) };
    let tables = import(&mut database(SCHEMA), &how, file).unwrap().tables;
    let counts: Vec<_> = tables.iter().map(|it| (&*it.name.path, it.rows, it.replaced)).collect();
    assert_eq!(counts, [("t", 2, 1), ("t.part", 1, 0)]);
    let late_mistake = format!("{file}Table: t.prat\n");
    assert_says(&refusal(&mut database(SCHEMA), &how, late_mistake), &["line 7", "t.part"]);
    assert_says(&refusal(&mut database(SCHEMA), &how, "\n{\"id\":1}"), &["line 2", "-table"]);
}

#[test]
fn a_refusal_names_the_place_and_the_cause() {
    let cases: [(&str, &[&str]); 11] = [
        ("{\"id\":1,\"x\":1,\"y\":2}", &["line 1", "\"x\", \"y\""]),
        ("{\"data\":{\"rows\":[{\"id\":1}]}}", &["-path data.rows"]),
        ("{\"id\":1.5}", &["1.5", "INTEGER"]),
        (
            "{\"id\":2}\n{\"id\":1}\n{\"id\":2}\n{\"id\":2,\"tags\":[]}",
            &["f, line 4: ", "f, line 1 ", "-keep-last"],
        ),
        ("{\"id\":1}\n{\"id\":\"two\"}", &["f, line 2", "id", "\"two\""]),
        ("{\"id\":1}\n{\"id\":2,\"tagz\":[]}", &["line 2", "tagz"]),
        ("{\"id\":1}\n{\n  \"id\" 2}", &["line 3, character 8", "':'"]),
        ("{\"id\":1}\n{\"id\":2,\n", &["line 2", "ends inside"]),
        ("[{\"id\":1},\n", &["line 2", "']'"]),
        ("[{\"id\":1}\n{\"id\":2}]", &["line 2", "','"]),
        ("id,tags\n1,\n", &["line 1", "object", "csv"]),
    ];
    for (file, parts) in cases {
        assert_says(&refusal(&mut database(SCHEMA), &into_t(FileFormat::Json), file), parts);
    }
}

#[test]
fn unknown_fields_are_skipped_on_request() {
    let mut database = database(SCHEMA);
    let how = Import { skip_unknown: true, ..into_t(FileFormat::Json) };
    assert_says(&refusal(&mut database, &how, r#"{"colour":"red"}"#), &["nothing of this row"]);
    let imported = import(&mut database, &how, r#"{"id":1,"colour":"red"}"#).unwrap();
    assert_says(&imported.notes.join(" "), &["\"colour\""]);
    assert_eq!(printed(&mut database, "SELECT * FROM t"), r#"{"id":1,"tags":null}"#);
}

#[test]
fn only_a_query_is_exported() {
    let mut database = database(&format!("{SCHEMA}; INSERT INTO t VALUES (1, [])"));
    let mut exported =
        |sql: &str| export(&mut database, RowSelection::Query(sql.into()), FileFormat::Json);
    assert!(exported("DELETE FROM t RETURNING *").is_err());
    assert_eq!(exported("SELECT id + 1 AS n FROM t;").unwrap(), "{\"n\":2}\n");
}

#[test]
fn a_sequence_of_numbers_moves_past_imported_values() {
    for (last, next) in [("10", "11"), ("1.2E+3", "1201"), ("1E+20", "100000000000000000001")] {
        let mut database =
            database("CREATE TABLE t (id NUMBER GENERATED ALWAYS AS IDENTITY, PRIMARY KEY(id))");
        import(&mut database, &into_t(FileFormat::Json), format!(r#"{{"id":{last}}}"#)).unwrap();
        let inserted = printed(&mut database, "INSERT INTO t VALUES (DEFAULT) RETURNING id");
        assert_eq!(inserted, format!(r#"{{"id":{next}}}"#));
    }
}

#[test]
fn a_number_beyond_its_column_is_refused() {
    let mut database = database("CREATE TABLE t (id INTEGER, d DOUBLE, PRIMARY KEY(id))");
    for number in ["1e999", "-1e999", "1e-999", "\"1e999\"", "1e99999999999999999999999"] {
        let row = format!(r#"{{"id":1,"d":{number}}}"#);
        assert_says(&refusal(&mut database, &into_t(FileFormat::Json), &row), &["line 1"]);
        assert!(OwnedValue::from_json(&row).and_then(|row| database.put("t", row.get())).is_err());
    }
}

#[test]
fn a_key_is_replaced_only_where_no_row_of_the_file_is_lost() {
    let mut database = database(SCHEMA);
    let split = "{\"id\":1}\nTable: t.part\nTable: t\n{\"id\":1,\"tags\":[]}";
    assert_says(&refusal(&mut database, &into_t(FileFormat::Json), split), &["line 4", "line 1"]);
    import(&mut database, &Import { keep_last: true, ..into_t(FileFormat::Json) }, split).unwrap();
    assert_eq!(printed(&mut database, "SELECT * FROM t"), r#"{"id":1,"tags":[]}"#);
    import(&mut database, &into_t(FileFormat::Json), "{\"id\":1}{\"id\":1}").unwrap();
    assert_eq!(printed(&mut database, "SELECT * FROM t"), r#"{"id":1,"tags":null}"#);
}

#[test]
fn a_path_finds_the_rows_in_a_document() {
    let how = |path: &str| Import { path: Some(path.into()), ..into_t(FileFormat::Json) };
    let padding = "x".repeat(300_000);
    let page = |id| {
        format!(
            r#"{{"a":[{{"id":9}}], "data" : {{"n":"{padding}","rows":[{{"id":{id}}}],"m":1}}, "z":0}}"#
        )
    };
    let (mut database, file) = (database(SCHEMA), page(1) + &page(2));
    assert_says(&refusal(&mut database, &how("rows"), &file), &["no array at \"rows\""]);
    assert_says(&refusal(&mut database, &how("data.rows"), &file[..file.len() - 1]), &["ends"]);
    import(&mut database, &how("data.rows"), &file).unwrap();
    assert_eq!(printed(&mut database, "SELECT id FROM t"), r#"{"id":1} {"id":2}"#);
}

#[test]
fn mongodb_types_become_plain_values() {
    let canonical = r#"{"_id":{"$oid":"65a1"},"id":{"$numberInt":"7"},"at":{"$date":{"$numberLong":"1500"}},"xs":[{"$numberDecimal":"0.10"},{"$numberDouble":"1.5"},{"$binary":{"base64":"AQI=","subType":"00"}}]}"#;
    let relaxed = r#"{"_id":{"$oid":"65a1"},"id":7,"at":{"$date":"1970-01-01T00:00:01.5Z"},"xs":[{"$numberDecimal":"0.10"},1.5,{"$binary":"AQI=","$type":"00"}]}"#;
    for file in [canonical, relaxed] {
        assert_says(&refusal(&mut Connection::in_memory(), &creating_t(), file), &["mongodb"]);
        let (table, rows) =
            created(&Import { format: Some(FileFormat::MongoDb), ..creating_t() }, file);
        assert_eq!(table, r#"id_2 STRING COMMENT "_id", PRIMARY KEY(id_2) AS JSON COLLECTION"#);
        assert_eq!(
            rows,
            r#"{"id_2":"65a1","at":"1970-01-01T00:00:01.500Z","id":7,"xs":[0.1,1.5,"AQI="]}"#
        );
    }
}

#[test]
fn dynamodb_types_become_plain_values() {
    let file = r#"{"Item":{"PK":{"S":"a"},"SK":{"N":"1"},"m":{"M":{"l":{"L":[{"NULL":true},{"BOOL":true}]}}},"ns":{"NS":["1.5"]}}}"#;
    assert_says(&refusal(&mut Connection::in_memory(), &creating_t(), file), &["dynamodb"]);
    let (table, rows) =
        created(&Import { format: Some(FileFormat::DynamoDb), ..creating_t() }, file);
    assert_eq!(table, "PK STRING, SK INTEGER, PRIMARY KEY(PK, SK) AS JSON COLLECTION");
    assert_eq!(rows, r#"{"PK":"a","SK":1,"m":{"l":[null,true]},"ns":[1.5]}"#);
}

#[test]
fn the_migrators_rows_keep_their_expiry() {
    let file = r#"{"id":1,"_metadata":{"expiration":4102444800000}} {"id":2}
                  {"id":3,"_metadata":{"expiration":1629709200000}}"#;
    for is_collection in [false, true] {
        let how = Import { create: Some(NewTable { key: vec![], is_collection }), ..creating_t() };
        let mut database = Connection::in_memory();
        assert_says(&import(&mut database, &how, file).unwrap().notes.join(" "), &["expired"]);
        assert_eq!(
            printed(&mut database, "SELECT $t AS r, expiration_time_millis($t) AS e FROM t $t"),
            r#"{"r":{"id":1},"e":4102444800000} {"r":{"id":2},"e":0}"#
        );
    }
}
