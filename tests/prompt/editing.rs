//! Typing, pasting, recalling and editing statements.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use tempfile::tempdir;

use crate::terminal::{CTRL_C, READING, TABLE, Terminal, UP, program, run, sized};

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
    for (typed, completed) in [
        ("sel", "select "),
        ("id fro", "from "),
        ("us", "users"),
        (" u whe", "where "),
        ("u.inf", "u.info"),
        (".n", ".nickname"),
    ] {
        terminal.press(typed).press("\t").expect(completed);
        // Text that follows a Tab at once would be taken for a paste.
        std::thread::sleep(std::time::Duration::from_millis(200));
    }
    let shown = terminal.enter(" = 'Bo';");
    assert!(shown.contains(r#"{"id":7}"#), "{shown}");
}

#[test]
fn another_writer_holds_up_neither_queries_nor_ctrl_c() {
    let home = tempdir().unwrap();
    let mut holder = nosqlsh::Connection::open(home.path().join("db"));
    holder.execute(TABLE.trim_end_matches(';')).unwrap();
    let (holder, started) = (holder.transaction().unwrap(), std::time::Instant::now());
    let mut terminal = Terminal::open(home.path());
    assert!(terminal.enter("SELECT * FROM users;").contains("0 row returned"));
    terminal.press("DELETE FROM users;\r").expect("Ctrl-C cancels");
    assert!(terminal.press(CTRL_C).expect(READING).contains("cancelled"));
    assert!(started.elapsed() < holder.options().busy_timeout);
}

#[test]
fn the_prompt_shows_a_transaction_which_outlasts_an_error() {
    let home = tempdir().unwrap();
    let mut terminal = Terminal::open(home.path());
    terminal.press("begin\r").expect("(transaction) sql-> ");
    terminal.enter("CREATE TABLE t (k INTEGER, PRIMARY KEY(k));");
    terminal.press("INSERT INTO ghost VALUES (1);\r").expect("ghost");
    terminal.expect("(transaction) sql-> ");
    assert!(terminal.enter("commit").contains("Transaction committed"));
    assert!(terminal.enter("SELECT * FROM t;").contains("0 row returned"));
    terminal.quit();
}

#[test]
fn a_loaded_script_that_fails_takes_its_transaction_with_it() {
    let home = tempdir().unwrap();
    let script = home.path().join("a.sql");
    std::fs::write(
        &script,
        "begin\nCREATE TABLE t (k INTEGER, PRIMARY KEY(k));\nDROP TABLE ghost;",
    )
    .unwrap();
    let mut terminal = Terminal::open(home.path());
    assert!(terminal.enter(&format!("load -file {}", script.display())).contains("ghost"));
    assert!(terminal.enter("commit").contains("no transaction is open"));
    terminal.quit();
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
fn every_statement_of_an_unmarked_paste_runs() {
    let home = tempdir().unwrap();
    let mut terminal = Terminal::open(home.path());
    terminal.enter(TABLE);
    // More than the line editor reads at once.
    let rows: String =
        (0..40).map(|id| format!("INSERT INTO users (id) VALUES ({id});\r")).collect();
    terminal.press(&rows).press("SELECT count(*) AS n FROM users;\r");
    terminal.expect(r#"{"n":"#);
    assert_eq!(terminal.expect("}"), "40");
}

#[test]
fn the_tabs_of_an_unmarked_paste_stay() {
    let home = tempdir().unwrap();
    let mut terminal = Terminal::open(home.path());
    let paste = "CREATE TABLE t (\r\tpri\t\tINTEGER,\r\tv\t\r\tSTRING, PRIMARY KEY(pri));\t\r\
                 INSERT INTO t VALUES (1,\t'se\tb\t\r\tc') RETURNING *;\r";
    terminal.press(paste).expect(r#"{"pri":1,"v":"#);
    assert_eq!(terminal.expect("}"), r#""se\tb\t\n\tc""#);
}

#[test]
fn edit_brings_the_last_statement_back_as_the_editor_left_it() {
    let home = tempdir().unwrap();
    run(home.path(), &format!("{TABLE} INSERT INTO users VALUES (1, 'one')"));
    fs::write(home.path().join("editor"), r#"text=$(sed s/id/info/ "$1"); echo "$text" > "$1""#)
        .unwrap();
    let editing = |editor: &str| {
        let mut command = program(home.path());
        command.env("EDITOR", editor);
        let mut terminal = Terminal::plain(command);
        terminal.enter("SELECT id\rFROM users;");
        terminal.enter("timer off");
        (terminal.enter("edit"), terminal)
    };
    let (shown, mut terminal) = editing("sh editor");
    assert!(!shown.contains("returned"), "{shown}");
    assert!(terminal.enter("").contains(r#"{"info":"one"}"#));
    assert!(editing("false").0.contains("cannot edit: false ended with exit status: 1"));
}

#[test]
fn the_commands_of_other_shells_are_answered_at_once() {
    let home = tempdir().unwrap();
    let mut terminal = Terminal::open(home.path());
    terminal.enter(TABLE);
    for (theirs, ours) in [
        ("desc users", "DESCRIBE TABLE users;"),
        ("DESCRIBE sysdefault:users;", "DESCRIBE TABLE sysdefault:users;"),
        ("\\d users", "DESCRIBE TABLE users;"),
        (".tables", "SHOW TABLES"),
        ("\\dt", "SHOW TABLES"),
        (".schema users", "show ddl users"),
    ] {
        let shown = terminal.enter(theirs);
        assert!(shown.contains(&format!("hint: type {ours}\r\n")), "{shown}");
        let shown = terminal.enter(ours);
        assert!(shown.contains("users") && !shown.contains("Error"), "{shown}");
    }
    terminal.press("desc table\r").expect("end with ;");
}

#[test]
fn only_the_prompt_reads_the_start_up_file() {
    let home = tempdir().unwrap();
    let folder = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
    let folder = home.path().join(folder).join("nosqlsh");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("startup.sql"), "mode line\ntimer on\ntimer maybe\n").unwrap();
    let mut terminal = Terminal::start(program(home.path()));
    let greeting = terminal.expect(READING);
    assert!(greeting.contains("startup.sql, line 3") && !greeting.contains("LINE"), "{greeting}");
    let shown = terminal.enter("mode");
    assert!(shown.contains("mode is LINE") && shown.contains("Time: "), "{shown}");
    terminal.quit();
    let mut terminal = Terminal::plain(sized(home.path(), 80, &["db", "--mode", "json"]));
    assert!(terminal.enter("mode").contains("mode is JSON"));
    let mut script = Terminal::start(sized(home.path(), 80, &["db", "-c", "mode"]));
    assert_eq!(script.expect("JSON"), "Query output mode is ");
}
