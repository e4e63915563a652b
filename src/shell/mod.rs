//! The shell: runs scripts and the prompt against a database or a cluster.
//!
//! A [`Script`] is cut into SQL statements and commands. They run in groups that share one commit,
//! and their output waits in the [`Console`] until that commit is on disk.

mod answer;
mod check;
mod commands;
mod console;
mod copying;
mod cost;
mod cutter;
mod external;
mod foreign;
mod group;
mod help;
mod journal;
mod migration;
mod pager;
mod pipelining;
mod progress;
mod prompt;
mod question;
mod review;
mod run;
mod script;
mod settings;
mod side_by_side;
mod signals;
mod statement;
mod streams;
mod verbs;
mod words;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use check::CheckArgs;
pub use commands::variables::parse_binding;
pub use console::Console;
pub use copying::copy;
pub use cutter::is_complete;
pub use help::topics as help_topics;
pub use migration::DiffArgs;
pub use prompt::PromptOptions;
pub use script::Script;

use crate::backend::Backend;
use crate::cancel::Canceller;
use crate::cloud::Units;
use crate::engine::Connection;
use crate::error::{Error, ErrorKind, Result};
use crate::output::Mode;
use group::CommitGroup;
use journal::Journal;
use review::Review;
use settings::ShellSettings;
use signals::Signals;

/// The busy timeout for reads that the user did not ask for, such as completion.
const SHORT_TIMEOUT: Duration = Duration::from_millis(50);

/// The initial settings of a shell.
#[derive(Clone, Copy, Debug, Default)]
pub struct ShellOptions {
    /// The format of rows.
    pub mode: Mode,
    /// Whether to print results only.
    pub quiet: bool,
    /// Whether a script goes on after an error.
    pub keep_going: bool,
}

/// How a shell's work ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Everything ran.
    Success,
    /// Something failed, and was reported.
    Failure,
    /// This signal stopped the work.
    Signal(i32),
}

/// Why no further statement is to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stop {
    Failed,
    /// The `exit` command.
    Asked,
    /// The reader of the output has gone.
    OutputClosed,
}

/// A session with one database.
pub struct Shell {
    database: Box<dyn Backend>,
    console: Console,
    canceller: Canceller,
    signals: Signals,
    mode: Mode,
    keep_going: bool,
    /// Whether scripts are only being validated, and so must touch nothing outside the database.
    checking: bool,
    /// Whether checking also refuses the queries that no SDK can run.
    checking_for_sdk: bool,
    /// What checking has found.
    review: Review,
    is_dry_run: bool,
    /// Whether a person is at the prompt.
    is_interactive: bool,
    settings: ShellSettings,
    journal: Journal,
    /// The cloud units of the whole session; `None` if it has never had the cloud's rules.
    total_cost: Option<Units>,
    group: Option<CommitGroup>,
    /// How many consecutive queries have just run.
    query_streak: usize,
    /// How many statements have run since the last command.
    statement_streak: usize,
    /// The folders of the scripts that are running, outermost first.
    folders: Vec<Option<PathBuf>>,
    /// Whether standard input holds the script or the prompt, and so cannot hold data.
    stdin_is_in_use: bool,
    stop: Option<Stop>,
    failed: bool,
    /// Whether statements were left out because the shell had stopped.
    skipped_statements: bool,
}

impl Shell {
    /// A shell on `database` that prints to `console`.
    pub fn new(database: Connection, console: Console, setup: ShellOptions) -> Self {
        Shell::on(Box::new(database), console, setup)
    }

    /// A shell on a file or a cluster.
    pub fn on(database: Box<dyn Backend>, mut console: Console, setup: ShellOptions) -> Self {
        console.quiet = setup.quiet;
        Shell {
            canceller: database.canceller(),
            total_cost: database.options().cloud.as_ref().map(|_| Units::default()),
            database,
            console,
            signals: Signals::default(),
            mode: setup.mode,
            keep_going: setup.keep_going,
            checking: false,
            checking_for_sdk: false,
            review: Review::default(),
            is_dry_run: false,
            is_interactive: false,
            settings: ShellSettings::default(),
            journal: Journal::default(),
            group: None,
            query_streak: 0,
            statement_streak: 0,
            folders: Vec::new(),
            stdin_is_in_use: false,
            stop: None,
            failed: false,
            skipped_statements: false,
        }
    }

    /// Makes SIGINT, SIGTERM and SIGHUP stop scripts cleanly. This changes the whole process.
    pub fn stop_on_signals(&self) -> Result<()> {
        Ok(self.signals.listen(&self.canceller, false)?)
    }

    /// Lets a stopped shell run scripts again. Returns whether any statement has failed since the
    /// last call.
    pub fn resume(&mut self) -> bool {
        self.stop = None;
        std::mem::take(&mut self.failed)
    }

    /// Commits, prints what is left to print and closes the database.
    pub fn finish(self) -> Exit {
        self.into_backend().0
    }

    /// As [`finish`](Self::finish), for a caller that has more to do with the database.
    pub fn into_backend(mut self) -> (Exit, Box<dyn Backend>) {
        self.print_total_cost();
        // `nosqlsh schema.sql` with nothing on standard input must not count as success.
        let opened = if self.journal.count == 0 && !self.failed { self.probe() } else { Ok(()) };
        if let Err(error) = opened.and(self.end_transactions()).and(self.release_file()) {
            self.fail(&error, "", None);
        }
        (self.exit(), self.database)
    }

    /// Rolls back any open transaction. That is reported as an error, unless an earlier error
    /// caused it.
    fn end_transactions(&mut self) -> Result<()> {
        let (was_open, was_dry_run) =
            (self.is_in_transaction(), std::mem::take(&mut self.is_dry_run));
        if was_open || was_dry_run && self.database.as_file().is_ok() {
            self.roll_back()?;
        }
        let was_stopped = self.failed || self.stop == Some(Stop::OutputClosed);
        if was_open && !was_stopped && !self.is_interactive {
            return Err(Error::invalid(
                "the input ended inside a transaction, which was rolled back",
            )
            .with_hint("end it with commit to keep its changes"));
        }
        self.skipped_statements |= was_open;
        if was_dry_run && !self.console.quiet {
            self.note("this was a dry run: the database is unchanged")?;
        } else if was_open {
            self.note("the open transaction was rolled back")?;
        }
        Ok(())
    }

    fn exit(&self) -> Exit {
        match self.signals.ending() {
            Some(signal) => Exit::Signal(signal),
            None if self.failed => Exit::Failure,
            // A script that was cut short must not look like one that ran.
            None if self.stop == Some(Stop::OutputClosed) && self.skipped_statements => {
                cfg_select! {
                    unix => Exit::Signal(signal_hook::consts::SIGPIPE),
                    _ => Exit::Failure,
                }
            }
            None => Exit::Success,
        }
    }

    /// Refuses a file that is not a database, before any statement needs it.
    fn probe(&mut self) -> Result<()> {
        let realm = |database: &mut Connection| database.with_catalog(|catalog| catalog.realm());
        match self.with_short_timeout(|store| store.as_file().ok().map(realm).transpose()) {
            Err(error) if error.kind() != ErrorKind::Busy => Err(error),
            _ => Ok(()),
        }
    }

    /// Runs `look` with a short busy timeout.
    fn with_short_timeout<T>(&mut self, look: impl FnOnce(&mut dyn Backend) -> T) -> T {
        let usual = self.database.options().busy_timeout;
        let wait = |store: &mut dyn Backend, length| {
            store.as_file().into_iter().for_each(|database| database.set_busy_timeout(length));
        };
        wait(&mut *self.database, SHORT_TIMEOUT);
        let seen = look(&mut *self.database);
        wait(&mut *self.database, usual);
        seen
    }

    /// Resolves the name of an input file: beside the running script if it exists there, or else in
    /// the working folder.
    fn input_path(&self, name: &str) -> PathBuf {
        let path = expand_home(name);
        let beside = self.folders.last().and_then(|folder| Some(folder.as_ref()?.join(&path)));
        beside.filter(|beside| beside.exists()).unwrap_or(path)
    }
}

/// `name` with the home folder in place of a leading `~/`.
fn expand_home(name: &str) -> PathBuf {
    let in_home = name.strip_prefix("~/").and_then(|rest| Some(dirs::home_dir()?.join(rest)));
    in_home.unwrap_or_else(|| Path::new(name).to_owned())
}
