//! Routes each task to the thread that runs it, and returns its response.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::oneshot;

use super::Answer;
use super::operation::{Operation, Task};
use super::session::{ServerState, Session, TaskOutcome};
use crate::cancel::Canceller;
use crate::limits;
use crate::sync::lock;
use crate::wire::{ErrorCode, Failure};

/// How often an idle server looks for cursors to close.
const SWEEP: Duration = Duration::from_secs(30);

pub(super) fn start(shared: &Arc<ServerState>) -> (Arc<Dispatcher>, WriterThread) {
    let (writes, jobs) = mpsc::channel();
    let (idle_readers, waiting_gets, running_queries) = Default::default();
    let dispatcher = Dispatcher {
        shared: Arc::clone(shared),
        idle_readers,
        waiting_gets,
        running_queries,
        writes,
    };
    let writer =
        WriterThread { session: Session::new(shared, true), jobs, stopping: Canceller::default() };
    (Arc::new(dispatcher), writer)
}

/// A task, and the client that waits for it.
struct Job {
    state: Arc<Mutex<JobState>>,
    answer: oneshot::Sender<Answer>,
}

enum JobState {
    Waiting(Box<Task>),
    Running(Canceller),
    Over,
}

impl Job {
    /// Does the task, unless its client has given up. `None` leaves it waiting for the writer.
    fn run(&self, session: &mut Session) -> Option<Answer> {
        let (canceller, mut state) = (Canceller::default(), lock(&self.state));
        let JobState::Waiting(mut task) = std::mem::replace(&mut *state, JobState::Over) else {
            return Some(Err(timed_out()));
        };
        if task.operation.is_cancellable() || !session.is_writer {
            *state = JobState::Running(canceller.clone());
        }
        drop(state);
        session.connection.set_canceller(canceller);
        let progress = session.perform(&mut task);
        let mut state = lock(&self.state);
        let is_wanted =
            matches!(std::mem::replace(&mut *state, JobState::Over), JobState::Running(_));
        match progress {
            Ok(TaskOutcome::Answered(body)) => Some(Ok(body)),
            Ok(TaskOutcome::NeedsWriter) if is_wanted => {
                *state = JobState::Waiting(task);
                None
            }
            Err(failure) if failure.code != ErrorCode::Timeout => Some(Err(failure)),
            Ok(TaskOutcome::NeedsWriter) | Err(_) => Some(Err(timed_out())),
        }
    }
}

/// The client's handle on a job. Dropping it, as when the client hangs up, cancels the job.
struct JobHandle(Arc<Mutex<JobState>>);

impl JobHandle {
    /// Returns whether the job had not started, and now never will.
    fn cancel(&self) -> bool {
        match std::mem::replace(&mut *lock(&self.0), JobState::Over) {
            JobState::Waiting(_) => return true,
            JobState::Running(canceller) => canceller.cancel(),
            JobState::Over => {}
        }
        false
    }
}

impl Drop for JobHandle {
    fn drop(&mut self) {
        self.cancel();
    }
}

pub(super) fn timed_out() -> Failure {
    Failure::new(ErrorCode::Timeout, "the request's timeout passed, and it changed nothing")
}

fn stopping() -> Failure {
    Failure::new(ErrorCode::Unavailable, "the server is stopping")
}

pub(super) struct Dispatcher {
    shared: Arc<ServerState>,
    idle_readers: Mutex<Vec<Session>>,
    waiting_gets: Mutex<Vec<(Task, oneshot::Sender<Answer>)>>,
    running_queries: AtomicUsize,
    writes: Sender<Job>,
}

impl Dispatcher {
    /// Runs `task`. It is cancelled after `time`, unless it is too far along to undo.
    pub async fn submit(self: &Arc<Self>, task: Task, time: Duration) -> Answer {
        if let Operation::Get(_) = task.operation {
            return self.get(task).await;
        }
        let (writes, (answer, mut answered)) = (task.operation.always_writes(), oneshot::channel());
        let handle = JobHandle(Arc::new(Mutex::new(JobState::Waiting(Box::new(task)))));
        let job = Job { state: Arc::clone(&handle.0), answer };
        if writes {
            drop(self.writes.send(job));
        } else {
            let dispatcher = Arc::clone(self);
            tokio::task::spawn_blocking(move || dispatcher.read(job));
        }
        let answer = match tokio::time::timeout(time, &mut answered).await {
            Ok(answer) => answer,
            Err(_) if handle.cancel() => return Err(timed_out()),
            Err(_) => answered.await,
        };
        answer.map_err(|_| stopping())?
    }

    /// Taking a snapshot costs as much as a get, so the gets that arrive together share one.
    async fn get(self: &Arc<Self>, task: Task) -> Answer {
        let (answer, answered) = oneshot::channel();
        let is_first = {
            let mut waiting = lock(&self.waiting_gets);
            waiting.push((task, answer));
            waiting.len() == 1
        };
        if is_first {
            // In a task of its own, so that no client stops it by hanging up.
            tokio::spawn(Arc::clone(self).answer_gets());
        }
        answered.await.map_err(|_| stopping())?
    }

    async fn answer_gets(self: Arc<Self>) {
        // Yield, so that other ready connections can add their gets to this batch.
        tokio::task::yield_now().await;
        let gets = std::mem::take(&mut *lock(&self.waiting_gets));
        self.with_reader(|session| {
            for (mut task, answer) in gets {
                drop(answer.send(session.perform(&mut task).and_then(|progress| match progress {
                    TaskOutcome::Answered(body) => Ok(body),
                    TaskOutcome::NeedsWriter => Err(stopping()),
                })));
            }
        });
    }

    fn read(&self, job: Job) {
        // A query that runs alone gets all the memory, and each further concurrent query gets less.
        let running = self.running_queries.fetch_add(1, Ordering::Relaxed) + 1;
        let answer = self.with_reader(|session| {
            session.connection.configure(|it| it.memory = self.shared.options.memory / running);
            let answer = job.run(session);
            session.connection.set_canceller(Canceller::default());
            answer
        });
        self.running_queries.fetch_sub(1, Ordering::Relaxed);
        match answer {
            Some(answer) => drop(job.answer.send(answer)),
            None => drop(self.writes.send(job)),
        }
    }

    /// Runs `work` on a session that reads one snapshot, taken when it first needs it.
    pub fn with_reader<T>(&self, work: impl FnOnce(&mut Session) -> T) -> T {
        let idle = lock(&self.idle_readers).pop();
        let mut session = idle.unwrap_or_else(|| Session::new(&self.shared, false));
        session.connection.begin_group();
        let result = work(&mut session);
        if session.connection.commit_group().is_ok() {
            lock(&self.idle_readers).push(session);
        }
        result
    }
}

/// Does all the writes.
pub(super) struct WriterThread {
    session: Session,
    jobs: Receiver<Job>,
    /// Cancels a wait for another process's transaction.
    pub stopping: Canceller,
}

impl WriterThread {
    /// Returns once the dispatcher is dropped.
    pub fn run(mut self) {
        loop {
            match self.jobs.recv_timeout(SWEEP) {
                Ok(first) => self.commit_group(first),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            self.session.shared.cursors.close_idle();
        }
    }

    /// Does `first` and the jobs that are waiting. They come from different connections, so any
    /// order is right.
    fn commit_group(&mut self, first: Job) {
        let session = &mut self.session;
        session.connection.begin_group();
        // No request timeout applies here: a cancelled sweep of expired rows would start over.
        session.connection.set_canceller(self.stopping.clone());
        let begun = session.connection.begin_writing().map_err(Failure::from);
        let waiting = self.jobs.try_iter().take(limits::CONNECTIONS);
        let jobs = Vec::from_iter(std::iter::once(first).chain(waiting));
        let run = |job: &Job| begun.clone().and_then(|()| job.run(session).ok_or_else(stopping)?);
        let answers: Vec<_> = jobs.iter().map(run).collect();
        let committed = self.session.connection.commit_group().map_err(Failure::from);
        for (job, answer) in jobs.into_iter().zip(answers) {
            drop(job.answer.send(committed.clone().and(answer)));
        }
    }
}

impl Session {
    /// Does `task`, as part of the connection's open group.
    fn perform(&mut self, task: &mut Task) -> Answer<TaskOutcome> {
        let progress = catch_unwind(AssertUnwindSafe(|| match self.shared.options.cloud.clone() {
            Some(rules) => self.operate_in_cloud(task, rules),
            None => self.operate(task),
        }));
        self.connection.take_notes();
        progress.unwrap_or_else(|_| {
            Err(Failure::new(ErrorCode::IllegalState, "the request met a fault in nosqlsh"))
        })
    }
}
