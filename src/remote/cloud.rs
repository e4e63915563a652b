//! What differs on Oracle's cloud service: DDL goes in table requests, and tables have limits.

use std::borrow::Cow;

use super::Cluster;
use super::client::{RequestEffect, RequestSpec};
use super::refusal::RequestError;
use super::system::poll;
use crate::check::ddl::resolve_name;
use crate::cloud::check_limits;
use crate::engine::Reply;
use crate::error::{Error, Result};
use crate::schema::{DEFAULT_NAMESPACE, TableLimits, TableName};
use crate::syntax::ast::Statement;
use crate::syntax::parse;
use crate::syntax::scanner::{Token, Tokens};
use crate::wire::{ErrorCode, Opcode, TableState, request, response};

impl Cluster {
    /// Runs DDL, and waits until the service has finished it.
    pub(super) fn table_ddl(&self, sql: &str) -> Result<Reply, RequestError> {
        let limits = match parse(sql) {
            Ok(Statement::CreateTable(create)) => {
                let name = resolve_name(&create.name, None);
                name.parent().is_none().then(|| self.new_table_limits(&name)).transpose()?
            }
            _ => None,
        };
        let (statement, limits) = (Some(sql.to_owned()), limits.map(Into::into));
        self.table_request(None, &request::TableRequest { statement, limits, ..Default::default() })
    }

    /// A capacity is billed, so there is no default.
    fn new_table_limits(&self, name: &TableName) -> Result<TableLimits> {
        self.options.cloud.as_ref().and_then(|cloud| cloud.new_tables.limits).ok_or_else(|| {
            Error::invalid(format!("the cloud needs limits for {name}, and bills for them")).with_hint(
                "first type: limits -read N -write N -storage GB, or: limits -on-demand -storage GB; \
                 on the command line, add --limits READ,WRITE,GB",
            )
        })
    }

    pub(super) fn change_limits(&mut self, table: &TableName, limits: TableLimits) -> Result<()> {
        check_limits(table, limits)?;
        self.known.invalidate();
        let request = request::TableRequest { limits: Some(limits.into()), ..Default::default() };
        Ok(self.table_request(Some(&table.to_string()), &request).map(drop)?)
    }

    fn table_request(
        &self,
        table: Option<&str>,
        request: &request::TableRequest,
    ) -> Result<Reply, RequestError> {
        let call =
            RequestSpec { table, ..RequestSpec::new(Opcode::TableRequest, RequestEffect::Writes) };
        let begun: response::TableResponse = self.client.call(call, request)?;
        if begun.operation.is_none() {
            return Ok(Reply::Unchanged);
        }
        let call = RequestSpec {
            table: begun.name.as_deref(),
            ..RequestSpec::new(Opcode::GetTable, RequestEffect::Reads)
        };
        let question = request::GetTableRequest { operation: begun.operation.clone() };
        poll(&self.client, || match self.client.call::<response::TableResponse>(call, &question) {
            Err(fault)
                if fault.is(ErrorCode::TableNotFound)
                    && begun.state == Some(TableState::Dropping) =>
            {
                Ok(Some(Reply::Changed))
            }
            answer => {
                let is_done =
                    matches!(answer?.state, Some(TableState::Active | TableState::Dropped));
                Ok(is_done.then_some(Reply::Changed))
            }
        })
    }
}

/// `sql` with blanks in place of the default namespace after FROM, which our own queries spell out
/// and the service would take for a compartment.
pub(super) fn without_default_namespace(sql: &str) -> Cow<'_, str> {
    let tokens: Vec<_> = Tokens::new(sql).significant().collect();
    let is_prefix = |three: &&[Token]| {
        let mut words = three.iter().zip(["from", DEFAULT_NAMESPACE, ":"]);
        words.all(|(token, word)| token.text(sql).eq_ignore_ascii_case(word))
    };
    let Some([_, namespace, colon]) = tokens.windows(3).find(is_prefix) else { return sql.into() };
    let (start, end) = (namespace.span.start, colon.span.end);
    [&sql[..start], &" ".repeat(end - start), &sql[end..]].concat().into()
}
