//! CSV as spreadsheets and people save it.

use nosqlsh::internal::transfer::{CsvOptions, DateOrder, DecimalMark};

use super::*;

const STOCK: &str = "CREATE TABLE t (id INTEGER, itemName STRING, price DOUBLE, \
                     sold BOOLEAN, due TIMESTAMP(0), PRIMARY KEY(id))";
const WORDS: &str = "CREATE TABLE t (word STRING, meaning STRING, PRIMARY KEY(word))";

fn with(csv: CsvOptions) -> Import {
    Import { csv, ..into_t(FileFormat::Csv) }
}

fn loaded(schema: &str, how: &Import, file: impl AsRef<[u8]>) -> String {
    let mut database = database(schema);
    import(&mut database, how, file).unwrap();
    printed(&mut database, "SELECT * FROM t")
}

#[test]
fn every_way_to_save_a_sheet_gives_the_same_rows() {
    let expected = r#"{"id":7,"itemName":"急須","price":1250.5,"sold":true,"due":"2031-03-25T00:00:00Z"} {"id":8,"itemName":null,"price":2.125,"sold":false,"due":"2031-04-05T18:30:00Z"}"#;
    let plain = "7,急須,1250.5,true,2031-03-25\n8,,2.125,false,2031-04-05T18:30:00Z";
    for file in [
        plain,
        "7,急須,1250.5,yes,2031/3/25,\r8,,2.125,NO,5 Apr 2031 6:30 PM,\r  \r",
        "\u{feff}Due, ID ,Item Name,SOLD,price\r\n3/25/2031,7,急須,TRUE,\"1,250.50\"\r\n4/5/2031 18:30,8,,FALSE,2.125\r\n",
        "Stock; spring;;;\n;;;;\nid;item_name;price;sold;due\n7;急須;1.250,5;1;25.03.2031\n\n8;;2,125;0;05.04.2031 18:30\n;;;;\n",
        "\tid\titemName\tprice\tsold\tdue\n\t7.0\t急須\t1.2505E+3\t1\t2031-03-25\n\t8\t\t2.125\t0\t2031-04-06 03:30+09:00\n",
        "sep=|\n\"7\"|\"急須\"|\"1250.5\"|\"true\"|\"2031-03-25\"\n 8 ||2.125| false |2031-04-05 18:30\n",
    ] {
        assert_eq!(loaded(STOCK, &into_t(FileFormat::Csv), file), expected, "{file}");
    }
    let utf16: Vec<u8> =
        format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_eq!(loaded(STOCK, &into_t(FileFormat::Csv), utf16), expected);
    let named = Import { encoding: Some("EUC-JP".into()), ..into_t(FileFormat::Csv) };
    assert_eq!(loaded(STOCK, &named, encoding_rs::EUC_JP.encode(plain).0), expected);
}

#[test]
fn a_refusal_names_the_place_and_the_cause() {
    let cases: [(&[u8], &[&str]); 17] = [
        (b"id,colour,size\n1,2,3\n", &["line 1", "\"colour\", \"size\"", "-skip-unknown"]),
        (b"Nr,Preis\n1,2\n", &["\"Nr\", \"Preis\"", "-columns"]),
        (b",id\n0,1\n", &["line 2", "no heading", "-skip-unknown"]),
        (b"id,due\n1,1900000000\n", &["line 2", "1970"]),
        (b"id,due\n1,2031-03-25 10:00 Europe/Paris\n", &["line 2", "zone"]),
        (b"id\titemName\n1\t\"Tea\n2\tCup 5\"\n", &["line 2", "-no-quotes"]),
        (b"id,price\n1,2\n2,tbd\n", &["f, line 3", "column price", "\"tbd\"", "-null"]),
        (b"id,itemName,due\n1,\"a\nb\",3/4/2031\n", &["line 3", "column due", "-dates"]),
        (b"id;price\n1;1.250\n", &["line 2", "1.250 or 1250", "-decimal"]),
        (b"id,sold\r1,true\r2,maybe\r", &["line 3", "column sold", "\"maybe\""]),
        (b"id,prize\n1,2\n", &["line 1", "\"prize\"", "did you mean price"]),
        (b"id,price,Price\n1,2,3\n", &["price twice"]),
        (b"id,itemName\n1,Tea, green\n", &["line 2", "\" green\"", "quotes"]),
        (b"id,itemName,price\n1,Tea\n", &["line 2", "2 cells", "3 columns"]),
        (b"id,itemName\n1,\"Tea\n2,Cup\n", &["line 2", "never closed"]),
        (b"id,itemName\n1,Tea\n2,Caf\xe9\n", &["line 3", "UTF-8", "-encoding"]),
        (b"id,itemName\n1,Tea\n,Cup\n", &["line 3", "id"]),
    ];
    for (file, parts) in cases {
        assert_says(&refusal(&mut database(STOCK), &into_t(FileFormat::Csv), file), parts);
    }
}

#[test]
fn options_settle_what_the_file_leaves_open() {
    let (decimal, dates) = (Some(DecimalMark::Comma), Some(DateOrder::DayFirst));
    let how =
        Import { skip_unknown: true, ..with(CsvOptions { decimal, dates, ..Default::default() }) };
    assert_eq!(
        loaded(STOCK, &how, "id;remark;price;due\n1;x;1.250;3/4/2031\n"),
        r#"{"id":1,"itemName":null,"price":1250.0,"sold":null,"due":"2031-04-03T00:00:00Z"}"#
    );
}

#[test]
fn rows_of_text_are_not_mistaken_for_a_title() {
    let file = "oak,tree\nword,meaning\nelm,tree\n";
    assert_says(
        &refusal(&mut database(WORDS), &into_t(FileFormat::Csv), file),
        &["line 2", "-no-header"],
    );
    let count = |header| {
        let how = with(CsvOptions { header: Some(header), ..Default::default() });
        import(&mut database(WORDS), &how, file).unwrap().tables[0].rows
    };
    assert_eq!((count(true), count(false)), (1, 3));
    assert_says(
        &refusal(&mut database(WORDS), &into_t(FileFormat::Csv), "a,b;c\n"),
        &["-separator"],
    );
}

#[test]
fn a_skipped_title_is_mentioned() {
    let imported =
        import(&mut database(WORDS), &into_t(FileFormat::Csv), "Trees,\nword,meaning\na,b\n");
    assert_says(&imported.unwrap().notes.join(" "), &["Skipped", "\"Trees\""]);
}

#[test]
fn text_stays_as_it_is() {
    assert_eq!(
        loaded(
            WORDS,
            &into_t(FileFormat::Csv),
            "#1,  NULL \n007,\"\"\n'tis,\n5\",\"a\r\n\"\"b\"\n"
        ),
        r##"{"word":"#1","meaning":"  NULL "} {"word":"'tis","meaning":null} {"word":"007","meaning":""} {"word":"5\"","meaning":"a\r\n\"b"}"##
    );
}

#[test]
fn formulas_are_guarded() {
    let mut source = database(&format!("{WORDS}; INSERT INTO t VALUES (\"=1+1\", \"'@x\")"));
    let file = export(&mut source, RowSelection::Table("t".into()), FileFormat::Csv).unwrap();
    assert_eq!(file, "\"word\",\"meaning\"\n\"'=1+1\",\"''@x\"\n");
    assert_eq!(
        loaded(WORDS, &into_t(FileFormat::Csv), &file),
        r#"{"word":"=1+1","meaning":"'@x"}"#
    );
    let raw = with(CsvOptions { raw: true, ..Default::default() });
    assert_eq!(loaded(WORDS, &raw, &file), r#"{"word":"'=1+1","meaning":"''@x"}"#);
}

#[test]
fn only_our_own_apostrophe_is_taken_off() {
    for file in ["word,meaning\n'-ish,\"'=a, b\"\n", "'-ish,\"'=a, b\"\n"] {
        let expected = r#"{"word":"'-ish","meaning":"'=a, b"}"#;
        assert_eq!(loaded(WORDS, &into_t(FileFormat::Csv), file), expected);
    }
}

const PAIRS: &str = "CREATE TABLE t (id INTEGER, a DOUBLE, b DOUBLE, n INTEGER, PRIMARY KEY(id))";

#[test]
fn a_decimal_mark_needs_evidence_from_its_own_column() {
    let far = |first: &str, last: &str| {
        let filler: String = (2..30_000).map(|id| format!("{id}\t7\n")).collect();
        format!("id\ta\n1\t{first}\n{filler}30000\t{last}\n")
    };
    for file in [
        "id,a\n1,1.250\n2,\"4,5\"\n",
        "id;a\n1;1.250\n2;4,5\n",
        "id;a\n1;1,250\n2;4.5\n",
        "id;a;b\n1;12,5;48.137\n",
        "id,a,b\n1,\"12,5\",48.137\n",
        "id\tn\n1\t2.000\n",
        "id\ta\n1\t2.000\n2\t850\n",
        &far("2.5", "4,5"),
        &far("1.251", "4,5"),
    ] {
        assert_says(&refusal(&mut database(PAIRS), &into_t(FileFormat::Csv), file), &["-decimal"]);
    }
    for (file, first) in [
        ("id;a\n1;1,250\n2;4,5\n", "1.25"),
        ("id;a\n1;1.250\n2;1.000,5\n", "1250.0"),
        ("id,a\n1,\"1,250\"\n2,4.5\n", "1250.0"),
        ("id,a\n1,1.250\n", "1.25"),
        (&far("1.251", "2.000,5"), "1251.0"),
    ] {
        let expected = format!(r#"{{"id":1,"a":{first},"#);
        assert!(loaded(PAIRS, &into_t(FileFormat::Csv), file).starts_with(&expected), "{first}");
    }
}

#[test]
fn the_last_date_of_a_file_can_settle_the_first() {
    let filler: String = (1..12_000).map(|id| format!("{id},01/02/2031\n")).collect();
    let rows =
        loaded(STOCK, &into_t(FileFormat::Csv), format!("id,due\n{filler}12000,01/13/2031\n"));
    assert!(rows.contains("2031-01-02") && !rows.contains("2031-02-01"));
}

#[test]
fn quotes_between_tabs_may_be_text() {
    let tsv =
        |quotes, file| loaded(WORDS, &with(CsvOptions { quotes, ..Default::default() }), file);
    assert_eq!(tsv(None, "a\t\"Blue\" LP\n"), r#"{"word":"a","meaning":"\"Blue\" LP"}"#);
    assert_eq!(tsv(None, "a\t\"x\ny\"\n"), r#"{"word":"a","meaning":"x\ny"}"#);
    let doubtful = "a\t\"x\nb\ty\"\n";
    assert_eq!(tsv(Some(true), doubtful), r#"{"word":"a","meaning":"x\nb\ty"}"#);
    assert_eq!(
        tsv(Some(false), doubtful),
        r#"{"word":"a","meaning":"\"x"} {"word":"b","meaning":"y\""}"#
    );
}

#[test]
fn ordinary_files_load() {
    let expected = r#"{"id":1,"itemName":"NA","price":null,"sold":true,"due":null} {"id":2,"itemName":null,"price":2.5,"sold":false,"due":null}"#;
    let columns = |names: &str| Some(names.split(',').map(str::to_owned).collect());
    for (file, options) in [
        ("#ID|Item name:|Price (€)|Sold?\n1|NA|NA|t\n2|\\N|2.5|N\n", CsvOptions::default()),
        (
            "id,itemName,price,sold\n1,NA,,Y\n\u{feff}id,itemName,price,sold\n2,,2.5,f\n",
            CsvOptions::default(),
        ),
        (
            "1,NA,?,1,N/A\n2,?,2.5,0,\\N\n",
            CsvOptions { null: Some("?".into()), ..Default::default() },
        ),
        (
            "名,x,番,値,済\nNA,a,1,,1\n,b,2,2.5,0\n",
            CsvOptions { columns: columns("itemName,-,id,price,sold"), ..Default::default() },
        ),
    ] {
        assert_eq!(loaded(STOCK, &with(options), file), expected, "{file}");
    }
}

#[test]
fn skipping_names_what_it_drops_and_never_drops_all() {
    let how = Import { skip_unknown: true, ..into_t(FileFormat::Csv) };
    let imported = import(&mut database(STOCK), &how, "id,Wieght,Remarks\n1,2,x\n").unwrap();
    assert_says(&imported.notes.join(" "), &["\"Wieght\", \"Remarks\""]);
    let generated =
        "CREATE TABLE t (id LONG GENERATED ALWAYS AS IDENTITY, a STRING, PRIMARY KEY(id))";
    assert_says(&refusal(&mut database(generated), &how, "x,y\n1,2\n"), &["\"x\", \"y\""]);
}

#[test]
fn a_json_collection_gets_typed_values() {
    let schema = "CREATE TABLE t (id INTEGER, PRIMARY KEY(id)) AS JSON COLLECTION";
    let file = "zip,ID,kg,day,(other fields)\n007,1,2,31.01.2031,\"{\"\"n\"\":[2]}\"\n12,2,2.5,,\n";
    assert_eq!(
        loaded(schema, &into_t(FileFormat::Csv), file),
        r#"{"id":1,"day":"2031-01-31","kg":2.0,"n":[2],"zip":"007"} {"id":2,"kg":2.5,"zip":"12"}"#
    );
}
