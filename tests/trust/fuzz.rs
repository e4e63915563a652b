//! Mutation fuzzing. An input whose outcome is of a new kind is kept, and mutated further.
//!
//! Each target tries a few inputs in an ordinary run. With `FUZZ_SEED` set, it goes on until it is
//! stopped, and prints each finding.

use std::collections::HashSet;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};

use nosqlsh::RowBatch;
use nosqlsh::internal::codec::Row;
use nosqlsh::internal::functions::CallContext;
use nosqlsh::internal::output::Palette;
use nosqlsh::internal::output::report::Report;
use nosqlsh::internal::syntax::scanner::Tokens;
use nosqlsh::internal::syntax::{Splitter, continuations};
use nosqlsh::internal::transfer::{Export, FileFormat, Import, ImportSource, RowSelection};
use nosqlsh::internal::value::{Arena, compare, encoding, ordered};
use nosqlsh::{Connection, Error, ErrorKind, Location, Result};

use crate::support::{Random, answer, project_file, run, setting, statements, still};

const QUICK_INPUTS: usize = 400;
const LONGEST_INPUT: usize = 2000;
const MAKE: &str = include_str!("format/make.sql");

/// Pieces that lie on the edges of the grammar and of the types, parted by `~`.
const EDGES: &str = "0~-1~2147483647~-2147483648~9223372036854775807~-9223372036854775808~1e308~\
    1e-320~1e99999N~-0.0~0.5~NULL~null~true~''~\"\"~'~\"~\\~\\u~\\ud800~é~😀~İ~\u{feff}~\0~\r\n~\n~;~,~\t~\
    (~)~[~]~{~}~[]~{}~[:]~/*~*/~/*+~//~#~$~?~$element~$pos~$key~$value~.keys()~.values()~*~/~ div ~||~\
    '9999-12-31T23:59:59.999999999'~'-6383-01-01'~31/12/99~1.234,5~NaN~Infinity~=1+1~sep=;\n";

fn fuzz(mut inputs: Vec<Vec<u8>>, mut target: impl FnMut(&[u8]) -> String) {
    let seed = setting("FUZZ_SEED");
    let (mut random, mut outcomes) = (Random(seed.unwrap_or(0) as u64), HashSet::new());
    let edges: Vec<_> = EDGES.split('~').collect();
    let originals = inputs.len();
    for tried in 1..=seed.map_or(QUICK_INPUTS, |_| usize::MAX) {
        let among = *random.pick(&[originals, inputs.len()]);
        let mut input = random.pick(&inputs[..among]).clone();
        for _ in 0..*random.pick(&[1, 1, 1, 2, 2, 3, 6]) {
            let (other, edge) = (random.pick(&inputs), random.pick(&edges));
            mutate(&mut input, other, edge.as_bytes(), &mut random);
        }
        input.truncate(LONGEST_INPUT);
        match catch_unwind(AssertUnwindSafe(|| target(&input))) {
            Ok(outcome) => inputs.extend(outcomes.insert(outcome).then_some(input)),
            Err(_) if seed.is_some() => eprintln!("finding: {}", input.escape_ascii()),
            Err(_) => panic!("finding: {}", input.escape_ascii()),
        }
        if tried % 5000 == 0 {
            eprintln!("{tried} inputs, {} outcomes", outcomes.len());
        }
    }
    assert!(outcomes.len() > 5, "the inputs hardly reach the target");
}

fn mutate(input: &mut Vec<u8>, other: &[u8], edge: &[u8], random: &mut Random) {
    let (place, borrowed) = (some_tokens(input, random), &other[some_tokens(other, random)]);
    let at = random.below(input.len());
    let (place, new) = match random.below(12) {
        0..=3 => (place, borrowed.to_vec()),
        4 => (place.end..place.end, borrowed.to_vec()),
        5 | 6 => (place, edge.to_vec()),
        7 => (at..at, edge.to_vec()),
        8 => (place, Vec::new()),
        9 => (place.clone(), input[place].repeat(*random.pick(&[2, 3, 130]))),
        10 => (at..input.len().min(at + 1), vec![random.next() as u8]),
        _ => (at..input.len(), other[random.below(other.len())..].to_vec()),
    };
    input.splice(place, new);
}

fn some_tokens(text: &[u8], random: &mut Random) -> std::ops::Range<usize> {
    let spans: Vec<_> = Tokens::new(text).significant().map(|token| token.span).collect();
    let first = random.below(spans.len());
    let last = spans.get(first + random.pick(&[0, 0, 0, 0, 1, 2, 3, 5])).or(spans.last());
    last.map_or(0..0, |last| spans[first].start..last.end)
}

/// The statements of the docs and of the test scripts.
fn sample_statements() -> Vec<Vec<u8>> {
    let mut folders = vec![project_file("docs"), project_file("tests")];
    let mut samples = Vec::new();
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let text = || fs::read_to_string(&path).unwrap();
            let script: String = match path.extension().and_then(|it| it.to_str()) {
                Some("sql") => text(),
                Some("md") => {
                    text().split("```").filter_map(|it| it.strip_prefix("sql\n")).collect()
                }
                _ => String::new(),
            };
            samples.extend(statements(&script).map(|sql| sql.as_bytes().to_vec()));
            folders.extend(path.is_dir().then_some(path));
        }
    }
    samples.sort();
    samples
}

fn filled() -> Connection {
    let mut database = Connection::with_options(Location::Memory, still());
    database.begin_group();
    run(&mut database, MAKE);
    database.commit_group().unwrap();
    database
}

/// The sort of an outcome, without the names and numbers in its message.
fn outcome<T>(result: Result<T>, text: &str) -> String {
    let Err(error) = result else { return String::new() };
    assert_ne!(error.kind(), ErrorKind::Corrupt, "{error}");
    Report::new(&error, text, None).full(Palette::default(), 80);
    gist(&error)
}

fn gist(error: &Error) -> String {
    let is_plain = |word: &&str| word.len() > 3 && word.bytes().all(|it| it.is_ascii_lowercase());
    let words = error.message().split(' ').filter(is_plain).take(5);
    words.chain(error.rule_stack().last().map(String::as_str)).collect()
}

#[test]
fn scanner() {
    fuzz(sample_statements(), |input| {
        let tokens: Vec<_> = Tokens::new(input).collect();
        let covered: Vec<_> = tokens.iter().map(|it| &input[it.span.start..it.span.end]).collect();
        assert_eq!(covered.concat(), input);
        let mut splitter = Splitter::default();
        let in_pieces = [input.len() / 3, input.len() / 2, input.len()]
            .into_iter()
            .find_map(|length| splitter.find_end(&input[..length]));
        assert_eq!(in_pieces, Splitter::default().find_end(input));
        let text = String::from_utf8_lossy(input);
        assert_eq!(Tokens::new(&*text).map(|it| it.text(&text)).collect::<String>(), text);
        assert!(statements(&text).all(|sql| !sql.is_empty()));
        format!("{:?}", tokens.iter().rev().take(4).map(|it| it.kind).collect::<Vec<_>>())
    });
}

#[test]
fn a_last_form_feed_is_not_an_empty_statement() {
    assert_eq!(Vec::from_iter(statements("a;\n \x0c\n")), ["a", "\x0c"]);
}

#[test]
fn parser_and_engine() {
    let mut samples = sample_statements();
    let on_every = statements(include_str!("format/read.sql")).chain(statements(ON_EVERY));
    samples.extend(on_every.flat_map(|sql| vec![sql.as_bytes().to_vec(); 12]));
    let (mut database, mut tried) = (filled(), 0);
    fuzz(samples, |input| {
        tried += 1;
        if tried % 1000 == 0 {
            database = filled();
        }
        let sql = String::from_utf8_lossy(input);
        if tried % 16 == 0 {
            continuations(&sql);
        }
        outcome(answer(&mut database, &sql), &sql)
    });
}

/// Statements whose mutations mostly still name something that exists.
const ON_EVERY: &str = r#"
    SELECT id + big * 2, -single / wide, exact div 3, name || 1 FROM every ORDER BY exact DESC NULLS LAST, 1 LIMIT 2 OFFSET 1;
    SELECT size, count(*), sum(exact), avg(wide), min(at), array_collect(DISTINCT e.doc.n) FROM every e GROUP BY size;
    SELECT DISTINCT $t, e.list[1:2], e.list[$element > $pos], e.dict.keys($value < 0) FROM every e, e.doc.tags[] $t;
    SELECT CASE WHEN e.doc.n IS OF TYPE (NUMBER+) THEN cast(e.doc.n AS LONG) ELSE [e.rec, {name: at}] END FROM every e;
    SELECT timestamp_add(at, "1 month"), timestamp_round(at, "week"), timestamp_bucket(at, "5 days", at), timestamp_diff(at, "2020-01-01"), format_timestamp(at, "yyyy-MM-dd HH z", "UTC"), extract(year FROM at) FROM every;
    SELECT substring(name, 1, 2), trim(name, "both", "a"), index_of(name, "a", 1), replace(name, "a", "b"), regex_like(name, ".*a", "i"), reverse(upper(name)) FROM every;
    SELECT round(wide, 2), trunc(exact, 1), power(big, 2), abs(id), ceil(exact), log(2, 8), seq_transform(e.list[], $ * 2), seq_sum(e.list[]), size(e.list) FROM every e;
    SELECT * FROM every e WHERE (id, name) IN ((1, "a"), (2, NULL)) OR big BETWEEN 1 AND 2.5 AND NOT EXISTS e.doc.s AND exact IN e.list[];
    SELECT * FROM shop:keyed WHERE i = 300 AND l >= 0 AND f < 1 AND t > "2020-01-01" ORDER BY i DESC, l DESC;
    SELECT * FROM every e LEFT OUTER JOIN every.child c ON e.id = c.id AND c.n > 1;
    UPDATE every e SET e.list[0] = $ + 1, ADD e.list 1 2, PUT e.dict {"z": 1}, REMOVE e.doc.tags[0], SET TTL 3 DAYS WHERE id = 1 RETURNING *;
    UPDATE documents d JSON MERGE d WITH PATCH {"name": null, "a": {"b": 1}} WHERE id = 1;
    UPSERT INTO every (id, exact, at, list, rec, doc) VALUES (3, 1.5, "2020-01-01", [1], {"a": 1}, {"n": 2, "tags": [1]});
    DELETE FROM every.child WHERE id = 1 AND n > 5 RETURNING part;
    ALTER TABLE every (ADD rec.d MAP(RECORD(x INTEGER DEFAULT 1)), DROP later);
    CREATE INDEX more ON every (length(name), doc.deep.er[] AS ANYATOMIC, id)"#;

#[test]
fn importers() {
    const TARGETS: [&str; 4] = ["every", "shop:keyed", "documents", "counted"];
    let (mut database, mut samples) = (filled(), Vec::new());
    for (table, name) in TARGETS.iter().enumerate() {
        for (format, separator) in
            [(FileFormat::Json, b','), (FileFormat::Csv, b','), (FileFormat::Csv, b';')]
        {
            let mut file = vec![2 * table as u8 + u8::from(format == FileFormat::Csv), b' '];
            let selection = RowSelection::Table(name.to_string());
            Export { selection, format, compression: None, separator, raw: false }
                .run(&mut database, &mut file)
                .unwrap();
            samples.push(file);
        }
    }
    samples.push(
        b"\x01 id;wide;at;flag\r\n1;1.234,50;31.12.2020 10:00;WAHR\r\n2;-3 %;1/2/2021;no".into(),
    );
    samples.push(b"\x01 \xff\xfei\0d\0\t\0n\0a\0m\0e\0\n\x001\0\t\0a\0".into());
    samples.push(b"\x04 Table: documents\n[{\"id\": 1},\n{\"id\": 2, \"a\": \"\\u00e9\"}]".into());
    let mut tried = 0;
    fuzz(samples, |input| {
        tried += 1;
        if tried % 2000 == 0 {
            database = filled();
        }
        let Some(([choice, _], mut file)) = input.split_first_chunk() else { return String::new() };
        let import = Import {
            table: Some(TARGETS[usize::from(choice / 2 % 4)].to_owned()),
            format: Some([FileFormat::Json, FileFormat::Csv][usize::from(choice % 2)]),
            tolerates_bad_rows: tried % 3 == 0,
            skip_unknown: tried % 2 == 0,
            ..Import::default()
        };
        let mut run = |source| {
            let creating = Import {
                table: Some("new".into()),
                create: Some(Default::default()),
                ..import.clone()
            };
            let _ = creating.propose(&mut database, &source, &mut |_| {});
            import.run(&mut database, &source, None, &mut std::io::sink(), &mut |_| {})
        };
        outcome(
            ImportSource::spool(&mut file, "f", &import, &Default::default()).and_then(&mut run),
            "",
        )
    });
}

#[test]
fn row_decoder() {
    let (mut database, mut samples) = (filled(), Vec::new());
    let tables = ["every", "shop:keyed", "documents"].map(|name| {
        let rows = database.execute(&format!("SELECT * FROM {name}")).unwrap();
        let mut batch = RowBatch::default();
        let encode = |load: &mut nosqlsh::Load<'_>| {
            let table = load.table(name)?;
            let mut builder = table.builder();
            rows.into_rows().try_for_each(|row| builder.add_document(row?.get(), &mut batch))?;
            table.finish()
        };
        database.load(encode).unwrap();
        samples.extend(batch.iter().map(|it| [&[it.key.len() as u8], it.key, it.payload].concat()));
        database.table(name).unwrap()
    });
    let mut random = Random(1);
    fuzz(samples.clone(), |input| {
        // Most insertions only shift the offsets, so half of the rows keep their length.
        let mut bytes = random.pick(&samples).clone();
        for byte in input.iter().rev().take(2) {
            let at = random.below(bytes.len());
            bytes[at] = byte ^ (random.next() & random.next()) as u8;
        }
        let mut body = if input.len() % 2 == 0 { input } else { &bytes };
        let row = Row { key: encoding::read_sized(&mut body).unwrap_or_default(), body };
        let arena = Arena::new();
        let mut read = vec![row.header().is_ok()];
        for table in &tables {
            for column in table.columns.iter().chain(table.document()) {
                let value = row.column(column, &arena);
                read.push(value.as_ref().is_ok_and(|value| encoding::is_well_formed(*value)));
                if let Ok(value) = value {
                    ordered::write(value, &mut value.to_string().into_bytes());
                    assert!(compare::order(value, value).is_eq());
                }
            }
            for index in &table.indexes {
                let context = CallContext {
                    arena: &arena,
                    now_millis: 0,
                    arithmetic: Default::default(),
                    canceller: None,
                };
                read.push(
                    nosqlsh::internal::eval::index_entries(table, index, row, &context).is_ok(),
                );
            }
        }
        format!("{read:?}")
    });
}
