//! Adds our caret and hint to a cluster's error, if our checker finds the same mistake.

use super::Cluster;
use super::refusal::{ErrorMessage, RequestError, span_at};
use crate::check::{self, Environment, ddl};
use crate::error::{Error, ErrorKind, Result};
use crate::syntax::ast::Statement;
use crate::syntax::parse;
use crate::wire::ErrorCode;

impl Cluster {
    /// The error for a `fault` of the statement `sql`. If our checker finds the same mistake, the
    /// error gets our caret and hint. The cluster's message is kept, as it may be newer than our
    /// grammar.
    pub(super) fn explain_error(&self, fault: RequestError, sql: &str) -> Error {
        let failure = match fault {
            RequestError::Refused(failure) if !failure.code.is_retryable() => failure,
            other => return other.into(),
        };
        let words = ErrorMessage::of(&failure.message);
        let span = words.position.map(|position| span_at(sql, position));
        let theirs = match words.rule_stack {
            Some(rules) => Error::new(ErrorKind::Syntax, words.text)
                .with_rule_stack(rules.split(", ").map(str::to_owned).collect()),
            None => RequestError::Refused(failure.clone()).cause(),
        }
        .moved_to(span);
        let is_about_access = matches!(
            failure.code,
            ErrorCode::InvalidAuthorization | ErrorCode::InsufficientPermission
        );
        let Some(ours) = (!is_about_access).then(|| self.check(sql).err()).flatten() else {
            return theirs;
        };
        let is_same = match (span, ours.span()) {
            (Some(theirs), Some(ours)) => (ours.start..=ours.end).contains(&theirs.start),
            _ => ours.kind() == theirs.kind() || theirs.message().contains(ours.message()),
        };
        match (is_same, ours.kind(), ours.hint()) {
            (true, ErrorKind::Syntax, _) if span.is_none() || words.rule_stack.is_some() => ours,
            (false, ..) | (_, ErrorKind::Syntax, _) => theirs,
            (_, _, Some(hint)) if !theirs.message().contains(hint) => {
                theirs.moved_to(ours.span().or(span)).with_hint(hint)
            }
            _ => theirs.moved_to(ours.span().or(span)),
        }
    }

    /// Checks `sql` locally.
    fn check(&self, sql: &str) -> Result<()> {
        let (statement, catalog, namespace) =
            (parse(sql)?, self.catalog(), self.namespace.as_deref());
        if matches!(statement, Statement::Describe(_) | Statement::Show(_) | Statement::Cluster(_))
        {
            return Ok(());
        }
        match check::check(&statement, Environment { catalog: &catalog, namespace, liftable: &[] })?
        {
            Some(_) => Ok(()),
            None if self.client.is_cloud() => ddl::check_for_cloud(&statement, &catalog).map(drop),
            None => ddl::check(&statement, namespace, &catalog).map(drop),
        }
    }
}
