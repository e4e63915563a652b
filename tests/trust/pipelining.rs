//! A long script prints the same and leaves the same, whether or not a second thread works ahead.

use crate::support::{Ended, Folder, Random};

const SCHEMA: &str = "CREATE TABLE u (id INTEGER, n INTEGER, PRIMARY KEY (id));
    CREATE TABLE u.o (no INTEGER, n INTEGER, note STRING, PRIMARY KEY (no)); CREATE INDEX by_n ON u.o (n);\n";

const USUAL: [&str; 12] = [
    "INSERT INTO u VALUES (K, N) RETURNING n",
    "UPSERT INTO u.o VALUES (K, S, N, 'some text that fills the blocks')",
    "UPSERT INTO u.o VALUES (K, N, N, NULL)",
    "UPDATE u SET n = n + N WHERE id = K RETURNING n",
    "UPDATE u.o SET n = n + 1 WHERE id = K",
    "DELETE FROM u.o WHERE id = K AND no = S",
    "DELETE FROM u.o WHERE id = K AND no > N RETURNING no",
    "SELECT * FROM u.o WHERE id = K",
    "SELECT no FROM u.o WHERE id = K ORDER BY id DESC, no DESC LIMIT 2",
    "SELECT id, no FROM u.o WHERE n = N ORDER BY id, no",
    "SELECT n FROM u WHERE id = K",
    "DELETE FROM u WHERE id = K",
];

const RARE: [&str; 7] = [
    "SELECT id, n FROM u WHERE id IN (K, S, N)",
    "SELECT count(*), sum(o.n) FROM u, u.o o WHERE u.id = o.id",
    "DELETE FROM u.o WHERE id > K AND n = N",
    "UPDATE u SET n = n / 0 WHERE id = K",
    "ALTER TABLE u (ADD cN LONG)",
    "INSERT INTO u VALUES (K, 'N!')",
    "mode csv",
];

fn script(random: &mut Random, statements: usize, rarity: usize) -> String {
    let statement = |_| {
        let form =
            *if random.below(rarity) == 0 { random.pick(&RARE) } else { random.pick(&USUAL) };
        let words = form.split_inclusive([' ', ',', '(', ')', '!']).map(|word| {
            let bound = [('K', 150), ('S', 4), ('N', 90)].into_iter().find(|(hole, _)| {
                word.trim_end_matches([' ', ',', '(', ')', '!']).trim_start_matches(['c', '\''])
                    == hole.to_string()
            });
            bound.map_or(word.to_owned(), |(hole, bound)| {
                word.replace(hole, &random.below(bound).to_string())
            })
        });
        String::from_iter(words) + ";\n"
    };
    (0..statements).map(statement).collect()
}

#[test]
fn a_second_thread_changes_no_answer() {
    let mut random = Random(1);
    let scripts = [
        SCHEMA.to_owned() + &script(&mut random, 2500, usize::MAX),
        script(&mut random, 2500, usize::MAX),
        format!("begin\n{}rollback\n", script(&mut random, 2500, usize::MAX)),
        script(&mut random, 3000, 300) + "SELECT * FROM u; SELECT * FROM u.o; verify",
    ];
    let [alone, pipelined] = ["1", "2"].map(|threads| {
        let folder = Folder::new();
        scripts.clone().map(|script| {
            std::fs::write(folder.path("script"), script).unwrap();
            let arguments = ["db", "--keep-going", "--threads", threads, "-f", "script"];
            let Ended { code, out, errors } = Ended::of(folder.start(&arguments));
            (code, out, errors)
        })
    });
    assert!(alone[..3].iter().all(|(code, ..)| *code == Some(0)), "{:?}", alone[0].2);
    assert!(alone[3].1.contains("The database is sound"));
    assert!(alone == pipelined);
}
