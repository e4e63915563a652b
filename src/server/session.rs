//! Doing tasks on one connection to the database.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::cloud::{self, Throttle};
use super::controls::Controls;
use super::cursors::Cursors;
use super::operation::{Operation, Task, cloud_only};
use super::{Answer, Settings, rows, tables};
use crate::engine::{Connection, Database, Options};
use crate::error::Result;
use crate::wire::{ErrorCode, Failure, encode_response};

/// What the server keeps between requests.
pub(super) struct Shared {
    pub database: Database,
    pub options: Options,
    pub cursors: Cursors,
    /// The name of the one who may log in.
    pub user: Option<String>,
    /// With `--test-controls`.
    pub controls: Option<Controls>,
    /// Used with `--cloud`.
    pub throttle: Throttle,
}

impl Shared {
    pub fn new(database: Database, settings: &Settings) -> Result<Self> {
        let mut connection = database.connect();
        let controls = settings.has_test_controls.then(|| Controls::new(&mut connection));
        let (controls, mut options) = (controls.transpose()?, connection.options().clone());
        if let Some(controls) = &controls {
            options.clock = controls.clock.clone();
        }
        Ok(Shared {
            database,
            options,
            cursors: Cursors::new(connection.budget()),
            user: settings.user.as_ref().map(|user| user.name.clone()),
            controls,
            throttle: Throttle::default(),
        })
    }
}

/// What became of a task.
pub(super) enum Progress {
    /// The body of the response.
    Answered(Vec<u8>),
    /// Its statement turned out to write, and this session is not the writer's.
    NeedsWriter,
}

pub(super) struct Session {
    pub connection: Connection,
    pub shared: Arc<Shared>,
    pub is_writer: bool,
}

impl Session {
    pub fn new(shared: &Arc<Shared>, is_writer: bool) -> Self {
        let mut connection = shared.database.connect();
        connection.configure(|options| *options = shared.options.clone());
        Session { connection, shared: Arc::clone(shared), is_writer }
    }

    /// Does `task`, as part of the connection's open group.
    pub fn perform(&mut self, task: &mut Task) -> Answer<Progress> {
        let progress = catch_unwind(AssertUnwindSafe(|| match self.shared.options.cloud.clone() {
            Some(rules) => self.operate_in_cloud(task, rules),
            None => self.operate(task),
        }));
        self.connection.take_notes();
        progress.unwrap_or_else(|_| {
            Err(Failure::new(ErrorCode::IllegalState, "the request met a fault in nosqlsh"))
        })
    }

    pub fn operate(&mut self, task: &mut Task) -> Answer<Progress> {
        let Task { operation, table, namespace, prepared } = task;
        let (connection, table) = (&mut self.connection, table.as_deref());
        connection.set_namespace(namespace.as_deref());
        let is_cloud = self.shared.options.cloud.is_some();
        Ok(Progress::Answered(match &*operation {
            Operation::Get(it) => encode_response(&rows::get(connection, table, it)?),
            Operation::Write(it) => encode_response(&rows::write(connection, table, it)?),
            Operation::WriteMultiple(it) => {
                encode_response(&rows::write_all(connection, table, it)?)
            }
            Operation::MultiDelete(it) => {
                encode_response(&rows::delete_range(connection, table, it)?)
            }
            Operation::Prepare(it) => encode_response(&self.prepare(it)?),
            Operation::Query(it) => match self.query(it, prepared)? {
                Some(response) => encode_response(&response),
                None => return Ok(Progress::NeedsWriter),
            },
            Operation::GetTable(it) => encode_response(&tables::get(connection, table, it)?),
            Operation::GetIndexes(it) => encode_response(&tables::indexes(connection, table, it)?),
            Operation::ListTables(it) => encode_response(&tables::list(connection, it)?),
            Operation::TableRequest(it) if is_cloud => {
                encode_response(&cloud::change_table(connection, table, it)?)
            }
            Operation::TableUsage(it) if is_cloud => {
                encode_response(&self.shared.throttle.usage(connection, table, it)?)
            }
            Operation::TableUsage(_) => return Err(cloud_only("records of usage")),
            Operation::TableRequest(it) => encode_response(&tables::change(connection, it)?),
            Operation::SystemRequest(it) => match self.administer(it)? {
                Some(response) => encode_response(&response),
                None => return Ok(Progress::NeedsWriter),
            },
            Operation::SystemStatus(it) => encode_response(&tables::status(it)?),
            Operation::Restore(baseline) => {
                connection.replace_with(&mut baseline.connect())?;
                self.shared.throttle.clear();
                Vec::new()
            }
        }))
    }
}

/// Locks `mutex`, whose contents a panic cannot leave half changed.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
