//! System requests, and polling until the cluster has finished one.

use std::time::Duration;

use super::client::{Client, RequestEffect, RequestSpec};
use super::refusal::RequestError;
use crate::engine::Reply;
use crate::error::{Error, ErrorKind, Result};
use crate::wire::{Bytes, Opcode, SystemState, request, response};

/// DDL is polled at pauses that double up to the longest.
const FIRST_POLL: Duration = Duration::from_millis(5);
const LONGEST_POLL: Duration = Duration::from_millis(250);

/// Runs DDL, SHOW or DESCRIBE, and waits until the cluster has finished it.
pub(super) fn system(
    client: &Client,
    sql: &str,
    namespace: Option<&str>,
    effect: RequestEffect,
) -> Result<Reply, RequestError> {
    let call = RequestSpec { namespace, ..RequestSpec::new(Opcode::SystemRequest, effect) };
    let mut status: response::SystemResponse =
        client.call(call, &request::SystemRequest { statement: Bytes(sql.into()) })?;
    let Some(operation) = status.operation.take() else {
        return Ok(status.result.map_or(Reply::Unchanged, text));
    };
    let call = RequestSpec { opcode: Opcode::SystemStatus, effect: RequestEffect::Reads, ..call };
    let question = request::SystemStatusRequest { operation, statement: None };
    let is_done = |status: &response::SystemResponse| status.state != Some(SystemState::Working);
    if !is_done(&status) {
        status = poll(client, || Ok(Some(client.call(call, &question)?).filter(is_done)))?;
    }
    Ok(status.result.filter(|it| !it.is_empty()).map_or(Reply::Changed, text))
}

/// Asks until the cluster has finished some DDL.
pub(super) fn poll<T>(
    client: &Client,
    ask: impl Fn() -> Result<Option<T>, RequestError>,
) -> Result<T, RequestError> {
    let mut pause = FIRST_POLL;
    loop {
        match client.pause(pause).map_err(RequestError::Own).and_then(|()| ask()) {
            Ok(Some(answer)) => return Ok(answer),
            Ok(None) => pause = LONGEST_POLL.min(pause * 2),
            Err(RequestError::Own(error)) if error.kind() == ErrorKind::Cancelled => {
                let message = "the wait was cancelled, but the cluster goes on with the statement";
                return Err(RequestError::Own(Error::new(ErrorKind::Cancelled, message)));
            }
            Err(
                RequestError::Own(error)
                | RequestError::Unreachable(error)
                | RequestError::Lost(error),
            ) => {
                return Err(RequestError::Unknown(error));
            }
            Err(refused) => return Err(refused),
        }
    }
}

fn text(answer: String) -> Reply {
    Reply::Text(answer.trim_end_matches('\n').to_owned())
}
