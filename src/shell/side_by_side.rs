//! Running the many queries of a script on several threads.
//!
//! Consecutive queries see the same rows, so only the order of their output matters. An error, a
//! note or a large result ends the parallel run, and that query runs again in the usual way.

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
use crate::worker_pool::WorkerPool;

/// After this many consecutive queries, more are likely to follow.
pub(super) const STREAK: usize = 256;

/// A thread takes this many queries at a time.
const BLOCK: usize = 16;

/// The time limit of a round: no block starts after it, and no query after twice that. A round also
/// ends once a thread has buffered `ROUND_BYTES`.
const ROUND: Duration = Duration::from_millis(200);
const ROUND_BYTES: usize = 2 << 20;

/// The output of a block's first queries.
struct BlockOutput {
    queries: usize,
    text: Vec<u8>,
}

/// What the threads of a round share.
struct Round<'r> {
    /// The blocks of queries, by their numbers.
    pool: WorkerPool<usize, &'r [&'r str], BlockOutput>,
    mode: Mode,
    target: OutputTarget,
    quiet: bool,
    started: Instant,
}

#[inline]
pub(super) fn is_query(piece: Piece, text: &str) -> bool {
    piece.command.is_none() && is_select(text)
}

impl Shell {
    /// Runs the next buffered queries of `script` in parallel, up to the first that must run alone.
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
        let done = if queries.len() > BLOCK { self.round(&queries).unwrap_or(0) } else { 0 };
        self.journal.count += done as u64;
        // If few ran, the queries are slow, and gain more from a parallel scan each.
        self.query_streak = if done > BLOCK { self.query_streak + done } else { 0 };
        script.go_to(pieces[..done].last().map_or(start, |piece| piece.next));
        self.commit_and_flush()
    }

    /// Runs the first of `queries` and buffers their output. Returns how many that were.
    fn round(&mut self, queries: &[&str]) -> Result<usize> {
        let round = &Round {
            pool: WorkerPool::new(usize::MAX),
            mode: self.mode,
            target: self.console.rows_target(),
            quiet: self.console.quiet,
            started: Instant::now(),
        };
        let mut readers = self.database.as_file()?.snapshot_readers()?;
        let Some(mut own) = readers.pop() else { return Ok(0) };
        queries.chunks(BLOCK).enumerate().for_each(|(number, block)| round.pool.add(number, block));
        round.pool.close();
        let workers = readers.into_iter().map(|mut reader| move || round.work(&mut reader));
        round.pool.run(workers, || {
            // Blocks are short, so waking a thread for each result would cost more than it saves.
            round.work(&mut own);
            let mut done = 0;
            while let Ok(Some(printed)) = round.pool.next_result() {
                self.console.rows().buffer.tail.extend_from_slice(&printed.text);
                done += printed.queries;
                if printed.queries < BLOCK {
                    break;
                }
            }
            Ok(done)
        })
    }
}

impl Round<'_> {
    fn work(&self, reader: &mut Connection) {
        let mut room = ROUND_BYTES;
        self.pool.work(|queries| {
            let mut text = Vec::new();
            let in_time = queries.iter().take_while(|_| self.started.elapsed() < 2 * ROUND);
            let ran = in_time.map_while(|sql| self.print(sql, reader, room, &mut text));
            let printed = BlockOutput { queries: ran.count(), text };
            room = room.saturating_sub(printed.text.len());
            if printed.queries < queries.len() || self.started.elapsed() > ROUND {
                self.pool.cancel();
            }
            printed
        });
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
        let mut collector = BufferingSink { writer, out, room };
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

struct BufferingSink<'c> {
    writer: RowWriter,
    out: &'c mut Vec<u8>,
    room: usize,
}

impl RowSink for BufferingSink<'_> {
    fn begin(&mut self, columns: &[Field]) -> Result<()> {
        self.writer.begin(columns);
        Ok(())
    }

    fn row(&mut self, row: ResultRow<'_>) -> Result<()> {
        self.writer.row(row.iter(), self.out);
        if self.out.len() > self.room { Err(Error::invalid("there is no room")) } else { Ok(()) }
    }
}
