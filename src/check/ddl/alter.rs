//! ALTER TABLE.

use super::column::check_room_for_identity;
use super::create::{before_image, ttl};
use super::fields::{self, Steps, edit_record, field_at, first_column, invalid_step, type_at};
use super::names::{check_identifier, find_table};
use super::types::{check_depth, check_field_count, resolve_field};
use super::{DdlChecker, identity};
use crate::error::{Error, Result};
use crate::limits;
use crate::schema::{self, Column, DroppedField, Generator, IndexField, PathStep, Place, Table};
use crate::syntax::ast::{
    AlterTable, ColumnDef, ColumnRole, FieldAction, FieldChange, IdentityDef, Spanned, TableChange,
};
use crate::value::{Field, Type};

impl DdlChecker<'_> {
    pub(super) fn alter_table(&mut self, alter: &AlterTable) -> Result<()> {
        let old = find_table(&alter.name, self.default_namespace, self.catalog)?;
        let mut table = Table::clone(&old);
        let placed = |error: Error| error.at(alter.change.span);
        match &alter.change.value {
            TableChange::Fields(changes) => self.change_fields(&old, &mut table, changes)?,
            TableChange::Ttl(duration) => table.ttl = Some(ttl(*duration)?),
            TableChange::AddRegions(names) => return self.add_regions(&old, names).map_err(placed),
            TableChange::DropRegions(names) => {
                return self.drop_regions(&old, names).map_err(placed);
            }
            TableChange::EnableBeforeImage(duration) => {
                table.before_image = Some(before_image(*duration)?);
            }
            TableChange::DisableBeforeImage => table.before_image = None,
            // These have an effect only in Oracle's cloud service.
            TableChange::Freeze { .. } | TableChange::Unfreeze => {}
        }
        self.ddl.put_table(table);
        Ok(())
    }

    fn change_fields(&mut self, old: &Table, table: &mut Table, all: &[FieldChange]) -> Result<()> {
        for (done, change) in all.iter().enumerate() {
            check_field_count(done + 1, change.span)?;
            self.change_field(old, table, change).map_err(|error| error.at(change.path.span))?;
        }
        // A record may be empty between a DROP and an ADD.
        for change in all.iter().filter(|change| change.action == FieldAction::Drop) {
            if let Some((_, record)) = change.path.steps.split_last()
                && matches!(type_at(table, record), Ok(Type::Record(fields)) if fields.is_empty())
            {
                let message = format!("{} would be a RECORD without fields", fields::text(record));
                return Err(Error::invalid(message).at(change.path.span));
            }
        }
        restart_or_continue_sequence(old, table, all)
    }

    fn change_field(&mut self, old: &Table, table: &mut Table, change: &FieldChange) -> Result<()> {
        let steps = change.path.steps.as_slice();
        match &change.action {
            FieldAction::Add(_) | FieldAction::Drop if table.json_collection => {
                Err(Error::invalid("the columns of a JSON collection cannot change")
                    .with_hint("a document can hold any field without being declared"))
            }
            FieldAction::Add(definition) => self.add_field(old, table, steps, definition),
            FieldAction::Drop => drop_field(old, table, steps),
            FieldAction::ModifyRole(Spanned { value: ColumnRole::Identity(definition), span }) => {
                self.set_identity(table, steps, definition).map_err(|error| error.at(*span))
            }
            FieldAction::DropIdentity => drop_identity(table, steps),
            FieldAction::ModifyType(_) | FieldAction::ModifyRole(_) => {
                Err(Error::invalid("MODIFY can change nothing but the IDENTITY of a column")
                    .at(change.span)
                    .with_hint("ADD a column with a new name, copy the values, and DROP this one"))
            }
        }
    }

    fn add_field(
        &mut self,
        old: &Table,
        table: &mut Table,
        steps: &Steps,
        definition: &ColumnDef,
    ) -> Result<()> {
        let path = fields::text(steps);
        if type_at(table, steps).is_ok() {
            return Err(Error::invalid(format!("table {} already has {path}", table.name)));
        }
        if type_at(old, steps).is_ok() {
            let message = format!("one ALTER TABLE cannot both DROP and ADD {path}");
            return Err(Error::invalid(message));
        }
        match steps {
            [_] => self.add_column(table, definition, None)?,
            _ => add_record_field(table, steps, definition)?,
        }
        let signature = signature_at(table, steps)?;
        match old.dropped.iter().find(|dropped| dropped.path.eq_ignore_ascii_case(&path)) {
            Some(dropped) if dropped.signature != signature => {
                let was = &dropped.signature;
                let message = format!("{path} was {was} when it was dropped, and keeps that type");
                Err(Error::invalid(message).with_hint(format!("give the {signature} a new name")))
            }
            _ => Ok(()),
        }
    }

    fn set_identity(&mut self, table: &mut Table, steps: &Steps, new: &IdentityDef) -> Result<()> {
        let column = whole_column(table, steps)?;
        if column.identity().is_none() {
            check_room_for_identity(table)?;
        }
        let new = identity::resolve(new, &column.field, column.identity(), &mut self.ddl.notes)?;
        edit_column(table, column.place, |it| it.generator = Some(Generator::Identity(new)));
        Ok(())
    }
}

fn add_record_field(table: &mut Table, steps: &Steps, definition: &ColumnDef) -> Result<()> {
    let [_, inside @ .., last] = steps else { return Ok(()) };
    let record = &steps[..steps.len() - 1];
    match (type_at(table, record)?, &last.value) {
        (Type::Record(fields), PathStep::Field(_)) => {
            check_field_count(fields.len() + 1, last.span)?
        }
        (other, _) => {
            let context = "a field can be added only to a RECORD";
            return Err(invalid_step(other, record, last).within(context));
        }
    }
    if let Some(role) = &definition.role {
        let message = "only a whole column can be an IDENTITY, a UUID or an MR_COUNTER";
        return Err(Error::invalid(message).at(role.span));
    }
    check_identifier(&definition.field.name, "a field", limits::FIELD_NAME)?;
    let field = resolve_field(&definition.field, false)?;
    check_depth(&field.ty, record.len(), definition.field.ty.span)?;
    edit_column(table, first_column(table, steps)?.place, |column| {
        edit_record(&mut column.field.ty, inside, |fields| fields.push(field));
    });
    Ok(())
}

fn drop_field(old: &Table, table: &mut Table, steps: &Steps) -> Result<()> {
    let path = fields::text(steps);
    let Some(Field { name, .. }) = field_at(table, steps)?.cloned() else {
        return Err(Error::invalid(format!("{path} is not a column or the field of a RECORD")));
    };
    let place = first_column(table, steps)?.place;
    if matches!(place, Place::Key(_)) {
        return Err(Error::invalid(format!("{path} is a key column, and cannot be dropped")));
    }
    let uses = |field: &IndexField| leads_through(&field.path, steps);
    if let Some(index) = table.indexes.iter().find(|index| index.fields.iter().any(uses)) {
        return Err(Error::invalid(format!("{path} is used by index {}", index.name))
            .with_hint(format!("DROP INDEX {} ON {} first", index.name, table.name)));
    }
    if let Ok(signature) = signature_at(old, steps) {
        let path = path.to_ascii_lowercase();
        table.dropped.retain(|dropped| dropped.path != path);
        table.dropped.push(DroppedField { path, signature });
    }
    match steps {
        [_, inside @ .., _] => edit_column(table, place, |column| {
            edit_record(&mut column.field.ty, inside, |fields| fields.retain(|it| it.name != name));
        }),
        _ => remove_column(table, place),
    }
    Ok(())
}

/// Whether an index's `path` passes through the field that `steps` lead to.
fn leads_through(path: &[PathStep], steps: &Steps) -> bool {
    path.len() >= steps.len()
        && path.iter().zip(steps).all(|(indexed, step)| match (indexed, &step.value) {
            (PathStep::Field(indexed), PathStep::Field(name)) => indexed.eq_ignore_ascii_case(name),
            // A key of a map selects one of its values.
            (PathStep::Field(_), PathStep::Values) => true,
            (indexed, step) => indexed == step,
        })
}

fn remove_column(table: &mut Table, place: Place) {
    let Some(position) = table.columns.iter().position(|it| it.place == place) else { return };
    table.columns.remove(position);
    table.json_counters.retain(|counter| Place::Stored(counter.slot) != place);
    for key in table.key.iter_mut().filter(|key| key.column > position) {
        key.column -= 1;
    }
}

fn drop_identity(table: &mut Table, steps: &Steps) -> Result<()> {
    let column = whole_column(table, steps)?;
    match table.identity() {
        None => {}
        Some((holder, _)) if holder.place == column.place => {
            edit_column(table, column.place, |column| column.generator = None);
        }
        Some((holder, _)) => {
            let (holder, named) = (&holder.field.name, &column.field.name);
            return Err(Error::invalid(format!("the IDENTITY column is {holder}, not {named}")));
        }
    }
    Ok(())
}

/// Decides whether the statement restarted an existing IDENTITY sequence or continues it.
fn restart_or_continue_sequence(
    old: &Table,
    table: &mut Table,
    changes: &[FieldChange],
) -> Result<()> {
    let (Some((was, earlier)), Some((column, identity))) = (old.identity(), table.identity())
    else {
        return Ok(());
    };
    if was.place != column.place {
        let span = changes.last().map(|change| change.span);
        return Err(Error::invalid("one ALTER TABLE cannot move the IDENTITY to another column")
            .moved_to(span)
            .with_hint("drop it in one statement and add it in the next"));
    }
    if changes.iter().any(|change| change.action == FieldAction::DropIdentity) {
        let restarts = earlier.restarts.wrapping_add(1);
        let afresh = Generator::Identity(schema::Identity { restarts, ..identity.clone() });
        edit_column(table, column.place, |column| column.generator = Some(afresh));
    }
    Ok(())
}

fn whole_column<'t>(table: &'t Table, steps: &Steps) -> Result<&'t Column> {
    let column = first_column(table, steps)?;
    match steps {
        [_] => Ok(column),
        _ => Err(Error::invalid("only a whole column can be an IDENTITY")),
    }
}

fn edit_column(table: &mut Table, place: Place, edit: impl FnOnce(&mut Column)) {
    if let Some(column) = table.columns.iter_mut().find(|column| column.place == place) {
        edit(column);
    }
}

fn signature_at(table: &Table, steps: &Steps) -> Result<String> {
    match steps {
        [_] => Ok(table.signature(first_column(table, steps)?)),
        _ => type_at(table, steps).map(schema::type_signature),
    }
}
