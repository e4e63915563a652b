//! What can go wrong, and where in the statement. Rendering is left to the shell.

use std::sync::Arc;
use std::{fmt, io};

/// The result of anything that can fail in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A range of bytes in the text of one statement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// One past the last byte.
    pub end: usize,
}

impl Span {
    /// The span from `start` up to `end`.
    pub fn new(start: usize, end: usize) -> Self {
        Span { start, end }
    }

    /// The span from the start of this one to the end of `last`.
    pub fn to(self, last: Span) -> Self {
        Span::new(self.start, last.end)
    }

    /// Where the span starts in `text`, counted as Oracle does: lines from 1, characters from 0.
    pub fn line_and_column(self, text: &str) -> (usize, usize) {
        let before = &text[..text.floor_char_boundary(self.start)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let line = 1 + before.matches('\n').count();
        (line, before[line_start..].chars().count())
    }
}

/// The sort of an error, by what the caller can do about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is not a statement of the dialect.
    Syntax,
    /// The statement or the data breaks a rule.
    Invalid,
    /// No table has that name.
    TableNotFound,
    /// The table has no index of that name.
    IndexNotFound,
    /// No namespace or region has that name.
    NotFound,
    /// A table of that name exists.
    TableExists,
    /// An index of that name exists.
    IndexExists,
    /// A namespace or region of that name exists.
    Exists,
    /// The statement is valid, but only a cluster can run it.
    NeedsCluster,
    /// The input is past one of the limits in `docs/limits.md`.
    Limit,
    /// The input is past a limit of Oracle's cloud that has an error code of its own.
    CloudLimit(CloudLimit),
    /// Another process holds the file. Trying again may work.
    Busy,
    /// The statement was cancelled and undone.
    Cancelled,
    /// Reading or writing a file failed.
    Io,
    /// The disk failed at the end of a commit, which either took effect whole or not at all. Check
    /// which before you retry.
    Unconfirmed,
    /// The file is not a database of ours, is damaged, or has a newer format.
    Corrupt,
    /// The reader of the output has closed it, as with a broken pipe.
    OutputClosed,
}

/// A limit of Oracle's cloud service.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CloudLimit {
    /// The size of a row.
    RowSize,
    /// The size of a primary key or of an index's key.
    KeySize,
    /// The operations of a write-multiple.
    BatchLength,
    /// The size of a request.
    RequestSize,
    /// The tables of a tenancy.
    Tables,
    /// The indexes of a table.
    Indexes,
    /// The units and the storage of a table.
    TableCapacity,
    /// Those of all tables together.
    TenancyCapacity,
}

/// A failure, with its position in the statement and a hint, where those are known.
///
/// ```
/// let mut connection = nosqlsh::Connection::in_memory();
/// connection.execute("CREATE TABLE users (id INTEGER, PRIMARY KEY(id))")?;
///
/// let error = connection.execute("SELECT * FROM user").unwrap_err();
/// assert_eq!(error.kind(), nosqlsh::ErrorKind::TableNotFound);
/// assert_eq!(error.hint(), Some("did you mean users?"));
/// # Ok::<(), nosqlsh::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    span: Option<Span>,
    hint: Option<String>,
    shell_hint: Option<String>,
    rule_stack: Vec<String>,
    cause: Option<Cause>,
}

/// The system's error behind one of ours.
#[derive(Clone, Debug)]
struct Cause(Arc<io::Error>);

impl PartialEq for Cause {
    fn eq(&self, other: &Self) -> bool {
        self.0.kind() == other.0.kind()
    }
}

impl Eq for Cause {}

impl Error {
    /// An error with no position yet.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Error(Box::new(Details {
            kind,
            message: message.into(),
            span: None,
            hint: None,
            shell_hint: None,
            rule_stack: Vec::new(),
            cause: None,
        }))
    }

    /// An error of the commonest kind, [`ErrorKind::Invalid`].
    #[cold]
    pub fn invalid(message: impl Into<String>) -> Self {
        Error::new(ErrorKind::Invalid, message)
    }

    /// Sets the error's position to `span`, unless it already has one.
    #[must_use]
    #[doc(hidden)]
    pub fn at(mut self, span: Span) -> Self {
        self.0.span.get_or_insert(span);
        self
    }

    /// Replaces the position, or removes it.
    #[must_use]
    pub(crate) fn moved_to(mut self, span: Option<Span>) -> Self {
        self.0.span = span;
        self
    }

    /// Adds one plain sentence on what to write instead.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        (self.0.hint, self.0.shell_hint) = (Some(hint.into()), None);
        self
    }

    /// Adds a hint that names a flag or a command. Only the shell shows it, in place of the other.
    #[must_use]
    pub(crate) fn with_shell_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.shell_hint = Some(hint.into());
        self
    }

    /// The hint for a user of the shell.
    pub(crate) fn shell_hint(&self) -> Option<&str> {
        self.0.shell_hint.as_deref().or(self.hint())
    }

    /// An error with the message of `cause`, and with that as its source.
    #[cold]
    pub(crate) fn caused_by(kind: ErrorKind, cause: io::Error) -> Self {
        let mut error = Error::new(kind, cause.to_string());
        error.0.cause = Some(Cause(Arc::new(cause)));
        error
    }

    /// Adds a "did you mean" hint if one of `known` is close to `typed`.
    #[must_use]
    pub(crate) fn suggesting<S: AsRef<str>>(
        self,
        typed: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Self {
        match closest(typed, known) {
            Some(name) => self.with_hint(format!("did you mean {}?", name.as_ref())),
            None => self,
        }
    }

    /// Puts `context` and a colon before the message.
    #[must_use]
    #[doc(hidden)]
    pub fn within(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Records the grammar rules that were open at a syntax error, outermost first.
    #[must_use]
    pub(crate) fn with_rule_stack(mut self, rules: Vec<String>) -> Self {
        self.0.rule_stack = rules;
        self
    }

    /// The sort of error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What went wrong, without position or hint.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The part of the statement at fault.
    pub fn span(&self) -> Option<Span> {
        self.0.span
    }

    /// What to write instead.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// The grammar rules open at a syntax error; empty for other kinds.
    pub fn rule_stack(&self) -> &[String] {
        &self.0.rule_stack
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {
    /// The [`io::Error`] behind a failure to read or write.
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.cause.as_ref().map(|cause| &*cause.0 as _)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        let kind = match error.kind() {
            io::ErrorKind::BrokenPipe => ErrorKind::OutputClosed,
            _ => ErrorKind::Io,
        };
        Error::caused_by(kind, error)
    }
}

/// The name in `known` that `typed` is most likely a misspelling of.
pub fn closest<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    let typed = typed.to_lowercase();
    let tolerated = (typed.chars().count() / 3).clamp(1, 3);
    known
        .into_iter()
        .filter(|name| name.as_ref().len().abs_diff(typed.len()) <= 4 * tolerated)
        .map(|name| (strsim::osa_distance(&typed, &name.as_ref().to_lowercase()), name))
        .filter(|(distance, _)| *distance <= tolerated)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}
