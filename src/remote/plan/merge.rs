//! Merges the sorted rows of partitions or shards, with one batch of each in memory.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::fetch::{BATCH_ROWS, Fetcher};
use crate::error::Result;
use crate::exec::EachRow;
use crate::value::ordered::Direction;
use crate::value::{Encoder, OwnedValue, Value};
use crate::wire::Bytes;
use crate::wire::read::{self, malformed};

/// The rows that all streams together ask for at a time.
const ROWS_IN_MEMORY: usize = 50 * BATCH_ROWS;

/// The unit within which a cluster sorts rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SortScope {
    Partition,
    Shard,
}

/// The sorted rows of one partition or shard.
struct SortedStream {
    /// `None` for a partition, which its continuation key identifies.
    shard: Option<i32>,
    rows: std::vec::IntoIter<OwnedValue>,
    next: Option<Bytes>,
    has_more: bool,
}

pub(super) fn merge(
    fetcher: &mut Fetcher<'_>,
    unit: SortScope,
    order: &[(String, Direction)],
    each: EachRow<'_>,
) -> Result<()> {
    let mut streams = match unit {
        SortScope::Partition => partitions(fetcher)?,
        SortScope::Shard if fetcher.shards.is_empty() => {
            return Err(malformed("it names no shards"));
        }
        SortScope::Shard => {
            fetcher.shards.iter().map(|shard| SortedStream::of_shard(*shard)).collect()
        }
    };
    let batch_rows = (ROWS_IN_MEMORY / streams.len().max(1)).clamp(10, BATCH_ROWS);
    let (mut heads, mut encoder) = (BinaryHeap::new(), Encoder::default());
    let mut line_up = |stream: &mut SortedStream, position: usize, heads: &mut BinaryHeap<_>| {
        stream.fill(fetcher, batch_rows)?;
        let first = stream.rows.as_slice().first();
        heads.extend(first.map(|row| Reverse((sort_key(row.get(), order), position))));
        Ok(())
    };
    streams
        .iter_mut()
        .enumerate()
        .try_for_each(|(at, stream)| -> Result<()> { line_up(stream, at, &mut heads) })?;
    while let Some(Reverse((_, position))) = heads.pop() {
        let stream = &mut streams[position];
        stream.rows.next().map_or(Ok(()), |row| each(with_nulls(row.get(), &mut encoder)))?;
        line_up(stream, position, &mut heads)?;
    }
    Ok(())
}

fn sort_key(row: Value<'_>, order: &[(String, Direction)]) -> Vec<u8> {
    let mut key = Vec::new();
    for (name, direction) in order {
        direction.write(row.field(name).unwrap_or(Value::Empty), &mut key);
    }
    key
}

/// Empty has its own position in the sort order. After sorting it becomes NULL, so that a DISTINCT
/// that the cluster turned into a grouping keeps its row.
fn with_nulls<'v>(row: Value<'v>, out: &'v mut Encoder) -> Value<'v> {
    let Value::Record(fields) = row else { return row };
    out.clear();
    let record = out.begin_record();
    let filled = |value| if matches!(value, Value::Empty) { Value::Null } else { value };
    out.fill(record, fields.iter().map(|(name, value)| (name, filled(value))));
    out.view()
}

impl SortedStream {
    fn of_shard(shard: i32) -> Self {
        SortedStream {
            shard: Some(shard),
            rows: Vec::new().into_iter(),
            next: None,
            has_more: true,
        }
    }

    /// Fetches until it has a row or has ended. A batch may be empty.
    fn fill(&mut self, fetcher: &mut Fetcher<'_>, rows: usize) -> Result<()> {
        while self.rows.as_slice().is_empty() && self.has_more {
            let page = fetcher.page(self.shard, self.next.take(), rows)?;
            self.has_more = page.next.is_some();
            (self.rows, self.next) = (page.rows.into_iter(), page.next);
        }
        Ok(())
    }
}

/// The partitions that have rows. In a first phase, the proxy sends the first rows of each.
///
/// With each batch it sends whether the phase continues, the partitions' ids, the row count of
/// each, and each one's continuation key.
fn partitions(fetcher: &mut Fetcher<'_>) -> Result<Vec<SortedStream>> {
    let (mut streams, mut next) = (Vec::new(), None);
    loop {
        let page = fetcher.page(None, next, BATCH_ROWS)?;
        let shares = page.partitions.ok_or_else(|| malformed("it names no partitions"))?;
        let (bytes, mut rows) = (&mut shares.0.as_slice(), page.rows.into_iter());
        let [goes_on] = read::fixed(bytes)?;
        let has_ids = !numbers(bytes)?.is_empty();
        for count in if has_ids { numbers(bytes)? } else { Vec::new() } {
            let own: Vec<_> = rows.by_ref().take(count.try_into().unwrap_or(0)).collect();
            let next = read::sized(bytes)?.map(|key| Bytes(key.to_vec()));
            streams.push(SortedStream {
                shard: None,
                rows: own.into_iter(),
                has_more: next.is_some(),
                next,
            });
        }
        next = page.next;
        if rows.next().is_some() {
            return Err(malformed("it has rows of no partition"));
        }
        if goes_on == 0 || next.is_none() {
            return Ok(streams);
        }
    }
}

fn numbers(bytes: &mut &[u8]) -> Result<Vec<i64>> {
    (0..read::packed(bytes)?).map(|_| read::packed(bytes)).collect()
}
