//! Tells a pasted tab from the Tab key, in terminals that do not mark pastes.
//!
//! A pasted tab has other text right before and after it. The line editor cannot look ahead, so a
//! Tab that comes right after a key completes as usual, and that is undone if a key follows at once.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use rustyline::completion::{Pair, longest_common_prefix};
use rustyline::{Cmd, ConditionalEventHandler, Event, EventContext, RepeatCount};
use rustyline::{KeyCode, KeyEvent, Modifiers};

use super::complete::Completions;
use crate::shell::is_complete;
use crate::sync::lock;

/// Nobody types three keys with gaps this short.
const PASTE_GAP: Duration = Duration::from_millis(50);

/// Watches the keys. Clones share their state.
#[derive(Clone, Default)]
pub(super) struct TabWatcher(Arc<Mutex<TabState>>);

#[derive(Default)]
struct TabState {
    last_key: Option<Instant>,
    /// Whether that key came right after another.
    may_be_pasted: bool,
    /// What restores the text, if that key was a Tab that may have been pasted.
    undo: Option<Replacement>,
    /// What the next completion must write, in place of completing.
    forced: Option<Replacement>,
}

/// The text to put between `start` and the cursor.
struct Replacement {
    start: usize,
    text: String,
}

impl TabWatcher {
    /// The completions of the text `before` the cursor: those of `complete`, unless the last
    /// completion is being undone.
    pub fn complete(&self, before: &str, complete: impl FnOnce() -> Completions) -> Completions {
        let only = |text: String| vec![Pair { display: String::new(), replacement: text }];
        let mut state = self.state();
        if let Some(Replacement { start, text }) = state.forced.take() {
            return (start, only(text));
        }
        let (start, candidates) = complete();
        state.last_key = Some(Instant::now());
        if !state.may_be_pasted {
            return (start, candidates);
        }
        // With several candidates, the editor would respond to the undo by listing them.
        let typed = before.get(start..).unwrap_or_default();
        let completed = longest_common_prefix(&candidates).filter(|it| it.len() >= typed.len());
        state.undo = Some(Replacement { start, text: typed.to_owned() });
        (start, only(completed.unwrap_or(typed).to_owned()))
    }

    fn state(&self) -> MutexGuard<'_, TabState> {
        lock(&self.0)
    }
}

impl ConditionalEventHandler for TabWatcher {
    fn handle(&self, event: &Event, _: RepeatCount, _: bool, editor: &EventContext) -> Option<Cmd> {
        let mut state = self.state();
        let previous = state.last_key.replace(Instant::now());
        state.may_be_pasted = previous.is_some_and(|key| key.elapsed() < PASTE_GAP);
        let undo = state.undo.take();
        let character = character_of(*event.get(0)?).filter(|_| state.may_be_pasted)?;
        let before = editor.line().get(..editor.pos())?;
        let Some(Replacement { start, text }) = undo else {
            let last = before.trim_end_matches(' ').chars().next_back();
            let is_indentation = character == '\t' && matches!(last, None | Some('\n' | '\t'));
            return is_indentation.then(|| Cmd::Insert(1, "\t".to_owned()));
        };
        // A tab after the end of a statement must not keep it from running.
        let is_unchanged = before.get(start..) == Some(&text);
        if character == '\n' && is_unchanged && is_complete(&format!("{}\n", editor.line())) {
            return None;
        }
        state.forced = Some(Replacement { start, text: format!("{text}\t{character}") });
        Some(Cmd::Complete)
    }
}

/// The character of pasted text that arrives as `key`.
fn character_of(key: KeyEvent) -> Option<char> {
    match key {
        KeyEvent(KeyCode::Char(character), Modifiers::NONE) => Some(character),
        KeyEvent(KeyCode::Tab, Modifiers::NONE) => Some('\t'),
        KeyEvent(KeyCode::Enter, Modifiers::NONE) => Some('\n'),
        KeyEvent(KeyCode::Char('J'), Modifiers::CTRL) => Some('\n'),
        _ => None,
    }
}
