//! The parts of messages that only Oracle's cloud service has.

use super::message::messages;
use crate::cloud::Units;
use crate::error::{Error, Result};
use crate::schema::{Capacity, TableLimits};

/// The modes of [`Limits`].
const PROVISIONED: i32 = 1;
const ON_DEMAND: i32 = 2;

/// The units that a reply shows for an on-demand table.
const UNLIMITED: i32 = i32::MAX - 1;

messages! {
    /// The part of a response about rows that tells its price.
    Metered {
        /// Absent on premises.
        "c" consumed: Option<Consumed>,
    }

    /// The [`Units`] of a request.
    Consumed {
        /// Its read units.
        "ru" read_units: i32,
        /// The KB that it read.
        "rk" read_kb: i32,
        /// The KB that it wrote, which are its write units.
        "wk" write_kb: i32,
    }

    /// A table's throughput and storage.
    Limits {
        /// The read units a second.
        "ru" read_units: i32,
        /// The write units a second.
        "wu" write_units: i32,
        /// The size.
        "sg" storage_gb: i32,
        /// 1 for provisioned, 2 for on demand.
        "mo" mode: Option<i32>,
    }

    /// Asks for a table's usage records.
    UsageRequest {
        /// The earliest time, in ISO 8601.
        "sr" start: Option<String>,
        /// The latest.
        "en" end: Option<String>,
        /// The most records to send; 0 for all.
        "lx" limit: i32,
        /// How many to skip.
        "ls" skip: i32,
    }

    /// Answers a [`UsageRequest`].
    UsageResponse {
        /// The table.
        "n" table: String,
        /// The records, oldest first.
        "u" records: Option<Vec<UsageRecord>>,
        /// Where the next page starts.
        "li" next: i32,
    }

    /// What a table used in one period.
    UsageRecord {
        /// When the period began, in ISO 8601.
        "sr" start: String,
        /// Its length.
        "pd" seconds: i32,
        /// The read units of all its requests.
        "ru" read_units: i32,
        /// Their write units.
        "wu" write_units: i32,
        /// The table's size.
        "sg" storage_gb: i32,
        /// The requests that were refused for lack of read units.
        "rt" read_throttles: i32,
        /// For lack of write units.
        "wt" write_throttles: i32,
        /// For lack of storage.
        "sl" storage_throttles: i32,
        /// How full the fullest shard is.
        "ms" max_shard_percent: i32,
    }
}

/// `count` clamped to the protocol's 32-bit integer.
pub fn saturated(count: u64) -> i32 {
    count.try_into().unwrap_or(i32::MAX)
}

impl From<Units> for Consumed {
    fn from(units: Units) -> Self {
        Consumed {
            read_units: saturated(units.read_units),
            read_kb: saturated(units.read_kb),
            write_kb: saturated(units.write_units),
        }
    }
}

impl From<Consumed> for Units {
    fn from(consumed: Consumed) -> Self {
        let count = |number: i32| number.try_into().unwrap_or(0);
        Units {
            read_kb: count(consumed.read_kb),
            read_units: count(consumed.read_units),
            write_units: count(consumed.write_kb),
        }
    }
}

/// As a request has them.
impl From<TableLimits> for Limits {
    fn from(limits: TableLimits) -> Self {
        let (mode, read_units, write_units) = match limits.capacity {
            Capacity::Provisioned { read_units, write_units } => {
                (PROVISIONED, read_units as i32, write_units as i32)
            }
            Capacity::OnDemand => (ON_DEMAND, 0, 0),
        };
        Limits { read_units, write_units, storage_gb: limits.storage_gb as i32, mode: Some(mode) }
    }
}

impl Limits {
    /// `limits` as a response has them.
    pub fn reported(limits: TableLimits) -> Self {
        match limits.capacity {
            Capacity::OnDemand => {
                Limits { read_units: UNLIMITED, write_units: UNLIMITED, ..limits.into() }
            }
            Capacity::Provisioned { .. } => limits.into(),
        }
    }

    /// What they say.
    pub fn meaning(&self) -> TableLimits {
        let [read_units, write_units, storage_gb] =
            [self.read_units, self.write_units, self.storage_gb].map(|it| it.max(0) as u32);
        let capacity = match self.mode {
            Some(ON_DEMAND) => Capacity::OnDemand,
            _ => Capacity::Provisioned { read_units, write_units },
        };
        TableLimits { capacity, storage_gb }
    }

    /// What a request asks for. It must give no units for an on-demand table.
    pub fn requested(&self) -> Result<TableLimits> {
        if self.mode == Some(ON_DEMAND) && (self.read_units > 0 || self.write_units > 0) {
            return Err(Error::invalid("an on-demand table takes no read or write units"));
        }
        Ok(self.meaning())
    }
}
