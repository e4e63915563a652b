//! The rows of one response to a query.

use crate::engine::Prepared;
use crate::error::Result;
use crate::exec::{PageSink, ResultRow, RowSink};
use crate::limits;
use crate::value::{Encoder, encoding};
use crate::wire::{WireRow, request};

/// The rows of a batch if the request sets no bound. It is Oracle's, so that a client that
/// forgets to ask for more fails here as it would there.
const DEFAULT_ROWS: usize = 100;

/// A batch ends at this many bytes.
const MOST_BYTES: usize = 1 << 20;

pub(super) struct ResultBatch {
    pub rows: Vec<WireRow>,
    pub most_rows: usize,
    bytes: usize,
    /// The sizes of the rows, each rounded up.
    kib: usize,
    most_kib: usize,
    encoder: Encoder,
}

/// Reads a limit from a request, where 0 means none.
pub(super) fn bound(given: Option<i32>) -> Option<usize> {
    given.and_then(|it| usize::try_from(it).ok()).filter(|it| *it > 0)
}

impl ResultBatch {
    /// In the cloud it is the scan that counts KB, and there is no default number of rows.
    pub fn new(request: &request::QueryRequest, prepared: &Prepared, is_cloud: bool) -> Self {
        let most_kib = if is_cloud { Some(usize::MAX) } else { bound(request.max_read_kb) };
        // An SDK that sorts or groups returns batches of the default size, whatever the read limit.
        let lifts_default = is_cloud || most_kib.is_some() && !prepared.sorts_or_groups();
        let most_rows = bound(request.limit).or(lifts_default.then_some(usize::MAX));
        ResultBatch {
            rows: Vec::new(),
            most_rows: most_rows.unwrap_or(DEFAULT_ROWS).min(limits::MESSAGE_LIST),
            bytes: 0,
            kib: 0,
            most_kib: most_kib.unwrap_or(usize::MAX),
            encoder: Encoder::default(),
        }
    }

    /// Adds a row that is encoded as a record.
    pub fn push(&mut self, record: &[u8]) {
        self.rows.push(WireRow(encoding::decode(record).into()));
        self.bytes += record.len();
        self.kib += record.len().div_ceil(1024);
    }
}

impl RowSink for ResultBatch {
    fn row(&mut self, row: ResultRow<'_>) -> Result<()> {
        let mut encoder = std::mem::take(&mut self.encoder);
        row.encode(&mut encoder);
        self.push(encoder.bytes());
        self.encoder = encoder;
        Ok(())
    }
}

impl PageSink for ResultBatch {
    fn is_full(&self) -> bool {
        self.rows.len() >= self.most_rows || self.kib > self.most_kib || self.bytes >= MOST_BYTES
    }
}
