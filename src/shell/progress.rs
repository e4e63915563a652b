//! Progress bars and spinners for long work.

use std::cell::RefCell;
use std::io::{self, IsTerminal};
use std::rc::Rc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use console::Term;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle, TermLike};

/// Work that ends sooner than this shows nothing.
const DELAY: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);

const SPINNER: &str = "{spinner} {msg} {elapsed} (Ctrl-C cancels)";
const BAR: &str = "{spinner} {msg} {wide_bar} {percent}% {elapsed}";

/// The one progress display of a console. Clones share it.
#[derive(Clone, Default)]
pub(super) struct Progress(Rc<RefCell<Option<DrawingThread>>>);

/// The thread that draws, until its sender is dropped.
struct DrawingThread {
    stop: Sender<()>,
    thread: JoinHandle<()>,
}

impl Progress {
    /// Shows `bar` on standard error if the work lasts: as a bar if it has a length, or else as a
    /// spinner. It takes the place of any earlier one, and goes when anything is printed.
    pub fn show(&self, bar: ProgressBar) {
        self.hide();
        let (stop, stopped) = mpsc::channel();
        let draw = move || {
            let mut pause = DELAY;
            while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                if pause == DELAY {
                    reveal(&bar);
                    pause = TICK;
                }
                bar.tick();
            }
            if pause == TICK {
                bar.finish_and_clear();
                bar.set_draw_target(ProgressDrawTarget::hidden());
            }
        };
        let thread = thread::Builder::new().spawn(draw).ok();
        *self.0.borrow_mut() = thread.map(|thread| DrawingThread { stop, thread });
    }

    pub fn is_shown(&self) -> bool {
        self.0.borrow().is_some()
    }

    /// Clears the display off the screen.
    pub fn hide(&self) {
        if let Some(DrawingThread { stop, thread }) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
    }

    /// Clears the display if it would be in the way of standard output.
    pub fn hide_from_output(&self) {
        if self.is_shown() && io::stdout().is_terminal() {
            self.hide();
        }
    }
}

fn reveal(bar: &ProgressBar) {
    let template = if bar.length().is_some() { BAR } else { SPINNER };
    if let Ok(style) = ProgressStyle::with_template(template) {
        bar.set_style(style);
    }
    bar.set_draw_target(ProgressDrawTarget::term_like(Box::new(NarrowTerminal(Term::stderr()))));
}

/// A terminal that reports a few columns less than it has. Otherwise its echo of Ctrl-C would wrap
/// to the next line, and the display could not be cleared.
#[derive(Debug)]
struct NarrowTerminal(Term);

impl TermLike for NarrowTerminal {
    fn width(&self) -> u16 {
        self.0.width().saturating_sub(8).max(1)
    }

    fn move_cursor_up(&self, lines: usize) -> io::Result<()> {
        self.0.move_cursor_up(lines)
    }

    fn move_cursor_down(&self, lines: usize) -> io::Result<()> {
        self.0.move_cursor_down(lines)
    }

    fn move_cursor_right(&self, columns: usize) -> io::Result<()> {
        self.0.move_cursor_right(columns)
    }

    fn move_cursor_left(&self, columns: usize) -> io::Result<()> {
        self.0.move_cursor_left(columns)
    }

    fn write_line(&self, text: &str) -> io::Result<()> {
        self.0.write_line(text)
    }

    fn write_str(&self, text: &str) -> io::Result<()> {
        self.0.write_str(text)
    }

    fn clear_line(&self) -> io::Result<()> {
        self.0.clear_line()
    }

    fn flush(&self) -> io::Result<()> {
        self.0.flush()
    }
}
