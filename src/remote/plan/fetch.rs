//! Fetches the rows of a prepared statement, a batch at a time.

use super::super::client::{Client, RequestEffect, RequestSpec};
use super::super::refusal::RequestError;
use super::super::types::retype_row;
use crate::error::{Error, ErrorKind, Result};
use crate::exec::EachRow;
use crate::value::{Encoder, Field, OwnedValue};
use crate::wire::{Bytes, request, response};

/// The rows to ask for at a time.
pub(super) const BATCH_ROWS: usize = 1000;

pub(in crate::remote) struct Fetcher<'f> {
    client: &'f Client,
    call: RequestSpec<'f>,
    request: request::QueryRequest,
    pub(super) shards: Vec<i32>,
    /// The types to give to columns.
    pub(super) types: Vec<Field>,
    /// Whether a batch of a write has run, which stays committed whatever follows.
    has_written: bool,
    fault: Option<RequestError>,
}

/// The answer to one request.
pub(super) struct FetchedPage {
    pub rows: Vec<OwnedValue>,
    /// The continuation key, if there is another batch.
    pub next: Option<Bytes>,
    /// In the first phase of a merge, which partitions the rows are from.
    pub partitions: Option<Bytes>,
}

impl<'f> Fetcher<'f> {
    pub fn new(
        client: &'f Client,
        call: RequestSpec<'f>,
        request: request::QueryRequest,
        shards: Vec<i32>,
    ) -> Self {
        Fetcher {
            client,
            call,
            request,
            shards,
            types: Vec::new(),
            has_written: false,
            fault: None,
        }
    }

    /// Gives `each` all rows, in the order in which they come.
    pub(super) fn all(&mut self, each: EachRow<'_>) -> Result<()> {
        let mut next = None;
        loop {
            let page = self.page(None, next, BATCH_ROWS)?;
            page.rows.iter().try_for_each(|row| each(row.get()))?;
            next = page.next;
            if next.is_none() {
                return Ok(());
            }
        }
    }

    /// Up to `rows` rows from where `next` says, of one `shard` or of all.
    pub(super) fn page(
        &mut self,
        shard: Option<i32>,
        next: Option<Bytes>,
        rows: usize,
    ) -> Result<FetchedPage> {
        self.client.canceller.check()?;
        let is_read = self.call.effect == RequestEffect::Reads;
        (self.request.shard, self.request.continuation) = (shard, next);
        if is_read {
            self.request.limit = Some(rows as i32);
        }
        let answer: response::QueryResponse =
            self.client.call(self.call, &self.request).map_err(|fault| {
                self.fault = Some(fault);
                Error::invalid("the request failed")
            })?;
        self.has_written = !is_read;
        if answer.moved.is_some() {
            let message = "the cluster moved rows between its shards during the query";
            return Err(Error::new(ErrorKind::Busy, message).with_hint("run it again"));
        }
        let mut typed = Encoder::default();
        let rows = answer.rows.unwrap_or_default().into_iter().map(|row| {
            if self.types.is_empty() {
                return row.0;
            }
            typed.clear();
            retype_row(row.0.get(), &self.types, &mut typed);
            typed.view().into()
        });
        Ok(FetchedPage {
            rows: rows.collect(),
            next: answer.continuation,
            partitions: answer.partitions,
        })
    }

    /// The request failure that caused `error`, which ended the statement.
    pub fn fault(self, error: Error) -> RequestError {
        let fault = self.fault.unwrap_or(RequestError::Own(error));
        if !self.has_written {
            return fault;
        }
        RequestError::Own(
            fault.cause().with_hint("the rows that the cluster had changed by then stay changed"),
        )
    }
}
