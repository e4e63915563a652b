//! Client-side rate limiting, to stay within a table's units.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::cloud::{Units, throughput};
use crate::schema::TableLimits;
use crate::sync::lock;

/// A rate limiter for one table, shared by any number of threads.
#[derive(Debug)]
pub(super) struct Pacer {
    pub limits: TableLimits,
    /// The times until which the read units and the write units are reserved.
    paid_until: Mutex<[Instant; 2]>,
}

impl Pacer {
    pub fn new(limits: TableLimits) -> Self {
        Pacer { limits, paid_until: Mutex::new([Instant::now(); 2]) }
    }

    /// Reserves `units` at the time `now`. Returns how long to wait for earlier reservations of
    /// reads, and of writes.
    pub fn reserve(&self, units: Units, now: Instant) -> [Duration; 2] {
        let (read_rate, write_rate) = throughput(self.limits);
        let amounts = [(units.read_units, read_rate), (units.write_units, write_rate)];
        let mut paid_until = lock(&self.paid_until);
        std::array::from_fn(|at| {
            let ((amount, rate), wait) = (amounts[at], paid_until[at].duration_since(now));
            paid_until[at] = now + wait + Duration::from_secs(amount) / rate.max(1);
            wait
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_request_waits_for_the_units_of_those_before() {
        let pacer = Pacer::new("100,10,1".parse().unwrap());
        let (units, now) = (Units { read_kb: 5, read_units: 10, write_units: 5 }, Instant::now());
        let waits = |after| pacer.reserve(units, now + Duration::from_millis(after));
        let waits = [0, 0, 150, 5000, 5000].map(|after| waits(after).map(|it| it.as_millis()));
        assert_eq!(waits, [[0, 0], [100, 500], [50, 850], [0, 0], [100, 500]]);
    }
}
