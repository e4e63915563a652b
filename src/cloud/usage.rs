//! What a table has used: this second, which throttles it, and minute by minute, as records.

use std::collections::VecDeque;

use super::{Units, limits, throughput};
use crate::schema::TableLimits;

/// The length of a usage record.
pub const PERIOD_SECONDS: i64 = 60;

/// A resource whose exhaustion throttles a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// Read units.
    Reads,
    /// Write units.
    Writes,
    /// Room for rows.
    Storage,
}

/// A usage record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Period {
    /// When it began, in milliseconds since 1970.
    pub start_millis: i64,
    /// The units of all its requests.
    pub units: Units,
    /// How many requests were refused, for each [`Resource`] in turn.
    pub refusals: [u32; 3],
}

/// The usage of a root table and its descendants.
#[derive(Debug, Default)]
pub struct Usage {
    /// The second since 1970 whose units `in_second` counts.
    second: i64,
    in_second: Units,
    /// The periods that had a request, oldest first.
    periods: VecDeque<Period>,
}

impl Usage {
    /// Whether this second's use of `resource` is already over its limit. The request that crosses
    /// the limit still succeeds.
    pub fn is_exhausted(&self, resource: Resource, limits: TableLimits, now: i64) -> bool {
        let (read_units, write_units) = throughput(limits);
        self.second == now / 1000
            && match resource {
                Resource::Reads => self.in_second.read_units > read_units.into(),
                Resource::Writes => self.in_second.write_units > write_units.into(),
                Resource::Storage => false,
            }
    }

    /// Records the units of a request.
    pub fn add(&mut self, units: Units, now: i64) {
        if self.second != now / 1000 {
            (self.second, self.in_second) = (now / 1000, Units::default());
        }
        self.in_second += units;
        self.in_period(now, |period| period.units += units);
    }

    /// Records a request that was refused.
    pub fn add_refusal(&mut self, resource: Resource, now: i64) {
        self.in_period(now, |period| period.refusals[resource as usize] += 1);
    }

    /// The periods that had a request, oldest first. Each begins with its first request.
    pub fn periods(&self) -> impl DoubleEndedIterator<Item = &Period> {
        self.periods.iter()
    }

    fn in_period(&mut self, now: i64, change: impl FnOnce(&mut Period)) {
        if self.periods.back().is_none_or(|it| now >= it.start_millis + 1000 * PERIOD_SECONDS) {
            self.periods.push_back(Period { start_millis: now, ..Period::default() });
        }
        if self.periods.len() > limits::USAGE_RECORDS {
            self.periods.pop_front();
        }
        self.periods.back_mut().map(change);
    }
}
