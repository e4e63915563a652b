//! Per-table usage since the server started: throttling and usage records.

use std::collections::HashMap;
use std::sync::Mutex;

use super::super::Answer;
use super::super::operation::illegal;
use super::super::rows::named_table;
use crate::backend::{Backend, select_from};
use crate::cloud::{PERIOD_SECONDS, Period, Resource, Units, Usage, limits};
use crate::engine::Connection;
use crate::error::Result;
use crate::schema::{Table, TableLimits};
use crate::storage::Location;
use crate::sync::lock;
use crate::value::Timestamp;
use crate::wire::cloud::{UsageRecord, UsageRequest, UsageResponse, saturated};
use crate::wire::{ErrorCode, Failure};

/// The size of a table that may be full is measured no more often than this.
const MEASURE_MILLIS: i64 = 5000;

const KB_PER_GB: u64 = 1 << 20;

/// By the keys of root tables.
#[derive(Default)]
pub(in crate::server) struct Throttle(Mutex<HashMap<String, TableAccount>>);

#[derive(Default)]
struct TableAccount {
    /// Distinguishes the table from an earlier one of the same name.
    table_id: u64,
    usage: Usage,
    /// Its size in KB at the last measurement, and the time of that.
    measured: Option<(u64, i64)>,
    /// An upper bound on its size: the last measurement, or at first the file's size, plus all
    /// writes since.
    at_most_kb: u64,
}

impl Throttle {
    /// Fails if `root` has run out of one of `resources`.
    pub fn admit(
        &self,
        root: &Table,
        resources: &[Resource],
        connection: &mut Connection,
    ) -> Answer<()> {
        let Some(limits) = root.cloud.limits else { return Ok(()) };
        let now = connection.options().clock.now_millis();
        let is_full =
            resources.contains(&Resource::Storage) && self.is_full(root, limits, connection)?;
        let lacking = self.with_account(root, connection, |TableAccount { usage, .. }| {
            let lacks = |resource: &Resource| match resource {
                Resource::Storage => is_full,
                _ => usage.is_exhausted(*resource, limits, now),
            };
            resources.iter().copied().find(lacks).inspect(|it| usage.add_refusal(*it, now))
        })?;
        let (code, what) = match lacking {
            None => return Ok(()),
            Some(Resource::Reads) => (ErrorCode::ReadLimitExceeded, "this second's read units"),
            Some(Resource::Writes) => (ErrorCode::WriteLimitExceeded, "this second's write units"),
            Some(Resource::Storage) => (ErrorCode::SizeLimitExceeded, "its storage"),
        };
        Err(Failure::new(code, format!("{} has used up {what}; it has {limits}", root.name)))
    }

    /// Adds the units of a request to the usage of `root`.
    pub fn record(&self, root: &Table, units: Units, connection: &mut Connection) -> Result<()> {
        let now = connection.options().clock.now_millis();
        self.with_account(root, connection, |account| {
            account.usage.add(units, now);
            account.at_most_kb += units.write_units;
        })
    }

    /// Forgets all usage.
    pub fn clear(&self) {
        lock(&self.0).clear();
    }

    fn is_full(
        &self,
        root: &Table,
        limits: TableLimits,
        connection: &mut Connection,
    ) -> Result<bool> {
        let (room, now) =
            (u64::from(limits.storage_gb) * KB_PER_GB, connection.options().clock.now_millis());
        Ok(match self.with_account(root, connection, |it| (it.at_most_kb, it.measured))? {
            (at_most_kb, _) if at_most_kb <= room => false,
            (_, Some((kb, time))) if (0..MEASURE_MILLIS).contains(&(now - time)) => kb > room,
            _ => self.measure(root, connection)? > room,
        })
    }

    /// The KB of the rows of `root` and its descendants. Reading them costs the client nothing.
    fn measure(&self, root: &Table, connection: &mut Connection) -> Result<u64> {
        let descendants = connection.with_catalog(|catalog| catalog.descendants(&root.name))?;
        let tables = std::iter::once(root).chain(descendants.iter().map(|it| &**it));
        let sizes = tables.map(|table| {
            let query = select_from(&table.name, "sum(row_storage_size($t))");
            let bytes = (connection as &mut dyn Backend).single_value(&query)?;
            Ok(bytes.get().as_i64().unwrap_or(0).unsigned_abs() / 1024)
        });
        let kb = sizes.sum::<Result<u64>>()?;
        connection.take_units();
        let now = connection.options().clock.now_millis();
        self.with_account(root, connection, |it| {
            (it.measured, it.at_most_kb) = (Some((kb, now)), kb)
        })?;
        Ok(kb)
    }

    fn with_account<T>(
        &self,
        root: &Table,
        connection: &mut Connection,
        work: impl FnOnce(&mut TableAccount) -> T,
    ) -> Result<T> {
        let table_id = connection.table_id(root)?;
        let fresh = || {
            let file_bytes = match connection.location() {
                Location::File(path) => path.metadata().map_or(0, |it| it.len()),
                Location::Memory => 0,
            };
            TableAccount { table_id, at_most_kb: file_bytes / 1024, ..TableAccount::default() }
        };
        let mut accounts = lock(&self.0);
        let account = accounts.entry(root.name.key()).or_insert_with(fresh);
        if account.table_id != table_id {
            *account = fresh();
        }
        Ok(work(account))
    }

    /// The periods with a request that lie in a range of time; without a range, the latest. If there
    /// is none, one empty record says so.
    pub fn usage(
        &self,
        connection: &mut Connection,
        table: Option<&str>,
        request: &UsageRequest,
    ) -> Answer<UsageResponse> {
        let (start, end) = (millis(&request.start)?, millis(&request.end)?);
        let (Ok(skip), Ok(limit @ ..=limits::USAGE_RECORDS)) =
            (usize::try_from(request.skip), usize::try_from(request.limit))
        else {
            let code =
                if request.limit > 0 { ErrorCode::BadMessage } else { ErrorCode::IllegalArgument };
            let rule = format!("a request may ask for 0 to {} records", limits::USAGE_RECORDS);
            return Err(Failure::new(code, rule));
        };
        if start.zip(end).is_some_and(|(start, end)| end < start) {
            return Err(illegal("the end of a range of time cannot come before its start"));
        }
        let root = named_table(connection, table)?;
        if root.name.parent().is_some() {
            return Err(illegal(format!("a child table counts as a part of {}", root.name.root())));
        }
        let overlaps = |period: &&Period| {
            start.is_none_or(|start| start < period.start_millis + 1000 * PERIOD_SECONDS)
                && end.is_none_or(|end| period.start_millis <= end)
        };
        let mut periods: Vec<Period> = self.with_account(&root, connection, |account| {
            let periods = account.usage.periods();
            match start.or(end) {
                None => periods.rev().take(1).copied().collect(),
                Some(_) => periods.filter(overlaps).copied().collect(),
            }
        })?;
        if periods.is_empty() {
            let now = connection.options().clock.now_millis();
            periods
                .push(Period { start_millis: start.or(end).unwrap_or(now), ..Period::default() });
        }
        let kb = self.measure(&root, connection)?;
        let most = if limit == 0 { usize::MAX } else { limit };
        let records: Vec<_> = periods
            .iter()
            .skip(skip)
            .take(most)
            .map(|it| record(it, kb, root.cloud.limits))
            .collect();
        let next = saturated((skip + records.len()) as u64);
        Ok(UsageResponse { table: root.name.to_string(), records: Some(records), next })
    }
}

/// Reads one end of a range of time. The start of 1970 stands for none.
fn millis(time: &Option<String>) -> Answer<Option<i64>> {
    match time.as_deref().map(Timestamp::parse).transpose()?.map(Timestamp::millis) {
        Some(..0) => Err(illegal("a time of usage cannot lie before 1970")),
        millis => Ok(millis.filter(|millis| *millis > 0)),
    }
}

fn record(period: &Period, stored_kb: u64, limits: Option<TableLimits>) -> UsageRecord {
    let [read_throttles, write_throttles, storage_throttles] =
        period.refusals.map(|count| saturated(count.into()));
    let room = limits.map_or(0, |limits| u64::from(limits.storage_gb) * KB_PER_GB);
    UsageRecord {
        start: Timestamp::from_millis(period.start_millis).to_string(),
        seconds: PERIOD_SECONDS as i32,
        read_units: saturated(period.units.read_units),
        write_units: saturated(period.units.write_units),
        storage_gb: saturated(stored_kb / KB_PER_GB),
        read_throttles,
        write_throttles,
        storage_throttles,
        max_shard_percent: saturated((100 * stored_kb).checked_div(room).unwrap_or(0)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::Capacity;

    #[test]
    fn a_full_table_refuses_only_what_needs_storage() {
        let mut connection = Connection::in_memory();
        connection.execute("CREATE TABLE t (k INTEGER, PRIMARY KEY(k))").unwrap();
        connection.execute("CREATE TABLE t.c (n INTEGER, s STRING, PRIMARY KEY(n))").unwrap();
        let insert = format!("INSERT INTO t.c VALUES (1, 1, '{}')", "x".repeat(3000));
        connection.execute(&insert).unwrap();
        let mut root = Table::clone(&connection.table("t").unwrap());
        // No client can ask for 0 GB, but it saves writing a whole one.
        let mut refusal = |storage_gb, resource| {
            root.cloud.limits = Some(TableLimits { capacity: Capacity::OnDemand, storage_gb });
            let throttle = Throttle::default();
            let written = Units { write_units: 3, ..Units::default() };
            throttle.record(&root, written, &mut connection).unwrap();
            throttle.admit(&root, &[resource], &mut connection).err().map(|it| it.code.number())
        };
        assert_eq!(refusal(0, Resource::Storage), Some(52));
        assert_eq!(refusal(0, Resource::Writes), None);
        assert_eq!(refusal(1, Resource::Storage), None);
    }
}
