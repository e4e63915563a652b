//! Feeds the rows of a text file to a sink, in file order, with the work spread over threads.
//!
//! The calling thread reads in order, and only it reports errors. Workers parse ahead
//! speculatively, on chunks cut where a record *seems* to start. A chunk's result is used only if
//! every earlier chunk was read to its last byte, which proves the cut right, and if the chunk
//! changed no state of its reader or converter. Otherwise (a wrong cut, a bad row, another table, a
//! wider type) the chunks are read again in order. So no result depends on the number of threads,
//! and no states need merging.

use super::input::Input;
use super::reader::{BadRow, Converter, RecordBuffer, RecordSink, RowReader, StopReason};
use crate::backend::Backend;
use crate::cancel::Canceller;
use crate::error::Result;
use crate::worker_pool::WorkerPool;

/// Chunks that each worker may have waiting, so that none idles while a batch is written.
pub(super) const CHUNKS_PER_WORKER: usize = 4;

/// The most blocks that are read in order before workers are tried again.
const LONGEST_PAUSE: u64 = 64;

pub(super) struct ImportPipeline<'p> {
    threads: usize,
    /// The bytes that the import is to stay within.
    #[cfg_attr(not(feature = "binary-formats"), expect(dead_code))]
    pub memory: usize,
    canceller: Canceller,
    progress: &'p mut dyn FnMut(u64),
}

impl<'p> ImportPipeline<'p> {
    /// `progress` is told how many bytes of the import's files the present pass has read.
    pub fn new(database: &dyn Backend, progress: &'p mut dyn FnMut(u64)) -> Self {
        ImportPipeline {
            threads: database.options().threads,
            memory: database.options().memory,
            canceller: database.canceller(),
            progress,
        }
    }

    /// Reports the progress, and fails if the import is cancelled.
    pub fn report(&mut self, bytes: u64) -> Result<()> {
        (self.progress)(bytes);
        self.canceller.check()
    }

    /// A converter for each worker. There are none if the pass is to run on one thread.
    pub fn forks<S: RecordSink>(&self, converter: &S::Converter, sink: &S) -> Vec<S::Converter> {
        (0..self.threads).filter(|_| self.threads > 1).map_while(|_| sink.fork(converter)).collect()
    }

    /// Feeds `sink` until the file ends or names another table, which is returned.
    pub fn feed<S: RecordSink>(
        &mut self,
        input: &mut Input<'_>,
        reader: &mut impl RowReader,
        converter: &mut S::Converter,
        sink: &mut S,
    ) -> Result<Option<String>> {
        let mut records = <S::Converter as Converter>::Output::default();
        // Exponential backoff, if speculation keeps failing.
        let (mut blocks, mut pause) = (0_u64, 1);
        loop {
            self.report(input.progress())?;
            records.clear();
            let reading = reader
                .read(input.text(), input.is_complete(), |row| converter.add(row, &mut records))
                .map_err(|error| input.locate(error))?;
            sink.write(&records)?;
            match reading.stop {
                StopReason::BadRow(start, error) => {
                    let place = input.place(error.span().map_or(start, |span| span.start));
                    sink.reject(BadRow { place, error, text: &input.text()[start..reading.used] })?;
                    input.consume(reading.used);
                    continue;
                }
                StopReason::Table(name) => {
                    input.consume(reading.used);
                    return Ok(Some(name));
                }
                StopReason::NeedsText if input.is_complete() || sink.has_enough() => {
                    return Ok(None);
                }
                StopReason::NeedsText => input.consume(reading.used),
            }
            input.read_more()?;
            blocks += 1;
            if self.threads > 1 && blocks >= pause && input.has_more() {
                let chunks = self.run_ahead(input, reader, converter, sink)?;
                let went_well = chunks > self.threads * CHUNKS_PER_WORKER;
                pause = if went_well { 1 } else { (2 * blocks).min(LONGEST_PAUSE) };
                blocks = 0;
            }
        }
    }

    /// Parses chunks on workers until one is not usable. Returns how many were fed to `sink`.
    fn run_ahead<S: RecordSink>(
        &mut self,
        input: &mut Input<'_>,
        reader: &impl RowReader,
        converter: &S::Converter,
        sink: &mut S,
    ) -> Result<usize> {
        let forks = self.forks(converter, sink).into_iter();
        let parsers: Vec<_> = forks.map(|fork| chunk_parser(reader.clone(), fork)).collect();
        let most_lent = parsers.len() * CHUNKS_PER_WORKER;
        let pool = &WorkerPool::new(most_lent);
        pool.run(parsers.into_iter().map(|parser| move || pool.work(parser)), || {
            let (mut lent, mut fed, mut spare) = (0, 0, TextChunk::default());
            loop {
                while lent - fed < most_lent
                    && input.has_more()
                    && let Some(cut @ 1..) = reader.likely_boundary(input.text())
                {
                    input.lend(cut, &mut spare.text);
                    pool.add(lent, std::mem::take(&mut spare));
                    lent += 1;
                }
                let Some(mut chunk) = pool.next_result()? else { return Ok(fed) };
                if !chunk.is_usable {
                    while let Some(later) = pool.next_result()? {
                        chunk.text.push_str(&later.text);
                    }
                    input.put_back(&chunk.text);
                    return Ok(fed);
                }
                sink.write(&chunk.records)?;
                input.pass(&chunk.text);
                self.report(input.progress())?;
                spare = chunk;
                fed += 1;
            }
        })
    }
}

/// A piece of the file and the records made from it. Its buffers are reused.
#[derive(Default)]
struct TextChunk<R> {
    text: String,
    records: R,
    /// Whether the text was nothing but good, whole rows that changed no state.
    is_usable: bool,
}

/// What one worker does with each chunk. After one that is not usable, it parses no more.
fn chunk_parser<C: Converter>(
    start: impl RowReader,
    mut converter: C,
) -> impl FnMut(TextChunk<C::Output>) -> TextChunk<C::Output> + Send {
    let (mut reader, revision) = (start.clone(), converter.revision());
    let mut is_usable = true;
    move |mut chunk| {
        chunk.records.clear();
        is_usable = is_usable
            && reader
                .read(&chunk.text, false, |row| converter.add(row, &mut chunk.records))
                .is_ok_and(|it| {
                    it.used == chunk.text.len() && matches!(it.stop, StopReason::NeedsText)
                })
            && reader.has_same_state(&start)
            && converter.revision() == revision;
        TextChunk { is_usable, ..chunk }
    }
}
