//! `import`, `put -file`, `export` and `dump`: their arguments and their replies.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use super::{Arguments, rows};
use crate::backend::{Backend, row_count};
use crate::error::{Error, ErrorKind, Result, Span};
use crate::output::harmless;
use crate::shell::words::Word;
use crate::shell::{Shell, expand_home};
use crate::storage::is_database;
use crate::transfer::{
    CsvOptions, DateOrder, DecimalMark, Dump, Export, Format, Import, ImportedTable, Selection,
    write_file,
};

/// The file name that stands for standard input or output.
const STANDARD: &str = "-";

pub(super) fn import(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let table = arguments.value("-table")?;
    let file = arguments.required("-file")?;
    let tables = load_file(shell, table.as_ref(), &file, arguments)?;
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
    shell.settle()?;
    let tables = load_file(shell, Some(&table), &file, arguments)?;
    if tables.is_empty() {
        shell.console.status(format_args!("Loaded 0 row to table {}", table.text));
    }
    for table in tables {
        let (rows, name) = (row_count(table.rows), table.name.path);
        shell.console.status(format_args!("Loaded {rows} to table {name}"));
    }
    Ok(())
}

fn load_file(
    shell: &mut Shell,
    table: Option<&Word<'_>>,
    file: &Word<'_>,
    mut arguments: Arguments<'_>,
) -> Result<Vec<ImportedTable>> {
    let import = Import {
        name: if file.text == STANDARD { "standard input" } else { &file.text }.to_owned(),
        table: table.map(|word| word.text.to_string()),
        encoding: arguments.value("-encoding")?.map(|word| word.text.into_owned()),
        skip_unknown: arguments.switch("-skip-unknown"),
        keep_last: arguments.switch("-keep-last"),
        csv: csv_options(&mut arguments)?,
        format: format(&mut arguments, Some(file)),
    };
    arguments.finish()?;
    if let Some(word) = table {
        shell.database.table(&word.text).map_err(|error| error.moved_to(Some(word.span)))?;
    }
    let (mut source, size) = open(shell, &file.text).map_err(|error| error.at(file.span))?;
    let bar = shell.progress_bar("Importing", size);
    let imported = import.run(&mut *shell.database, &mut source, &mut |it| bar.set_position(it))?;
    imported.notes.iter().for_each(|note| shell.console.note(note));
    for ImportedTable { name, replaced, .. } in imported.tables.iter().filter(|it| it.replaced > 0)
    {
        let rows = row_count(*replaced);
        shell.console.note(&format!("In {name}, {rows} replaced a row with the same key."));
    }
    Ok(imported.tables)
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
        decimal: choice(arguments, "-decimal", marks)?,
        dates: choice(arguments, "-dates", orders)?,
        header: either(arguments, [("-header", true), ("-no-header", false)]),
        raw: arguments.switch("-raw"),
    })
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

/// Takes one of two keywords, and gives its meaning.
fn either<T>(arguments: &mut Arguments<'_>, meanings: [(&str, T); 2]) -> Option<T> {
    meanings.into_iter().find(|(keyword, _)| arguments.switch(keyword)).map(|(_, meaning)| meaning)
}

/// Call this after taking the flags with values, so that a table called `json` stays a table.
fn format(arguments: &mut Arguments<'_>, file: Option<&Word<'_>>) -> Format {
    let by_name = || file.map(|file| Format::of_file(Path::new(&*file.text)));
    either(arguments, [("json", Format::Json), ("csv", Format::Csv)])
        .or_else(by_name)
        .unwrap_or_default()
}

/// The file `name`, and its size if it has one.
fn open(shell: &Shell, name: &str) -> Result<(Box<dyn Read>, Option<u64>)> {
    if name == STANDARD && shell.stdin_is_taken {
        return Err(Error::invalid(
            "standard input holds the commands, so it cannot hold rows too",
        )
        .with_hint("give the command with -c, as in nosqlsh -c 'import -table t -file -'"));
    }
    if name == STANDARD {
        return Ok((Box::new(io::stdin()), None));
    }
    let file = File::open(shell.input_path(name)).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Error::new(ErrorKind::Io, format!("File not found: {name}")),
        _ => Error::from(error).within(format_args!("cannot read {name}")),
    })?;
    let size = file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
    Ok((Box::new(file), size))
}

pub(super) fn export(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let (selection, word) = match (arguments.value("-table")?, arguments.value("-query")?) {
        (Some(table), None) => (Selection::Table(table.text.to_string()), table),
        (None, Some(query)) => (Selection::Query(query.text.to_string()), query),
        (None, None) => return Err(arguments.missing("-table | -query")),
        _ => return Err(arguments.misuse("give -table or -query, not both".to_owned())),
    };
    let destination = Destination::take(&mut arguments)?;
    let has_tabs =
        destination.file.as_ref().is_some_and(|it| Format::has_tabs(Path::new(&*it.text)));
    let export = Export {
        selection,
        format: format(&mut arguments, destination.file.as_ref()),
        separator: if has_tabs { b'\t' } else { b',' },
        raw: arguments.switch("-raw"),
    };
    arguments.finish()?;
    let rows = destination
        .write(shell, |database, out| export.run(database, out).map_err(|it| inside(it, &word)))?;
    if let Some(file) = destination.file {
        let (rows, name) = (row_count(rows), &file.text);
        shell.console.status(format_args!("Exported {rows} to {name}"));
    }
    Ok(())
}

/// Makes the span of `error` count from the start of the command, and not from that of `word`.
fn inside(error: Error, word: &Word<'_>) -> Error {
    let quote = usize::from(word.quoted);
    let has_escapes = word.span.end - word.span.start != word.text.len() + 2 * quote;
    let start = word.span.start + quote;
    let span = error.span().map(|span| match has_escapes {
        true => word.span,
        false => Span::new(start + span.start, start + span.end),
    });
    error.moved_to(span)
}

pub(super) fn dump(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let destination = Destination::take(&mut arguments)?;
    let schema_only = arguments.switch("-schema");
    let table = arguments.value("-table")?.or_else(|| arguments.word());
    arguments.finish()?;
    let dump = Dump { table: table.map(|word| word.text.into_owned()), schema_only };
    destination
        .write(shell, |database, out| dump.run(database, out).map_err(|it| it.moved_to(None)))?;
    if let Some(file) = destination.file {
        shell.console.status(format_args!("Dumped to {}", &file.text));
    }
    Ok(())
}

/// Where `export` and `dump` write: to a file, or else to standard output.
struct Destination<'a> {
    file: Option<Word<'a>>,
    overwrite: bool,
}

impl<'a> Destination<'a> {
    fn take(arguments: &mut Arguments<'a>) -> Result<Self> {
        let file = arguments.value("-file")?.filter(|word| word.text != STANDARD);
        Ok(Destination { file, overwrite: arguments.switch("-overwrite") })
    }

    fn write<T>(
        &self,
        shell: &mut Shell,
        fill: impl FnOnce(&mut dyn Backend, &mut dyn Write) -> Result<T>,
    ) -> Result<T> {
        let (database, console) = (&mut *shell.database, &mut shell.console);
        let Some(file) = &self.file else {
            return match console.screen() {
                Some(_) => fill(database, &mut Harmless(console.stream())),
                None => fill(database, console.stream()),
            };
        };
        let path = expand_home(&file.text);
        if is_database(&path) {
            let message = format!("{} is a database, which is never overwritten", file.text);
            return Err(Error::invalid(message).at(file.span));
        }
        write_file(&path, self.overwrite, |out| fill(database, out))
    }
}

/// Keeps the control characters in lines of text from a terminal.
struct Harmless<W>(W);

impl<W: Write> Write for Harmless<W> {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.0.write_all(harmless(&String::from_utf8_lossy(line)).as_bytes())?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
