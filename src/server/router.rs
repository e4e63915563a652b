//! Calls the handler of each operation.

use super::operation::{Operation, Task, cloud_only};
use super::session::{Session, TaskOutcome};
use super::{Answer, cloud, rows, tables};
use crate::wire::encode_response;

impl Session {
    pub fn operate(&mut self, task: &mut Task) -> Answer<TaskOutcome> {
        let Task { operation, table, namespace, prepared } = task;
        let (connection, table) = (&mut self.connection, table.as_deref());
        connection.set_namespace(namespace.as_deref());
        let is_cloud = self.shared.options.cloud.is_some();
        Ok(TaskOutcome::Answered(match &*operation {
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
                None => return Ok(TaskOutcome::NeedsWriter),
            },
            Operation::GetTable(it) => encode_response(&tables::get(connection, table, it)?),
            Operation::GetIndexes(it) => encode_response(&tables::indexes(connection, table, it)?),
            Operation::ListTables(it) => encode_response(&tables::list(connection, it)?),
            Operation::TableRequest(it) if is_cloud => {
                encode_response(&cloud::tables::change_table(connection, table, it)?)
            }
            Operation::TableUsage(it) if is_cloud => {
                encode_response(&self.shared.throttle.usage(connection, table, it)?)
            }
            Operation::TableUsage(_) => return Err(cloud_only("records of usage")),
            Operation::TableRequest(it) => encode_response(&tables::change(connection, it)?),
            Operation::SystemRequest(it) => match self.administer(it)? {
                Some(response) => encode_response(&response),
                None => return Ok(TaskOutcome::NeedsWriter),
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
