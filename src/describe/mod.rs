//! A schema as text: the answers to DESCRIBE and SHOW, DDL, trees and differences.

pub mod ddl;
mod diff;
mod json;
mod layout;
mod show;
mod tabular;
mod tree;
mod type_names;
pub mod wrapping;

pub use diff::{Diff, DiffScope, MigrationStep, diff};
pub use json::{IndexJson, TableJson, record_json};
pub use tree::{mermaid, tree};

use crate::check::ddl::{field_at, find_index, find_table, type_at};
use crate::error::{Error, Result};
use crate::schema::{Catalog, PathStep, PathText, Table};
use crate::syntax::ast::{Describe, SchemaPath, Statement};
use crate::value::{Field, Type};

/// What the shell prints for a DESCRIBE or SHOW statement, without a final newline.
pub fn answer(
    statement: &Statement,
    default_namespace: Option<&str>,
    catalog: &dyn Catalog,
) -> Result<String> {
    match statement {
        Statement::Describe(statement) => describe(statement, default_namespace, catalog, None),
        Statement::Show(statement) => show::answer(statement, default_namespace, catalog),
        _ => Err(Error::invalid("the statement is neither DESCRIBE nor SHOW")),
    }
}

/// The answer to DESCRIBE. With a `width`, its tables have fewer columns, and wrap to fit.
pub fn describe(
    statement: &Describe,
    namespace: Option<&str>,
    catalog: &dyn Catalog,
    width: Option<u16>,
) -> Result<String> {
    let table = find_table(&statement.table, namespace, catalog)?;
    let index = statement.index.as_ref().map(|name| find_index(name, &table)).transpose()?;
    let parts = statement.fields.iter().map(|path| DescribedField::at(&table, path));
    let parts = parts.collect::<Result<Vec<_>>>()?;
    match (index, statement.as_json) {
        (Some(index), true) => layout::pretty(&IndexJson::of(index)),
        (Some(index), false) => Ok(tabular::index(&table, index, width)),
        (None, true) if parts.is_empty() => table_json(&table, catalog),
        (None, true) => json::parts(&table, &parts),
        (None, false) if parts.is_empty() => tabular::table(&table, catalog, width),
        (None, false) => Ok(tabular::parts(&table, &parts, width)),
    }
}

/// What DESCRIBE AS JSON says of a whole table.
pub fn table_json(table: &Table, catalog: &dyn Catalog) -> Result<String> {
    layout::pretty(&TableJson::of(table, catalog)?)
}

/// Something to describe inside a table: a column, a record field, or an array's or map's items.
struct DescribedField<'t> {
    path: String,
    ty: &'t Type,
    field: Option<&'t Field>,
    /// Its position, if it is a whole column.
    column: Option<usize>,
}

impl<'t> DescribedField<'t> {
    fn at(table: &'t Table, path: &SchemaPath) -> Result<Self> {
        let steps: Vec<PathStep> = path.steps.iter().map(|step| step.value.clone()).collect();
        let column = match steps.as_slice() {
            [PathStep::Field(name)] => table.column_position(name),
            _ => None,
        };
        let (ty, field) = (type_at(table, &path.steps)?, field_at(table, &path.steps)?);
        Ok(DescribedField { path: PathText(&steps).to_string(), ty, field, column })
    }

    fn columns(table: &'t Table) -> Vec<Self> {
        let fields = table.columns.iter().map(|column| &column.field).enumerate();
        fields
            .map(|(position, field)| DescribedField {
                column: Some(position),
                ..DescribedField::of(field)
            })
            .collect()
    }

    fn of(field: &'t Field) -> Self {
        DescribedField { path: field.name.clone(), ty: &field.ty, field: Some(field), column: None }
    }
}

/// The unqualified names of the direct children of `table`.
fn children(table: &Table, catalog: &dyn Catalog) -> Result<Vec<String>> {
    let level = table.name.path.matches('.').count() + 1;
    let descendants = catalog.descendants(&table.name)?;
    let names = descendants.iter().map(|descendant| &descendant.name);
    let children = names.filter(|name| name.path.matches('.').count() == level);
    Ok(children.map(|name| name.local_name().to_owned()).collect())
}

/// The table's comment as Oracle describes it, which is with its escapes still written out.
fn table_comment(table: &Table) -> Option<String> {
    let comment = table.comment.as_ref()?;
    Some(crate::schema::quoting::printable(&comment.replace('\\', "\\\\")))
}
