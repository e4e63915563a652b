//! `summarize`: its arguments, and its reports as rows.

use super::arguments::Arguments;
use crate::backend::{full_name, row_count};
use crate::error::{Result, Span};
use crate::limits;
use crate::output::{Mode, RowWriter};
use crate::shell::Shell;
use crate::summary::{Summarize, Summary};
use crate::transfer::RowSelection;
use crate::value::{Field, OwnedValue, Type, Value};

/// The default sample size on a cluster, where each row costs time and perhaps money.
const CLUSTER_SAMPLE: u64 = 10_000;

pub(super) fn tables(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let sample = match (arguments.number("-sample")?, arguments.switch("-all")) {
        (Some(_), true) => {
            return Err(arguments.usage_error("give -sample or -all, not both".into()));
        }
        (None, false) => usual_sample(shell),
        (sample, _) => sample,
    };
    let query = arguments.value("-query")?;
    let table = if query.is_none() { arguments.word() } else { None };
    arguments.finish()?;
    let (selection, span) = match (query, table) {
        (Some(query), _) => (RowSelection::Query(query.text.into_owned()), query.span),
        (_, Some(table)) => (RowSelection::Table(table.text.into_owned()), table.span),
        _ => return list(shell, sample),
    };
    report(shell, selection, sample).map_err(|error| match error.span() {
        Some(_) => error.moved_to(Some(span)),
        None => error,
    })
}

pub(super) fn query(shell: &mut Shell, arguments: Arguments<'_>) -> Result<()> {
    let ((sql, offset), sample) = (arguments.rest(), usual_sample(shell));
    report(shell, RowSelection::Query(sql.to_owned()), sample).map_err(|error| {
        let span = error.span().map(|span| Span::new(span.start + offset, span.end + offset));
        error.moved_to(span)
    })
}

fn usual_sample(shell: &mut Shell) -> Option<u64> {
    shell.database.as_file().is_err().then_some(CLUSTER_SAMPLE)
}

fn report(shell: &mut Shell, selection: RowSelection, sample: Option<u64>) -> Result<()> {
    let Summary { totals, paths, is_sample, lacks_paths } =
        Summarize { selection, sample, has_paths: true }.run(&mut *shell.database)?;
    print(shell, &[totals]);
    if matches!(shell.mode, Mode::Column | Mode::Csv | Mode::CsvHeader) {
        shell.console.rows().buffer.tail.push(b'\n');
    }
    print(shell, &paths);
    if is_sample {
        note_sample(shell, "This covers", sample);
    }
    if lacks_paths {
        shell
            .console
            .note(&format!("Paths beyond the first {} were left out.", limits::SUMMARY_PATHS));
    }
    Ok(())
}

fn list(shell: &mut Shell, sample: Option<u64>) -> Result<()> {
    let summaries = shell.database.in_snapshot(|database| {
        let tables = database.with_catalog(|catalog| catalog.tables(""))?;
        let names =
            tables.iter().map(|table| RowSelection::Table(full_name(&table.name).to_string()));
        let jobs = names.map(|selection| Summarize { selection, sample, has_paths: false });
        jobs.map(|job| job.run(database)).collect::<Result<Vec<_>>>()
    })?;
    let totals: Vec<_> = summaries.iter().map(|summary| summary.totals.clone()).collect();
    print(shell, &totals);
    shell.console.rows_returned(totals.len() as u64);
    if summaries.iter().any(|summary| summary.is_sample) {
        note_sample(shell, "Of each table, this covers", sample);
    }
    Ok(())
}

fn note_sample(shell: &mut Shell, start: &str, sample: Option<u64>) {
    let rows = row_count(sample.unwrap_or_default());
    shell
        .console
        .note(&format!("{start} only the first {rows}. Add -sample ROWS or -all for more."));
}

/// Prints records with the same fields as one result, in the shell's mode.
fn print(shell: &mut Shell, records: &[OwnedValue]) {
    let mut rows = records.iter().filter_map(|record| match record.get() {
        Value::Record(fields) => Some(fields),
        _ => None,
    });
    let Some(first) = rows.next() else { return };
    let columns: Vec<_> = first.iter().map(|(name, _)| Field::new(name, Type::Any)).collect();
    let mut writer = RowWriter::new(shell.mode, shell.console.rows_target());
    let out = &mut shell.console.rows().buffer.tail;
    writer.begin(&columns);
    [first].into_iter().chain(rows).for_each(|row| writer.row(row.iter(), out));
    writer.finish(out);
}
