//! Running a script's writes while another thread prepares those that follow.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, SyncSender};
use std::thread;

use super::cutter::{Cutter, Piece};
use super::{Script, Shell, side_by_side};
use crate::engine::Lookahead;
use crate::syntax::ast::Statement;

/// After this many consecutive statements, more are likely to follow.
pub(super) const STREAK: usize = 64;

/// With less buffered text than this, a thread is not worth starting.
const LEAST_BYTES: usize = 64 << 10;

/// Statements in one batch, and batches that may be queued.
const BATCH_STATEMENTS: usize = 64;
const WAITING_BATCHES: usize = 16;

/// A longer statement is left to run alone.
const STATEMENT_BYTES: usize = 64 << 10;

/// Statements, with the shapes and rows that the lookahead thread prefetched for them.
#[derive(Default)]
struct PreparedBatch {
    /// Each with its syntax tree, if it has been parsed.
    pieces: Vec<(Piece, Option<Box<Statement>>)>,
    bytes: Vec<u8>,
}

impl Shell {
    /// Runs the statements that come next in what was read of `script`, up to its next command.
    pub(super) fn run_pipelined(&mut self, script: &mut Script) {
        self.statement_streak = 0;
        let (start, (text, cutter)) = (script.position(), script.share());
        let text = &text[start..];
        let file =
            self.database.as_file().ok().filter(|_| text.len() >= LEAST_BYTES && !self.checking);
        let Some(lookahead) = file.and_then(|file| file.lookahead()) else { return };
        let waiting = &AtomicUsize::new(0);
        let (sender, batches) = mpsc::sync_channel(WAITING_BATCHES);
        thread::scope(|scope| {
            let work = move || prepare(text, cutter, lookahead, waiting, sender);
            // If it cannot start, there are no batches.
            let _ = thread::Builder::new().spawn_scoped(scope, work);
            for batch in batches {
                waiting.fetch_sub(1, Ordering::Relaxed);
                let mut prepared = batch.bytes.as_slice();
                for (piece, parsed) in batch.pieces {
                    let piece = piece.shifted(start);
                    script.go_to(piece.next);
                    self.database
                        .as_file()
                        .ok()
                        .and_then(|it| it.preload(script.text(piece), parsed, &mut prepared));
                    self.step(script, piece);
                    self.database.as_file().into_iter().for_each(|file| file.forget_preloaded());
                    self.count_streaks(script, piece);
                    if self.stop.is_some() || self.query_streak >= side_by_side::STREAK {
                        return;
                    }
                }
            }
        });
    }
}

/// Cuts `text` into statements and prepares them, until a command comes or the receiver is dropped.
fn prepare(
    text: &str,
    mut cutter: Cutter,
    mut lookahead: Lookahead,
    waiting: &AtomicUsize,
    sender: SyncSender<PreparedBatch>,
) {
    let (mut at, mut size) = (0, 0);
    loop {
        // Either thread can read the rows, so this one does it only when it is ahead.
        let reads_rows = waiting.load(Ordering::Relaxed) > 1;
        let mut batch = PreparedBatch {
            pieces: Vec::with_capacity(BATCH_STATEMENTS),
            bytes: Vec::with_capacity(size),
        };
        while batch.pieces.len() < BATCH_STATEMENTS
            && let Some(piece) = cutter.cut(&text[at..], false).map(|piece| piece.shifted(at))
            && piece.command.is_none()
            && piece.end - piece.start <= STATEMENT_BYTES
        {
            let parsed =
                lookahead.prepare(&text[piece.start..piece.end], reads_rows, &mut batch.bytes);
            batch.pieces.push((piece, parsed));
            at = piece.next;
        }
        let is_last = batch.pieces.len() < BATCH_STATEMENTS;
        size = batch.bytes.len();
        waiting.fetch_add(1, Ordering::Relaxed);
        if sender.send(batch).is_err() || is_last {
            return;
        }
    }
}
