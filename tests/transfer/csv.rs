//! CSV as spreadsheets and people save it.

use nosqlsh::transfer::{CsvOptions, DateOrder, DecimalMark};

use super::*;

const STOCK: &str = "CREATE TABLE t (id INTEGER, itemName STRING, price DOUBLE, \
                     sold BOOLEAN, due TIMESTAMP(0), PRIMARY KEY(id))";
const WORDS: &str = "CREATE TABLE t (word STRING, meaning STRING, PRIMARY KEY(word))";

fn with(csv: CsvOptions) -> Import {
    Import { csv, ..into_t(Format::Csv) }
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
        assert_eq!(loaded(STOCK, &into_t(Format::Csv), file), expected, "{file}");
    }
    let utf16: Vec<u8> =
        format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_eq!(loaded(STOCK, &into_t(Format::Csv), utf16), expected);
    let named = Import { encoding: Some("EUC-JP".into()), ..into_t(Format::Csv) };
    assert_eq!(loaded(STOCK, &named, encoding_rs::EUC_JP.encode(plain).0), expected);
}

#[test]
fn a_refusal_names_the_place_and_the_cause() {
    let cases: [(&[u8], &[&str]); 11] = [
        (b"id,price\n1,2\n2,n/a\n", &["f, line 3", "column price", "\"n/a\""]),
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
        assert_says(&refusal(&mut database(STOCK), &into_t(Format::Csv), file), parts);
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
        &refusal(&mut database(WORDS), &into_t(Format::Csv), file),
        &["line 2", "-no-header"],
    );
    let count = |header| {
        let how = with(CsvOptions { header: Some(header), ..Default::default() });
        import(&mut database(WORDS), &how, file).unwrap().tables[0].rows
    };
    assert_eq!((count(true), count(false)), (1, 3));
    assert_says(&refusal(&mut database(WORDS), &into_t(Format::Csv), "a,b;c\n"), &["-separator"]);
}

#[test]
fn a_skipped_title_is_mentioned() {
    let imported =
        import(&mut database(WORDS), &into_t(Format::Csv), "Trees,\nword,meaning\na,b\n");
    assert_says(&imported.unwrap().notes.join(" "), &["Skipped", "\"Trees\""]);
}

#[test]
fn text_stays_as_it_is() {
    assert_eq!(
        loaded(WORDS, &into_t(Format::Csv), "#1,  NULL \n007,\"\"\n'tis,\n5\",\"a\r\n\"\"b\"\n"),
        r##"{"word":"#1","meaning":"  NULL "} {"word":"'tis","meaning":null} {"word":"007","meaning":""} {"word":"5\"","meaning":"a\r\n\"b"}"##
    );
}

#[test]
fn formulas_are_guarded() {
    let mut source = database(&format!("{WORDS}; INSERT INTO t VALUES (\"=1+1\", \"'@x\")"));
    let file = export(&mut source, Selection::Table("t".into()), Format::Csv).unwrap();
    assert_eq!(file, "\"word\",\"meaning\"\n\"'=1+1\",\"''@x\"\n");
    assert_eq!(loaded(WORDS, &into_t(Format::Csv), &file), r#"{"word":"=1+1","meaning":"'@x"}"#);
    let raw = with(CsvOptions { raw: true, ..Default::default() });
    assert_eq!(loaded(WORDS, &raw, &file), r#"{"word":"'=1+1","meaning":"''@x"}"#);
}

#[test]
fn a_json_collection_takes_other_columns_as_text() {
    let schema = "CREATE TABLE t (id INTEGER, PRIMARY KEY(id)) AS JSON COLLECTION";
    let file = "zip,ID,(other fields)\n007,1,\"{\"\"n\"\":[2]}\"\n,2,\n";
    let mut database = database(schema);
    import(&mut database, &into_t(Format::Csv), file).unwrap();
    let query = "SELECT id, t.zip, t.n FROM t t";
    assert_eq!(
        printed(&mut database, query),
        r#"{"id":1,"zip":"007","n":[2]} {"id":2,"zip":null,"n":null}"#
    );
}
