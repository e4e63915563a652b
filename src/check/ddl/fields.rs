//! Following the paths of ALTER TABLE and DESCRIBE through the types of a table.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::schema::{Column, PathStep, PathText, Table};
use crate::syntax::ast::Spanned;
use crate::value::{Field, Type};

/// A path, or the start of one.
pub(super) type Steps = [Spanned<PathStep>];

/// The steps without their spans.
pub(super) fn plain(steps: &Steps) -> Vec<PathStep> {
    steps.iter().map(|step| step.value.clone()).collect()
}

/// The column of `table` that a path starts with.
pub(super) fn first_column<'t>(table: &'t Table, steps: &Steps) -> Result<&'t Column> {
    let Some(Spanned { value: PathStep::Field(name), span }) = steps.first() else {
        return Err(Error::invalid("a path starts with the name of a column"));
    };
    table.column(name).ok_or_else(|| {
        let message = format!("table {} has no column {}", table.name, text(&steps[..1]));
        let known = table.columns.iter().map(|column| &column.field.name);
        Error::invalid(message).at(*span).suggesting(name, known)
    })
}

/// The type of what `steps` lead to in a row of `table`.
pub fn type_at<'t>(table: &'t Table, steps: &Steps) -> Result<&'t Type> {
    follow(table, steps).map(|(ty, _)| ty)
}

/// The column or record field that `steps` lead to; `None` for the elements of an array or a map.
pub fn field_at<'t>(table: &'t Table, steps: &Steps) -> Result<Option<&'t Field>> {
    follow(table, steps).map(|(_, field)| field)
}

fn follow<'t>(table: &'t Table, steps: &Steps) -> Result<(&'t Type, Option<&'t Field>)> {
    let field = &first_column(table, steps)?.field;
    let mut reached = (&field.ty, Some(field));
    for (position, step) in steps.iter().enumerate().skip(1) {
        reached = match (reached.0, &step.value) {
            (Type::Array(inner), PathStep::Elements) | (Type::Map(inner), PathStep::Values) => {
                (inner, None)
            }
            (Type::Record(fields), PathStep::Field(name)) => {
                let field = fields.iter().find(|field| field.is_named(name));
                let field =
                    field.ok_or_else(|| invalid_step(reached.0, &steps[..position], step))?;
                (&field.ty, Some(field))
            }
            (ty, _) => return Err(invalid_step(ty, &steps[..position], step)),
        };
    }
    Ok(reached)
}

/// The error for a `step` that cannot follow the steps `before`, which lead to the type `ty`.
pub(super) fn invalid_step(ty: &Type, before: &Steps, step: &Spanned<PathStep>) -> Error {
    let (before, taken) = (text(before), text(std::slice::from_ref(step)));
    let error = match (ty, &step.value) {
        (Type::Record(fields), PathStep::Field(name)) => {
            let known = fields.iter().map(|field| &field.name);
            Error::invalid(format!("{before} has no field {taken}")).suggesting(name, known)
        }
        (Type::Record(_), _) => Error::invalid(format!("{before} is a RECORD, and has no {taken}")),
        (Type::Array(_), _) => Error::invalid(format!("{before} is an ARRAY, and has no {taken}"))
            .with_hint(format!("its elements are {before}[]")),
        (Type::Map(_), _) => Error::invalid(format!("{before} is a MAP, and has no {taken}"))
            .with_hint(format!("its values are {before}.values()")),
        _ => Error::invalid(format!("{before} is {ty}, which declares no {taken}")),
    };
    error.at(step.span)
}

/// The steps as SQL.
pub(super) fn text(steps: &Steps) -> String {
    PathText(&plain(steps)).to_string()
}

/// Lets `edit` change the fields of the record that `steps` lead to inside `ty`.
pub(super) fn edit_record(ty: &mut Type, steps: &Steps, edit: impl FnOnce(&mut Vec<Field>)) {
    match (ty, steps.split_first()) {
        (Type::Record(fields), None) => {
            let mut edited = fields.to_vec();
            edit(&mut edited);
            *fields = edited.into();
        }
        (Type::Record(fields), Some((Spanned { value: PathStep::Field(name), .. }, rest))) => {
            if let Some(field) = Arc::make_mut(fields).iter_mut().find(|it| it.is_named(name)) {
                edit_record(&mut field.ty, rest, edit);
            }
        }
        (Type::Array(inner) | Type::Map(inner), Some((_, rest))) => {
            edit_record(Arc::make_mut(inner), rest, edit);
        }
        _ => {}
    }
}
