//! A shell that runs inside the test, in a folder of its own and with a clock that stands still.

use std::cell::RefCell;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use nosqlsh::internal::shell::{Console, Script, Shell, ShellOptions};
use nosqlsh::{Clock, Connection, Location, Options};

/// 2024-01-02T03:04:05.678Z
const START_MILLIS: i64 = 1_704_164_645_678;

/// A fresh database and the shell on it. It changes the working folder of the whole process, so a
/// test program that uses it has one test.
pub struct Session {
    shell: Shell,
    printed: Printed,
    clock: Arc<StillClock>,
    _folder: tempfile::TempDir,
}

impl Session {
    pub fn new() -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        std::env::set_current_dir(&folder)?;
        let clock = Arc::new(StillClock(START_MILLIS.into()));
        let options = Options { clock: clock.clone(), ..Options::default() };
        let database = Connection::with_options(Location::File("test.redb".into()), options);
        let printed = Printed::default();
        let console = Console::new(printed.clone(), printed.clone());
        let shell = Shell::new(
            database,
            console,
            ShellOptions { keep_going: true, ..ShellOptions::default() },
        );
        Ok(Session { shell, printed, clock, _folder: folder })
    }

    /// What `text` prints on both streams, and whether any of it failed.
    pub fn run(&mut self, text: &str) -> (String, bool) {
        self.shell.run(Script::typed(text));
        let printed = String::from_utf8_lossy(&self.printed.0.take()).into_owned();
        (printed, self.shell.resume())
    }

    #[allow(dead_code, reason = "only some test programs move the clock")]
    pub fn advance(&self, millis: i64) {
        self.clock.0.fetch_add(millis, Ordering::Relaxed);
    }
}

#[derive(Debug)]
struct StillClock(AtomicI64);

impl Clock for StillClock {
    fn now_millis(&self) -> i64 {
        self.0.load(Ordering::Relaxed)
    }
}

#[derive(Clone, Default)]
struct Printed(Rc<RefCell<Vec<u8>>>);

impl Write for Printed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The files under `folder` of the project, at any depth, whose names end in `.extension`.
#[allow(dead_code, reason = "only some test programs read files")]
pub fn files(folder: impl AsRef<Path>, extension: &str) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir()? {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(files(&path, extension)?);
        } else if path.extension().is_some_and(|it| it == extension) {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}
