//! Driver plans, replayed from what Oracle's proxy sent for a store of three shards. Each statement
//! must give what our own engine gives on the same rows, which `plans.sql` inserts.
//!
//! `RECORD=http://localhost:8080 cargo test --test remote plans` records anew from a store that
//! has no table `parts`. It asks for two rows at a time, so that every result has several batches.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use nosqlsh::internal::backend::Backend;
use nosqlsh::internal::syntax;
use nosqlsh::internal::wire::{self, Opcode, request, response};
use nosqlsh::{Connection, OwnedValue, Result};

use crate::{connect, proxy};

const RECORDING: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/remote/plans.json");

/// Each puts its rows in an order that leaves no tie, or else says `# any order`.
const STATEMENTS: [&str; 23] = [
    "SELECT * FROM parts # any order",
    "SELECT * FROM parts ORDER BY id",
    "SELECT id, weight FROM parts ORDER BY id DESC LIMIT 4 OFFSET 3",
    "SELECT bin, weight FROM parts ORDER BY bin, weight",
    "SELECT size FROM parts ORDER BY size",
    "SELECT id FROM parts ORDER BY size DESC, price",
    "SELECT id, made FROM parts ORDER BY made NULLS FIRST",
    "SELECT id, p.facts.grade FROM parts p ORDER BY p.facts.grade, id",
    "SELECT count(*), count(bin), sum(price), avg(bin), min(made), max(weight) FROM parts",
    "SELECT count(*), sum(bin), max(made) FROM parts WHERE id > 100",
    "SELECT min(size), max(size) FROM parts",
    "SELECT bin, count(*) AS n, max(weight) FROM parts GROUP BY bin",
    "SELECT size, count(*) FROM parts GROUP BY size",
    "SELECT p.facts.grade, sum(price) FROM parts p GROUP BY p.facts.grade # any order",
    "SELECT bin, 100 - sum(id) * 2 + 1, sum(id) / count(*) FROM parts GROUP BY bin ORDER BY sum(id)",
    "SELECT bin, count(DISTINCT size), size(array_collect(p.tags[])) FROM parts p GROUP BY bin",
    "SELECT array_collect(tags), array_collect(weight) FROM parts WHERE bin = 1 AND id < 3",
    "SELECT DISTINCT bin, size FROM parts # any order",
    "SELECT DISTINCT bin, p.facts.grade FROM parts p ORDER BY bin, p.facts.grade",
    "SELECT id FROM parts p WHERE p.tags[] >=any 's' # any order",
    "SELECT count(*) FROM parts p WHERE p.tags[] >=any 's'",
    "DECLARE $rows INTEGER; SELECT id FROM parts ORDER BY price LIMIT $rows",
    "DELETE FROM parts WHERE bin = 2",
];

type Exchanges = Arc<Mutex<BTreeMap<String, String>>>;

#[test]
fn plans_give_what_the_engine_gives() {
    let recorded_from = std::env::var("RECORD").ok();
    let exchanges = match &recorded_from {
        Some(url) => {
            fill(&mut connect(url));
            Exchanges::default()
        }
        None => recording(),
    };
    let mut cluster = connect(&replay(&exchanges, recorded_from.clone(), |_| {}));
    let mut database = Connection::in_memory();
    fill(&mut database);
    for sql in STATEMENTS {
        assert_eq!(rows(&mut cluster, sql), Ok(rows(&mut database, sql).unwrap()), "{sql}");
    }
    if recorded_from.is_some() {
        let text = serde_json::to_string_pretty(&*exchanges.lock().unwrap()).unwrap();
        std::fs::write(RECORDING, text + "\n").unwrap();
    }
}

#[test]
fn a_damaged_plan_causes_no_panic() {
    let damage = Arc::new(Mutex::new((0, 0)));
    let chosen = Arc::clone(&damage);
    let mut cluster = connect(&replay(&recording(), None, move |plan| {
        let (position, byte) = *chosen.lock().unwrap();
        match plan.get_mut(position) {
            Some(place) if byte > 0 => *place = byte,
            _ => plan.truncate(position),
        }
    }));
    let mut refused = 0;
    for position in 1..700 {
        *damage.lock().unwrap() = (position, [0, 0xff, 11, 0x82, 39][position % 5]);
        refused += usize::from(rows(&mut cluster, STATEMENTS[14]).is_err());
    }
    assert!(refused > 140, "only {refused} were refused");
}

fn recording() -> Exchanges {
    Arc::new(serde_json::from_slice(&std::fs::read(RECORDING).unwrap()).unwrap())
}

fn fill(store: &mut dyn Backend) {
    let script = include_str!("plans.sql");
    for span in syntax::statements(script) {
        store.each_row(&script[span.start..span.end], &mut |_| Ok(())).unwrap();
    }
}

fn rows(store: &mut dyn Backend, sql: &str) -> Result<Vec<String>> {
    store.bind("rows", OwnedValue::from_json("3")?);
    let mut rows = Vec::new();
    store.each_row(&format!("{sql}\n"), &mut |row| {
        rows.push(row.to_string());
        Ok(())
    })?;
    if sql.ends_with("# any order") {
        rows.sort();
    }
    Ok(rows)
}

/// A proxy that answers from `exchanges`, which it first fills from `real` if there is one.
fn replay(
    exchanges: &Exchanges,
    real: Option<String>,
    change_plan: impl Fn(&mut Vec<u8>) + Send + Sync + 'static,
) -> String {
    let (exchanges, statement) = (Arc::clone(exchanges), Mutex::new(String::new()));
    proxy::start(move |body| {
        let (name, body) = name_and_body(body, &mut statement.lock().unwrap());
        let mut exchanges = exchanges.lock().unwrap();
        if let Some(url) = &real {
            exchanges.insert(name.clone(), BASE64_STANDARD.encode(proxy::forward(url, &body)));
        }
        let Some(answer) = exchanges.get(&name) else {
            let unknown = format!("nothing is recorded for {name}");
            return Some(wire::Failure::new(wire::ErrorCode::TableNotFound, unknown).encode());
        };
        let answer = BASE64_STANDARD.decode(answer).unwrap();
        if proxy::opcode(&body) != Opcode::Prepare {
            return Some(answer);
        }
        let mut prepared: response::QueryResponse =
            wire::decode_response(&answer).unwrap().unwrap();
        prepared.driver_plan.iter_mut().for_each(|plan| change_plan(&mut plan.0));
        Some(wire::encode_response(&prepared))
    })
}

/// What a request is recorded under, and what to send to the real proxy in its place.
fn name_and_body(body: &[u8], statement: &mut String) -> (String, Vec<u8>) {
    let received = wire::decode_request(body).unwrap();
    match proxy::opcode(body) {
        Opcode::Prepare => {
            *statement = received.payload::<request::PrepareRequest>().unwrap().statement;
            (statement.trim().to_owned(), body.to_vec())
        }
        Opcode::Query => {
            let mut query: request::QueryRequest = received.payload().unwrap();
            query.limit = query.limit.and(Some(2));
            let from = query.continuation.as_ref().map(|key| BASE64_STANDARD.encode(&key.0));
            let name = format!("{} | shard {:?} from {from:?}", statement.trim(), query.shard);
            (name, wire::encode_request(&received.header, &query))
        }
        other => (format!("{other:?} {:?}", received.header.table), body.to_vec()),
    }
}
