//! The prompt, driven through a pseudo-terminal.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may fail as tests do")]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use rexpect::session::{PtySession, spawn_command};
use tempfile::tempdir;

const PATIENCE_MS: u64 = 60_000;
const UP: &str = "\x1b[A";
const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";

/// The line editor turns bracketed paste on when it starts to read keys.
const READING: &str = "\x1b[?2004h";

const TABLE: &str = "CREATE TABLE users (id INTEGER, info JSON, PRIMARY KEY(id));";

struct Terminal(PtySession);

fn program(home: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_nosqlsh"));
    command.arg("db").current_dir(home).env_clear().env("HOME", home).env("TERM", "xterm");
    command
}

impl Terminal {
    fn open(home: &Path) -> Self {
        let mut command = program(home);
        command.env("NO_COLOR", "1");
        Terminal::running(command)
    }

    fn running(command: Command) -> Self {
        let mut terminal = Terminal(spawn_command(command, Some(PATIENCE_MS)).unwrap());
        terminal.expect(READING);
        terminal.expect("sql-> ");
        terminal
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
        self
    }

    /// Waits for `text`, and returns what came before it.
    fn expect(&mut self, text: &str) -> String {
        self.0.exp_string(text).unwrap()
    }

    /// Presses `keys` and Enter, and returns all that is shown up to the next prompt.
    fn enter(&mut self, keys: &str) -> String {
        self.press(keys).press("\r").expect(READING)
    }

    fn quit(mut self) {
        self.press(CTRL_D).0.exp_eof().unwrap();
        let status = self.0.process().wait().unwrap();
        assert!(matches!(status, rexpect::process::WaitStatus::Exited(_, 0)), "{status:?}");
    }
}

fn run(home: &Path, script: &str) {
    fs::write(home.join("script.sql"), script).unwrap();
    assert!(program(home).args(["-f", "script.sql"]).output().unwrap().status.success());
}

#[test]
fn a_statement_of_several_lines_is_run_and_recalled_as_one() {
    let home = tempdir().unwrap();
    let mut terminal = Terminal::open(home.path());
    terminal.press("CREATE TABLE t (\r").expect("end with ;");
    assert!(terminal.enter("k INTEGER,\rPRIMARY KEY(k));").contains("completed successfully"));
    assert!(terminal.enter(UP).contains("Error handling command CREATE TABLE t (\r\nk INTEGER,"));
    assert!(terminal.enter("show tables").contains("  t\r\n"));
    terminal.quit();
}

#[test]
fn a_paste_runs_up_to_its_first_error() {
    let home = tempdir().unwrap();
    let mut terminal = Terminal::open(home.path());
    let shown = terminal
        .enter(&format!("\x1b[200~{TABLE}\r\tselect nope from users;\rmode csv\r\x1b[201~"));
    assert!(shown.contains("completed successfully") && shown.contains("were not run"), "{shown}");
    assert!(terminal.enter("mode").contains("mode is JSON"));
}

#[test]
fn tab_completes_from_what_another_process_wrote() {
    let home = tempdir().unwrap();
    let mut terminal = Terminal::open(home.path());
    terminal.enter(TABLE);
    run(home.path(), r#"INSERT INTO users VALUES (7, {"nickname": "Bo"})"#);
    let shown = terminal.enter("sel\tid fro\tus\t u whe\tu.inf\t.n\t = 'Bo';");
    assert!(shown.contains(r#"{"id":7}"#), "{shown}");
}

#[test]
fn a_busy_file_holds_up_neither_tab_nor_ctrl_c() {
    let home = tempdir().unwrap();
    let mut holder = nosqlsh::Connection::open(home.path().join("db"));
    holder.execute(TABLE.trim_end_matches(';')).unwrap();
    let started = std::time::Instant::now();
    let mut terminal = Terminal::open(home.path());
    terminal.press("SELECT * FROM us\ters;\r").expect("Ctrl-C cancels");
    assert!(terminal.press(CTRL_C).expect(READING).contains("cancelled"));
    assert!(started.elapsed() < holder.options().busy_timeout);
}

#[test]
fn ctrl_c_clears_the_line_and_never_quits() {
    let home = tempdir().unwrap();
    let mut terminal = Terminal::open(home.path());
    for typed in ["", "DROP TABLE\rusers"] {
        terminal.press(typed).press(CTRL_C).expect(READING);
    }
    assert!(terminal.enter("version").contains("Client version"));
    terminal.quit();
}

#[test]
fn ctrl_c_cancels_a_running_statement() {
    let home = tempdir().unwrap();
    run(home.path(), &format!("{TABLE} INSERT INTO users VALUES (1, [{}0])", "0,".repeat(3000)));
    let mut terminal = Terminal::open(home.path());
    let endless = "SELECT count(*) FROM users u, u.info[] $a, u.info[] $b, u.info[] $c;\r";
    terminal.press(endless).expect("Ctrl-C cancels");
    assert!(terminal.press(CTRL_C).expect(READING).contains("cancelled"));
    assert!(terminal.enter("SELECT id FROM users;").contains(r#"{"id":1}"#));
}

#[test]
fn the_history_lasts_is_private_and_holds_no_password() {
    let home = tempdir().unwrap();
    let mut terminal = Terminal::open(home.path());
    terminal.enter("mode csv");
    terminal.enter("CREATE USER ana IDENTIFIED BY 'hunter2';");
    assert!(!terminal.enter("history").contains("hunter2"));
    terminal.quit();
    let data =
        if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/share" };
    let file = home.path().join(data).join("nosqlsh/history");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(!fs::read_to_string(file).unwrap().contains("hunter2"));
    assert!(Terminal::open(home.path()).enter(&UP.repeat(2)).contains("mode is CSV"));
}

#[test]
fn a_long_result_pauses_until_it_is_dismissed() {
    let home = tempdir().unwrap();
    let rows: String = (0..99).map(|id| format!("INSERT INTO users (id) VALUES ({id});")).collect();
    run(home.path(), &format!("{TABLE}{rows}"));
    let mut terminal = Terminal::open(home.path());
    terminal.enter("page 5");
    assert!(
        terminal.press("SELECT id FROM users;\r").expect("--More--").contains("{\"id\":4}\r\n")
    );
    run(home.path(), "DELETE FROM users");
    assert!(terminal.press(" ").expect("--More--").ends_with("{\"id\":9}\r\n"));
    assert!(!terminal.press("q").expect(READING).contains("\"id\""));
    terminal.quit();
}

#[test]
fn colour_respects_no_color() {
    let home = tempdir().unwrap();
    let coloured =
        |mut terminal: Terminal| terminal.enter("select 'x' from ghost;").contains("\x1b[0m");
    assert!(coloured(Terminal::running(program(home.path()))));
    assert!(!coloured(Terminal::open(home.path())));
}
