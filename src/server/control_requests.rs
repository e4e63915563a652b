//! Serves the `/test/` paths, and finds the injected fault that applies to a request.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::controls::Controls;
use super::dispatch::Dispatcher;
use super::faults::{self, FaultEffect, FaultRequest};
use super::operation::{Operation, Task, illegal};
use super::session::{ServerState, Session};
use super::statements::StatementSource;
use super::{Answer, tables};
use crate::engine::Clock;
use crate::schema::TableName;
use crate::sync::lock;

/// The paths of the controls start with this.
pub(super) const PATH_PREFIX: &str = "/test/";

/// How long a reset waits for the writes before it.
const RESET_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ClockRequest {
    advance_seconds: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ShuffleRequest {
    seed: Option<u64>,
}

impl Controls {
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
        shared: &ServerState,
        dispatcher: &Arc<Dispatcher>,
    ) -> Answer<String> {
        match name {
            "clock" => self.advance(parse::<ClockRequest>(body)?.advance_seconds)?,
            "fault" => {
                lock(&self.faults).push(parse::<FaultRequest>(body)?.try_into().map_err(illegal)?)
            }
            "shuffle" => *lock(&self.shuffle_seed) = parse::<ShuffleRequest>(body)?.seed,
            "reset" => {
                self.clear();
                shared.cursors.close_all();
                let restore = Task::new(Operation::Restore(self.baseline.clone()), None, None);
                dispatcher.submit(restore, RESET_TIMEOUT).await?;
            }
            _ => return Err(illegal("the controls are clock, fault, reset and shuffle")),
        }
        Ok(json!({"now_millis": self.clock.now_millis()}).to_string())
    }
}

impl Session {
    /// The tables that `task` is about, as far as it is well formed.
    fn tables_of(&mut self, task: &Task) -> Vec<TableName> {
        let namespace = task.namespace.as_deref();
        let mut of_statement = |source: Option<StatementSource<'_>>| {
            let prepared = source.and_then(|it| it.prepare(&mut self.connection).ok());
            prepared.iter().flat_map(|it| it.tables()).map(|it| it.name.clone()).collect()
        };
        let of_ddl = |sql: Option<&str>| {
            let target = sql.and_then(|sql| tables::target(sql, namespace).ok());
            Vec::from_iter(target.map(|target| target.name))
        };
        let mut tables = match &task.operation {
            Operation::Prepare(it) => {
                of_statement(Some(StatementSource::text(&it.statement, namespace)))
            }
            Operation::Query(it) => of_statement(StatementSource::of(it, namespace).ok()),
            Operation::TableRequest(it) => of_ddl(it.statement.as_deref()),
            Operation::SystemRequest(it) => of_ddl(it.statement.as_str().ok()),
            Operation::WriteMultiple(it) => {
                let names = it.operations.iter().flat_map(|write| &write.table);
                names.map(|name| TableName::parse(name, namespace)).collect()
            }
            _ => Vec::new(),
        };
        tables.extend(task.table.as_ref().map(|name| TableName::parse(name, namespace)));
        tables
    }
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Answer<T> {
    serde_json::from_slice(body).map_err(|error| illegal(format!("cannot read the body: {error}")))
}
