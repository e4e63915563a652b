//! Charging for the rows that Oracle reads although a LIMIT does not need them.
//!
//! Its SDKs apply the limit, and they get the results in whole batches. We find out what such a
//! batch reads by scanning again, a partition at a time, and dropping the results.

use super::context::ExecContext;
use super::flow::{Halt, Producer};
use super::group::GroupInput;
use super::projection::{OffsetLimit, Projector};
use super::scan::scan;
use crate::cloud::{Cloud, PARTITIONS, Trial};
use crate::error::Result;
use crate::plan::{PastLimit, QueryPlan};
use crate::spill::Record;
use crate::storage::StorageTransaction;

/// What the meter shows, for [`charge`] to tell what a query has read.
pub(super) fn kb_read(run: ExecContext<'_>) -> u64 {
    run.cloud.map_or(0, |cloud| cloud.meter.reading().read_kb)
}

/// Charges for the rest of the batch in which `query` has returned the last of its `rows`. It began
/// when the meter showed `kb_before`.
pub(super) fn charge(
    query: &QueryPlan,
    rows: usize,
    kb_before: u64,
    run: ExecContext<'_>,
    transaction: &mut StorageTransaction,
) -> Result<()> {
    let Some((cloud, billing)) = run.cloud.zip(query.pipeline.billing.as_ref()) else {
        return Ok(());
    };
    let OffsetLimit { skip, limit, .. } = OffsetLimit::of(query, run)?;
    let (partitions, most_results): (Vec<_>, _) = match billing.past_limit {
        _ if rows < limit || limit == 0 => return Ok(()),
        PastLimit::Nothing => return Ok(()),
        PastLimit::NextKey => (vec![None], skip + limit),
        PastLimit::EachPartition => ((0..PARTITIONS).map(Some).collect(), skip + limit),
        PastLimit::Everything => (vec![None], usize::MAX),
    };
    let paid = kb_read(run) - kb_before;
    let batch_end = paid.next_multiple_of(cloud.max_read_kb + 1);
    let (projector, groups) = (Projector::new(query), query.grouping.as_ref().map(GroupInput));
    let producer = groups.as_ref().map_or(&projector as &dyn Producer, |groups| groups);
    let mut read = 0;
    for partition in partitions {
        let trial = Cloud { trial: Some(Trial { partition }), ..cloud.clone() };
        let run = ExecContext { cloud: Some(&trial), ..run };
        let (mut results, mut group) = (0, None);
        // An error in a row past the limit only ends the scan.
        let _ =
            scan(&query.pipeline, producer, run, transaction, &mut |Record { key, payload }| {
                // A group is complete when the first row of the next is read.
                let key = if groups.is_some() { key } else { payload };
                let ends_group = group.replace(key.to_vec()).is_some_and(|before| before != key);
                results += usize::from(ends_group || groups.is_none() && !query.distinct);
                let is_done = results >= most_results || read + kb_read(run) >= batch_end;
                if is_done { Err(Halt::Enough) } else { Ok(()) }
            });
        read += kb_read(run);
        if read >= batch_end {
            break;
        }
    }
    cloud.charge_read(read.min(batch_end).saturating_sub(paid), false);
    run.canceller.check()
}
