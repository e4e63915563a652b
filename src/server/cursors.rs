//! Results that cannot be resumed from a position: those that are sorted or grouped, and those that
//! a write returns.
//!
//! Such a statement runs to completion at once, and a cursor buffers the unsent rows. SDKs do not
//! close queries, so cursors are evicted by age and count. A continuation key still works after
//! eviction, or when reused: the query runs again and skips the rows already sent, if they are
//! unchanged.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use super::Answer;
use super::batches::ResultBatch;
use super::operation::illegal;
use crate::cloud::Units;
use crate::error::{Error, ErrorKind, Result};
use crate::exec::{PageSink, ResultRow, RowSink};
use crate::limits;
use crate::spill::{Budget, Record, Spool, SpoolReader};
use crate::sync::lock;
use crate::value::Encoder;
use crate::wire::Bytes;

/// The bytes of a result that wait in memory rather than in a temporary file.
const MEMORY_BYTES: usize = 64 << 10;

/// A position in a cursor: the contents of its continuation key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct CursorPosition {
    /// Identifies the query.
    query: u64,
    /// Identifies one run of it.
    run: u64,
    batches_before: u64,
    rows_before: u64,
    digest_of_rows_before: u64,
}

impl CursorPosition {
    /// Reads a key, which must be of `query`.
    pub fn read(Bytes(key): &Bytes, query: u64) -> Answer<Self> {
        let parts = match key.as_chunks() {
            (parts, []) => <[_; 5]>::try_from(parts).ok().map(|it| it.map(u64::from_be_bytes)),
            _ => None,
        };
        match parts {
            Some([of, run, batches_before, rows_before, digest_of_rows_before]) if of == query => {
                Ok(CursorPosition {
                    query,
                    run,
                    batches_before,
                    rows_before,
                    digest_of_rows_before,
                })
            }
            _ => Err(illegal("the continuation key is not of this query and these variables")),
        }
    }

    fn key(self) -> Bytes {
        let CursorPosition { query, run, batches_before, rows_before, digest_of_rows_before } =
            self;
        let parts = [query, run, batches_before, rows_before, digest_of_rows_before];
        Bytes(parts.map(u64::to_be_bytes).concat())
    }

    fn pass(&mut self, row: &[u8]) {
        let mut hasher = DefaultHasher::new();
        (self.digest_of_rows_before, row).hash(&mut hasher);
        self.digest_of_rows_before = hasher.finish();
        self.rows_before += 1;
    }
}

/// Takes the rows of a statement as it runs.
pub(super) struct CursorBuilder {
    place: CursorPosition,
    /// The position that an earlier run had reached.
    resumed: Option<CursorPosition>,
    rows: Spool,
    count: usize,
    bytes: u64,
    encoder: Encoder,
}

impl RowSink for CursorBuilder {
    fn row(&mut self, row: ResultRow<'_>) -> Result<()> {
        row.encode(&mut self.encoder);
        let payload = self.encoder.bytes();
        if self.resumed.is_some_and(|resumed| self.place.rows_before < resumed.rows_before) {
            self.place.pass(payload);
            return Ok(());
        }
        self.count += 1;
        self.bytes += payload.len() as u64;
        if self.bytes > limits::CURSOR_BYTES {
            let rule = format!("a result may have at most {} GiB", limits::CURSOR_BYTES >> 30);
            return Err(Error::new(ErrorKind::Limit, rule).with_hint("ask for it in parts"));
        }
        self.rows.push(Record { key: &[], payload })
    }
}

impl CursorBuilder {
    pub fn finish(self) -> Answer<ResultCursor> {
        let CursorBuilder { place, resumed, rows, count, bytes, .. } = self;
        if resumed.is_some_and(|resumed| CursorPosition { run: place.run, ..resumed } != place) {
            return Err(illegal(
                "the query's cursor has moved on or closed, and its rows have changed since; \
                 start it again",
            ));
        }
        Ok(ResultCursor {
            place,
            rows: rows.read()?,
            rows_left: count,
            unreported: Units::default(),
            bytes,
            used: Instant::now(),
        })
    }
}

/// The rows of a result that are not yet sent.
pub(super) struct ResultCursor {
    place: CursorPosition,
    rows: SpoolReader,
    pub rows_left: usize,
    /// In the cloud, what the statement has cost beyond what its batches have reported.
    pub unreported: Units,
    bytes: u64,
    used: Instant,
}

impl ResultCursor {
    /// How many batches have been sent.
    pub fn batches_before(&self) -> u64 {
        self.place.batches_before
    }

    /// Moves the next rows to `batch`.
    pub fn fill(&mut self, batch: &mut ResultBatch) -> Result<()> {
        self.place.batches_before = self.place.batches_before.wrapping_add(1);
        while let Some(Record { payload, .. }) = self.rows.current().filter(|_| !batch.is_full()) {
            batch.push(payload);
            self.place.pass(payload);
            self.rows_left -= 1;
            self.rows.advance()?;
        }
        Ok(())
    }
}

pub(super) struct Cursors {
    /// Least recently used first.
    open: Mutex<VecDeque<ResultCursor>>,
    budget: Budget,
    next_run: AtomicU64,
}

impl Cursors {
    pub fn new(budget: &Budget) -> Self {
        Cursors {
            open: Mutex::default(),
            budget: Budget { memory: MEMORY_BYTES, ..budget.clone() },
            // Random, so that keys from before a restart match no new cursor.
            next_run: uuid::Uuid::new_v4().as_u64_pair().1.into(),
        }
    }

    /// The sink for a new run of `query`, which keeps the rows after `resumed`.
    pub fn builder(&self, query: u64, resumed: Option<CursorPosition>) -> CursorBuilder {
        let run = self.next_run.fetch_add(1, Ordering::Relaxed);
        let batches_before = resumed.map_or(0, |it| it.batches_before);
        let place = CursorPosition { query, run, batches_before, ..CursorPosition::default() };
        let rows = Spool::new(self.budget.clone());
        CursorBuilder { place, resumed, rows, count: 0, bytes: 0, encoder: Encoder::default() }
    }

    /// The cursor that is at `place`.
    pub fn take(&self, place: CursorPosition) -> Option<ResultCursor> {
        let mut open = lock(&self.open);
        let position = open.iter().rposition(|cursor| cursor.place == place)?;
        open.remove(position)
    }

    /// Keeps `cursor` open, and returns its continuation key.
    pub fn keep(&self, cursor: ResultCursor) -> Bytes {
        let (key, mut open) = (cursor.place.key(), lock(&self.open));
        open.push_back(ResultCursor { used: Instant::now(), ..cursor });
        while open.len() > limits::CURSORS
            || open.iter().map(|cursor| cursor.bytes).sum::<u64>() > limits::CURSOR_BYTES
        {
            open.pop_front();
        }
        key
    }

    pub fn close_idle(&self) {
        let mut open = lock(&self.open);
        while open.pop_front_if(|it| it.used.elapsed() > limits::CURSOR_IDLE).is_some() {}
    }

    pub fn close_all(&self) {
        lock(&self.open).clear();
    }
}
