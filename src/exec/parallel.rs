//! Spreading the scan of a range over threads.
//!
//! A tree cannot give its median key, so a chunk is all the keys with a common prefix of N bits,
//! and N adapts to the sizes of recent chunks. A thread whose chunk is too large hands the rest
//! back. Records reach the consumer in key order, however the range was split.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::flow::{Consumer, Flow, Halt};
use super::join::RecordOutput;
use crate::error::Result;
use crate::spill::Batch;
use crate::storage::{KeyRange, Tree};
use crate::worker_pool::WorkerPool;

/// The rows that a chunk should have.
pub(super) const CHUNK_ROWS: usize = 4096;

/// The chunks for each thread that may be scanned ahead of the consumer.
const CHUNKS_PER_THREAD: usize = 4;

/// How far the scan of a range got.
pub(super) struct ScanProgress {
    pub rows: usize,
    /// The first key that was not read, if there is one.
    pub next: Option<Vec<u8>>,
}

/// One thread's view of the tree, and its scan function.
#[derive(Clone, Copy)]
pub(super) struct ScanWorker<'w> {
    pub tree: Tree<'w>,
    /// Scans a range, up to a number of rows.
    pub scan: &'w dyn Fn(&KeyRange, usize, &mut RecordOutput<'_>) -> Flow<ScanProgress>,
}

/// The body of a worker thread: it builds that thread's [`ScanWorker`], and passes it to the
/// callback.
pub(super) type WorkerThread<'t> = Box<dyn FnOnce(&dyn Fn(ScanWorker<'_>)) + Send + 't>;

/// Scans what is left of `range` after `progress`, on `threads`.
pub(super) fn finish(
    range: KeyRange,
    progress: ScanProgress,
    own: ScanWorker<'_>,
    threads: Vec<WorkerThread<'_>>,
    consume: Consumer<'_>,
) -> Flow {
    let Some(start) = progress.next else { return Ok(()) };
    let scan = &ParallelScan {
        pool: WorkerPool::new(CHUNKS_PER_THREAD * threads.len()),
        prefix_bits: shared_bits(&range.start, &start).into(),
    };
    scan.pool.add(start.clone(), KeyRange { start, end: range.end });
    let workers = threads.into_iter().map(|thread| {
        move || thread(&|worker| scan.pool.work(|range| scan.first_chunk(range, worker)))
    });
    scan.pool.run(workers, || {
        while let Some(ScanChunk { range, records, outcome }) = scan.pool.next_result()? {
            if let Err(Halt::Enough) = outcome {
                (own.scan)(&range, usize::MAX, &mut RecordOutput::direct(consume))?;
            } else {
                records.iter().try_for_each(&mut *consume)?;
                outcome?;
            }
        }
        Ok(())
    })
}

struct ScanChunk {
    range: KeyRange,
    records: Batch,
    /// [`Halt::Enough`] means that the records did not fit, and the consumer must scan the chunk.
    outcome: Flow,
}

struct ParallelScan {
    /// The ranges that are left, by their starts.
    pool: WorkerPool<Vec<u8>, KeyRange, ScanChunk>,
    /// How many leading bits the keys of the next chunk share.
    prefix_bits: AtomicUsize,
}

impl ParallelScan {
    /// Scans the first chunk of `range`, and leaves the rest to the pool.
    fn first_chunk(&self, mut range: KeyRange, worker: ScanWorker<'_>) -> ScanChunk {
        let bits = self.prefix_bits.load(Ordering::Relaxed);
        // If the tree cannot be read, the scan of the chunk will say so.
        let first = first_key(worker.tree, &range).unwrap_or_default();
        if let Some(cut) =
            first.as_ref().and_then(|key| next_prefix(key, bits)).filter(|it| *it < range.end)
        {
            self.split_off(&mut range, cut);
        }
        let mut output = RecordOutput::held();
        let progress = (worker.scan)(&range, 3 * CHUNK_ROWS, &mut output);
        let set_bits = |bits| self.prefix_bits.store(bits, Ordering::Relaxed);
        match &progress {
            Ok(ScanProgress { next: Some(next), .. }) => {
                set_bits(shared_bits(&first.unwrap_or_default(), next) + 2);
                self.split_off(&mut range, next.clone());
            }
            Ok(ScanProgress { rows, .. }) if *rows < CHUNK_ROWS / 2 => {
                set_bits(bits.saturating_sub(if *rows < CHUNK_ROWS / 32 { 3 } else { 1 }));
            }
            _ => {}
        }
        ScanChunk { range, records: output.batch, outcome: progress.map(drop) }
    }

    /// Ends `range` at `cut`, and queues the rest of it.
    fn split_off(&self, range: &mut KeyRange, cut: Vec<u8>) {
        let end = std::mem::replace(&mut range.end, cut.clone());
        self.pool.add(cut.clone(), KeyRange { start: cut, end });
    }
}

fn first_key(tree: Tree<'_>, range: &KeyRange) -> Result<Option<Vec<u8>>> {
    Ok(tree.scan(range)?.next().transpose()?.map(|entry| entry.key().to_vec()))
}

fn shared_bits(a: &[u8], b: &[u8]) -> usize {
    let bytes = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let more = a.get(bytes).zip(b.get(bytes)).map_or(0, |(a, b)| (a ^ b).leading_zeros());
    8 * bytes + more as usize
}

/// The least key above all those that share their first `bits` bits with `key`.
pub(super) fn next_prefix(key: &[u8], bits: usize) -> Option<Vec<u8>> {
    let mut prefix = key.to_vec();
    prefix.resize(bits / 8 + 1, 0);
    *prefix.last_mut()? |= 0xff >> (bits % 8);
    while prefix.pop_if(|last| *last == 0xff).is_some() {}
    *prefix.last_mut()? += 1;
    Some(prefix)
}
