//! The tables that `import -create` makes.

use super::*;

/// The type that the CSV column with these cells gets, and its values.
fn column(separator: char, cells: &[&str]) -> String {
    let rows: String = (1..).zip(cells).map(|(id, it)| format!("{id}{separator}{it}\n")).collect();
    let (table, rows) = created(&creating_t(), format!("id{separator}v\n{rows}"));
    let ty = table.strip_prefix("id INTEGER, v ").unwrap().strip_suffix(", PRIMARY KEY(id)");
    let values = rows.split(r#""v":"#).skip(1).map(|it| it.rsplit_once('}').unwrap().0);
    format!("{}: {}", ty.unwrap(), values.collect::<Vec<_>>().join(" "))
}

#[test]
fn a_csv_column_gets_the_narrowest_type_that_loses_nothing() {
    for (cells, expected) in [
        (&["1", "NA", "-2"][..], "INTEGER: 1 null -2"),
        (&["1", "3000000000"], "LONG: 1 3000000000"),
        (&["1", "2.5", "1e-05", "-inf"], "DOUBLE: 1.0 2.5 1.0E-5 -Infinity"),
        (&["0.5", "9007199254740993"], "NUMBER: 0.5 9007199254740993"),
        (&["1", "0.12345678901234567890123"], "NUMBER: 1 0.12345678901234567890123"),
        (&["\"1,250\"", "\"1,250,000\""], "INTEGER: 1250 1250000"),
        (&["\"1,250\"", "850"], "INTEGER: 1250 850"),
        (&["1", "１２．５"], "DOUBLE: 1.0 12.5"),
        (&["12", "01234"], r#"STRING: "12" "01234""#),
        (&["+4930123"], r#"STRING: "+4930123""#),
        (&["12", "12E3"], r#"STRING: "12" "12E3""#),
        (&["555 123 456"], r#"STRING: "555 123 456""#),
        (&["192.168.100.200"], r#"STRING: "192.168.100.200""#),
        (&["1", "NA", "x"], r#"STRING: "1" "NA" "x""#),
        (&["TRUE", "", "true"], "BOOLEAN: true null true"),
        (&["Y", "n"], "BOOLEAN: true false"),
        (&["F", "F"], r#"STRING: "F" "F""#),
        (&["2031-01-31 09:30:00.25"], r#"TIMESTAMP(2): "2031-01-31T09:30:00.25Z""#),
        (
            &["1/2/2031", "13/2/2031"],
            r#"TIMESTAMP(0): "2031-02-01T00:00:00Z" "2031-02-13T00:00:00Z""#,
        ),
        (&["1/2/31"], r#"STRING: "1/2/31""#),
        (&["[1]", "{}"], "JSON: [1] {}"),
        (&["", ""], "STRING: null null"),
    ] {
        assert_eq!(column(',', cells), expected);
    }
    assert_eq!(column(';', &["1.250,5", "2.000", "3"]), "DOUBLE: 1250.5 2000.0 3.0");
}

#[test]
fn what_has_two_readings_is_refused_and_leaves_no_table() {
    for (file, option) in [
        ("id,v\n1,1/2/2031\n", "-dates"),
        ("id;v\n1;1.250\n", "-decimal"),
        ("id,v\n1,\"1,250\"\n", "-decimal"),
        ("id,v\n1,2\n3\n", "-rejects"),
        ("id,v\n1,2\nTotal,2\n", "totals"),
        (r#"{"_id":"a"} {"_id":{"$oid":"507d95d5719dbef170f15bf9"}}"#, "mongodb"),
        (r#"{"count":1,"items":[{"a":1}]}"#, "-path items"),
    ] {
        assert_says(&refusal(&mut Connection::in_memory(), &creating_t(), file), &[option]);
    }
}

#[test]
fn the_cell_that_makes_text_of_a_column_is_named() {
    let file = "id,a,b,c,town\n1,5,-,$1.50,Cork\n2,#DIV/0!,7,$2,Ely\n";
    let notes = import(&mut Connection::in_memory(), &creating_t(), file).unwrap().notes;
    assert_eq!(notes.len(), 3);
    assert_eq!(notes[2], r#""c" is text because of "$1.50"."#);
    assert_says(&notes.join(" "), &[r##"because of "#DIV/0!". If that"##, r#"because of "-""#]);
}

#[test]
fn the_header_is_found_without_a_table() {
    let expected = created(&creating_t(), "id,town,kg\n1,Cork,2.5\n2,Leeds,\n3,Ely,\n4,Ayr,\n");
    assert_eq!(expected.0, "id INTEGER, town STRING, kg DOUBLE, PRIMARY KEY(id)");
    for file in [
        "Weights, spring;;\n;;\nid;town;kg\n1;Cork;2,5\n2;Leeds;\n3;Ely;\n4;Ayr;\n",
        "# made by a, b, c, d and e\nUpdated|2031-01-02\nid|town|kg\n1|Cork|2.5\n2|Leeds|\n3|Ely|\n4|Ayr|\n",
        "id\ttown\tkg\t\n1\tCork\t2.5\t\nid\ttown\tkg\t\n2\tLeeds\t\t\n3\tEly\t\t\n4\tAyr\t\t\n",
        "id, town, kg\n, , (kg)\n1, Cork, 2.5\n2, Leeds,\n3, Ely,\n4, Ayr,\n",
        "id,town,kg\n-,,[kg]\n1,Cork,2.5\n2,Leeds,\n3,Ely,\n4,Ayr,\n",
        "id,town,kg\n1,Cork,2.5\n2,Leeds\n3,Ely\n4,Ayr\n",
    ] {
        assert_eq!(created(&creating_t(), file), expected, "{file}");
    }
    for (file, columns) in [
        ("Cork,5\nEly,6\n", "column1 STRING, column2 INTEGER"),
        ("a,x\nb,x\n", "column1 STRING, column2 STRING"),
        ("town,land\nCork,IE\n", "town STRING, land STRING"),
        ("town,2030,2031\nCork,5,6\n", r#"town STRING, c2030 INTEGER COMMENT "2030", c2031"#),
        ("kg,n\n9.7,\"2,263\"\n", "kg DOUBLE, n INTEGER"),
        (&format!("land,ID\n{}Indonesia,ID\n", "Chad,TD\n".repeat(10)), "land STRING, ID"),
        (",kg\n0,5\n", "column1 INTEGER, kg INTEGER"),
        ("\"kg\",\"n\"\n\"a\",5,1\n\"b\",6,1\n", "column1 STRING, kg INTEGER"),
    ] {
        assert_says(&created(&creating_t(), file).0, &[&format!("IDENTITY, {columns}")]);
    }
}

#[test]
fn headings_become_names_and_the_file_loads_again() {
    let file = "id,Zip Code,Zip_Code,Größe,Город,left,a,a,\"x\"\");--\"\n1,2,3,4,5,6,7,8,9\n";
    let mut database = Connection::in_memory();
    let source = source(&creating_t(), file).unwrap();
    let (_, table, _) = import_from(&mut database, &creating_t(), &source).unwrap();
    assert_says(&table, &[r#"Zip_Code_2 INTEGER COMMENT "Zip Code", Zip_Code INTEGER,"#]);
    import(&mut database, &into_t(FileFormat::Csv), file).unwrap();
    assert_eq!(
        printed(&mut database, "SELECT * FROM t"),
        r#"{"id":1,"Zip_Code_2":2,"Zip_Code":3,"Grosse":4,"Gorod":5,"left_":6,"a":7,"a_2":8,"x":9}"#
    );
}

#[test]
fn regular_json_gets_types_and_the_rest_stays_json() {
    let file = r#"
        {"_id":"a","at":"2031-01-31","n":1,"r":{"y":[1],"x":null},"odd":{"a":1},"gaps":[1],"mixed":1,"A":1,"a":2}
        {"_id":"b","at":"2031-01-31T09:00:00.5Z","n":2.5,"r":{"y":[],"x":"s"},"odd":{"b":1},"gaps":[null],"mixed":"1","late":true}"#;
    let (table, rows) = created(&creating_t(), file);
    assert_eq!(
        table,
        "id STRING COMMENT \"_id\", at TIMESTAMP(1), n DOUBLE, r RECORD(y ARRAY(INTEGER), x STRING), \
         odd JSON, gaps JSON, mixed JSON, A INTEGER, a_2 INTEGER COMMENT \"a\", late BOOLEAN, PRIMARY KEY(id)"
    );
    assert_says(
        &rows,
        &[r#""mixed":1,"A":1,"a_2":2,"late":null}"#, r#""gaps":[null],"mixed":"1""#],
    );
}

#[test]
fn fields_keep_their_order_beside_any_number() {
    let (table, _) = created(&creating_t(), r#"{"id":1,"z":NaN,"r":[{"y":1e400,"x":2}],"a":3}"#);
    assert_says(&table, &["id INTEGER, z DOUBLE, r ARRAY(RECORD(y NUMBER, x INTEGER)), a INTEGER"]);
}

#[test]
fn no_row_is_lost_to_the_key() {
    for (file, key) in [
        ("id,v\n2,a\n1,a\n", "id"),
        ("id,_id\n1,a\n1,b\n", "id_2"),
        ("id,v\n1,a\n1,a\n", "row_id"),
        ("id,v\n1,a\n,b\n", "row_id"),
        ("id,v\n1,a\nNA,b\n", "row_id"),
        ("id,v\n1,a\n 1,b\n", "row_id"),
        ("id,v\n1.0,a\n2.0,b\n", "id"),
        ("id,v\n1.0,a\n1.00,b\n", "row_id"),
        ("id;v\n1,5;a\n1,50;b\n", "row_id"),
        ("id,v\n01,a\n1,b\n", "id"),
        ("v\n1\n1\n", "id"),
        (r#"{"id":1} {"id":1.0}"#, "row_id"),
        (r#"{"id":1} {"id":"1"}"#, "row_id"),
        (r#"{"id":1} {"v":1}"#, "row_id"),
    ] {
        for is_collection in [false, true] {
            let how =
                Import { create: Some(NewTable { key: vec![], is_collection }), ..creating_t() };
            let (table, rows) = created(&how, file);
            assert_says(&table, &[&format!("PRIMARY KEY({key})")]);
            assert_eq!(rows.matches('{').count(), 2, "{file}");
        }
    }
}

#[test]
fn a_named_key_must_hold() {
    let keyed = |key: &[&str]| {
        let key = key.iter().map(|name| name.to_string()).collect();
        Import { create: Some(NewTable { key, is_collection: false }), ..creating_t() }
    };
    let (file, database) = ("Zip Code,n\n1,1\n1,2\n", &mut Connection::in_memory());
    assert_says(&created(&keyed(&["zip_code", "N"]), file).0, &["PRIMARY KEY(Zip_Code, n)"]);
    assert_says(&refusal(database, &keyed(&["Zip Code"]), file), &["line 3", "line 2"]);
    assert_says(&refusal(database, &keyed(&["town"]), file), &["\"town\"", "\"Zip Code\", \"n\""]);
}
