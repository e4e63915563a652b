//! `serve --cloud`: the limits of a request, its price, and the throttling of its table.

pub(super) mod tables;
pub(super) mod throttle;

use super::Answer;
use super::batches::bound;
use super::operation::{Operation, Task, illegal};
use super::session::{Session, TaskOutcome};
use super::statements::StatementSource;
use crate::cloud::{Cloud, Resource, Units, limits};
use crate::engine::StatementKind;
use crate::error::CloudLimit;
use crate::schema::TableName;
use crate::wire::cloud::Metered;
use crate::wire::{ErrorCode, Failure, Opcode, append_fields, request};

/// Refuses a request that does not come from an SDK in its cloud or simulator mode. As in Oracle's
/// simulator, the header is not verified.
pub(super) fn check_authorization(header: &str) -> Answer<()> {
    if header.starts_with("Bearer ") || header.starts_with("Signature ") {
        return Ok(());
    }
    let message = "this server plays the cloud, so a request needs an Authorization header";
    Err(Failure::new(ErrorCode::InvalidAuthorization, message))
}

/// Refuses an operation that the cloud lacks, or whose request of `size` bytes is too large.
pub(super) fn check_request(operation: &Operation, size: usize) -> Answer<()> {
    use Operation::{GetIndexes, GetTable, ListTables, TableRequest, TableUsage};
    let most = match operation {
        Operation::SystemRequest(_) | Operation::SystemStatus(_) => {
            return Err(Failure::new(ErrorCode::BadMessage, "the cloud has no system requests"));
        }
        Operation::WriteMultiple(request) => {
            let (count, most) = (request.operations.len(), limits::BATCH_OPERATIONS);
            if count > most {
                let error = limits::exceeded(CloudLimit::BatchLength, "the request", count, most);
                return Err(error.into());
            }
            limits::BATCH_REQUEST_BYTES
        }
        GetTable(_) | GetIndexes(_) | ListTables(_) | TableRequest(_) | TableUsage(_) => {
            limits::TABLE_REQUEST_BYTES
        }
        _ => limits::REQUEST_BYTES,
    };
    if size > most {
        return Err(limits::exceeded(CloudLimit::RequestSize, "the request", size, most).into());
    }
    Ok(())
}

impl Session {
    /// Does `task` unless its table is throttled, and adds its units to the response.
    pub fn operate_in_cloud(&mut self, task: &mut Task, rules: Cloud) -> Answer<TaskOutcome> {
        let cloud = for_request(rules, &task.operation)?;
        self.connection.configure(|options| options.cloud = Some(cloud));
        task.namespace = None;
        let Some((table, resources)) = self.demand(task)? else { return self.operate(task) };
        let root = self.connection.table(&table.to_string())?.name.root();
        let root = self.connection.table(&root.to_string())?;
        self.shared.throttle.admit(&root, resources, &mut self.connection)?;
        let TaskOutcome::Answered(mut body) = self.operate(task)? else {
            return Ok(TaskOutcome::NeedsWriter);
        };
        let mut units = self.connection.take_units();
        if let Operation::Prepare(_)
        | Operation::Query(request::QueryRequest { prepared: None, .. }) = task.operation
        {
            units += Units::PREPARE;
        }
        self.shared.throttle.record(&root, units, &mut self.connection)?;
        append_fields(&mut body, &Metered { consumed: Some(units.into()) });
        Ok(TaskOutcome::Answered(body))
    }

    /// The table that is charged for `task` and the resources that it needs, unless it is free.
    fn demand(&mut self, task: &mut Task) -> Answer<Option<(TableName, &'static [Resource])>> {
        const READ: &[Resource] = &[Resource::Reads];
        const PUT: &[Resource] = &[Resource::Writes, Resource::Storage];
        const DELETE: &[Resource] = &[Resource::Writes];
        let is_delete = |it: &request::WriteRequest| {
            matches!(it.opcode, Some(Opcode::Delete | Opcode::DeleteIfVersion))
        };
        let (table, resources) = match &task.operation {
            Operation::Get(_) => (None, READ),
            Operation::Write(write) => (None, if is_delete(write) { DELETE } else { PUT }),
            Operation::WriteMultiple(request::WriteMultipleRequest { operations, .. }) => (
                operations.first().and_then(|first| first.table.as_deref()),
                if operations.iter().all(is_delete) { DELETE } else { PUT },
            ),
            Operation::MultiDelete(_) => (None, DELETE),
            Operation::Prepare(request) => {
                let prepared = StatementSource::text(&request.statement, None)
                    .prepare(&mut self.connection)?;
                return Ok(Some((prepared.table().name.clone(), &[])));
            }
            Operation::Query(request) => {
                let prepared = match &task.prepared {
                    Some(prepared) => prepared,
                    None => task
                        .prepared
                        .insert(StatementSource::of(request, None)?.prepare(&mut self.connection)?),
                };
                let resources = match prepared.kind() {
                    StatementKind::Select => READ,
                    StatementKind::Insert => PUT,
                    StatementKind::Update => {
                        &[Resource::Reads, Resource::Writes, Resource::Storage]
                    }
                    StatementKind::Delete => &[Resource::Reads, Resource::Writes],
                };
                return Ok(Some((prepared.table().name.clone(), resources)));
            }
            _ => return Ok(None),
        };
        let table = table.or(task.table.as_deref());
        Ok(table.map(|name| (TableName::parse(name, None), resources)))
    }
}

/// `rules` with the consistency and the bounds that `operation` asks for.
fn for_request(rules: Cloud, operation: &Operation) -> Answer<Cloud> {
    let (consistency, max_read_kb, max_write_kb) = match operation {
        Operation::Get(it) => (it.consistency.as_ref(), None, None),
        Operation::Query(it) => (it.consistency.as_ref(), it.max_read_kb, it.max_write_kb),
        Operation::MultiDelete(it) => (None, None, Some(it.max_write_kb)),
        _ => (None, None, None),
    };
    let [max_read_kb, max_write_kb] =
        [max_read_kb, max_write_kb].map(|kb| bound(kb).map_or(limits::REQUEST_KB, |kb| kb as u64));
    let rule = |verb| format!("one request may {verb} at most {} KB", limits::REQUEST_KB);
    if max_read_kb > limits::REQUEST_KB {
        return Err(illegal(rule("read")));
    }
    if max_write_kb > limits::REQUEST_KB {
        return Err(Failure::new(ErrorCode::BadMessage, rule("write")));
    }
    let is_absolute = consistency.is_some_and(|it| it.kind == 0);
    Ok(Cloud { is_absolute, max_read_kb, max_write_kb, ..rules })
}
