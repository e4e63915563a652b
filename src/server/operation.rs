//! What a request asks for.

use crate::engine::{Database, Prepared};
use crate::value::OwnedValue;
use crate::wire::cloud::UsageRequest;
use crate::wire::{ErrorCode, Failure, Opcode, Received, request};

/// The outcome of a request.
pub(super) type Answer<T = Vec<u8>> = Result<T, Failure>;

/// A decoded request.
pub(super) struct Task {
    pub operation: Operation,
    /// The table that the header names.
    pub table: Option<String>,
    /// The default namespace for unqualified table names.
    pub namespace: Option<String>,
    /// The plan of its statement, once it has one.
    pub prepared: Option<Prepared>,
}

impl Task {
    pub fn new(operation: Operation, table: Option<String>, namespace: Option<String>) -> Self {
        Task { operation, table, namespace, prepared: None }
    }
}

pub(super) enum Operation {
    Get(request::GetRequest),
    Write(request::WriteRequest),
    WriteMultiple(request::WriteMultipleRequest),
    MultiDelete(request::MultiDeleteRequest),
    Prepare(request::PrepareRequest),
    Query(request::QueryRequest),
    GetTable(request::GetTableRequest),
    GetIndexes(request::GetIndexesRequest),
    ListTables(request::ListTablesRequest),
    TableRequest(request::TableRequest),
    TableUsage(UsageRequest),
    SystemRequest(request::SystemRequest),
    SystemStatus(request::SystemStatusRequest),
    /// Puts the contents of this database in place of the server's. Only a test control asks it.
    Restore(Database),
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
            | Opcode::DeleteIfVersion) => Operation::Write(request::WriteRequest {
                opcode: Some(opcode),
                ..request.payload()?
            }),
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
            Opcode::TableUsage => Operation::TableUsage(request.payload()?),
            Opcode::AddReplica | Opcode::DropReplica | Opcode::ReplicaStats => {
                return Err(Failure::new(
                    ErrorCode::NotSupported,
                    "this server has no replicas of tables",
                ));
            }
            Opcode::Other(number) => {
                let message = format!("no operation has the number {number}");
                return Err(Failure::new(ErrorCode::UnknownOperation, message));
            }
        })
    }

    /// Whether it is known to write without a look at its statement.
    pub fn always_writes(&self) -> bool {
        use Operation::{MultiDelete, Restore, TableRequest, Write, WriteMultiple};
        matches!(self, Write(_) | WriteMultiple(_) | MultiDelete(_) | TableRequest(_) | Restore(_))
    }

    /// Whether the request's timeout cancels it. SDKs treat DDL as asynchronous, so their timeout
    /// is not meant to cover an index build.
    pub fn is_cancellable(&self) -> bool {
        !matches!(
            self,
            Operation::TableRequest(_) | Operation::SystemRequest(_) | Operation::Restore(_)
        )
    }
}

pub(super) fn cloud_only(what: &str) -> Failure {
    Failure::new(
        ErrorCode::NotSupported,
        format!("only Oracle's cloud service and serve --cloud have {what}"),
    )
}

/// An IllegalArgument failure with the message `rule`.
pub(super) fn illegal(rule: impl Into<String>) -> Failure {
    Failure::new(ErrorCode::IllegalArgument, rule)
}

/// A required field of a request.
pub(super) fn required<T>(part: Option<T>, what: &str) -> Answer<T> {
    part.ok_or_else(|| illegal(format!("the request needs {what}")))
}

/// The last-write metadata of a request, which must be JSON.
pub(super) fn checked_metadata(metadata: Option<&str>) -> Answer<Option<&str>> {
    let parsed = metadata.map(OwnedValue::from_json).transpose();
    parsed.map_err(|error| error.within("the last-write metadata"))?;
    Ok(metadata)
}
