//! The open connections. At the limit, the one idle longest is closed, so idle and stalled clients
//! cannot keep others out.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::error::Result;
use crate::limits;

/// A connection may need a temporary file as well as its socket, and queries need files too.
const FILES_PER_CONNECTION: usize = 4;

/// How often to look for an idle connection while all are busy.
const RETRY: Duration = Duration::from_millis(10);

/// The value of `idle_since` while a request is being served.
const BUSY: u64 = u64::MAX;

pub(super) struct Connections {
    permits: Arc<Semaphore>,
    open: Vec<Weak<ConnectionActivity>>,
    started: Instant,
}

impl Connections {
    pub fn new() -> Result<Self> {
        let wanted = limits::CONNECTIONS * FILES_PER_CONNECTION;
        let files = wanted.min(rlimit::increase_nofile_limit(wanted as u64)? as usize);
        let permits = Arc::new(Semaphore::new(files / FILES_PER_CONNECTION));
        Ok(Connections { permits, open: Vec::new(), started: Instant::now() })
    }

    /// Makes room for one more connection, which is counted until the result is dropped.
    pub async fn add(&mut self) -> Arc<ConnectionActivity> {
        let permit = loop {
            if self.permits.available_permits() == 0 {
                self.close_longest_idle();
            }
            if let Ok(Ok(permit)) = timeout(RETRY, Arc::clone(&self.permits).acquire_owned()).await
            {
                break permit;
            }
        };
        let activity = Arc::new(ConnectionActivity {
            idle_since: AtomicU64::new(0),
            started: self.started,
            close: Notify::new(),
            _permit: permit,
        });
        activity.touch();
        if self.open.len() >= 2 * limits::CONNECTIONS {
            self.open.retain(|activity| activity.strong_count() > 0);
        }
        self.open.push(Arc::downgrade(&activity));
        activity
    }

    fn close_longest_idle(&self) {
        let open = self.open.iter().filter_map(Weak::upgrade);
        let idle = open.map(|it| (it.idle_since.load(Ordering::Relaxed), it));
        if let Some((_, activity)) = idle.filter(|(since, _)| *since != BUSY).min_by_key(|it| it.0)
        {
            activity.close.notify_one();
        }
    }
}

/// What one connection is doing.
pub(super) struct ConnectionActivity {
    /// Microseconds after `started`, or [`BUSY`].
    idle_since: AtomicU64,
    started: Instant,
    close: Notify,
    _permit: OwnedSemaphorePermit,
}

impl ConnectionActivity {
    /// Records that the client was heard from.
    pub fn touch(&self) {
        self.idle_since.store(self.started.elapsed().as_micros() as u64, Ordering::Relaxed);
    }

    /// Keeps the connection open while `work` is done for it.
    pub async fn while_busy<T>(&self, work: impl Future<Output = T>) -> T {
        self.idle_since.store(BUSY, Ordering::Relaxed);
        let result = work.await;
        self.touch();
        result
    }

    /// Returns when the connection must make room for another.
    pub async fn evicted(&self) {
        loop {
            self.close.notified().await;
            // A request may have arrived since the connection was chosen.
            if self.idle_since.load(Ordering::Relaxed) != BUSY {
                return;
            }
        }
    }
}
