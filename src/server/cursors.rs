//! Results that are fetched a batch at a time.
//!
//! A query runs to its end at once, and a cursor keeps what is not yet sent, so all batches show
//! one moment. No SDK says when it gives a query up, so cursors are closed by age and by number.
//! A continuation key still works after that, or after a restart: the query runs again and skips
//! the rows that were sent, provided that they are the same rows.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Instant;

use super::Answer;
use super::operation::illegal;
use crate::error::{Error, ErrorKind, Result};
use crate::exec::{ResultRow, RowSink};
use crate::limits;
use crate::spill::{Budget, Record, Spool, SpoolReader};
use crate::value::{Encoder, encoding};
use crate::wire::{Bytes, Row};

/// The rows of a batch if the request names no number. It is Oracle's, so that a client that
/// forgets to ask for more fails here as it would there.
const DEFAULT_ROWS: usize = 100;

/// A batch ends once it has so many bytes.
const BATCH_BYTES: usize = 1 << 20;

/// The bytes of a result that wait in memory rather than in a temporary file.
const MEMORY_BYTES: usize = 64 << 10;

/// Where a batch ends.
#[derive(Clone, Copy, Debug)]
pub(super) struct BatchSize {
    rows: usize,
    kib: usize,
    /// Whether a full batch has a continuation key even if no row is left, as in Oracle.
    continues_when_full: bool,
}

impl BatchSize {
    pub fn new(rows: Option<i32>, kib: Option<i32>, is_select: bool) -> Self {
        let [rows, kib] = [rows, kib].map(|it| it.filter(|it| *it > 0).map(|it| it as usize));
        BatchSize {
            rows: rows.unwrap_or(DEFAULT_ROWS).min(limits::MESSAGE_LIST),
            kib: kib.unwrap_or(usize::MAX),
            continues_when_full: is_select && rows.is_some(),
        }
    }
}

/// A place in a result: what a continuation key holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Continuation {
    /// Tells the query from others.
    query: u64,
    /// Tells its run from others.
    run: u64,
    rows_before: u64,
    digest_of_rows_before: u64,
}

impl Continuation {
    /// Reads a key, which must be of `query`.
    pub fn read(Bytes(key): &Bytes, query: u64) -> Answer<Self> {
        let ([first, second, third, fourth], []) = key.as_chunks() else {
            return Err(illegal("the continuation key did not come from this server"));
        };
        let [of, run, rows_before, digest_of_rows_before] =
            [*first, *second, *third, *fourth].map(u64::from_be_bytes);
        if of != query {
            return Err(illegal(
                "the continuation key belongs to another query or other variables",
            ));
        }
        Ok(Continuation { query, run, rows_before, digest_of_rows_before })
    }

    fn key(self) -> Bytes {
        let parts = [self.query, self.run, self.rows_before, self.digest_of_rows_before];
        Bytes(parts.map(u64::to_be_bytes).concat())
    }

    fn pass(&mut self, row: &[u8]) {
        let mut hasher = DefaultHasher::new();
        (self.digest_of_rows_before, row).hash(&mut hasher);
        self.digest_of_rows_before = hasher.finish();
        self.rows_before += 1;
    }
}

/// Takes the rows of a query as it runs.
pub(super) struct Filler {
    place: Continuation,
    /// Where an earlier run had got to.
    resumed: Option<Continuation>,
    rows: Spool,
    bytes: u64,
    encoder: Encoder,
}

impl RowSink for Filler {
    fn row(&mut self, row: ResultRow<'_>) -> Result<()> {
        row.encode(&mut self.encoder);
        let payload = self.encoder.bytes();
        if self.resumed.is_some_and(|resumed| self.place.rows_before < resumed.rows_before) {
            self.place.pass(payload);
            return Ok(());
        }
        self.bytes += payload.len() as u64;
        if self.bytes > limits::CURSOR_BYTES {
            let rule = format!("a result may have at most {} GiB", limits::CURSOR_BYTES >> 30);
            return Err(Error::new(ErrorKind::Limit, rule).with_hint("ask for it in parts"));
        }
        self.rows.push(Record { key: &[], payload })
    }
}

impl Filler {
    pub fn finish(self) -> Answer<Cursor> {
        let Filler { place, resumed, rows, bytes, .. } = self;
        if resumed.is_some_and(|resumed| Continuation { run: place.run, ..resumed } != place) {
            return Err(illegal(
                "the query's cursor is closed, and its rows have changed since; start it again",
            ));
        }
        Ok(Cursor { place, rows: rows.read()?, bytes, used: Instant::now() })
    }
}

/// The rows of a result that are not yet sent.
pub(super) struct Cursor {
    place: Continuation,
    rows: SpoolReader,
    bytes: u64,
    used: Instant,
}

impl Cursor {
    /// The next rows, and whether the client should ask for more.
    pub fn batch(&mut self, size: BatchSize) -> Result<(Vec<Row>, bool)> {
        let (mut rows, mut bytes, mut kib) = (Vec::new(), 0, 0);
        while let Some(Record { payload, .. }) = self.rows.current() {
            if rows.len() == size.rows || kib > size.kib || bytes >= BATCH_BYTES {
                return Ok((rows, true));
            }
            rows.push(Row(encoding::decode(payload).into()));
            bytes += payload.len();
            kib += payload.len().div_ceil(1024);
            self.place.pass(payload);
            self.rows.advance()?;
        }
        let continues = size.continues_when_full && rows.len() == size.rows;
        Ok((rows, continues))
    }
}

/// The open cursors, from the one that was used longest ago.
pub(super) struct Cursors {
    open: VecDeque<Cursor>,
    budget: Budget,
    last_run: u64,
}

impl Cursors {
    pub fn new(budget: &Budget) -> Self {
        Cursors {
            open: VecDeque::new(),
            budget: Budget { memory: MEMORY_BYTES, ..budget.clone() },
            // Keys from before a restart must not fit the cursors of after it.
            last_run: uuid::Uuid::new_v4().as_u64_pair().1,
        }
    }

    /// The sink for a new run of `query`, which keeps the rows after `resumed`.
    pub fn filler(&mut self, query: u64, resumed: Option<Continuation>) -> Filler {
        self.last_run = self.last_run.wrapping_add(1);
        let place =
            Continuation { query, run: self.last_run, rows_before: 0, digest_of_rows_before: 0 };
        let rows = Spool::new(self.budget.clone());
        Filler { place, resumed, rows, bytes: 0, encoder: Encoder::default() }
    }

    /// The cursor that is at `place`.
    pub fn take(&mut self, place: Continuation) -> Option<Cursor> {
        self.open.remove(self.open.iter().rposition(|cursor| cursor.place == place)?)
    }

    /// Keeps `cursor` open, and returns its continuation key.
    pub fn keep(&mut self, cursor: Cursor) -> Bytes {
        let key = cursor.place.key();
        self.open.push_back(Cursor { used: Instant::now(), ..cursor });
        while self.open.len() > limits::CURSORS
            || self.open.iter().map(|cursor| cursor.bytes).sum::<u64>() > limits::CURSOR_BYTES
        {
            self.open.pop_front();
        }
        key
    }

    pub fn close_idle(&mut self) {
        while self.open.pop_front_if(|it| it.used.elapsed() > limits::CURSOR_IDLE).is_some() {}
    }
}
