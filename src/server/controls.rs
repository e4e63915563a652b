//! What `--test-controls` lets a test do: move the clock, reset the database, inject faults and
//! shuffle rows.

use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::Answer;
use super::dispatch::Dispatcher;
use super::faults::{self, FaultEffect, InjectedFault, Order};
use super::operation::{Operation, Task, illegal};
use super::session::{Shared, lock};
use crate::engine::{Clock, Connection, Database};
use crate::error::Result;

/// The paths of the controls start with this.
pub(super) const PATH_PREFIX: &str = "/test/";

/// How long a reset waits for the writes before it.
const RESET_TIMEOUT: Duration = Duration::from_secs(60);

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
    baseline: Database,
    faults: Mutex<Vec<InjectedFault>>,
    shuffle_seed: Mutex<Option<u64>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Advance {
    advance_seconds: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Shuffle {
    seed: Option<u64>,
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

    /// The injected fault for `task`, if any.
    pub fn take_fault(&self, task: &Task, dispatcher: &Dispatcher) -> Option<FaultEffect> {
        if lock(&self.faults).is_empty() {
            return None;
        }
        let tables = dispatcher.with_reader(|session| session.tables_of(task));
        faults::take(&mut lock(&self.faults), &task.operation, &tables)
    }

    /// Carries out the control with this name, and returns its JSON answer.
    pub async fn call(
        &self,
        name: &str,
        body: &[u8],
        shared: &Shared,
        dispatcher: &Arc<Dispatcher>,
    ) -> Answer<String> {
        match name {
            "clock" => self.advance(parse::<Advance>(body)?.advance_seconds)?,
            "fault" => lock(&self.faults).push(parse::<Order>(body)?.try_into().map_err(illegal)?),
            "shuffle" => *lock(&self.shuffle_seed) = parse::<Shuffle>(body)?.seed,
            "reset" => {
                self.clock.millis_ahead.store(0, Ordering::Relaxed);
                lock(&self.faults).clear();
                *lock(&self.shuffle_seed) = None;
                shared.cursors.close_all();
                let restore = Task::new(Operation::Restore(self.baseline.clone()), None, None);
                dispatcher.submit(restore, RESET_TIMEOUT).await?;
            }
            _ => return Err(illegal("the controls are clock, fault, reset and shuffle")),
        }
        Ok(json!({"now_millis": self.clock.now_millis()}).to_string())
    }

    fn advance(&self, seconds: u64) -> Answer<()> {
        let later = |ahead: i64| {
            let millis = i64::try_from(seconds).ok()?.checked_mul(1000)?;
            ahead.checked_add(millis).filter(|ahead| *ahead <= MOST_MILLIS_AHEAD)
        };
        let moved = self.clock.millis_ahead.try_update(Ordering::Relaxed, Ordering::Relaxed, later);
        moved.map(drop).map_err(|_| illegal("the clock may run at most 1,000 years ahead"))
    }
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Answer<T> {
    serde_json::from_slice(body).map_err(|error| illegal(format!("cannot read the body: {error}")))
}
