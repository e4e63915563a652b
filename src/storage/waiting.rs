//! Waiting for other writers: with a timeout, and in turn.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use crate::cancel::Canceller;
use crate::error::{Error, ErrorKind, Result};
use crate::sync::lock;

/// How often a wait checks its timeout and its canceller.
pub(super) const POLL: Duration = Duration::from_millis(2);

/// After writing continuously for [`STREAK`], a process pauses for [`BREAK`]. Otherwise it would
/// retake the file lock before a waiting process woke up, and starve it.
const STREAK: Duration = Duration::from_millis(100);
const BREAK: Duration = Duration::from_millis(1);

/// How long to wait for a lock, and what stops the wait.
#[derive(Clone, Debug)]
pub struct Wait {
    pub timeout: Duration,
    pub canceller: Canceller,
}

impl Wait {
    /// Calls `attempt`, which may block for about [`POLL`], until it gives a value.
    #[inline]
    pub(super) fn until<T>(&self, mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
        let mut started = None;
        loop {
            if let Some(value) = attempt()? {
                return Ok(value);
            }
            self.canceller.check()?;
            if started.get_or_insert_with(Instant::now).elapsed() >= self.timeout {
                let seconds = self.timeout.as_secs_f64();
                let message = format!("the file is busy: another writer held it for {seconds} s");
                return Err(Error::new(ErrorKind::Busy, message));
            }
        }
    }
}

/// Lets the threads of this process write one at a time, in the order in which they asked.
#[derive(Default)]
pub(super) struct WriterQueue {
    state: Mutex<QueueState>,
    changed: Condvar,
}

#[derive(Default)]
struct QueueState {
    is_taken: bool,
    waiting: VecDeque<ThreadId>,
    /// The start and end of the latest run of back-to-back transactions.
    streak: Option<(Instant, Instant)>,
}

impl WriterQueue {
    /// Waits for this thread's turn, which lasts until [`leave`](Self::leave).
    pub fn enter(&self, wait: &Wait) -> Result<()> {
        let me = thread::current().id();
        let is_blocked = |it: &mut QueueState| it.is_taken || it.waiting.front() != Some(&me);
        lock(&self.state).waiting.push_back(me);
        let outcome = wait.until(|| {
            let waited = self.changed.wait_timeout_while(lock(&self.state), POLL, is_blocked);
            Ok((!waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()).then_some(()))
        });
        let mut state = lock(&self.state);
        state.waiting.retain(|thread| *thread != me);
        outcome?;
        state.is_taken = true;
        state.streak.take_if(|(_, end)| end.elapsed() >= BREAK);
        if state.streak.take_if(|(start, _)| start.elapsed() >= STREAK).is_some() {
            drop(state);
            thread::sleep(BREAK);
            state = lock(&self.state);
        }
        state.streak.get_or_insert_with(|| (Instant::now(), Instant::now()));
        Ok(())
    }

    pub fn leave(&self) {
        let mut state = lock(&self.state);
        state.is_taken = false;
        state.streak.iter_mut().for_each(|(_, end)| *end = Instant::now());
        self.changed.notify_all();
    }
}
