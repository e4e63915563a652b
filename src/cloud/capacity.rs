//! The limits that a table is given: which are valid, and what they allow.

use std::fmt;
use std::str::FromStr;

use super::ddl::over_quota;
use crate::error::{CloudLimit, Error, ErrorKind, Result};
use crate::schema::{Capacity, Catalog, TableLimits, TableName};

/// The read and write units a second at which an on-demand table is throttled.
const ON_DEMAND: (u32, u32) = (12_000, 7_500);

/// The default quotas, in the order of [`AMOUNTS`].
const TABLE_QUOTAS: [u64; 3] = [40_000, 20_000, 5_000];
const TENANCY_QUOTAS: [u64; 3] = [100_000, 40_000, 5_000];
const AMOUNTS: [&str; 3] = ["read units", "write units", "GB"];

/// The read units and the write units that a table may use in a second.
pub fn throughput(limits: TableLimits) -> (u32, u32) {
    match limits.capacity {
        Capacity::Provisioned { read_units, write_units } => (read_units, write_units),
        Capacity::OnDemand => ON_DEMAND,
    }
}

/// Refuses limits that `table` cannot have under any quota.
pub fn check_limits(table: &TableName, limits: TableLimits) -> Result<()> {
    if table.parent().is_some() {
        let message =
            format!("{table} is a child table, and shares the limits of {}", table.root());
        return Err(Error::invalid(message));
    }
    let (read_units, write_units) = throughput(limits);
    if [read_units, write_units, limits.storage_gb].iter().any(|it| *it as i32 <= 0) {
        let rule = format!("a table's units and GB must be from 1 to {}", i32::MAX);
        return Err(Error::invalid(rule));
    }
    Ok(())
}

/// What `limits` take of each quota. On-demand units count against none.
fn reserved(limits: TableLimits) -> [u64; 3] {
    let (read_units, write_units) =
        if limits.capacity == Capacity::OnDemand { (0, 0) } else { throughput(limits) };
    [read_units, write_units, limits.storage_gb].map(u64::from)
}

pub(super) fn check_quotas(
    table: &TableName,
    limits: TableLimits,
    catalog: &dyn Catalog,
) -> Result<()> {
    let (own, tables) = (reserved(limits), catalog.tables("")?);
    let others = tables.iter().filter(|other| other.name.key() != table.key());
    let others: Vec<_> = others.filter_map(|other| other.cloud.limits.map(reserved)).collect();
    let total = std::array::from_fn(|at| own[at] + others.iter().map(|it| it[at]).sum::<u64>());
    for (limit, whose, wanted, quotas) in [
        (CloudLimit::TableCapacity, "a table", own, TABLE_QUOTAS),
        (CloudLimit::TenancyCapacity, "all tables together", total, TENANCY_QUOTAS),
    ] {
        if let Some(at) = (0..AMOUNTS.len()).find(|at| wanted[*at] > quotas[*at]) {
            let (quota, amount, wanted) = (quotas[at], AMOUNTS[at], wanted[at]);
            let message = format!("the cloud allows {whose} {quota} {amount}, not {wanted}");
            return Err(over_quota(ErrorKind::CloudLimit(limit), message));
        }
    }
    Ok(())
}

/// Reads `READ,WRITE,GB` or `on-demand,GB`.
impl FromStr for TableLimits {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let read = || {
            let (capacity, storage_gb) = match text.split(',').map(str::trim).collect::<Vec<_>>()[..]
            {
                [mode, gb] if mode.eq_ignore_ascii_case("on-demand") => (Capacity::OnDemand, gb),
                [read, write, gb] => {
                    let (read_units, write_units) = (read.parse().ok()?, write.parse().ok()?);
                    (Capacity::Provisioned { read_units, write_units }, gb)
                }
                _ => return None,
            };
            Some(TableLimits { capacity, storage_gb: storage_gb.parse().ok()? })
        };
        let limits = read().ok_or_else(|| {
            Error::invalid("limits are READ,WRITE,GB such as 50,50,25, or on-demand,GB")
        })?;
        check_limits(&TableName::new(None, ""), limits).map(|()| limits)
    }
}

impl fmt::Display for TableLimits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.capacity {
            Capacity::Provisioned { read_units, write_units } => {
                write!(f, "{read_units} read and {write_units} write units a second")?
            }
            Capacity::OnDemand => f.write_str("units on demand")?,
        }
        write!(f, ", {} GB", self.storage_gb)
    }
}
