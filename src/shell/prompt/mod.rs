//! The `sql->` prompt. A statement of several lines is one text to edit and one entry to recall.

mod complete;
mod guard;
mod highlight;
mod names;
mod tabs;

use std::borrow::Cow;
use std::cell::RefCell;
use std::path::{Path, PathBuf};

use rustyline::completion::{Completer, Pair};
use rustyline::config::{Behavior, CompletionType, Config};
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::{Hint, Hinter};
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Context, Editor, Event, EventHandler, Helper};

use super::commands::{Command, Terminator};
use super::cutter::{self, Piece};
use super::verbs::{first_word, is_sql_verb};
use super::{Script, Shell, Stop, foreign};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::output::secrets::Secrets;
use crate::output::{Mode, Palette, Tone};
use crate::place::StoreLocation;
use tabs::TabWatcher;

const PROMPT: &str = "sql-> ";
const TRANSACTION_PROMPT: &str = "(transaction) sql-> ";

/// Longer text is not highlighted, as that is redone at every keystroke.
const HIGHLIGHTED_BYTES: usize = 64 << 10;

/// Output this long may make the pager wait for the user, so the file is released before it.
const LONG_OUTPUT_BYTES: usize = 256;

/// The initial settings of a session at the prompt.
#[derive(Clone, Debug, Default)]
pub struct PromptOptions {
    /// The file in which what is typed is kept.
    pub history: Option<PathBuf>,
    /// A script that runs first, if it exists.
    pub startup: Option<PathBuf>,
    /// The mode from the command line, which overrides that of the start-up script.
    pub mode: Option<Mode>,
}

impl Shell {
    /// Reads statements from the terminal and runs them, until `exit` or Ctrl-D. The store is at
    /// `place`.
    pub fn interact(&mut self, place: &StoreLocation, setup: &PromptOptions) -> Result<()> {
        self.signals.listen(&self.canceller, true)?;
        (self.stdin_is_in_use, self.is_interactive) = (true, true);
        self.set_location(place);
        self.greet(place)?;
        if let Some(path) = setup.startup.as_deref().filter(|path| path.exists()) {
            self.run_startup(path);
        }
        self.mode = setup.mode.unwrap_or(self.mode);
        let (palette, history) = (self.console.palette(), setup.history.as_deref());
        let shell = RefCell::new(self);
        let mut editor = editor().map_err(unreadable)?;
        let tabs = TabWatcher::default();
        editor.bind_sequence(Event::Any, EventHandler::Conditional(Box::new(tabs.clone())));
        editor.set_helper(Some(EditorHelper { shell: &shell, palette, tabs }));
        if let Some(history) = history {
            // A missing or damaged history must not keep the shell from starting.
            let _ = editor.load_history(history);
        }
        loop {
            let signals = shell.borrow().signals.clone();
            let plain = shell.borrow_mut().prompt();
            let prompt = (plain.as_str(), palette.paint(Tone::Strong, &plain));
            let draft = std::mem::take(&mut shell.borrow_mut().journal.draft);
            let read = || editor.readline_with_initial(&prompt, (&draft, ""));
            let text = match signals.while_idle(read) {
                Some(Ok(text)) => text,
                Some(Err(ReadlineError::Interrupted | ReadlineError::Signal(_))) => continue,
                Some(Err(ReadlineError::Io(error)))
                    if error.kind() == std::io::ErrorKind::InvalidData =>
                {
                    shell.borrow_mut().console.note("the terminal sent text that is not UTF-8");
                    continue;
                }
                Some(Err(ReadlineError::Eof)) | None => return Ok(()),
                Some(Err(error)) => return Err(unreadable(error)),
            };
            remember(&mut editor, &text, history);
            if !shell.borrow_mut().run_typed(&text) {
                return Ok(());
            }
        }
    }

    fn prompt(&mut self) -> String {
        if self.is_in_transaction() {
            return TRANSACTION_PROMPT.to_owned();
        }
        match &self.settings.host {
            Some(host) => format!("{host} {PROMPT}"),
            None => PROMPT.to_owned(),
        }
    }

    /// Runs the script at `path` without its status lines. An error ends it, but not the session.
    fn run_startup(&mut self, path: &Path) {
        let was_quiet = std::mem::replace(&mut self.console.quiet, true);
        if let Err(error) =
            Script::open(path).map(|it| self.run(it)).and_then(|()| self.release_file())
        {
            self.fail(&error, "", None);
        }
        self.console.quiet = was_quiet;
        self.resume();
    }

    fn greet(&mut self, place: &StoreLocation) -> Result<()> {
        self.progress_bar("Waiting for another process", None);
        let opened = self.probe();
        self.console.progress.hide();
        opened?;
        if self.console.screen().is_some() {
            self.console.status(format_args!(
                "nosqlsh {} on {place}\nEnd statements with \";\". Try \"help\", \"mode column\" and Tab. Ctrl-D quits.",
                env!("CARGO_PKG_VERSION")
            ));
        }
        self.release_file()
    }

    /// Runs what was typed or pasted, up to its first error, and tells whether to go on.
    fn run_typed(&mut self, text: &str) -> bool {
        let mut script = Script::typed(text);
        self.canceller.reset();
        while self.stop.is_none()
            && let Some(piece) = script.next()
        {
            if let Err(error) = self.run_typed_piece(&mut script, piece) {
                self.fail(&error, "", None);
            }
            // Leaving the pager ends one result, not the session.
            self.stop.take_if(|stop| *stop == Stop::OutputClosed);
        }
        if self.stop == Some(Stop::Failed) && script.next().is_some() {
            self.console.note("the statements after this one were not run");
        }
        if let Err(error) = self.release_file() {
            self.fail(&error, "", None);
        }
        let goes_on = self.stop != Some(Stop::Asked);
        self.resume();
        goes_on
    }

    fn run_typed_piece(&mut self, script: &mut Script, piece: Piece) -> Result<()> {
        let text = script.text(piece);
        if piece.command.is_none() {
            self.confirm_destruction(text)?;
        }
        if piece.command.is_none_or(|command| command.terminator == Terminator::Semicolon) {
            self.journal.last_statement = format!("{text};");
        }
        self.journal.record_typed(text);
        self.console.set_pager(self.pager());
        self.progress_bar("Working", None);
        self.step(script, piece);
        let is_long = self.console.waiting() >= LONG_OUTPUT_BYTES;
        let printed = if is_long { self.release_file() } else { self.commit_and_flush() };
        let pager = self.console.set_pager(None);
        if pager.as_ref().is_some_and(|pager| pager.is_running()) {
            self.release_file()?;
        }
        printed
    }
}

fn editor<'a, 's>() -> rustyline::Result<Editor<EditorHelper<'a, 's>, FileHistory>> {
    let config = Config::builder()
        .max_history_size(limits::HISTORY_ENTRIES)?
        .completion_type(CompletionType::List)
        .behavior(Behavior::PreferTerm);
    Editor::with_config(config.build())
}

fn unreadable(error: ReadlineError) -> Error {
    Error::new(ErrorKind::Io, format!("cannot read from the terminal: {error}"))
}

/// Adds `text` to the history and to its file, which rustyline makes readable by its owner only.
fn remember(
    editor: &mut Editor<EditorHelper<'_, '_>, FileHistory>,
    text: &str,
    file: Option<&Path>,
) {
    if Secrets::of(text).is_empty()
        && editor.add_history_entry(text.trim()).unwrap_or(false)
        && let Some(file) = file
    {
        // A history that cannot be saved must not get in the way of the work.
        let _ = editor.append_history(file);
    }
}

/// The line editor's helper: completion, highlighting and validation.
struct EditorHelper<'a, 's> {
    shell: &'a RefCell<&'s mut Shell>,
    palette: Palette,
    tabs: TabWatcher,
}

impl Helper for EditorHelper<'_, '_> {}

impl Validator for EditorHelper<'_, '_> {
    fn validate(&self, context: &mut ValidationContext<'_>) -> rustyline::Result<ValidationResult> {
        let text = format!("{}\n", context.input());
        let waits = cutter::unfinished(&text).is_some_and(can_continue);
        Ok(if waits { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}

/// Whether more text could make `piece` valid. If not, it is refused at once rather than at a
/// semicolon.
fn can_continue(piece: &str) -> bool {
    is_sql_verb(first_word(piece)) && foreign::equivalent(piece).is_none()
        || Command::starting(piece).is_some()
        || piece.contains("/*")
        || piece.trim_end().contains('\n')
}

impl Completer for EditorHelper<'_, '_> {
    type Candidate = Pair;

    fn complete(
        &self,
        text: &str,
        cursor: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<Pair>)> {
        Ok(self.tabs.complete(&text[..cursor], || {
            let shell = &mut *self.shell.borrow_mut();
            shell.canceller.reset();
            let completions =
                shell.with_short_timeout(|database| complete::complete(database, text, cursor));
            // Nothing was written, so nothing is lost if closing fails.
            let _ = shell.database.release();
            completions
        }))
    }
}

impl Highlighter for EditorHelper<'_, '_> {
    fn highlight<'l>(&self, text: &'l str, _: usize) -> Cow<'l, str> {
        if text.len() > HIGHLIGHTED_BYTES {
            return Cow::Borrowed(text);
        }
        Cow::Owned(highlight::highlight(text, self.palette))
    }

    fn highlight_hint<'h>(&self, hint: &'h str) -> Cow<'h, str> {
        Cow::Owned(self.palette.paint(Tone::Faint, hint))
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        self.palette.coloured && kind == CmdKind::Other
    }
}

/// A hint that says why Enter did not run the statement, shown in place of a continuation prompt.
struct ContinuationHint;

impl Hint for ContinuationHint {
    fn display(&self) -> &str {
        "   -> go on, and end with ; (Ctrl-C clears)"
    }

    fn completion(&self) -> Option<&str> {
        None
    }
}

impl Hinter for EditorHelper<'_, '_> {
    type Hint = ContinuationHint;

    fn hint(&self, text: &str, cursor: usize, _: &Context<'_>) -> Option<ContinuationHint> {
        let is_on_new_line = cursor == text.len() && text.ends_with('\n');
        (is_on_new_line && cutter::unfinished(text).is_some()).then_some(ContinuationHint)
    }
}
