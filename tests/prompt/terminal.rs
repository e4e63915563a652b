//! The program on a pseudo-terminal.

use std::fs;
use std::path::Path;
use std::process::Command;

use rexpect::process::WaitStatus;
use rexpect::session::{PtySession, spawn_command};

const PATIENCE_MS: u64 = 60_000;
pub const UP: &str = "\x1b[A";
pub const CTRL_C: &str = "\x03";
pub const CTRL_D: &str = "\x04";

/// The line editor turns bracketed paste on when it starts to read keys.
pub const READING: &str = "\x1b[?2004h";

pub const TABLE: &str = "CREATE TABLE users (id INTEGER, info JSON, PRIMARY KEY(id));";

pub struct Terminal(PtySession);

/// The program in `home`, on a terminal so many `columns` wide.
pub fn sized(home: &Path, columns: u16, arguments: &[&str]) -> Command {
    let mut command = Command::new("/bin/sh");
    let line = format!(r#"stty cols {columns} rows 50 2>/dev/null; exec "$@""#);
    command.args(["-c", &line, "sh", env!("CARGO_BIN_EXE_nosqlsh")]).args(arguments);
    command.current_dir(home).env_clear().env("HOME", home).env("TERM", "xterm");
    command.env("PATH", "/usr/bin:/bin").env("PAGER", "");
    command
}

pub fn program(home: &Path) -> Command {
    sized(home, 80, &["db"])
}

impl Terminal {
    pub fn open(home: &Path) -> Self {
        Terminal::plain(program(home))
    }

    /// Waits for the prompt of `command`, which shows no colours.
    pub fn plain(mut command: Command) -> Self {
        command.env("NO_COLOR", "1");
        Terminal::running(command)
    }

    /// Waits for the prompt of `command`.
    pub fn running(command: Command) -> Self {
        let mut terminal = Terminal::start(command);
        terminal.expect(READING);
        terminal.expect("sql-> ");
        terminal
    }

    pub fn start(command: Command) -> Self {
        Terminal(spawn_command(command, Some(PATIENCE_MS)).unwrap())
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
        self
    }

    /// Waits for `text`, and returns what came before it.
    pub fn expect(&mut self, text: &str) -> String {
        // rexpect makes a character of each byte.
        let bytes: Vec<u8> = self.0.exp_string(text).unwrap().chars().map(|it| it as u8).collect();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Presses `keys` and Enter, and returns all that is shown up to the next prompt.
    pub fn enter(&mut self, keys: &str) -> String {
        self.press(keys).press("\r").expect(READING)
    }

    pub fn quit(mut self) {
        self.press(CTRL_D);
        assert_eq!(self.exit_status(), 0);
    }

    pub fn exit_status(mut self) -> i32 {
        self.0.exp_eof().unwrap();
        match self.0.process().wait().unwrap() {
            WaitStatus::Exited(_, status) => status,
            other => unreachable!("{other:?}"),
        }
    }
}

pub fn run(home: &Path, script: &str) {
    fs::write(home.join("script.sql"), script).unwrap();
    assert!(program(home).args(["-f", "script.sql"]).output().unwrap().status.success());
}
