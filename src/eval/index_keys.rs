//! The entries that a row has in an index.
//!
//! The planner relies on one rule here: a row is refused if it has an array where the index's path
//! has no `[]`. So whatever a query's path yields from a stored row, the index holds it.

use bumpalo::collections::Vec as ArenaVec;

use super::row::facts;
use crate::codec::Row;
use crate::error::{Error, ErrorKind, Result};
use crate::functions::{self, Body, CallContext, RowProperty, geo};
use crate::limits;
use crate::schema::{Index, IndexField, IndexedAs, PathStep, PathText, Table};
use crate::value::text::describe;
use crate::value::{Arithmetic, Items, Type, Value, ordered, scratch};

/// The keys of `row` in `index`, sorted and each only once, or why the row breaks the index's rules.
pub fn index_entries<'a>(
    table: &'a Table,
    index: &'a Index,
    row: Row<'a>,
    context: &CallContext<'a>,
) -> Result<&'a [&'a [u8]]> {
    // Uses fixed arithmetic, so that index entries do not depend on the settings of the connection
    // that wrote them.
    extract(table, index, row, &CallContext { arithmetic: Arithmetic::ORACLE, ..*context })
}

/// Refuses a new row if the connection's arithmetic would give other index keys than `entries`, as
/// when `abs` overflows. The index and the row would otherwise disagree.
pub fn check_arithmetic<'a>(
    table: &'a Table,
    index: &'a Index,
    row: Row<'a>,
    entries: &[&[u8]],
    context: &CallContext<'a>,
) -> Result<()> {
    let calls = index.fields.iter().filter_map(|field| field.function.as_ref());
    if !context.arithmetic.is_oracle()
        && calls.filter_map(|call| functions::find(&call.name)).any(|it| it.follows_arithmetic)
        && extract(table, index, row, context)? != entries
    {
        let message = format!("index {} would hold a wrong result for this row", index.name);
        return Err(Error::invalid(message).with_hint("the function overflows; store a NUMBER"));
    }
    Ok(())
}

fn extract<'a>(
    table: &'a Table,
    index: &'a Index,
    row: Row<'a>,
    context: &CallContext<'a>,
) -> Result<&'a [&'a [u8]]> {
    let arena = context.arena;
    let values = arena.alloc_slice_fill_copy(index.fields.len(), Value::Empty);
    let mut extraction =
        Extraction { index, row, context, values, entries: ArenaVec::new_in(arena) };
    extraction.of_row(table).map_err(|error| error.within(format_args!("index {}", index.name)))?;
    let mut entries = extraction.entries;
    if entries.len() > 1 {
        let count = entries.len();
        entries.sort_unstable();
        entries.dedup();
        if index.unique_keys_per_row && entries.len() < count {
            return Err(Error::invalid(format!(
                "index {} has UNIQUE KEYS PER ROW, but this row has a key twice",
                index.name
            )));
        }
    }
    Ok(entries.into_bump_slice())
}

struct Extraction<'a, 'c> {
    index: &'a Index,
    row: Row<'a>,
    context: &'c CallContext<'a>,
    /// The current value of each field.
    values: &'a mut [Value<'a>],
    entries: ArenaVec<'a, &'a [u8]>,
}

/// The position of the first `[]`, `keys()` or `values()` in `path` at or after `from`.
fn plain_until(path: &[PathStep], from: usize) -> usize {
    let plain = path.iter().skip(from).take_while(|step| matches!(step, PathStep::Field(_)));
    from + plain.count()
}

impl<'a> Extraction<'a, '_> {
    fn of_row(&mut self, table: &'a Table) -> Result<()> {
        let mut branching = None;
        for (position, field) in self.index.fields.iter().enumerate() {
            let column = match field.path.first() {
                Some(PathStep::Field(name)) => table.column(name),
                _ => None,
            };
            let (start, depth) = match column.or(table.document()) {
                _ if field.path.first() == Some(&PathStep::Metadata) => {
                    (RowProperty::Metadata.value(&facts(self.row)?, self.context)?, 1)
                }
                Some(holder) => {
                    (self.row.column(holder, self.context.arena)?, usize::from(column.is_some()))
                }
                None => (Value::Empty, 0),
            };
            branching = self.follow(position, start, depth)?.or(branching);
        }
        self.branch(branching)
    }

    /// Follows one field's single-valued steps from `value`, which is `depth` steps along its path.
    /// If a multi-key step remains, returns the container at which it branches, and its depth.
    fn follow(
        &mut self,
        position: usize,
        mut value: Value<'a>,
        depth: usize,
    ) -> Result<Option<(Value<'a>, usize)>> {
        let field = &self.index.fields[position];
        let end = plain_until(&field.path, depth);
        for step in field.path.get(depth..end).unwrap_or_default() {
            value = match (step, value) {
                (_, Value::Array(_)) => return Err(unexpected_array(field)),
                (_, Value::Null) => Value::Null,
                (PathStep::Field(name), _) => value.field(name).unwrap_or(Value::Empty),
                _ => Value::Empty,
            };
        }
        if end < field.path.len() {
            return Ok(Some((value, end)));
        }
        self.values[position] = self.key_value(field, value)?;
        Ok(None)
    }

    /// Makes the entries for each element or field of a container. All the fields that go that deep
    /// branch at the same place, as CREATE INDEX demands.
    fn branch(&mut self, at: Option<(Value<'a>, usize)>) -> Result<()> {
        let Some((container, depth)) = at else { return self.emit() };
        let mut steps = self.index.fields.iter().filter_map(|it| Some((it, it.path.get(depth)?)));
        let Some((field, step)) = steps.find(|(field, _)| branches_at(field, depth)) else {
            return self.emit();
        };
        match (step, container) {
            (_, Value::Null) => self.descend(Value::Null, Value::Null, depth),
            (PathStep::Elements, Value::Array(array)) if !array.is_empty() => {
                array.iter().try_for_each(|element| self.descend(Value::Empty, element, depth))
            }
            (PathStep::Elements, Value::Array(_)) => {
                self.descend(Value::Empty, Value::Empty, depth)
            }
            (PathStep::Elements, lone) => self.descend(Value::Empty, lone, depth),
            (_, Value::Array(_)) => Err(unexpected_array(field)),
            (_, Value::Map(fields) | Value::Record(fields)) if !fields.is_empty() => fields
                .iter()
                .try_for_each(|(name, value)| self.descend(Value::String(name), value, depth)),
            _ => self.descend(Value::Empty, Value::Empty, depth),
        }
    }

    fn descend(&mut self, name: Value<'a>, value: Value<'a>, depth: usize) -> Result<()> {
        let mut branching = None;
        for (position, field) in self.index.fields.iter().enumerate() {
            if branches_at(field, depth) {
                let child = if field.path[depth] == PathStep::Keys { name } else { value };
                branching = self.follow(position, child, depth + 1)?.or(branching);
            }
        }
        self.branch(branching)
    }

    /// What is indexed for the `value` at the end of a field's path.
    fn key_value(&self, field: &'a IndexField, value: Value<'a>) -> Result<Value<'a>> {
        let value = match &field.declared {
            _ if value.is_nothing() => value,
            // As in Oracle, a function validates its own input.
            Some(IndexedAs::Atomic(ty))
                if field.function.is_none() && !is_indexable_as(value, ty) =>
            {
                let message = format!(
                    "{} is indexed as {ty}, but is {}",
                    PathText(&field.path),
                    describe(value)
                );
                return Err(Error::invalid(message));
            }
            Some(spatial @ (IndexedAs::Point | IndexedAs::Geometry(_))) => {
                geo::index_cell(value, *spatial == IndexedAs::Point)?
                    .map_or(Value::Empty, Value::Long)
            }
            _ => value,
        };
        let Some(call) = &field.function else { return Ok(value) };
        let function = functions::find(&call.name).ok_or_else(|| {
            Error::new(ErrorKind::Corrupt, format!("there is no function {}", call.name))
        })?;
        if let Body::RowProperty(property) = function.body {
            return property.value(&facts(self.row)?, self.context);
        }
        let constant = |at: usize| at.checked_sub(1).map(|at| call.arguments[at].get());
        let argument = |at| Items::One(constant(at).unwrap_or(value));
        let arguments =
            self.context.arena.alloc_slice_fill_with(call.arguments.len() + 1, argument);
        Ok(function
            .call(arguments, self.context)?
            .as_slice()
            .first()
            .copied()
            .unwrap_or(Value::Empty))
    }

    fn emit(&mut self) -> Result<()> {
        if !self.index.with_nulls && self.values.iter().any(|value| value.is_nothing()) {
            return Ok(());
        }
        scratch::with_bytes(|key| {
            self.values.iter().for_each(|value| ordered::write(*value, key));
            key.extend_from_slice(self.row.key);
            if key.len() > limits::KEY_BYTES {
                let message = format!("an entry is larger than {} KiB", limits::KEY_BYTES >> 10);
                return Err(Error::new(ErrorKind::Limit, message));
            }
            self.entries.push(self.context.arena.alloc_slice_copy(key));
            Ok(())
        })
    }
}

fn branches_at(field: &IndexField, depth: usize) -> bool {
    field.path.get(depth).is_some_and(PathStep::is_multi_key)
}

fn is_indexable_as(value: Value<'_>, ty: &Type) -> bool {
    match ty {
        Type::Double => value.is_numeric() && !matches!(value, Value::Number(_)),
        _ => !value.is_container() && Type::of(value).is_subtype_of(ty),
    }
}

#[cold]
fn unexpected_array(field: &IndexField) -> Error {
    Error::invalid(format!(
        "the row has an array where the path {} has no []",
        PathText(&field.path)
    ))
}
