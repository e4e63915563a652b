//! What a request asks for, and who does it.

use super::cursors::Cursors;
use super::statements::{self, Statements};
use super::{Answer, rows, tables};
use crate::engine::Connection;
use crate::wire::{ErrorCode, Failure, Opcode, Received, encode_response, request};

/// A decoded request.
pub(super) struct Task {
    pub operation: Operation,
    /// The table that the header names.
    pub table: Option<String>,
    /// The namespace of names that give none.
    pub namespace: Option<String>,
}

pub(super) enum Operation {
    Get(request::Get),
    Write(request::Write),
    WriteMultiple(request::WriteMultiple),
    MultiDelete(request::MultiDelete),
    Prepare(request::Prepare),
    Query(request::Query),
    GetTable(request::GetTable),
    GetIndexes(request::GetIndexes),
    ListTables(request::ListTables),
    TableRequest(request::TableRequest),
    SystemRequest(request::SystemRequest),
    SystemStatus(request::SystemStatus),
}

impl Operation {
    pub fn decode(request: &Received<'_>) -> Answer<Self> {
        let no_opcode = || Failure::new(ErrorCode::BadMessage, "the request names no operation");
        Ok(match request.header.opcode.ok_or_else(no_opcode)? {
            Opcode::Get => Operation::Get(request.payload()?),
            opcode @ (Opcode::Put
            | Opcode::PutIfAbsent
            | Opcode::PutIfPresent
            | Opcode::PutIfVersion
            | Opcode::Delete
            | Opcode::DeleteIfVersion) => {
                Operation::Write(request::Write { opcode: Some(opcode), ..request.payload()? })
            }
            Opcode::WriteMultiple => Operation::WriteMultiple(request.payload()?),
            Opcode::MultiDelete => Operation::MultiDelete(request.payload()?),
            Opcode::Prepare => Operation::Prepare(request.payload()?),
            Opcode::Query => Operation::Query(request.payload()?),
            Opcode::GetTable => Operation::GetTable(request.payload()?),
            Opcode::GetIndexes => Operation::GetIndexes(request.payload()?),
            Opcode::ListTables => Operation::ListTables(request.payload()?),
            Opcode::TableRequest => Operation::TableRequest(request.payload()?),
            Opcode::SystemRequest => Operation::SystemRequest(request.payload()?),
            Opcode::SystemStatus => Operation::SystemStatus(request.payload()?),
            Opcode::TableUsage => return Err(cloud_only("records of usage")),
            Opcode::AddReplica | Opcode::DropReplica | Opcode::ReplicaStats => {
                return Err(cloud_only("replicas of tables"));
            }
            Opcode::Other(number) => {
                let message = format!("no operation has the number {number}");
                return Err(Failure::new(ErrorCode::UnknownOperation, message));
            }
        })
    }

    /// Whether its answer must wait for a commit.
    pub fn may_write(&self) -> bool {
        match self {
            Operation::Query(query) => !statements::only_reads(query),
            Operation::Write(_)
            | Operation::WriteMultiple(_)
            | Operation::MultiDelete(_)
            | Operation::TableRequest(_)
            | Operation::SystemRequest(_) => true,
            _ => false,
        }
    }

    /// Whether it stops when its request's time is up. To an SDK, DDL runs in the background, so
    /// that time is not meant for building an index.
    pub fn is_cancellable(&self) -> bool {
        !matches!(self, Operation::TableRequest(_) | Operation::SystemRequest(_))
    }
}

pub(super) fn cloud_only(what: &str) -> Failure {
    Failure::new(ErrorCode::NotSupported, format!("only Oracle's cloud service has {what}"))
}

/// A refusal for breaking `rule`.
pub(super) fn illegal(rule: impl Into<String>) -> Failure {
    Failure::new(ErrorCode::IllegalArgument, rule)
}

/// A part of a request that its operation cannot do without.
pub(super) fn required<T>(part: Option<T>, what: &str) -> Answer<T> {
    part.ok_or_else(|| illegal(format!("the request needs {what}")))
}

/// Refuses metadata for a row, rather than drop it.
pub(super) fn refuse_metadata(metadata: Option<&str>) -> Answer<()> {
    let refusal = || Failure::new(ErrorCode::NotSupported, "rows here hold no metadata");
    metadata.map_or(Ok(()), |_| Err(refusal()))
}

/// The database, and what the server keeps between requests.
pub(super) struct Service {
    pub database: Connection,
    pub statements: Statements,
    pub cursors: Cursors,
    /// The name of the one who may log in.
    user: Option<String>,
}

impl Service {
    pub fn new(database: Connection, user: Option<String>) -> Self {
        let cursors = Cursors::new(database.budget());
        Service { database, statements: Statements::default(), cursors, user }
    }

    /// Does `task`, and returns the body of the response.
    pub fn perform(&mut self, task: Task) -> Answer {
        let Task { operation, table, namespace } = task;
        let (database, table) = (&mut self.database, table.as_deref());
        database.set_namespace(namespace.as_deref());
        Ok(match &operation {
            Operation::Get(it) => encode_response(&rows::get(database, table, it)?),
            Operation::Write(it) => encode_response(&rows::write(database, table, it)?),
            Operation::WriteMultiple(it) => encode_response(&rows::write_all(database, table, it)?),
            Operation::MultiDelete(it) => {
                encode_response(&rows::delete_range(database, table, it)?)
            }
            Operation::Prepare(it) => encode_response(&self.prepare(it)?),
            Operation::Query(it) => encode_response(&self.query(it)?),
            Operation::GetTable(it) => encode_response(&tables::get(database, table, it)?),
            Operation::GetIndexes(it) => encode_response(&tables::indexes(database, table, it)?),
            Operation::ListTables(it) => encode_response(&tables::list(database, it)?),
            Operation::TableRequest(it) => encode_response(&tables::change(database, it)?),
            Operation::SystemRequest(it) => {
                encode_response(&tables::administer(database, self.user.as_deref(), it)?)
            }
            Operation::SystemStatus(it) => encode_response(&tables::status(it)?),
        })
    }
}
