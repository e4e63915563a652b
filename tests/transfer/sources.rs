//! Compressed files, folders and patterns, and bad rows that are set aside.

use std::fs;

use nosqlsh::internal::transfer::Compression;

use super::*;

const SCHEMA: &str = "CREATE TABLE t (id INTEGER, n INTEGER, PRIMARY KEY(id))";

fn compressed(format: FileFormat, compression: Compression, id: u32) -> Vec<u8> {
    let mut database = database(&format!("{SCHEMA}; INSERT INTO t VALUES ({id}, 5)"));
    let (selection, compression, mut file) =
        (RowSelection::Table("t".into()), Some(compression), vec![]);
    let export = Export { selection, format, compression, separator: b',', raw: false };
    export.run(&mut database, &mut file).unwrap();
    file
}

#[test]
fn compressed_text_is_read_to_its_last_member_and_checked() {
    for compression in [Compression::Gzip, Compression::Zstd] {
        for format in [FileFormat::Json, FileFormat::Csv] {
            let mut file = [1, 2].map(|id| compressed(format, compression, id)).concat();
            assert_eq!(created(&creating_t(), &file).1, r#"{"id":1,"n":5} {"id":2,"n":5}"#);
            file.pop();
            assert_says(&refusal(&mut database(SCHEMA), &into_t(format), file), &["decompress"]);
        }
    }
}

#[test]
fn a_compressed_record_has_the_limit_of_any_other() {
    let member = zstd::encode_all(&vec![b'x'; 1 << 20][..], 1).unwrap();
    let file = [zstd::encode_all(&b"#"[..], 1).unwrap(), member.repeat(1000)].concat();
    assert_says(&refusal(&mut database(SCHEMA), &into_t(FileFormat::Json), file), &["128 MiB"]);
}

#[test]
fn a_folder_or_a_pattern_is_one_import() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("Data")).unwrap();
    for (name, content) in [
        ("Data/a.csv", &b"id;n;town\n2;2,5;Cork\n"[..]),
        ("Data/b.csv.gz", &compressed(FileFormat::Csv, Compression::Gzip, 1)),
        ("Data/.hidden.csv", b"id\nx\n"),
        ("schema.ddl", b"CREATE"),
    ] {
        fs::write(folder.path().join(name), content).unwrap();
    }
    let load = |pattern: &str| {
        let (mut database, how) = (Connection::in_memory(), creating_t());
        let source =
            ImportSource::at(&folder.path().join(pattern), pattern, &how, &Default::default())?;
        import_from(&mut database, &how, &source).map(|_| printed(&mut database, "SELECT * FROM t"))
    };
    for pattern in ["", "D*/*.csv*"] {
        let expected = r#"{"id":1,"n":5.0,"town":null} {"id":2,"n":2.5,"town":"Cork"}"#;
        assert_eq!(load(pattern).unwrap(), expected);
    }
    assert_says(load("*.json").unwrap_err().message(), &["File not found: *.json"]);
    fs::write(folder.path().join("Data/c.csv"), "id,n\n3,1\n4\n").unwrap();
    assert_says(load("").unwrap_err().message(), &["c.csv, line 3"]);
}

#[test]
fn bad_rows_are_set_aside_with_their_lines() {
    let csv = "id,n\n1,1\n2,x\n3,\"3\"3\n4\n1,9\n5,5\n";
    let json = "{\"id\":1,\"n\":1}\n\n{\"id\":2,\"n\":\"x\"}\n{\"id\":3,\nnot JSON\n{\"id\":1}\n{\"id\":5,\"n\":5}";
    for (format, file, lines) in
        [(FileFormat::Csv, csv, &[3, 4, 5, 6][..]), (FileFormat::Json, json, &[3, 4, 6])]
    {
        let (mut database, how) =
            (database(SCHEMA), Import { tolerates_bad_rows: true, ..into_t(format) });
        let (imported, _, rejects) =
            import_from(&mut database, &how, &source(&how, file).unwrap()).unwrap();
        assert_eq!(printed(&mut database, "SELECT * FROM t"), r#"{"id":1,"n":1} {"id":5,"n":5}"#);
        let table = &imported.tables[0];
        assert_eq!((table.rows, table.replaced, imported.rejected), (2, 0, lines.len() as u64));
        for (entry, line) in rejects.lines().zip(lines) {
            let entry: serde_json::Value = serde_json::from_str(entry).unwrap();
            assert_eq!(entry["line"], *line, "{entry}");
            assert!(
                entry["row"].as_str().unwrap().starts_with(file.lines().nth(line - 1).unwrap())
            );
        }
        assert_says(&rejects, &["column n", "same key"]);
    }
}
