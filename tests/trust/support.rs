//! What the modules of this test program share.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::{fs, io::Write};

use nosqlsh::internal::engine::TestSwitches;
use nosqlsh::internal::storage::Monitor;
use nosqlsh::{Clock, Connection, Database, Location, Options, Outcome, Result};

/// Seeded numbers, by SplitMix64. Unlike a library's, they stay the same from release to release.
pub struct Random(pub u64);

impl Random {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.next() as usize % bound.max(1)
    }

    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len())]
    }
}

/// The number in the environment variable `name`.
pub fn setting(name: &str) -> Option<usize> {
    std::env::var(name).ok().map(|text| text.parse().unwrap())
}

/// A clock that moves only when it is told to. It starts at 2024-01-02T03:00:00Z.
#[derive(Debug, Default)]
pub struct StillClock(pub AtomicI64);

impl StillClock {
    pub fn set_hours(&self, hours: i64) {
        self.0.store(hours, Ordering::Relaxed);
    }
}

impl Clock for StillClock {
    fn now_millis(&self) -> i64 {
        1_704_164_400_000 + self.0.load(Ordering::Relaxed) * 3_600_000
    }
}

pub fn still() -> Options {
    Options { clock: Arc::new(StillClock::default()), ..Options::default() }
}

/// As [`open`], with a monitor that sees all I/O.
pub fn open_monitored(path: &Path, options: Options, monitor: Arc<dyn Monitor>) -> Connection {
    let switches = TestSwitches { monitor: Some(monitor), ..TestSwitches::default() };
    Database::with_switches(Location::File(path.to_owned()), options, switches).connect()
}

pub fn open(path: &Path, options: Options) -> Connection {
    Connection::with_options(Location::File(path.to_owned()), options)
}

/// Opens a file with redb, which does not wait. A process that another test is just starting shares
/// our locks for a moment, even those of a file that we have closed since.
pub fn once_free<T>(open: impl Fn() -> std::result::Result<T, redb::DatabaseError>) -> T {
    for _ in 0..5000 {
        match open() {
            Err(redb::DatabaseError::DatabaseAlreadyOpen) => {
                std::thread::sleep(std::time::Duration::from_millis(2));
            }
            opened => return opened.unwrap(),
        }
    }
    panic!("the file stays locked");
}

pub fn project_file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

pub fn statements(script: &str) -> impl Iterator<Item = &str> {
    nosqlsh::internal::syntax::statements(script).map(|span| &script[span.start..span.end])
}

#[track_caller]
pub fn run(database: &mut Connection, script: &str) {
    for sql in statements(script) {
        database.execute(sql).unwrap_or_else(|error| panic!("{sql}: {error}"));
    }
}

/// The rows of `sql` as JSON, or the text that it answers with.
pub fn answer(database: &mut Connection, sql: &str) -> Result<Vec<String>> {
    match database.execute(sql)? {
        Outcome::Text(text) => Ok(vec![text]),
        outcome => outcome.into_rows().map(|row| Ok(row?.to_string())).collect(),
    }
}

#[track_caller]
pub fn assert_says(message: &str, part: &str) {
    assert!(message.contains(part), "{message:?} lacks {part:?}");
}

/// The program's working folder and home. Its database is called `db`.
pub struct Folder(tempfile::TempDir);

/// How a run of the program ended.
#[derive(Debug)]
pub struct Ended {
    pub code: Option<i32>,
    pub out: String,
    pub errors: String,
}

impl Ended {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ended {
            code: output.status.code(),
            out: text(&output.stdout),
            errors: text(&output.stderr),
        }
    }
}

impl Folder {
    pub fn new() -> Self {
        Folder(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn files(&self) -> Vec<String> {
        let name = |entry: fs::DirEntry| entry.file_name().into_string().unwrap();
        let mut names: Vec<_> = fs::read_dir(&self.0).unwrap().flatten().map(name).collect();
        names.sort();
        names
    }

    pub fn database(&self) -> Connection {
        Connection::open(self.path("db"))
    }

    pub fn command(&self, program: impl AsRef<Path>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(arguments).current_dir(&self.0).env_clear().env("HOME", self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn start(&self, arguments: &[&str]) -> Child {
        crate::signals::stop_ignoring();
        self.command(PROGRAM, arguments).spawn().unwrap()
    }

    /// Runs `script` on the database `file`, and prints only its results, as CSV.
    pub fn shell(&self, file: &str, script: &str) -> Ended {
        Ended::of(feed(self.start(&[file, "-q", "--mode", "csv"]), script.to_owned()))
    }

    /// What `script` prints on `db`. It must succeed.
    #[track_caller]
    pub fn sql(&self, script: &str) -> String {
        let ended = self.shell("db", script);
        assert_eq!((ended.code, ended.errors.as_str()), (Some(0), ""));
        ended.out.trim().to_owned()
    }
}

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_nosqlsh");

/// Writes `input` to `child` from another thread.
pub fn feed(mut child: Child, input: String) -> Child {
    let mut stdin = child.stdin.take().unwrap();
    std::thread::spawn(move || stdin.write_all(input.as_bytes()));
    child
}
