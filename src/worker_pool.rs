//! Threads that run jobs in any order, and one consumer that takes the results in order.
//!
//! Scans, imports and a script's queries all use it, so none of their results depends on the number
//! of threads. Each job has a unique position, which orders its result. The consumer may add jobs,
//! and so may a worker, at positions after that of the job that it is running.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::{io, thread};

use crate::error::Result;
use crate::sync::lock;

/// The jobs `J` and the results `R` that the threads share, by their positions `P`.
pub(crate) struct WorkerPool<P, J, R> {
    state: Mutex<PoolState<P, J, R>>,
    job_ready: Condvar,
    result_ready: Condvar,
    /// How many jobs may be running or finished ahead of the consumer. This bounds the memory.
    most_ahead: usize,
}

struct PoolState<P, J, R> {
    queued: BTreeMap<P, J>,
    /// The result of each job that has started, or `None` while it runs.
    started: BTreeMap<P, Option<R>>,
    /// No more jobs are accepted, so a worker returns once the queue is empty.
    is_closed: bool,
    has_lost_worker: bool,
}

impl<P: Ord, J, R> PoolState<P, J, R> {
    /// Whether the job that the consumer needs next has not started.
    fn next_is_queued(&self) -> bool {
        let first_started = self.started.keys().next();
        self.queued.keys().next().is_some_and(|queued| first_started.is_none_or(|it| queued < it))
    }
}

impl<P: Ord + Clone + Send, J: Send, R: Send> WorkerPool<P, J, R> {
    pub fn new(most_ahead: usize) -> Self {
        let state = Mutex::new(PoolState {
            queued: BTreeMap::new(),
            started: BTreeMap::new(),
            is_closed: false,
            has_lost_worker: false,
        });
        WorkerPool { state, job_ready: Condvar::new(), result_ready: Condvar::new(), most_ahead }
    }

    /// Runs each of `workers`, which call [`work`](Self::work), on a thread of its own, and
    /// `consume` on this one. Jobs that have not started when `consume` returns never do.
    pub fn run<T, E: From<crate::Error>>(
        &self,
        workers: impl IntoIterator<Item = impl FnOnce() + Send>,
        consume: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        thread::scope(|scope| {
            let _cancel = CancelOnDrop(self);
            for worker in workers {
                let guarded = move || {
                    let _cancel = CancelOnPanic(self);
                    worker();
                };
                thread::Builder::new().spawn_scoped(scope, guarded).map_err(crate::Error::from)?;
            }
            consume()
        })
    }

    /// Queues `job`, unless the pool is closed.
    pub fn add(&self, position: P, job: J) {
        let mut state = lock(&self.state);
        if !state.is_closed {
            state.queued.insert(position, job);
            drop(state);
            self.job_ready.notify_one();
        }
    }

    /// Runs jobs until the pool is closed and none is queued.
    pub fn work(&self, mut run: impl FnMut(J) -> R) {
        let is_ready = |state: &PoolState<P, J, R>| match state.queued.is_empty() {
            true => state.is_closed,
            false => state.started.len() < self.most_ahead || state.next_is_queued(),
        };
        loop {
            let mut state = self.wait(&self.job_ready, is_ready);
            let Some((position, job)) = state.queued.pop_first() else { return };
            state.started.insert(position.clone(), None);
            drop(state);
            let result = run(job);
            let mut state = lock(&self.state);
            let is_next = state.started.keys().next() == Some(&position);
            state.started.insert(position, Some(result));
            drop(state);
            if is_next {
                self.result_ready.notify_one();
            }
        }
    }

    /// Waits for the result with the least position. Returns `None` if no job is left.
    pub fn next_result(&self) -> Result<Option<R>> {
        let mut state = self.wait(&self.result_ready, |state| {
            state.has_lost_worker
                || !state.next_is_queued()
                    && state.started.values().next().is_none_or(Option::is_some)
        });
        if state.has_lost_worker {
            return Err(io::Error::other("a worker thread has stopped").into());
        }
        let result = state.started.pop_first().and_then(|(_, result)| result);
        drop(state);
        self.job_ready.notify_one();
        Ok(result)
    }

    fn wait(
        &self,
        signal: &Condvar,
        is_ready: impl Fn(&PoolState<P, J, R>) -> bool,
    ) -> MutexGuard<'_, PoolState<P, J, R>> {
        let state = signal.wait_while(lock(&self.state), |state| !is_ready(state));
        state.unwrap_or_else(PoisonError::into_inner)
    }
}

impl<P, J, R> WorkerPool<P, J, R> {
    /// Accepts no more jobs. Those that are queued still run.
    pub fn close(&self) {
        lock(&self.state).is_closed = true;
        self.job_ready.notify_all();
    }

    /// Closes the pool, and drops the jobs that have not started.
    pub fn cancel(&self) {
        self.close();
        lock(&self.state).queued.clear();
        self.job_ready.notify_all();
        self.result_ready.notify_all();
    }
}

/// Lets the workers end, even if the consumer panics.
struct CancelOnDrop<'p, P, J, R>(&'p WorkerPool<P, J, R>);

impl<P, J, R> Drop for CancelOnDrop<'_, P, J, R> {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// Keeps the consumer from waiting for a worker that has panicked.
struct CancelOnPanic<'p, P, J, R>(&'p WorkerPool<P, J, R>);

impl<P, J, R> Drop for CancelOnPanic<'_, P, J, R> {
    fn drop(&mut self) {
        if thread::panicking() {
            lock(&self.0.state).has_lost_worker = true;
            self.0.cancel();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    fn results<J: Send, R: Send>(pool: &WorkerPool<usize, J, R>) -> Result<Vec<R>> {
        std::iter::from_fn(|| pool.next_result().transpose()).collect()
    }

    #[test]
    fn results_come_in_order_when_workers_split_their_jobs() {
        for (threads, most_ahead) in [(1, 1), (2, 1), (3, 2), (8, 32)] {
            let pool = WorkerPool::<usize, Range<usize>, usize>::new(most_ahead);
            let halve = |mut range: Range<usize>| {
                while range.len() > 1 {
                    let middle = range.start.midpoint(range.end);
                    pool.add(middle, middle..range.end);
                    range.end = middle;
                }
                range.start
            };
            pool.add(0, 0..500);
            let all = pool.run((0..threads).map(|_| || pool.work(halve)), || results(&pool));
            assert_eq!(all, Ok(Vec::from_iter(0..500)));
        }
    }

    #[test]
    fn workers_stay_near_the_consumer_and_stop_with_it() {
        let (pool, runs) = (WorkerPool::new(4), AtomicUsize::new(0));
        (0..100).for_each(|position| pool.add(position, ()));
        let worker = || pool.work(|()| runs.fetch_add(1, Ordering::Relaxed));
        pool.run([worker, worker], || pool.next_result()).unwrap();
        assert!(runs.into_inner() <= 5);
    }

    #[test]
    fn a_panic_in_a_worker_does_not_leave_the_consumer_waiting() {
        let pool = WorkerPool::<usize, (), ()>::new(1);
        pool.add(0, ());
        let mut seen = Ok(Vec::new());
        let run = std::panic::AssertUnwindSafe(|| {
            pool.run([|| pool.work(|()| panic!("expected"))], || {
                seen = results(&pool);
                Ok::<_, crate::Error>(())
            })
        });
        assert!(std::panic::catch_unwind(run).is_err() && seen.is_err());
    }
}
