//! Running the many queries of a script on several threads.
//!
//! Consecutive queries see the same rows, so only the order of their output matters. An error, a
//! note or a large result ends the parallel run, and that query runs again in the usual way.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use super::console::write_row_count;
use super::cutter::Piece;
use super::verbs::is_select;
use super::{Script, Shell};
use crate::backend::Backend;
use crate::engine::{Connection, Reply};
use crate::error::{Error, Result};
use crate::exec::{ResultRow, RowSink};
use crate::output::{Mode, OutputTarget, RowWriter};
use crate::value::Field;

/// After this many consecutive queries, more are likely to follow.
pub(super) const STREAK: usize = 256;

/// A thread takes this many queries at a time.
const BLOCK: usize = 16;

/// No block is begun after this long, nor a query after twice as long. A round also ends once a
/// thread holds this much output.
const ROUND: Duration = Duration::from_millis(200);
const ROUND_BYTES: usize = 2 << 20;

/// The output of a block's first queries.
struct Printed {
    block: usize,
    queries: usize,
    text: Vec<u8>,
}

/// What the threads of a round share.
struct Round<'r> {
    queries: &'r [&'r str],
    mode: Mode,
    target: OutputTarget,
    quiet: bool,
    started: Instant,
    next_block: AtomicUsize,
    is_over: AtomicBool,
}

#[inline]
pub(super) fn is_query(piece: Piece, text: &str) -> bool {
    piece.command.is_none() && is_select(text)
}

impl Shell {
    /// Runs as many as it can of the queries that come next in what was read of `script`.
    pub(super) fn run_in_parallel(&mut self, script: &mut Script) -> Result<()> {
        let is_plain = !self.settings.timer
            && !self.checking
            && self.total_cost.is_none()
            && self.console.redirection().is_none();
        if !is_plain || self.database.options().threads < 2 || self.database.as_file().is_err() {
            self.query_streak = 0;
            return Ok(());
        }
        self.commit_and_flush()?;
        let (start, mut pieces) = (script.position(), Vec::new());
        while pieces.len() < 4 * self.query_streak
            && let Some(piece) = script.next().filter(|it| is_query(*it, script.text(*it)))
        {
            pieces.push(piece);
        }
        let queries: Vec<_> = pieces.iter().map(|piece| script.text(*piece)).collect();
        let done = if queries.len() > BLOCK { self.round(&queries) } else { 0 };
        self.journal.count += done as u64;
        // If few ran, the queries are slow, and gain more from a parallel scan each.
        self.query_streak = if done > BLOCK { self.query_streak + done } else { 0 };
        script.go_to(pieces[..done].last().map_or(start, |piece| piece.next));
        self.commit_and_flush()
    }

    /// Returns how many of `queries` it has added the output of.
    fn round(&mut self, queries: &[&str]) -> usize {
        let round = Round {
            queries,
            mode: self.mode,
            target: self.console.rows_target(),
            quiet: self.console.quiet,
            started: Instant::now(),
            next_block: AtomicUsize::new(0),
            is_over: AtomicBool::new(false),
        };
        let shared = self.database.as_file().and_then(|it| it.share(|reader| round.work(reader)));
        let mut blocks: Vec<_> = shared.into_iter().flatten().flatten().collect();
        blocks.sort_unstable_by_key(|printed| printed.block);
        let mut done = 0;
        for printed in blocks {
            if printed.block * BLOCK != done {
                break;
            }
            self.console.rows().buffer.extend_from_slice(&printed.text);
            done += printed.queries;
        }
        done
    }
}

impl Round<'_> {
    fn work(&self, reader: &mut Connection) -> Vec<Printed> {
        let (mut all, mut room) = (Vec::new(), ROUND_BYTES);
        while !self.is_over.load(Ordering::Relaxed) {
            let block = self.next_block.fetch_add(1, Ordering::Relaxed);
            let Some(queries) = self.queries.chunks(BLOCK).nth(block) else { break };
            let mut text = Vec::new();
            let in_time = queries.iter().take_while(|_| self.started.elapsed() < 2 * ROUND);
            let ran = in_time.map_while(|sql| self.print(sql, reader, room, &mut text));
            let printed = Printed { block, queries: ran.count(), text };
            room = room.saturating_sub(printed.text.len());
            if printed.queries < queries.len() || self.started.elapsed() > ROUND {
                self.is_over.store(true, Ordering::Relaxed);
            }
            all.push(printed);
        }
        all
    }

    /// Appends the output of `sql`, unless it fails, has a note or is large.
    fn print(
        &self,
        sql: &str,
        reader: &mut Connection,
        room: usize,
        out: &mut Vec<u8>,
    ) -> Option<()> {
        let (start, writer) = (out.len(), RowWriter::new(self.mode, self.target));
        let mut collector = Collector { writer, out, room };
        let (reply, notes) = (Backend::stream(reader, sql, &mut collector), reader.take_notes());
        collector.writer.finish(collector.out);
        let (Ok(Reply::Rows(count)), []) = (reply, notes.as_slice()) else {
            out.truncate(start);
            return None;
        };
        if !self.quiet {
            write_row_count(count, out);
        }
        Some(())
    }
}

struct Collector<'c> {
    writer: RowWriter,
    out: &'c mut Vec<u8>,
    room: usize,
}

impl RowSink for Collector<'_> {
    fn begin(&mut self, columns: &[Field]) -> Result<()> {
        self.writer.begin(columns);
        Ok(())
    }

    fn row(&mut self, row: ResultRow<'_>) -> Result<()> {
        self.writer.row(row.iter(), self.out);
        if self.out.len() > self.room { Err(Error::invalid("there is no room")) } else { Ok(()) }
    }
}
