//! Matches the columns of a CSV file to those of a table.

use super::Profiles;
use super::layout::CsvLayout;
use crate::error::{Error, Result};
use crate::schema::Table;
use crate::transfer::OTHER_FIELDS;
use crate::transfer::names::{ColumnNames, unknown_columns};
use crate::value::Type;

/// In `-columns`, the name of a column to leave out.
pub(super) const SKIPPED: &str = "-";

/// Where the cells of one column of the file go.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum CellTarget {
    /// To the column of the table at this position.
    Column(usize),
    /// To this field of a JSON collection's document, as values of this type.
    Field(String, Type),
    /// To a JSON collection's document, whose fields they hold as an object.
    OtherFields,
    /// Nowhere: the table lacks the column.
    Unknown,
    /// Nowhere: `-columns` leaves the column out.
    Skipped,
    /// Nowhere: the column has no heading, so it should have no values.
    Unnamed,
}

impl CellTarget {
    /// The type that the cells are read as.
    pub fn ty<'t>(&'t self, table: &'t Table) -> Option<&'t Type> {
        match self {
            CellTarget::Column(position) => Some(&table.columns[*position].field.ty),
            CellTarget::Field(_, ty) => Some(ty),
            _ => None,
        }
    }
}

/// The target of each column of the file. A JSON collection needs `profiles`.
pub(super) fn targets(
    layout: &CsvLayout,
    table: &Table,
    is_new: bool,
    profiles: Option<&Profiles>,
    skip_unknown: bool,
) -> Result<Vec<CellTarget>> {
    let columns = columns(layout, table, is_new).map_err(|error| error.at(layout.header_span))?;
    let target = |(at, column): (usize, Option<usize>)| {
        let (heading, field) = (layout.headings[at].as_str(), &layout.fields[at]);
        match (column, profiles.filter(|_| table.json_collection).and_then(|it| it.ty(field))) {
            _ if layout.skips(at) => CellTarget::Skipped,
            (Some(position), _) => CellTarget::Column(position),
            _ if table.json_collection && heading == OTHER_FIELDS => CellTarget::OtherFields,
            (_, Some(ty)) if is_new || !heading.is_empty() => CellTarget::Field(field.clone(), ty),
            _ if heading.is_empty() => CellTarget::Unnamed,
            _ => CellTarget::Unknown,
        }
    };
    let targets: Vec<_> = columns.into_iter().enumerate().map(target).collect();
    let unknown =
        layout.headings.iter().zip(&targets).filter(|(_, it)| **it == CellTarget::Unknown);
    let unknown: Vec<_> = unknown.map(|(heading, _)| heading.as_str()).collect();
    let hint = match targets.iter().any(|target| matches!(target, CellTarget::Column(_))) {
        _ if unknown.is_empty() => return Ok(targets),
        true if skip_unknown => return Ok(targets),
        true => "-skip-unknown leaves such columns out; -columns a,b,... names them by position",
        false => {
            "-columns a,b,... names the columns by position; -no-header reads this row as data"
        }
    };
    Err(unknown_columns(&unknown, table, hint).at(layout.header_span))
}

/// The column of the table that each heading names. Of several for one, the closest match has it.
fn columns(layout: &CsvLayout, table: &Table, is_new: bool) -> Result<Vec<Option<usize>>> {
    let names = ColumnNames::of(table);
    if is_new {
        return Ok(layout.fields.iter().map(|field| names.exactly(field)).collect());
    }
    let find = |(heading, field): (&String, &String)| {
        let by_field = names.exactly(field).map(|position| (position, 0));
        by_field.or_else(|| names.find_heading(heading))
    };
    let matches: Vec<_> = layout.headings.iter().zip(&layout.fields).map(find).collect();
    let mut closest = vec![u8::MAX; table.columns.len()];
    for &(position, distance) in matches.iter().flatten() {
        closest[position] = closest[position].min(distance);
    }
    let mut is_taken = vec![false; table.columns.len()];
    let column = |found: Option<(usize, u8)>| match found {
        Some((position, distance)) if distance == closest[position] => {
            if std::mem::replace(&mut is_taken[position], true) {
                let (source, name) =
                    (&layout.source_of_columns, &table.columns[position].field.name);
                return Err(Error::invalid(format!("{source} names column {name} twice")));
            }
            Ok(Some(position))
        }
        _ => Ok(None),
    };
    matches.into_iter().map(column).collect()
}
