//! Faults that a test has injected for the next requests.

use std::num::NonZeroU32;

use serde::Deserialize;

use super::operation::Operation;
use crate::schema::TableName;
use crate::wire::{ErrorCode, Opcode};

/// The body of `/test/fault`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FaultRequest {
    effect: EffectName,
    code: Option<NonZeroU32>,
    count: Option<NonZeroU32>,
    operation: Option<OperationKind>,
    table: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum EffectName {
    Error,
    Timeout,
    LostReply,
}

/// What becomes of a request.
#[derive(Clone, Copy, Debug)]
pub(super) enum FaultEffect {
    /// It is refused, and changes nothing.
    Error(ErrorCode),
    /// It waits until its time is up, and changes nothing.
    Timeout,
    /// It is carried out, and its connection closes without an answer.
    LostReply,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
enum OperationKind {
    Get,
    Put,
    Delete,
    WriteMultiple,
    MultiDelete,
    Prepare,
    Query,
    Ddl,
    /// A question about tables, indexes or the progress of DDL.
    Schema,
}

impl OperationKind {
    fn of(operation: &Operation) -> Self {
        match operation {
            Operation::Get(_) => OperationKind::Get,
            Operation::Write(write) => match write.opcode {
                Some(Opcode::Delete | Opcode::DeleteIfVersion) => OperationKind::Delete,
                _ => OperationKind::Put,
            },
            Operation::WriteMultiple(_) => OperationKind::WriteMultiple,
            Operation::MultiDelete(_) => OperationKind::MultiDelete,
            Operation::Prepare(_) => OperationKind::Prepare,
            Operation::Query(_) => OperationKind::Query,
            Operation::TableRequest(_) | Operation::SystemRequest(_) => OperationKind::Ddl,
            _ => OperationKind::Schema,
        }
    }
}

#[derive(Debug)]
pub(super) struct InjectedFault {
    effect: FaultEffect,
    requests_left: u32,
    kind: Option<OperationKind>,
    /// The key of its table's name.
    table: Option<String>,
}

impl TryFrom<FaultRequest> for InjectedFault {
    type Error = &'static str;

    fn try_from(order: FaultRequest) -> Result<Self, Self::Error> {
        let code = order.code.and_then(|code| i32::try_from(code.get()).ok());
        let effect = match (order.effect, code) {
            (EffectName::Error, Some(code)) => FaultEffect::Error(code.into()),
            (EffectName::Error, None) => return Err("an error needs a code, such as 102"),
            (_, Some(_)) => return Err("only an error has a code"),
            (EffectName::Timeout, None) => FaultEffect::Timeout,
            (EffectName::LostReply, None) => FaultEffect::LostReply,
        };
        Ok(InjectedFault {
            effect,
            requests_left: order.count.map_or(1, NonZeroU32::get),
            kind: order.operation,
            table: order.table.map(|name| TableName::parse(&name, None).key()),
        })
    }
}

/// Takes the effect of the oldest fault that is meant for a request of `operation` on `tables`.
pub(super) fn take(
    faults: &mut Vec<InjectedFault>,
    operation: &Operation,
    tables: &[TableName],
) -> Option<FaultEffect> {
    let position = faults.iter().position(|fault| {
        fault.kind.is_none_or(|kind| kind == OperationKind::of(operation))
            && fault.table.as_ref().is_none_or(|key| tables.iter().any(|it| it.key() == *key))
    })?;
    faults[position].requests_left -= 1;
    let InjectedFault { effect, requests_left, .. } = faults[position];
    if requests_left == 0 {
        faults.remove(position);
    }
    Some(effect)
}
