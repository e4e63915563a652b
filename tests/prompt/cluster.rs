//! The questions before a change, and the prompt on a cluster, for which `nosqlsh serve` stands in.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

use tempfile::tempdir;

use crate::terminal::{CTRL_C, READING, TABLE, Terminal, run, sized};

struct Server {
    child: Child,
    url: String,
}

impl Server {
    fn start(home: &Path) -> Self {
        let mut command = sized(home, 80, &["serve", ":memory:", "--port", "0"]);
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Server { child, url: line.split_whitespace().last().unwrap().to_owned() }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

#[test]
fn the_prompt_shows_the_host_of_a_cluster() {
    let home = tempdir().unwrap();
    let server = Server::start(home.path());
    let mut terminal = Terminal::open(home.path());
    terminal.enter(&format!("connect -endpoint {}", server.url));
    let host = server.url.trim_start_matches("http://");
    assert!(terminal.expect("sql-> ").ends_with(&format!("{host} ")));
    terminal.enter("connect -file db");
    assert!(!terminal.expect("sql-> ").contains(host));
}

#[test]
fn destruction_on_a_cluster_needs_a_yes() {
    let home = tempdir().unwrap();
    let server = Server::start(home.path());
    let mut terminal = Terminal::plain(sized(home.path(), 80, &["--endpoint", &server.url]));
    terminal.enter(&format!("{TABLE} INSERT INTO users VALUES (1, 'one');"));
    assert!(terminal.enter("DELETE FROM users WHERE id = 2;").contains("\"numRowsDeleted\":0"));
    for (statement, answer) in [
        ("DROP TABLE users;", "\r"),
        ("/* WHERE */ delete from users;", "no\r"),
        ("ALTER TABLE users (DROP info);", CTRL_C),
    ] {
        terminal.press(statement).press("\r").expect("? [y/N] ");
        assert!(terminal.press(answer).expect(READING).contains("was not run"));
    }
    assert!(terminal.enter("SELECT info FROM users;").contains("one"));
    terminal.press("DROP TABLE users;\r").expect("Drop this table and its rows on 127.0.0.1:");
    assert!(terminal.enter("y").contains("completed successfully"));

    let mut terminal = Terminal::open(home.path());
    terminal.enter(TABLE);
    assert!(terminal.enter("DROP TABLE users;").contains("completed successfully"));
}

#[test]
fn an_apply_asks_first_and_on_a_cluster_goes_on_where_it_failed() {
    let home = tempdir().unwrap();
    let server = Server::start(home.path());
    let succeeds = |arguments: &[&str]| {
        let mut command = sized(home.path(), 80, arguments);
        command.stdin(Stdio::null()).output().unwrap().status.success()
    };
    let rows = format!("{TABLE} INSERT INTO users VALUES (1, {{'n': 'one'}})");
    assert!(succeeds(&[&server.url, "-c", &rows]));
    let schema = format!(
        "CREATE TABLE a (k LONG, PRIMARY KEY(k)); {TABLE} CREATE INDEX i ON users (info.n AS LONG)"
    );
    std::fs::write(home.path().join("new.sql"), schema).unwrap();
    let apply = |question: &str, answer: &str, outcome: &str| {
        let mut terminal =
            Terminal::start(sized(home.path(), 80, &["diff", &server.url, "new.sql", "--apply"]));
        assert!(terminal.expect(question).contains("CREATE INDEX i"));
        terminal.press(answer).expect(outcome);
        terminal.exit_status()
    };
    assert_eq!(apply("Apply 2 statements", "\r", "nothing was applied"), 1);
    assert_eq!(apply("Apply 2 statements", "y\r", "statement 2 of 2 failed"), 1);
    assert!(succeeds(&[&server.url, "-c", "DELETE FROM users"]));
    assert_eq!(apply("Apply 1 statement", "y\r", "Applied"), 0);
    assert!(succeeds(&["diff", &server.url, "new.sql", "--exit-code"]));
}

#[test]
fn a_plan_is_not_applied_to_a_schema_that_changed_during_the_question() {
    let home = tempdir().unwrap();
    std::fs::write(home.path().join("new.sql"), TABLE).unwrap();
    let mut terminal =
        Terminal::start(sized(home.path(), 80, &["diff", "db", "new.sql", "--apply"]));
    terminal.expect("[y/N]");
    run(home.path(), "CREATE TABLE other (k LONG, PRIMARY KEY(k))");
    terminal.press("y\r").expect("has changed meanwhile");
    assert_eq!(terminal.exit_status(), 1);
}
