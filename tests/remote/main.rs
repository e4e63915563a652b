//! The shell and `copy` on a cluster, for which `nosqlsh serve` and recordings stand in.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may fail as tests do")]

mod cloud;
mod copy;
mod faults;
mod plans;
mod proxy;
mod shell;
mod signing;

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use nosqlsh::internal::endpoint::Credentials;
use nosqlsh::internal::remote::Cluster;
use nosqlsh::{Canceller, Options};

/// Tables with every type, and rows with the values that are easiest to lose on the way.
const SAMPLE: &str = include_str!("sample.sql");

fn connect(url: &str) -> Cluster {
    let (access, options) = (Credentials::default(), Options::default());
    Cluster::connect(&url.parse().unwrap(), &access, options, Canceller::default()).unwrap()
}

/// A folder that is the program's working folder and its home.
struct Folder(tempfile::TempDir);

/// A running `nosqlsh serve` with an empty database.
struct Server {
    child: Child,
    url: String,
}

impl Folder {
    fn new() -> Self {
        Folder(tempfile::tempdir().unwrap())
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_nosqlsh"));
        command.args(arguments).current_dir(&self.0).env_clear().env("HOME", self.0.path());
        command.stdin(Stdio::null());
        command
    }

    /// What the program prints, or if it fails, that and its errors.
    fn run(&self, arguments: &[&str]) -> Result<String, String> {
        let output = self.command(arguments).output().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        match output.status.code() {
            Some(0) => Ok(printed),
            Some(1) => Err(printed + &String::from_utf8(output.stderr).unwrap()),
            _ => Err(format!("{}: {:?}", output.status, String::from_utf8(output.stderr))),
        }
    }

    /// The results of `script` on a file or an endpoint.
    fn sql(&self, place: &str, script: &str) -> Result<String, String> {
        self.run(&[place, "--quiet", "-c", script])
    }

    fn serve(&self, flags: &[&str]) -> Server {
        self.serve_at("0", flags)
    }

    fn serve_at(&self, port: &str, flags: &[&str]) -> Server {
        let mut command = self.command(&["serve", ":memory:", "--port", port]);
        let mut child = command.args(flags).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        Server { child, url: line.split_whitespace().last().unwrap().to_owned() }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
