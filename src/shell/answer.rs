//! Printing the output of DESCRIBE and SHOW, formatted for a terminal if there is one.

use super::Shell;
use crate::describe;
use crate::error::Result;
use crate::output::escape_controls;
use crate::syntax;
use crate::syntax::ast::{Describe, Show, Statement};

impl Shell {
    /// Prints `text`, the answer to `sql`. On a terminal, JSON is coloured and tables fit.
    pub(super) fn print_answer(&mut self, sql: &str, text: &str) -> Result<()> {
        let Some(screen) = self.console.screen() else {
            self.console.result(text);
            return Ok(());
        };
        let is_too_wide = |line| console::measure_text_width(line) > screen.width.into();
        match syntax::parse(sql) {
            Ok(
                Statement::Describe(Describe { as_json: true, .. })
                | Statement::Show(Show { as_json: true, .. }),
            ) => self.console.styled_result(&screen.palette.paint_json(&escape_controls(text))),
            Ok(Statement::Describe(statement)) if text.lines().any(is_too_wide) => {
                let namespace = self.database.namespace().map(str::to_owned);
                let narrow = self.database.with_catalog(|catalog| {
                    describe::describe(
                        &statement,
                        namespace.as_deref(),
                        catalog,
                        Some(screen.width),
                    )
                })?;
                self.console.result(&narrow);
            }
            _ => self.console.result(text),
        }
        Ok(())
    }
}
