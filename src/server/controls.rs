//! What `--test-controls` lets a test do: move the clock, reset the database, inject faults and
//! shuffle rows.

use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex};

use super::Answer;
use super::faults::InjectedFault;
use super::operation::illegal;
use crate::engine::{Clock, Connection, Database};
use crate::error::Result;
use crate::sync::lock;

/// How far the clock may run ahead. Timestamps end in the year 9999.
const MOST_MILLIS_AHEAD: i64 = 1000 * 365 * 24 * 3_600_000;

/// A clock that runs ahead of another.
#[derive(Debug)]
pub(super) struct OffsetClock {
    real: Arc<dyn Clock>,
    millis_ahead: AtomicI64,
}

impl Clock for OffsetClock {
    fn now_millis(&self) -> i64 {
        self.real.now_millis() + self.millis_ahead.load(Ordering::Relaxed)
    }
}

pub(super) struct Controls {
    pub clock: Arc<OffsetClock>,
    /// A copy of the database as the server found it.
    pub baseline: Database,
    pub faults: Mutex<Vec<InjectedFault>>,
    pub shuffle_seed: Mutex<Option<u64>>,
}

impl Controls {
    pub fn new(connection: &mut Connection) -> Result<Self> {
        let (baseline, real) = (Database::in_memory(), Arc::clone(&connection.options().clock));
        baseline.connect().replace_with(connection)?;
        let clock = Arc::new(OffsetClock { real, millis_ahead: 0.into() });
        Ok(Controls { clock, baseline, faults: Mutex::default(), shuffle_seed: Mutex::default() })
    }

    pub fn shuffle_seed(&self) -> Option<u64> {
        *lock(&self.shuffle_seed)
    }

    /// Undoes the effects of the clock, fault and shuffle controls.
    pub fn clear(&self) {
        self.clock.millis_ahead.store(0, Ordering::Relaxed);
        lock(&self.faults).clear();
        *lock(&self.shuffle_seed) = None;
    }

    pub fn advance(&self, seconds: u64) -> Answer<()> {
        let later = |ahead: i64| {
            let millis = i64::try_from(seconds).ok()?.checked_mul(1000)?;
            ahead.checked_add(millis).filter(|ahead| *ahead <= MOST_MILLIS_AHEAD)
        };
        let moved = self.clock.millis_ahead.try_update(Ordering::Relaxed, Ordering::Relaxed, later);
        moved.map(drop).map_err(|_| illegal("the clock may run at most 1,000 years ahead"))
    }
}
