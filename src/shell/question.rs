//! Questions to the person at the terminal.

use std::io;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustyline::DefaultEditor;
use rustyline::config::{Behavior, Config};

/// Asks `question`. Anything but a yes is a no, and so are Ctrl-C and Ctrl-D.
pub(super) fn confirm(question: &str) -> bool {
    let config = Config::builder().behavior(Behavior::PreferTerm).build();
    DefaultEditor::with_config(config)
        .and_then(|mut editor| editor.readline(&format!("{question} [y/N] ")))
        .is_ok_and(|answer| matches!(answer.trim().to_ascii_lowercase().as_str(), "y" | "yes"))
}

/// Whether the terminal holds input that nobody has read yet, such as the rest of a paste.
pub(super) fn has_typed_ahead() -> bool {
    let at_once = Timespec::default();
    poll(&mut [PollFd::new(&io::stdin(), PollFlags::IN)], Some(&at_once)).is_ok_and(|it| it > 0)
}
