//! `import` and `put -file`: their arguments and their replies.

use std::io::{self, Write};

use super::arguments::Arguments;
use super::rows;
use super::transfer::{STANDARD, named_format, output_path};
use crate::backend::row_count;
use crate::error::{Error, Result};
use crate::shell::Shell;
use crate::shell::words::Word;
use crate::transfer::{
    CsvOptions, DateOrder, DecimalMark, Import, ImportSource, ImportedTable, NewTable, write_file,
};

pub(super) fn import(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let table = arguments.value("-table")?;
    let file = arguments.required("-file")?;
    let Some(tables) = load_file(shell, table.as_ref(), &file, arguments)? else { return Ok(()) };
    let counts: Vec<_> =
        tables.iter().map(|it| format!("{} rows to {}", it.rows, it.name.path)).collect();
    shell.console.status(match counts.is_empty() {
        true => "Loaded 0 rows".to_owned(),
        false => format!("Loaded {}.", counts.join(", ")),
    });
    Ok(())
}

pub(super) fn put(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let Some(file) = arguments.value("-file")? else { return rows::put(shell, arguments) };
    let table = arguments.required("-table")?;
    if shell.checking {
        return Ok(());
    }
    shell.commit_and_flush()?;
    let Some(tables) = load_file(shell, Some(&table), &file, arguments)? else { return Ok(()) };
    if tables.is_empty() {
        shell.console.status(format_args!("Loaded 0 row to table {}", table.text));
    }
    for table in tables {
        let (rows, name) = (row_count(table.rows), table.name.path);
        shell.console.status(format_args!("Loaded {rows} to table {name}"));
    }
    Ok(())
}

/// The tables that got rows, or `None` if a table was only proposed.
fn load_file(
    shell: &mut Shell,
    table: Option<&Word<'_>>,
    file: &Word<'_>,
    mut arguments: Arguments<'_>,
) -> Result<Option<Vec<ImportedTable>>> {
    let rejects = arguments.value("-rejects")?;
    let overwrite = rejects.is_some() && arguments.switch("-overwrite");
    let import = Import {
        table: table.map(|word| word.text.to_string()),
        tolerates_bad_rows: rejects.is_some(),
        ..options(&mut arguments)?
    };
    arguments.finish()?;
    if let (Some(word), None) = (table, &import.create) {
        shell.database.table(&word.text).map_err(|error| {
            let error = error.moved_to(Some(word.span));
            if error.hint().is_some() { error } else { error.with_hint("-create makes it") }
        })?;
    }
    let source = open(shell, &file.text, &import).map_err(|error| error.at(file.span))?;
    let bar = shell.progress_bar("Importing", Some(source.size()));
    let progress = &mut |bytes| bar.set_position(bytes);
    let (database, console) = (&mut *shell.database, &mut shell.console);
    let show = &mut |statement: &str| console.result(&format!("{statement};"));
    if import.create.is_some() && shell.is_dry_run && database.as_file().is_err() {
        show(&import.propose(database, &source, progress)?.statement);
        return Ok(None);
    }
    let mut load = |rejects: &mut dyn Write| match import.create {
        Some(_) => import.run_creating(database, &source, show, rejects, progress),
        None => import.run(database, &source, None, rejects, progress),
    };
    let imported = match &rejects {
        Some(file) => write_file(&output_path(file)?, overwrite, load)?,
        None => load(&mut io::sink())?,
    };
    imported.notes.iter().for_each(|note| shell.console.note(note));
    for ImportedTable { name, replaced, .. } in imported.tables.iter().filter(|it| it.replaced > 0)
    {
        let rows = row_count(*replaced);
        shell.console.note(&format!("In {name}, {rows} replaced a row with the same key."));
    }
    if let (Some(file), 1..) = (rejects, imported.rejected) {
        shell.console.note(&format!(
            "Rejected {}: see {}.",
            row_count(imported.rejected),
            file.text
        ));
    }
    Ok(Some(imported.tables))
}

fn options(arguments: &mut Arguments<'_>) -> Result<Import> {
    let new_table = |arguments: &mut Arguments<'_>| {
        let key = names(arguments, "-key")?.unwrap_or_default();
        Ok::<_, Error>(NewTable { key, is_collection: arguments.switch("-collection") })
    };
    Ok(Import {
        encoding: text(arguments, "-encoding")?,
        path: text(arguments, "-path")?,
        sheet: text(arguments, "-sheet")?,
        create: arguments.switch("-create").then(|| new_table(arguments)).transpose()?,
        csv: csv_options(arguments)?,
        skip_unknown: arguments.switch("-skip-unknown"),
        keep_last: arguments.switch("-keep-last"),
        format: named_format(arguments),
        ..Import::default()
    })
}

fn csv_options(arguments: &mut Arguments<'_>) -> Result<CsvOptions> {
    let marks = [("point", DecimalMark::Point), ("comma", DecimalMark::Comma)];
    let orders = [("dmy", DateOrder::DayFirst), ("mdy", DateOrder::MonthFirst)];
    let separator = arguments.value("-separator")?.map(|word| match word.text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[symbol] => Ok(symbol),
        _ => Err(arguments.invalid(&word)),
    });
    Ok(CsvOptions {
        separator: separator.transpose()?,
        columns: names(arguments, "-columns")?,
        null: text(arguments, "-null")?,
        decimal: choice(arguments, "-decimal", marks)?,
        dates: choice(arguments, "-dates", orders)?,
        header: either(arguments, "-header", "-no-header"),
        quotes: either(arguments, "-quotes", "-no-quotes"),
        raw: arguments.switch("-raw"),
    })
}

fn text(arguments: &mut Arguments<'_>, flag: &str) -> Result<Option<String>> {
    Ok(arguments.value(flag)?.map(|word| word.text.into_owned()))
}

/// Takes `flag` and the comma-separated names after it.
fn names(arguments: &mut Arguments<'_>, flag: &str) -> Result<Option<Vec<String>>> {
    Ok(text(arguments, flag)?.map(|list| list.split(',').map(|it| it.trim().into()).collect()))
}

/// Takes `flag` and the keyword after it, and gives that keyword's meaning.
fn choice<T>(
    arguments: &mut Arguments<'_>,
    flag: &str,
    meanings: [(&str, T); 2],
) -> Result<Option<T>> {
    let Some(word) = arguments.value(flag)? else { return Ok(None) };
    let meaning = meanings.into_iter().find(|(keyword, _)| word.text.eq_ignore_ascii_case(keyword));
    meaning.map(|(_, meaning)| Some(meaning)).ok_or_else(|| arguments.invalid(&word))
}

/// Takes one of two flags, and says whether it was the first.
fn either(arguments: &mut Arguments<'_>, yes: &str, no: &str) -> Option<bool> {
    [yes, no].into_iter().find(|flag| arguments.switch(flag)).map(|flag| flag == yes)
}

fn open(shell: &Shell, name: &str, import: &Import) -> Result<ImportSource> {
    if name != STANDARD {
        return ImportSource::at(&shell.input_path(name), name, import, &shell.canceller);
    }
    if shell.stdin_is_in_use {
        return Err(Error::invalid(
            "standard input holds the commands, so it cannot hold rows too",
        )
        .with_hint("give the command with -c, as in nosqlsh -c 'import -table t -file -'"));
    }
    ImportSource::spool(&mut io::stdin(), "standard input", import, &shell.canceller)
}
