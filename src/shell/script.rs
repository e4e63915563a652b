//! A script being read: its bytes become text, and the text becomes pieces.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use encoding_rs::UTF_8;

use super::cutter::{Cutter, Piece, ScriptSource};
use super::streams;
use crate::decoding::{TextDecoder, TextPosition};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::output::report::Origin;

/// What one system call reads, which is what a pipe holds, and how much is gathered at once.
const READ_BYTES: usize = 64 << 10;
const MOST_READ_BYTES: usize = 1 << 20;

/// How long a pipe that was full may take to fill again.
const REFILL: Duration = Duration::from_micros(200);

/// With this much text at hand, more is likely to come.
const FLOWING_BYTES: usize = 4 << 10;

/// Statements and commands to run, from a file, standard input or a string.
pub struct Script {
    /// Its name in error messages; `None` for text typed at the prompt.
    name: Option<String>,
    folder: Option<PathBuf>,
    /// Where more text comes from, until it has ended.
    source: Option<ScriptReader>,
    is_stdin: bool,
    /// The text that has been read. What is before `at` has run.
    text: Arc<String>,
    at: usize,
    /// Where the search for the last piece began.
    gap_start: usize,
    cutter: Cutter,
    /// The offset in `text` up to which lines have been counted, and its position in the script.
    counted: (usize, TextPosition),
}

struct ScriptReader {
    file: File,
    /// The length of a regular file, which is never waited for.
    length: Option<u64>,
    bytes_read: u64,
    bytes: Vec<u8>,
    decoder: TextDecoder,
    /// Whether a carriage return was kept back, to see if a line feed follows.
    after_return: bool,
    is_malformed: bool,
}

impl Script {
    /// The script in the file at `path`.
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let source = File::open(path).and_then(ScriptReader::new);
        let source = source.map_err(|it| Error::from(it).within(format!("cannot read {name}")))?;
        let folder = path.parent().map(Path::to_owned);
        Ok(Script {
            folder,
            source: Some(source),
            ..Script::new(Some(name), "", ScriptSource::File)
        })
    }

    /// The script on standard input.
    pub fn stdin() -> Result<Self> {
        let source = ScriptReader::new(streams::stdin_as_file()?)?;
        let script = Script::new(Some("standard input".to_owned()), "", ScriptSource::Stream);
        Ok(Script { source: Some(source), is_stdin: true, ..script })
    }

    /// The script `text`, which errors call `name`.
    pub fn from_text(name: &str, text: &str) -> Self {
        Script::new(Some(name.to_owned()), text, ScriptSource::Stream)
    }

    /// What was typed at the prompt.
    pub fn typed(text: &str) -> Self {
        Script::new(None, text, ScriptSource::Typed)
    }

    fn new(name: Option<String>, text: &str, source: ScriptSource) -> Self {
        Script {
            name,
            folder: None,
            source: None,
            is_stdin: false,
            text: text.trim_start_matches('\u{feff}').replace("\r\n", "\n").into(),
            at: 0,
            gap_start: 0,
            cutter: Cutter::new(source),
            counted: (0, TextPosition::default()),
        }
    }

    /// The folder of the script's file.
    pub(super) fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    pub(super) fn is_stdin(&self) -> bool {
        self.is_stdin
    }

    /// The next piece of the text that has been read.
    #[inline]
    pub(super) fn next(&mut self) -> Option<Piece> {
        let piece = self.cutter.cut(&self.text[self.at..], self.source.is_none())?.shifted(self.at);
        (self.gap_start, self.at) = (self.at, piece.next);
        Some(piece)
    }

    /// The text that has been read, and a cutter for it, for another thread.
    pub(super) fn share(&self) -> (Arc<String>, Cutter) {
        (Arc::clone(&self.text), self.cutter.fresh())
    }

    /// The offset at which [`next`](Self::next) continues.
    pub(super) fn position(&self) -> usize {
        self.at
    }

    /// Continues from the end of a piece. There must have been no [`read`](Self::read) since that
    /// piece was cut.
    #[inline]
    pub(super) fn go_to(&mut self, position: usize) {
        self.at = position;
        self.cutter.reset();
    }

    #[inline]
    pub(super) fn text(&self, piece: Piece) -> &str {
        &self.text[piece.start..piece.end]
    }

    /// The blanks and comments before `piece`, which must be the last, and the rest of its line.
    pub(super) fn surroundings(&self, piece: Piece) -> (&str, &str) {
        let after = &self.text[piece.end..];
        let line_end = after.find('\n').unwrap_or(after.len());
        (&self.text[self.gap_start..piece.start], &after[..line_end])
    }

    /// Whether there is nothing more to read.
    pub(super) fn has_ended(&self) -> bool {
        self.source.is_none()
    }

    /// How many bytes of a regular file have been read, and how many it has.
    pub(super) fn progress(&self) -> Option<(u64, u64)> {
        self.source.as_ref().and_then(|source| Some((source.bytes_read, source.length?)))
    }

    /// Whether the last read suggests that the writer has much more to send.
    pub(super) fn expects_more_input(&self) -> bool {
        self.text.len() >= FLOWING_BYTES
    }

    /// Waits until [`read`](Self::read) would not block, or until `timeout` has passed.
    pub(super) fn is_ready(&self, timeout: Option<Duration>) -> bool {
        let Some(source) = self.source.as_ref().filter(|source| source.may_block()) else {
            return true;
        };
        streams::wait_for_input(&source.file, timeout)
    }

    /// Reads more text, and drops the text that has run.
    pub(super) fn read(&mut self) -> Result<()> {
        let position = self.position_of(self.at);
        Arc::make_mut(&mut self.text).drain(..self.at);
        (self.at, self.counted) = (0, (0, position));
        let Some(source) = &mut self.source else { return Ok(()) };
        if source.is_malformed {
            self.at = self.text.len();
            return Err(Error::invalid("the script is not valid UTF-8 text")
                .with_hint("save it as UTF-8, or as UTF-16 with a byte order mark"));
        }
        if self.text.len() > limits::STATEMENT_BYTES + 2 * MOST_READ_BYTES {
            let most = limits::STATEMENT_BYTES;
            let message = format!("a statement may be at most {most} bytes long");
            return Err(Error::new(ErrorKind::Limit, message)
                .with_hint("look for a quote or a comment that is never closed"));
        }
        if !source.read_all_ready(Arc::make_mut(&mut self.text))? {
            self.source = None;
        }
        Ok(())
    }

    /// Where `piece` starts or, with none, where reading has stopped.
    pub(super) fn locate(&mut self, piece: Option<Piece>) -> (Option<Origin<'_>>, &str) {
        let position = self.position_of(piece.map_or(self.at, |piece| piece.start));
        let (line, column) = (position.lines as usize + 1, position.characters as usize);
        let origin = self.name.as_deref().map(|script| Origin { script, line, column });
        (origin, piece.map_or("", |piece| self.text(piece)))
    }

    /// The line and column of `offset`. Successive calls must not go backwards.
    fn position_of(&mut self, offset: usize) -> TextPosition {
        let (counted, position) = &mut self.counted;
        position.advance(self.text.get(*counted..offset).unwrap_or_default());
        *counted = offset;
        *position
    }
}

impl ScriptReader {
    fn new(file: File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        Ok(ScriptReader {
            file,
            length: metadata.is_file().then_some(metadata.len()),
            bytes_read: 0,
            bytes: vec![0; READ_BYTES],
            decoder: TextDecoder::new(UTF_8),
            after_return: false,
            is_malformed: false,
        })
    }

    fn may_block(&self) -> bool {
        self.length.is_none() && !self.is_malformed
    }

    /// Appends the text that can be read with next to no wait, up to about [`MOST_READ_BYTES`].
    /// Returns whether more may follow.
    fn read_all_ready(&mut self, text: &mut String) -> io::Result<bool> {
        let left = self.length.map_or(0, |length| length.saturating_sub(self.bytes_read));
        text.reserve(left.min(MOST_READ_BYTES as u64) as usize);
        for _ in 0..MOST_READ_BYTES / READ_BYTES {
            let count = self.read_once(text)?;
            if count < READ_BYTES
                || self.is_malformed
                || self.may_block() && !streams::wait_for_input(&self.file, Some(REFILL))
            {
                return Ok(count > 0 || self.is_malformed);
            }
        }
        Ok(true)
    }

    /// Appends what one read gives, with LF for CRLF. Returns the number of bytes read.
    fn read_once(&mut self, text: &mut String) -> io::Result<usize> {
        let count = self.file.read(&mut self.bytes)?;
        let start = text.len();
        if std::mem::take(&mut self.after_return) {
            text.push('\r');
        }
        self.is_malformed = self.decoder.decode(&self.bytes[..count], count == 0, text).is_err();
        if text[start..].contains('\r') {
            let fresh = text.split_off(start).replace("\r\n", "\n");
            self.after_return = count > 0 && fresh.ends_with('\r');
            text.push_str(&fresh[..fresh.len() - usize::from(self.after_return)]);
        }
        self.bytes_read += count as u64;
        Ok(count)
    }
}
