//! Bulk changes that split, join and remove many blocks at once.

use std::collections::BTreeMap;

use nosqlsh::Connection;
use redb::{ReadableDatabase, ReadableTableMetadata};

use crate::support::{Folder, Random, answer, once_free, run};

/// The length of `pad` by key.
type Model = BTreeMap<usize, usize>;

const TABLE: &str = "CREATE TABLE t (k INTEGER, pad STRING, PRIMARY KEY (k))";
const KEYS: usize = 400;

/// Fills or empties a range of keys, which often reaches an end of the table.
fn change(connection: &mut Connection, model: &mut Model, random: &mut Random) {
    let start = random.below(KEYS).saturating_sub(KEYS / 4);
    let keys = start..KEYS.min(start + random.below(2 * KEYS));
    let step = *random.pick(&[1, 1, 2, 30]);
    if random.below(2) == 0 {
        let (range, spares) = (format!("k >= {start} AND k < {}", keys.end), step > 1);
        let except = if spares { format!("AND k / {step} * {step} != k") } else { String::new() };
        run(connection, &format!("DELETE FROM t WHERE {range} {except}"));
        return model.retain(|k, _| !keys.contains(k) || spares && k.is_multiple_of(step));
    }
    let most = *random.pick(&[20, 600, 600, 6000]);
    for k in keys.step_by(step) {
        let length = random.below(most);
        run(connection, &format!("UPSERT INTO t VALUES ({k}, '{}')", "x".repeat(length)));
        model.insert(k, length);
    }
}

#[track_caller]
fn assert_holds(connection: &mut Connection, model: &Model) {
    let mut rows = Vec::from_iter(model.iter().map(|(k, n)| format!(r#"{{"k":{k},"n":{n}}}"#)));
    for order in ["ASC", "DESC"] {
        let sql = format!("SELECT k, length(pad) AS n FROM t ORDER BY k {order}");
        assert_eq!(answer(connection, &sql).unwrap(), rows);
        rows.reverse();
    }
}

#[test]
fn random_bulk_changes_agree_with_a_model_and_can_be_rolled_back() {
    let (folder, mut model, mut random) = (Folder::new(), Model::new(), Random(1));
    let mut connection = folder.database();
    run(&mut connection, TABLE);
    for _ in 0..60 {
        let mut transaction = connection.transaction().unwrap();
        let (mut inner, mut undone) = (transaction.transaction().unwrap(), model.clone());
        change(&mut inner, &mut undone, &mut random);
        assert_holds(&mut inner, &undone);
        inner.rollback().unwrap();
        change(&mut transaction, &mut model, &mut random);
        transaction.commit().unwrap();
        assert_holds(&mut connection, &model);
    }
    assert_eq!(connection.verify().unwrap().descriptions, [""; 0]);
}

#[test]
fn rows_that_all_grow_a_little_do_not_double_the_blocks() {
    let folder = Folder::new();
    let fill = |length: usize| {
        let upsert = |k| format!("UPSERT INTO t VALUES ({k}, '{}');", "x".repeat(length));
        folder.sql(&String::from_iter((0..2000).map(upsert)));
        let file = once_free(|| redb::ReadOnlyDatabase::open(folder.path("db")));
        let rows = redb::TableDefinition::<&[u8], &[u8]>::new("rows :t");
        let snapshot = file.begin_read().unwrap();
        snapshot.open_table(rows).unwrap().len().unwrap()
    };
    folder.sql(TABLE);
    let (before, after) = (fill(100), fill(110));
    assert!(before > 40 && after < before * 5 / 4, "{before} blocks became {after}");
}
