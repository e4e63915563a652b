//! `verify`, `backup` and `compact`.

use indicatif::HumanBytes;

use super::arguments::Arguments;
use crate::error::{Error, ErrorKind, Result};
use crate::exec::Verified;
use crate::shell::{Shell, expand_home};
use crate::storage::Compacted;

pub(super) fn verify(shell: &mut Shell, arguments: Arguments<'_>) -> Result<()> {
    arguments.finish()?;
    let Verified { tables, rows, index_entries, problems, descriptions } =
        shell.database.as_file()?.verify()?;
    if problems == 0 {
        let counts = format!("tables: {tables}, rows: {rows}, index entries: {index_entries}");
        shell.console.status(format_args!("The database is sound ({counts})"));
        return Ok(());
    }
    descriptions.iter().for_each(|problem| shell.console.result(problem));
    Err(Error::new(ErrorKind::Corrupt, format!("the database is damaged (problems: {problems})"))
        .with_hint("go back to a backup, or copy all that is sound with backup -salvage -file NEW"))
}

pub(super) fn backup(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let salvages = arguments.switch("-salvage");
    let file = arguments.value("-file")?.or_else(|| arguments.word());
    let file = file.ok_or_else(|| arguments.missing("-file"))?;
    arguments.finish()?;
    let (path, connection) = (expand_home(&file.text), shell.database.as_file()?);
    if !salvages {
        connection.back_up(&path)?;
        shell.console.status(format_args!("Backed up to {}", file.text));
        return Ok(());
    }
    let Verified { tables, rows, problems, descriptions, .. } = connection.salvage(&path)?;
    descriptions.iter().for_each(|loss| shell.console.result(loss));
    let counts = format!("tables: {tables}, rows: {rows}, problems: {problems}");
    shell.console.status(format_args!("Salvaged to {} ({counts})", file.text));
    Ok(())
}

pub(super) fn compact(shell: &mut Shell, arguments: Arguments<'_>) -> Result<()> {
    arguments.finish()?;
    let Compacted { before, after } = shell.database.as_file()?.compact()?;
    shell.console.status(match before {
        0 => "There is no file to compact".to_owned(),
        _ => format!("Compacted the file from {} to {}", HumanBytes(before), HumanBytes(after)),
    });
    Ok(())
}
