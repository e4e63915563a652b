//! Sends the output of a statement to a pager, once it is longer than the screen.

use std::io::{self, Write};
use std::process::Child;

use super::external;

/// Output that may still fit on the screen is buffered up to this size.
const MOST_HELD_BYTES: usize = 256 << 10;

/// Where the output of one statement goes. Dropping it waits until the user leaves the pager.
pub(super) struct Pager {
    width: usize,
    /// The screen lines that may still be written without a pager.
    room: usize,
    /// Output buffered since the last flush, while it may still fit on the screen.
    held: Vec<u8>,
    program: Option<Child>,
}

impl Pager {
    /// A pager for output of more than `height` lines.
    pub fn new(height: usize, width: usize) -> Self {
        Pager { width: width.max(1), room: height, held: Vec::new(), program: None }
    }

    /// A writer to `terminal` or the pager. Once the user has left the pager, it fails as a closed
    /// pipe, which stops the query.
    pub fn over<'a>(&'a mut self, terminal: &'a mut dyn Write) -> impl Write + 'a {
        PagerWriter { pager: self, terminal }
    }

    pub fn is_running(&self) -> bool {
        self.program.is_some()
    }

    /// Ends the pager's input, and waits until the user leaves it.
    pub fn close(&mut self) {
        if let Some(mut program) = self.program.take() {
            // The pager has the terminal, and reports its own failures there.
            let _ = program.wait();
        }
    }

    /// Counts the lines of `bytes`, and tells whether they fit on the screen.
    fn fits(&mut self, bytes: &[u8]) -> bool {
        let left =
            bytes.split_inclusive(|byte| *byte == b'\n').try_fold(self.room, |room, line| {
                let columns = console::measure_text_width(String::from_utf8_lossy(line).trim_end());
                room.checked_sub(columns.div_ceil(self.width).max(1))
            });
        self.room = left.unwrap_or(usize::MAX);
        left.is_some()
    }
}

impl Drop for Pager {
    fn drop(&mut self) {
        self.close();
    }
}

struct PagerWriter<'a> {
    pager: &'a mut Pager,
    terminal: &'a mut dyn Write,
}

impl Write for PagerWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pager.held.extend_from_slice(bytes);
        if !self.pager.is_running() && !self.pager.fits(bytes) {
            self.pager.program = external::pager();
        }
        if self.pager.is_running() || self.pager.held.len() > MOST_HELD_BYTES {
            self.flush()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let held = std::mem::take(&mut self.pager.held);
        match self.pager.program.as_mut().and_then(|program| program.stdin.as_mut()) {
            Some(pipe) => pipe.write_all(&held),
            None => self.terminal.write_all(&held).and_then(|()| self.terminal.flush()),
        }
    }
}
