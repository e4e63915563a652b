//! At the prompt, a destructive statement on a cluster needs confirmation.

use crate::error::{Error, ErrorKind, Result};
use crate::shell::Shell;
use crate::shell::question::{confirm, has_typed_ahead};
use crate::shell::verbs::first_word;
use crate::syntax;
use crate::syntax::ast::{FieldAction, Statement, TableChange};

impl Shell {
    /// Fails unless `sql` is harmless, or the user wants it run.
    pub(super) fn confirm_destruction(&mut self, sql: &str) -> Result<()> {
        let Some(host) = &self.settings.host else { return Ok(()) };
        let Some(deed) = destruction(sql) else { return Ok(()) };
        let declined = Error::new(ErrorKind::Cancelled, "the statement was not run");
        if has_typed_ahead() {
            let hint =
                format!("enter it alone: on {host} it needs a yes, and more input follows it");
            return Err(declined.with_hint(hint));
        }
        if confirm(&format!("{deed} on {host}?")) { Ok(()) } else { Err(declined) }
    }
}

/// What `sql` destroys, as the start of a question.
fn destruction(sql: &str) -> Option<&'static str> {
    Some(match syntax::parse(sql).ok()? {
        Statement::DropTable(_) => "Drop this table and its rows",
        Statement::DropIndex(_) => "Drop this index",
        Statement::DropNamespace(_) => "Drop this namespace",
        Statement::DropRegion(_) => "Drop this region",
        Statement::Cluster(_) if first_word(sql).eq_ignore_ascii_case("drop") => "Drop this",
        Statement::Delete(delete) if delete.filter.is_none() => "Delete every row of this table",
        Statement::AlterTable(alter) => match &alter.change.value {
            TableChange::Fields(changes)
                if changes.iter().any(|it| it.action == FieldAction::Drop) =>
            {
                "Drop this field from every row"
            }
            TableChange::DropRegions(_) => "Drop these regions of the table",
            _ => return None,
        },
        _ => return None,
    })
}
