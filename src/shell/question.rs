//! Questions to the person at the terminal.

use std::io;
use std::time::Duration;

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
    super::streams::wait_for_input(io::stdin(), Some(Duration::ZERO))
}
