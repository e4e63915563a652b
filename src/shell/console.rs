//! The shell's output streams, and the buffers that hold output until its statements are committed.

use std::cell::OnceCell;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, IsTerminal, Write};

use console::Term;

use super::pager::Pager;
use super::progress::Progress;
use crate::error::{Error, Result};
use crate::output::{OutputTarget, Palette, Screen, Tone, escape_controls};
use crate::spill::SpillBuffer;

/// Output that is not held for a commit is flushed in pieces of about this size.
pub(super) const FLUSH_BYTES: usize = 256 << 10;

/// The width to which reports are cut when no terminal says otherwise.
const DEFAULT_WIDTH: usize = 140;

/// The shell's standard output and standard error.
pub struct Console {
    out: Channel,
    /// The file that `output` sends rows to, and its name.
    redirection: Option<(Channel, String)>,
    errors: Box<dyn Write>,
    /// Whether the streams are the process's own, which may be terminals.
    is_standard: bool,
    out_is_terminal: OnceCell<bool>,
    pub(super) quiet: bool,
    pub(super) progress: Progress,
}

impl Console {
    /// The console of the process.
    pub fn standard() -> Self {
        Console { is_standard: true, ..Console::new(io::stdout(), io::stderr()) }
    }

    /// A console over any two streams, which are treated as files.
    pub fn new(out: impl Write + 'static, errors: impl Write + 'static) -> Self {
        let progress = Progress::default();
        Console {
            out: Channel::new(out, progress.clone()),
            redirection: None,
            errors: Box::new(errors),
            is_standard: false,
            out_is_terminal: OnceCell::new(),
            quiet: false,
            progress,
        }
    }

    /// Buffers a status line. `--quiet` leaves it out.
    pub(super) fn status(&mut self, line: impl Display) {
        if !self.quiet {
            self.result(&line.to_string());
        }
    }

    /// Adds the line that closes a result.
    #[inline]
    pub(super) fn rows_returned(&mut self, count: u64) {
        if !self.quiet {
            write_row_count(count, &mut self.out.buffer.tail);
        }
    }

    /// Buffers a line of output, with its control characters escaped.
    pub(super) fn result(&mut self, text: &str) {
        self.styled_result(&escape_controls(text));
    }

    /// Buffers a line of trusted output, which may hold colour codes.
    pub(super) fn styled_result(&mut self, text: &str) {
        self.out.buffer.tail.extend_from_slice(text.as_bytes());
        if !text.ends_with('\n') {
            self.out.buffer.tail.push(b'\n');
        }
    }

    /// Standard output, for a long result that depends on nothing uncommitted.
    pub(super) fn stream(&mut self) -> &mut Channel {
        &mut self.out
    }

    /// Where rows go.
    #[inline]
    pub(super) fn rows(&mut self) -> &mut Channel {
        self.redirection.as_mut().map_or(&mut self.out, |(channel, _)| channel)
    }

    pub(super) fn rows_target(&self) -> OutputTarget {
        match self.redirection {
            Some(_) => OutputTarget::File,
            None => self.screen().map_or(OutputTarget::Stream, OutputTarget::Terminal),
        }
    }

    /// Sends rows to a file from now on, or back to standard output.
    pub(super) fn redirect(&mut self, file: Option<(File, String)>) {
        self.redirection = file.map(|(file, name)| (Channel::new(file, Progress::default()), name));
    }

    /// The name of the file that rows go to.
    pub(super) fn redirection(&self) -> Option<&str> {
        self.redirection.as_ref().map(|(_, name)| name.as_str())
    }

    /// How many bytes are buffered.
    #[inline]
    pub(super) fn waiting(&self) -> usize {
        self.out.waiting() + self.redirection.as_ref().map_or(0, |(file, _)| file.waiting())
    }

    /// Spills each buffer that holds more than `bytes` to a temporary file.
    pub(super) fn spill_beyond(&mut self, bytes: usize) -> Result<()> {
        let channels = self.redirection.iter_mut().map(|(file, _)| file).chain([&mut self.out]);
        channels.filter(|channel| channel.buffer.tail.len() > bytes).try_for_each(Channel::spill)
    }

    /// Flushes all buffers. Rows go first, so that no row count is printed for rows that a full
    /// disk refused.
    pub(super) fn flush(&mut self) -> Result<()> {
        if let Some((file, name)) = &mut self.redirection
            && let Err(error) = file.flush()
        {
            self.out.buffer.clear();
            return Err(Error::from(error).within(format_args!("cannot write to {name}")));
        }
        self.out.flush().map_err(|error| Error::from(error).within("cannot write the output"))
    }

    /// Discards all buffered output.
    pub(super) fn discard(&mut self) {
        self.out.buffer.clear();
        self.rows().buffer.clear();
    }

    /// Writes a remark to standard error at once.
    pub(super) fn note(&mut self, text: &str) {
        let label = self.error_palette().paint(Tone::Strong, "Note:");
        self.print_error(&format!("{label} {}\n", escape_controls(text)));
    }

    /// Writes `text` to standard error at once.
    pub(super) fn print_error(&mut self, text: &str) {
        self.progress.hide();
        self.out.pager.iter_mut().for_each(Pager::close);
        // A failure to write to standard error cannot be reported.
        let _ = self.errors.write_all(text.as_bytes());
    }

    /// Sends long output through `pager` from now on, and returns the one before.
    pub(super) fn set_pager(&mut self, pager: Option<Pager>) -> Option<Pager> {
        std::mem::replace(&mut self.out.pager, pager)
    }

    /// The width and colours of standard output, if it is a terminal.
    pub(super) fn screen(&self) -> Option<Screen> {
        let is_terminal = || self.is_standard && io::stdout().is_terminal();
        self.out_is_terminal.get_or_init(is_terminal).then(|| Screen {
            width: Term::stdout().size().1,
            palette: Palette { coloured: console::colors_enabled() },
        })
    }

    /// Whether standard output is a terminal or a pipe, whose reader may be waiting.
    pub(super) fn has_waiting_reader(&self) -> bool {
        self.screen().is_some()
            || self.is_standard && super::streams::is_pipe(io::stdout()).unwrap_or(true)
    }

    /// The colours of standard output.
    pub(super) fn palette(&self) -> Palette {
        self.screen().map(|screen| screen.palette).unwrap_or_default()
    }

    pub(super) fn stderr_is_terminal(&self) -> bool {
        self.is_standard && io::stderr().is_terminal()
    }

    pub(super) fn error_palette(&self) -> Palette {
        Palette { coloured: self.is_standard && console::colors_enabled_stderr() }
    }

    pub(super) fn error_width(&self) -> usize {
        if self.stderr_is_terminal() { Term::stderr().size().1.into() } else { DEFAULT_WIDTH }
    }
}

/// Appends the line that closes a result.
#[inline]
pub(super) fn write_row_count(count: u64, out: &mut Vec<u8>) {
    out.push(b'\n');
    out.extend_from_slice(itoa::Buffer::new().format(count).as_bytes());
    out.extend_from_slice(if count > 1 { b" rows returned\n" } else { b" row returned\n" });
}

/// One destination and its buffer.
pub(super) struct Channel {
    pub buffer: SpillBuffer,
    target: Box<dyn Write>,
    pager: Option<Pager>,
    progress: Progress,
}

impl Channel {
    fn new(target: impl Write + 'static, progress: Progress) -> Self {
        let target = Box::new(target);
        Channel { buffer: SpillBuffer::default(), target, pager: None, progress }
    }

    #[inline]
    pub fn waiting(&self) -> usize {
        self.buffer.len()
    }

    /// Moves the buffer to a temporary file.
    pub fn spill(&mut self) -> Result<()> {
        self.buffer.spill(&std::env::temp_dir())
    }

    fn write_waiting(&mut self) -> io::Result<()> {
        self.progress.hide_from_output();
        let mut paged;
        let target: &mut dyn Write = match &mut self.pager {
            Some(pager) => {
                paged = pager.over(&mut self.target);
                &mut paged
            }
            None => &mut self.target,
        };
        self.buffer.write_to(target)?;
        target.flush()
    }
}

impl Write for Channel {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.buffer.tail.extend_from_slice(bytes);
        if self.buffer.tail.len() >= FLUSH_BYTES {
            self.flush()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let written = if self.waiting() > 0 { self.write_waiting() } else { Ok(()) };
        self.buffer.clear();
        written
    }
}
