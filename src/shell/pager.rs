//! Pauses output at the prompt after each screenful.

use std::io::{self, Write};

use console::{Key, Term};

use crate::output::{Palette, Tone};

const MORE: &str = "--More-- (space: page, enter: line, q: stop)";

/// How much of the screen the output of one statement has filled.
pub(super) struct Pager {
    height: usize,
    width: usize,
    palette: Palette,
    /// Screen lines that may be written before the next pause.
    room: usize,
    dismissed: bool,
}

impl Pager {
    /// A pager that shows `height` lines at a time.
    pub fn new(height: usize, width: usize, palette: Palette) -> Self {
        let height = height.max(1);
        Pager { height, width: width.max(1), palette, room: height, dismissed: false }
    }

    /// A writer to `terminal` that pauses. Once the user has had enough, it fails as a closed pipe
    /// does, which stops the query.
    pub fn over<'a>(&'a mut self, terminal: &'a mut dyn Write) -> impl Write + 'a {
        Paged { pager: self, terminal }
    }

    fn pause(&mut self, terminal: &mut dyn Write) -> io::Result<()> {
        terminal.write_all(self.palette.paint(Tone::Strong, MORE).as_bytes())?;
        terminal.flush()?;
        let screen = Term::stdout();
        while self.room == 0 && !self.dismissed {
            match screen.read_key_raw()? {
                Key::Char(' ' | 'f') | Key::PageDown => self.room = self.height,
                Key::Enter | Key::ArrowDown | Key::Char('j') => self.room = 1,
                Key::Char('q' | 'Q' | '\u{4}') | Key::Escape | Key::CtrlC | Key::Unknown => {
                    self.dismissed = true;
                }
                _ => {}
            }
        }
        screen.clear_line()
    }
}

struct Paged<'a> {
    pager: &'a mut Pager,
    terminal: &'a mut dyn Write,
}

impl Write for Paged<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let pager = &mut *self.pager;
        if pager.room == 0 && !pager.dismissed {
            pager.pause(self.terminal)?;
        }
        if pager.dismissed {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        let line = bytes.split_inclusive(|byte| *byte == b'\n').next().unwrap_or_default();
        let columns = console::measure_text_width(String::from_utf8_lossy(line).trim_end());
        pager.room = pager.room.saturating_sub(columns.div_ceil(pager.width).max(1));
        self.terminal.write_all(line)?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.terminal.flush()
    }
}
