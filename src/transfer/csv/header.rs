//! Matches the cells of a header row to the columns of a table.

use super::OTHER_FIELDS;
use super::cell::Dialect;
use super::scan::Cell;
use crate::error::{Error, Result};
use crate::schema::Table;
use crate::value::text::excerpt;

/// Where the cells of one column of the file go.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Target {
    /// To the column of the table at this position.
    Column(usize),
    /// To this field of a JSON collection's document, as text.
    Field(String),
    /// To a JSON collection's document, whose fields they hold as an object.
    OtherFields,
    /// Nowhere: the table lacks the column, and the user has said to skip it.
    Skipped,
    /// Nowhere: the column has no heading, so it should have no values.
    Unnamed,
}

/// The column that `heading` names. Case is ignored, and then so are spaces and punctuation, so
/// that `First name` is `firstName` or `first_name`, unless the table has both.
pub(super) fn column_named(heading: &str, table: &Table) -> Option<usize> {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|it| !b" _-".contains(it)).map(|it| it.to_ascii_lowercase())
    }
    table.column_position(heading.trim()).or_else(|| {
        let mut alike = (0..)
            .zip(&table.columns)
            .filter(|(_, column)| letters(&column.field.name).eq(letters(heading.trim())));
        let (position, _) = alike.next()?;
        alike.next().is_none().then_some(position)
    })
}

/// The targets of a file without a header.
pub(super) fn in_table_order(table: &Table) -> Vec<Target> {
    (0..table.columns.len()).map(Target::Column).collect()
}

/// The targets that the `header` row names.
pub(super) fn targets(
    header: &[Cell<'_>],
    dialect: &Dialect,
    table: &Table,
    skip_unknown: bool,
) -> Result<Vec<Target>> {
    let mut targets = Vec::new();
    let mut taken = vec![false; table.columns.len()];
    for cell in header {
        let heading = dialect.text(*cell).trim();
        let target = match column_named(heading, table) {
            _ if heading.is_empty() => Target::Unnamed,
            Some(position) if std::mem::replace(&mut taken[position], true) => {
                let name = &table.columns[position].field.name;
                let message = format!("the header names column {name} twice");
                return Err(Error::invalid(message).at(cell.span()));
            }
            Some(position) => Target::Column(position),
            None if table.json_collection && heading == OTHER_FIELDS => Target::OtherFields,
            None if table.json_collection => Target::Field(heading.to_owned()),
            None if skip_unknown => Target::Skipped,
            None => return Err(unknown(heading, table).at(cell.span())),
        };
        targets.push(target);
    }
    Ok(targets)
}

fn unknown(heading: &str, table: &Table) -> Error {
    Error::invalid(format!("table {} has no column {:?}", table.name, excerpt(heading)))
        .with_hint("-skip-unknown leaves such columns out; -no-header reads this row as data")
        .suggesting(heading, table.columns.iter().map(|column| &column.field.name))
}
