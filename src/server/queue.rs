//! The way of a request to the thread that owns the database, and of its answer back.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::oneshot;

use super::Answer;
use super::operation::{Service, Task};
use crate::cancel::Canceller;
use crate::limits;
use crate::wire::{ErrorCode, Failure};

/// How often an idle server looks for cursors to close.
const SWEEP: Duration = Duration::from_secs(30);

/// Each connection has one request at a time, but a client that hangs up leaves its job behind.
const MOST_JOBS: usize = 2 * limits::CONNECTIONS;

pub(super) fn channel() -> (Queue, Jobs) {
    let (sender, receiver) = mpsc::channel();
    (Queue(sender), Jobs(receiver))
}

struct Job {
    ticket: Ticket,
    answer: oneshot::Sender<Answer>,
    may_write: bool,
}

/// Where a task is. Both threads change it.
#[derive(Clone)]
struct Ticket(Arc<Mutex<State>>);

enum State {
    Waiting(Box<Task>),
    Running(Canceller),
    Over,
}

impl Ticket {
    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        change(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Gives the task up. Returns whether it had not started, and now never will.
    fn withdraw(&self) -> bool {
        self.change(|state| {
            if let State::Running(canceller) = state {
                canceller.cancel();
            }
            matches!(std::mem::replace(state, State::Over), State::Waiting(_))
        })
    }

    /// Does the task, unless it was given up.
    fn redeem(&self, service: &mut Service) -> Answer {
        let canceller = service.database.canceller();
        let task = self.change(|state| {
            let State::Waiting(task) = std::mem::replace(state, State::Over) else { return None };
            if task.operation.is_cancellable() {
                *state = State::Running(canceller.clone());
            }
            Some(task)
        });
        let answer = service.perform(*task.ok_or_else(timed_out)?);
        self.change(|state| *state = State::Over);
        canceller.reset();
        answer.map_err(|it| if it.code == ErrorCode::Timeout { timed_out() } else { it })
    }
}

/// Gives a task up when its client hangs up.
struct WithdrawOnDrop(Ticket);

impl Drop for WithdrawOnDrop {
    fn drop(&mut self) {
        self.0.withdraw();
    }
}

fn timed_out() -> Failure {
    Failure::new(ErrorCode::Timeout, "the request's timeout passed, and it changed nothing")
}

/// The HTTP thread's end.
pub(super) struct Queue(Sender<Job>);

impl Queue {
    /// Has `task` done. When `time` is up it is stopped, unless it is too far along to undo.
    pub async fn submit(&self, task: Task, time: Duration) -> Answer {
        let stopping = || Failure::new(ErrorCode::Unavailable, "the server is stopping");
        let (may_write, (answer, mut answered)) = (task.operation.may_write(), oneshot::channel());
        let ticket = WithdrawOnDrop(Ticket(Arc::new(Mutex::new(State::Waiting(Box::new(task))))));
        self.0.send(Job { ticket: ticket.0.clone(), answer, may_write }).map_err(|_| stopping())?;
        let answer = match tokio::time::timeout(time, &mut answered).await {
            Ok(answer) => answer,
            Err(_) if ticket.0.withdraw() => return Err(timed_out()),
            Err(_) => answered.await,
        };
        answer.map_err(|_| stopping())?
    }
}

/// The database thread's end.
pub(super) struct Jobs(Receiver<Job>);

impl Jobs {
    /// Does jobs until the queue is dropped.
    pub fn work(self, service: &mut Service) {
        loop {
            match self.0.recv_timeout(SWEEP) {
                Ok(first) => {
                    let jobs = std::iter::once(first).chain(self.0.try_iter()).take(MOST_JOBS);
                    work_off(jobs, service);
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            service.cursors.close_idle();
        }
    }
}

/// Jobs that wait together come from different connections, so any order is right. Reads go first
/// because they see only what is on disk, and so need not wait for the commit.
fn work_off(jobs: impl Iterator<Item = Job>, service: &mut Service) {
    let mut writes = Vec::new();
    service.database.begin_group();
    for job in jobs {
        if job.may_write {
            writes.push(job);
        } else {
            drop(job.answer.send(job.ticket.redeem(service)));
        }
    }
    // Outside any request's time: a sweep of expired rows that was cancelled would start over.
    let begun = if writes.is_empty() { Ok(()) } else { service.database.begin_writing() };
    let write =
        |job: &Job| begun.clone().map_err(Failure::from).and_then(|()| job.ticket.redeem(service));
    let answers: Vec<_> = writes.iter().map(write).collect();
    let committed = service.database.commit_group().map_err(Failure::from);
    for (job, answer) in writes.into_iter().zip(answers) {
        drop(job.answer.send(committed.clone().and(answer)));
    }
}
