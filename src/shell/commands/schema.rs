//! Commands that show the schema and plans.

use std::sync::Arc;

use super::arguments::Arguments;
use crate::backend::Backend;
use crate::describe;
use crate::error::{Result, Span};
use crate::schema::Table;
use crate::shell::Shell;
use crate::shell::verbs::first_word;
use crate::shell::words::Word;

pub(super) fn tree(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let draw = if arguments.switch("-mermaid") { describe::mermaid } else { describe::tree };
    let name = arguments.word();
    arguments.finish()?;
    let table = name.map(|name| table(shell, &name)).transpose()?;
    let name = table.as_ref().map(|table| &table.name);
    let text = shell.database.with_catalog(|catalog| draw(name, catalog))?;
    shell.console.result(&text);
    Ok(())
}

pub(super) fn show_ddl(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let name = arguments.word().ok_or_else(|| arguments.missing("TABLE"))?;
    arguments.finish()?;
    let table = table(shell, &name)?;
    let realm = shell.database.with_catalog(|catalog| catalog.realm())?;
    shell.console.result(&describe::ddl::show_ddl(&table, &realm));
    Ok(())
}

pub(super) fn explain(shell: &mut Shell, arguments: Arguments<'_>) -> Result<()> {
    let (mut sql, mut offset) = arguments.rest();
    let word = first_word(sql);
    let analyzes = word.eq_ignore_ascii_case("analyze");
    if analyzes {
        let statement = sql[word.len()..].trim_start();
        (sql, offset) = (statement, offset + sql.len() - statement.len());
    }
    if sql.is_empty() {
        return Err(arguments.missing("STATEMENT"));
    }
    let store = &mut *shell.database;
    let plan = if analyzes && !shell.checking { analyze(store, sql) } else { store.explain(sql) };
    let plan = plan.map_err(|error| {
        let span = error.span().map(|span| Span::new(span.start + offset, span.end + offset));
        error.moved_to(span)
    })?;
    shell.console.result(&plan);
    Ok(())
}

fn analyze(store: &mut dyn Backend, sql: &str) -> Result<String> {
    let file = store.as_file().map_err(|error| {
        error.with_hint(
            "a cluster can neither count each step nor undo a write: copy a sample to a file",
        )
    })?;
    let variables = file.shell_variables.clone();
    Ok(file.analyze(sql, &variables)?.to_string())
}

fn table(shell: &mut Shell, name: &Word<'_>) -> Result<Arc<Table>> {
    shell.database.table(&name.text).map_err(|error| error.moved_to(Some(name.span)))
}
