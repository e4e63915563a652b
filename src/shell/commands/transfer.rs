//! `export` and `dump`: their arguments and their replies.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::arguments::Arguments;
use crate::backend::{Backend, row_count};
use crate::error::{Error, Result, Span};
use crate::output::escape_controls;
use crate::shell::words::Word;
use crate::shell::{Shell, expand_home};
use crate::storage::is_database;
use crate::transfer::{Dump, Export, FileFormat, FileName, RowSelection, write_file};

/// The file name that stands for standard input or output.
pub(super) const STANDARD: &str = "-";

/// Call this after taking the flags with values, so that a table called `json` stays a table.
pub(super) fn named_format(arguments: &mut Arguments<'_>) -> Option<FileFormat> {
    FileFormat::WORDS.into_iter().find(|(word, _)| arguments.switch(word)).map(|(_, format)| format)
}

/// The path of a file that is to be written.
pub(super) fn output_path(file: &Word<'_>) -> Result<PathBuf> {
    let path = expand_home(&file.text);
    if is_database(&path) {
        let message = format!("{} is a database, which is never overwritten", file.text);
        return Err(Error::invalid(message).at(file.span));
    }
    Ok(path)
}

pub(super) fn export(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let (selection, word) = match (arguments.value("-table")?, arguments.value("-query")?) {
        (Some(table), None) => (RowSelection::Table(table.text.to_string()), table),
        (None, Some(query)) => (RowSelection::Query(query.text.to_string()), query),
        (None, None) => return Err(arguments.missing("-table | -query")),
        _ => return Err(arguments.usage_error("give -table or -query, not both".to_owned())),
    };
    let destination = ExportDestination::take(&mut arguments)?;
    let name = destination.name();
    let (named, raw) = (named_format(&mut arguments), arguments.switch("-raw"));
    arguments.finish()?;
    let format = match (named.or(name.format().filter(|it| *it != FileFormat::Excel)), &name.ending)
    {
        (Some(format), _) => format,
        (None, None) => FileFormat::Json,
        (None, Some(ending)) => {
            return Err(Error::invalid(format!("export does not write .{ending} files"))
                .with_hint(
                    "end the name in .json, .csv, .tsv or .parquet, or add the word json or csv",
                )
                .moved_to(destination.file.map(|file| file.span)));
        }
    };
    if format == FileFormat::Parquet
        && destination.file.is_none()
        && shell.console.screen().is_some()
    {
        return Err(Error::invalid("Parquet is not text").with_hint("add -file NAME.parquet"));
    }
    let (separator, compression) = (name.separator(), name.compression);
    let export = Export { selection, format, compression, separator, raw };
    let rows = destination
        .write(shell, |database, out| export.run(database, out).map_err(|it| inside(it, &word)))?;
    if let Some(file) = destination.file {
        let (rows, name) = (row_count(rows), &file.text);
        shell.console.status(format_args!("Exported {rows} to {name}"));
    }
    Ok(())
}

/// Converts the span of `error` from an offset in `word` to an offset in the command.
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
    let destination = ExportDestination::take(&mut arguments)?;
    let schema_only = arguments.switch("-schema");
    let table = arguments.value("-table")?.or_else(|| arguments.word());
    arguments.finish()?;
    if let (Some(file), Some(_)) = (&destination.file, destination.name().compression) {
        return Err(Error::invalid("dump writes plain text, which is what a script must be")
            .with_hint("leave -file out, and pipe the script to gzip or zstd")
            .at(file.span));
    }
    let dump = Dump { table: table.map(|word| word.text.into_owned()), schema_only };
    destination
        .write(shell, |database, out| dump.run(database, out).map_err(|it| it.moved_to(None)))?;
    if let Some(file) = destination.file {
        shell.console.status(format_args!("Dumped to {}", &file.text));
    }
    Ok(())
}

/// Where `export` and `dump` write: to a file, or else to standard output.
struct ExportDestination<'a> {
    file: Option<Word<'a>>,
    overwrite: bool,
}

impl<'a> ExportDestination<'a> {
    fn take(arguments: &mut Arguments<'a>) -> Result<Self> {
        let file = arguments.value("-file")?.filter(|word| word.text != STANDARD);
        Ok(ExportDestination { file, overwrite: arguments.switch("-overwrite") })
    }

    fn name(&self) -> FileName {
        self.file.as_ref().map(|it| FileName::of(Path::new(&*it.text))).unwrap_or_default()
    }

    fn write<T>(
        &self,
        shell: &mut Shell,
        fill: impl FnOnce(&mut dyn Backend, &mut dyn Write) -> Result<T>,
    ) -> Result<T> {
        let (database, console) = (&mut *shell.database, &mut shell.console);
        let Some(file) = &self.file else {
            return match console.screen() {
                Some(_) => fill(database, &mut ControlEscaper(console.stream())),
                None => fill(database, console.stream()),
            };
        };
        write_file(&output_path(file)?, self.overwrite, |out| fill(database, out))
    }
}

/// Escapes control characters in text that goes to a terminal.
struct ControlEscaper<W>(W);

impl<W: Write> Write for ControlEscaper<W> {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.0.write_all(escape_controls(&String::from_utf8_lossy(line)).as_bytes())?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
