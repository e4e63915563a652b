//! What results and errors look like on a terminal.

use std::fs;

use tempfile::tempdir;

use crate::terminal::{READING, TABLE, Terminal, program, run, sized};

#[test]
fn colour_respects_no_color() {
    let home = tempdir().unwrap();
    let coloured =
        |mut terminal: Terminal| terminal.enter("select 'x' from ghost;").contains("\x1b[0m");
    assert!(coloured(Terminal::running(program(home.path()))));
    assert!(!coloured(Terminal::open(home.path())));
}

#[test]
fn json_is_coloured_and_what_an_error_repeats_is_dim() {
    let home = tempdir().unwrap();
    run(home.path(), &format!("{TABLE} INSERT INTO users VALUES (1, 'one')"));
    let mut terminal = Terminal::running(program(home.path()));
    let shown = terminal.enter("SELECT info FROM users;");
    assert!(shown.contains("{\x1b[36m\"info\"\x1b[0m:\x1b[32m\"one\"\x1b[0m}"), "{shown:?}");
    assert!(terminal.enter("DESC AS JSON TABLE users;").contains("\x1b[36m\"shardKey\""));
    let shown = terminal.enter("DROP TABLE;");
    assert!(shown.contains("\x1b[2mError handling command DROP TABLE:\x1b[0m "), "{shown:?}");
    assert!(shown.contains("\x1b[2mrule stack: ["), "{shown:?}");
    assert!(console::strip_ansi_codes(&shown).contains("command DROP TABLE: Error: at (1, "));
}

#[test]
fn descriptions_fit_the_terminal() {
    let home = tempdir().unwrap();
    run(
        home.path(),
        "CREATE TABLE customers (
           customerNumber LONG GENERATED ALWAYS AS IDENTITY,
           status ENUM(prospect, active, suspended, closed) NOT NULL DEFAULT prospect
             COMMENT 'Where the customer stands with the billing department',
           address RECORD(street STRING, city STRING), PRIMARY KEY(customerNumber));
         CREATE INDEX byCityAndStatus ON customers (address.city, status)",
    );
    for columns in [60, 100, 200] {
        let mut terminal = Terminal::plain(sized(home.path(), columns, &["db"]));
        for (statement, words) in [
            ("DESC TABLE customers;", &["customerNumber", "shardKey", "identity", "billing"][..]),
            ("DESC TABLE customers (status);", &["status", "prospect"]),
            ("DESC INDEX byCityAndStatus ON customers;", &["byCityAndStatus", "address.city"]),
        ] {
            let shown = terminal.enter(statement);
            let drawn: Vec<_> = shown.lines().filter(|line| line.starts_with('│')).collect();
            assert!(
                drawn.iter().all(|it| it.trim_end().chars().count() <= columns.into()),
                "{shown}"
            );
            assert!(words.iter().all(|word| drawn.concat().contains(word)), "{shown}");
        }
    }
}

fn insert_users(count: usize) -> String {
    let row = |id| format!("INSERT INTO users VALUES ({id}, '{}');", "x".repeat(50));
    TABLE.to_owned() + &(0..count).map(row).collect::<String>()
}

#[test]
fn only_a_long_result_goes_to_the_pager_and_all_of_it() {
    let home = tempdir().unwrap();
    run(home.path(), &insert_users(99));
    let mut command = program(home.path());
    command.env("PAGER", "cat > paged");
    let mut terminal = Terminal::plain(command);
    assert!(terminal.enter("SELECT id FROM users LIMIT 40;").contains("40 rows returned"));
    assert!(!home.path().join("paged").exists());
    assert!(!terminal.enter("SELECT id FROM users;").contains("\"id\""));
    let rows: String = (0..99).map(|id| format!("{{\"id\":{id}}}\n")).collect();
    assert_eq!(
        fs::read_to_string(home.path().join("paged")).unwrap(),
        rows + "\n99 rows returned\n"
    );
    terminal.enter("page off");
    assert!(terminal.enter("SELECT id FROM users;").contains("99 rows returned"));
}

#[test]
fn leaving_the_pager_ends_the_result_and_not_the_session() {
    let home = tempdir().unwrap();
    run(home.path(), &insert_users(9000));
    let mut command = program(home.path());
    command.env("PAGER", "head -n 1; read key < /dev/tty");
    let mut terminal = Terminal::plain(command);
    terminal.press("SELECT * FROM users;\r").expect("{\"id\":0,");
    assert!(!terminal.press("q\r").expect(READING).contains("Error"));
    terminal.press("SELECT id FROM users LIMIT 60;\r").expect("{\"id\":0}");
    run(home.path(), "DELETE FROM users WHERE id = 1");
    terminal.press("q\r").expect(READING);
    terminal.quit();
}

#[test]
fn without_less_a_long_result_is_printed() {
    let home = tempdir().unwrap();
    run(home.path(), &insert_users(99));
    let mut command = program(home.path());
    command.env_remove("PAGER").env("PATH", home.path());
    let shown = Terminal::plain(command).enter("SELECT id FROM users;");
    assert_eq!(shown.matches("{\"id\":").count(), 99);
}
