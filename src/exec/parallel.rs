//! Spreading the scan of a range over threads.
//!
//! A tree cannot give its median key, so a chunk is all the keys with a common prefix of N bits,
//! and N adapts to the sizes of recent chunks. A thread whose chunk is too large hands the rest
//! back. Records reach the consumer in key order, however the range was split.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::flow::{Consumer, Flow, Halt};
use super::join::RecordOutput;
use crate::error::{Error, Result};
use crate::spill::Batch;
use crate::storage::{KeyRange, Tree};
use crate::sync::lock;

/// The rows that a chunk should have.
pub(super) const CHUNK_ROWS: usize = 4096;

/// How far the scan of a range got.
pub(super) struct ScanProgress {
    pub rows: usize,
    /// The first key that was not read, if there is one.
    pub next: Option<Vec<u8>>,
}

/// What one thread scans with.
#[derive(Clone, Copy)]
pub(super) struct ScanWorker<'w> {
    pub tree: Tree<'w>,
    /// Scans a range, up to a number of rows.
    pub scan: &'w dyn Fn(&KeyRange, usize, &mut RecordOutput<'_>) -> Flow<ScanProgress>,
}

/// Runs on a thread of its own, and calls what it is given with that thread's worker.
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
    let state = ScanQueueState {
        bits: shared_bits(&range.start, &start),
        waiting: BTreeMap::from([(start.clone(), range.end.clone())]),
        done: BTreeMap::new(),
        wanted: start,
        is_over: false,
    };
    let shared =
        &ScanQueue { state: Mutex::new(state), changed: Condvar::new(), lead: 3 * threads.len() };
    std::thread::scope(|scope| {
        let _over = EndOnDrop(shared);
        for thread in threads {
            let work = move || thread(&|worker| shared.work(worker));
            std::thread::Builder::new().spawn_scoped(scope, work).map_err(Error::from)?;
        }
        shared.consume(&range.end, own, consume)
    })
}

struct ScanChunk {
    end: Vec<u8>,
    records: Batch,
    /// [`Halt::Enough`] means that the records did not fit, and the consumer must scan the chunk.
    outcome: Flow,
}

struct ScanQueueState {
    /// The ends of the ranges that no thread has taken, by their starts.
    waiting: BTreeMap<Vec<u8>, Vec<u8>>,
    done: BTreeMap<Vec<u8>, ScanChunk>,
    /// The start of the chunk that the consumer needs next.
    wanted: Vec<u8>,
    bits: usize,
    is_over: bool,
}

struct ScanQueue {
    state: Mutex<ScanQueueState>,
    changed: Condvar,
    /// How many finished chunks may wait for the consumer.
    lead: usize,
}

/// Wakes all threads and tells them to stop, even if this one panics.
struct EndOnDrop<'e>(&'e ScanQueue);

impl Drop for EndOnDrop<'_> {
    fn drop(&mut self) {
        self.0.lock().is_over = true;
        self.0.changed.notify_all();
    }
}

impl ScanQueue {
    fn lock(&self) -> MutexGuard<'_, ScanQueueState> {
        lock(&self.state)
    }

    fn wait_for(
        &self,
        is_ready: impl Fn(&ScanQueueState) -> bool,
    ) -> Option<MutexGuard<'_, ScanQueueState>> {
        let state =
            self.changed.wait_while(self.lock(), |state| !state.is_over && !is_ready(state));
        Some(state.unwrap_or_else(PoisonError::into_inner)).filter(|state| !state.is_over)
    }

    fn consume(&self, end: &[u8], worker: ScanWorker<'_>, consume: Consumer<'_>) -> Flow {
        loop {
            let stopped = || Error::invalid("a thread of the scan stopped");
            let mut state =
                self.wait_for(|it| it.done.contains_key(&it.wanted)).ok_or_else(stopped)?;
            let (start, chunk) = state.done.pop_first().ok_or_else(stopped)?;
            state.wanted.clone_from(&chunk.end);
            drop(state);
            self.changed.notify_all();
            if let Err(Halt::Enough) = chunk.outcome {
                let range = KeyRange { start, end: chunk.end.clone() };
                (worker.scan)(&range, usize::MAX, &mut RecordOutput::direct(consume))?;
            } else {
                chunk.records.iter().try_for_each(&mut *consume)?;
                chunk.outcome?;
            }
            if chunk.end == end {
                return Ok(());
            }
        }
    }

    fn work(&self, worker: ScanWorker<'_>) {
        let _over = EndOnDrop(self);
        let may_take = |state: &ScanQueueState| {
            let first = state.waiting.keys().next();
            first.is_some_and(|start| state.done.len() < self.lead || *start == state.wanted)
        };
        while let Some(mut state) = self.wait_for(may_take) {
            let Some((start, end)) = state.waiting.pop_first() else { continue };
            let (mut range, bits) = (KeyRange { start, end }, state.bits);
            // If the tree cannot be read, the scan of the chunk will say so.
            let first = first_key(worker.tree, &range).unwrap_or_default();
            if let Some(cut) =
                first.as_ref().and_then(|key| next_prefix(key, bits)).filter(|it| *it < range.end)
            {
                state.waiting.insert(cut.clone(), std::mem::replace(&mut range.end, cut));
            }
            drop(state);
            self.changed.notify_all();

            let mut output = RecordOutput::held();
            let progress = (worker.scan)(&range, 3 * CHUNK_ROWS, &mut output);
            let mut state = self.lock();
            match &progress {
                Ok(ScanProgress { next: Some(next), .. }) => {
                    state.bits = shared_bits(&first.unwrap_or_default(), next) + 2;
                    state
                        .waiting
                        .insert(next.clone(), std::mem::replace(&mut range.end, next.clone()));
                }
                Ok(ScanProgress { rows, .. }) if *rows < CHUNK_ROWS / 2 => {
                    state.bits = bits.saturating_sub(if *rows < CHUNK_ROWS / 32 { 3 } else { 1 });
                }
                _ => {}
            }
            let chunk =
                ScanChunk { end: range.end, records: output.batch, outcome: progress.map(drop) };
            state.done.insert(range.start, chunk);
            drop(state);
            self.changed.notify_all();
        }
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
