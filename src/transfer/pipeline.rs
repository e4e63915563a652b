//! Feeds the rows of a file to a table, in file order, with the work spread over threads.
//!
//! The calling thread reads in order, and only it reports errors. Where it can, it lets workers
//! run ahead on chunks cut where a record *seems* to start. A chunk counts only if every chunk
//! before it was read to its last byte, which proves that cut right. At anything else (a wrong
//! cut, a mistake, another table) the chunks go back to be read in order. So neither rows nor
//! errors depend on the number of threads.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, Scope};

use super::input::Input;
use super::reader::{Reader, Row};
use crate::cancel::Canceller;
use crate::error::{Error, Result};
use crate::exec::{RowBuilder, TableLoad};
use crate::spill::Batch;

/// Chunks that each worker may have waiting, so that none idles while a batch is written.
const CHUNKS_PER_WORKER: usize = 4;

pub(super) struct Pipeline<'a> {
    pub input: Input<'a>,
    pub threads: usize,
    pub skip_unknown: bool,
    pub canceller: Canceller,
    pub progress: &'a mut dyn FnMut(u64),
}

/// What follows the text that was just read.
enum Next {
    More,
    Table(String),
    End,
}

impl Pipeline<'_> {
    /// Reads up to the line that names the first table, before which there must be no row.
    pub fn first_table(&mut self, reader: &mut impl Reader) -> Result<Option<String>> {
        let refuse = |_: Row<'_>| {
            Err(Error::invalid("no table is named for this row")
                .with_hint("add -table NAME, or a line \"Table: NAME\" above the rows"))
        };
        loop {
            match self.step(reader, refuse)? {
                Next::More => {}
                Next::Table(name) => return Ok(Some(name)),
                Next::End => return Ok(None),
            }
        }
    }

    /// Loads rows until the file ends or names another table, which is returned.
    pub fn fill(
        &mut self,
        reader: &mut impl Reader,
        table: &mut TableLoad<'_>,
    ) -> Result<Option<String>> {
        let mut builder = self.builder(table);
        let mut rows = Batch::default();
        let is_parallel = self.threads > 1 && !table.is_sequential();
        // Where the guesses keep failing, ever more steps pass before the next try.
        let (mut steps, mut next_try) = (0_u64, 1);
        loop {
            rows.clear();
            let next = self.step(reader, |row| add(&mut builder, row, &mut rows))?;
            table.write(&rows)?;
            match next {
                Next::More => steps += 1,
                Next::Table(name) => return Ok(Some(name)),
                Next::End => return Ok(None),
            }
            if is_parallel && steps >= next_try && self.input.has_more() {
                let chunks = thread::scope(|scope| self.run_ahead(scope, reader, table))?;
                next_try = if chunks > self.threads * CHUNKS_PER_WORKER { 1 } else { 2 * steps };
                steps = 0;
            }
        }
    }

    fn builder(&self, table: &TableLoad<'_>) -> RowBuilder {
        let mut builder = table.builder();
        builder.skip_unknown_fields(self.skip_unknown);
        builder
    }

    fn report(&mut self) -> Result<()> {
        (self.progress)(self.input.bytes_read());
        self.canceller.check()
    }

    /// Reads the text at hand on this thread.
    fn step(
        &mut self,
        reader: &mut impl Reader,
        accept: impl FnMut(Row<'_>) -> Result<()>,
    ) -> Result<Next> {
        self.report()?;
        let input = &mut self.input;
        let reading = reader.read(input.text(), input.is_complete(), accept);
        let reading = reading.map_err(|error| input.locate(error))?;
        input.consume(reading.used);
        match reading.next_table {
            Some(name) => Ok(Next::Table(name)),
            None if input.is_complete() => Ok(Next::End),
            None => input.read_more().map(|()| Next::More),
        }
    }

    /// Loads chunks through workers for as long as that goes well, and says how many.
    fn run_ahead<'scope>(
        &mut self,
        scope: &'scope Scope<'scope, '_>,
        reader: &(impl Reader + 'scope),
        table: &mut TableLoad<'_>,
    ) -> Result<usize> {
        let workers = (0..self.threads)
            .map(|_| Worker::start(scope, reader.clone(), self.builder(table)))
            .collect::<Result<Vec<_>>>()?;
        let mut turns = workers.iter().cycle();
        let mut waiting = VecDeque::new();
        let mut spare = Chunk::default();
        let mut loaded = 0;
        loop {
            while waiting.len() < workers.len() * CHUNKS_PER_WORKER
                && self.input.has_more()
                && let Some(cut @ 1..) = reader.likely_boundary(self.input.text())
                && let Some(worker) = turns.next()
            {
                self.input.lend(cut, &mut spare.text);
                worker.chunks.send(std::mem::take(&mut spare)).map_err(|_| worker_lost())?;
                waiting.push_back(worker);
            }
            let Some(worker) = waiting.pop_front() else { return Ok(loaded) };
            let mut chunk = worker.take()?;
            if !chunk.is_whole {
                for worker in waiting {
                    chunk.text.push_str(&worker.take()?.text);
                }
                self.input.put_back(&chunk.text);
                return Ok(loaded);
            }
            table.write(&chunk.rows)?;
            self.input.pass(&chunk.text);
            self.report()?;
            spare = chunk;
            loaded += 1;
        }
    }
}

/// A piece of the file and the rows made from it. Its buffers go round and round.
#[derive(Default)]
struct Chunk {
    text: String,
    rows: Batch,
    /// Whether the text was nothing but good, whole records.
    is_whole: bool,
}

struct Worker {
    chunks: Sender<Chunk>,
    done: Receiver<Chunk>,
}

impl Worker {
    fn start<'scope>(
        scope: &'scope Scope<'scope, '_>,
        start: impl Reader + 'scope,
        mut builder: RowBuilder,
    ) -> Result<Worker> {
        let (chunks, inbox) = mpsc::channel::<Chunk>();
        let (outbox, done) = mpsc::channel();
        thread::Builder::new().spawn_scoped(scope, move || {
            let mut reader = start.clone();
            inbox.into_iter().try_for_each(|mut chunk| {
                chunk.rows.clear();
                let accept = |row: Row<'_>| add(&mut builder, row, &mut chunk.rows);
                chunk.is_whole = reader.read(&chunk.text, false, accept).is_ok_and(|reading| {
                    reading.used == chunk.text.len() && reading.next_table.is_none()
                }) && reader.is_in_step_with(&start);
                outbox.send(chunk).ok()
            })
        })?;
        Ok(Worker { chunks, done })
    }

    fn take(&self) -> Result<Chunk> {
        self.done.recv().map_err(|_| worker_lost())
    }
}

fn worker_lost() -> Error {
    std::io::Error::other("a thread of the import has stopped").into()
}

#[inline]
fn add(builder: &mut RowBuilder, row: Row<'_>, rows: &mut Batch) -> Result<()> {
    match row {
        Row::Document(document) => builder.add_document(document, rows),
        Row::Columns(values) => builder.add_columns(values, rows),
    }
}
