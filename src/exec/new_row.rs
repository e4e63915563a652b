//! Making a stored row of the values that a user gave, under all the rules of its table.

use crate::check::CheckedTtl;
use crate::codec::{Row, RowHeader, read_expiry};
use crate::error::{Error, ErrorKind, Result};
use crate::eval::{Evaluator, normal_uuid, with_field};
use crate::limits;
use crate::schema::{Column, Generated, Generator, Identity, Place, Table, Ttl};
use crate::storage::StorageTransaction;
use crate::value::cast::{Conversion, cast, is_trivially_of};
use crate::value::compare::Comparison;
use crate::value::text::describe;
use crate::value::{Arena, Fields, Type, Value, decimal, encoding, ordered, scratch};

/// The values for a row.
pub(super) struct RowInput<'a> {
    /// By position in the table's columns; [`Value::Empty`] where none was given.
    pub columns: &'a mut [Value<'a>],
    /// The other fields, for a JSON collection.
    pub document: Fields<'a>,
}

impl<'a> RowInput<'a> {
    pub fn nothing(table: &Table, arena: &'a Arena) -> Self {
        RowInput {
            columns: arena.alloc_slice_fill_copy(table.columns.len(), Value::Empty),
            document: Fields::NONE,
        }
    }

    /// Takes the fields of a map or a record: each to its column, or else to the document.
    pub fn add_fields(&mut self, table: &Table, map: Value<'a>, arena: &'a Arena) -> Result<()> {
        let (Value::Map(fields) | Value::Record(fields)) = map else {
            return Err(Error::invalid(format!("a row must be an object, not {}", describe(map))));
        };
        // The search starts after the last match, which is linear for fields in column order.
        let column_from = |first: usize, name: &[u8]| {
            (first..table.columns.len())
                .chain(0..first)
                .find(|it| table.columns[*it].field.name.as_bytes().eq_ignore_ascii_case(name))
        };
        let column_of = |name: &[u8]| column_from(0, name);
        let mut next = 0;
        for (name, value) in fields.iter_bytes() {
            match column_from(next, name).inspect(|position| next = position + 1) {
                Some(position) => self.set(&table.columns[position], position, value)?,
                None if table.json_collection => {}
                None => {
                    let name = String::from_utf8_lossy(name);
                    return Err(Error::invalid(format!(
                        "table {} has no column {}",
                        table.name,
                        Value::String(&name)
                    ))
                    .suggesting(&name, table.columns.iter().map(|column| &column.field.name)));
                }
            }
        }
        if table.json_collection {
            self.add_to_document(
                fields.iter().filter(|(name, _)| column_of(name.as_bytes()).is_none()),
                arena,
            )?;
        }
        Ok(())
    }

    pub fn set(&mut self, column: &Column, position: usize, value: Value<'a>) -> Result<()> {
        match std::mem::replace(&mut self.columns[position], value) {
            Value::Empty => Ok(()),
            earlier if Comparison::Equal.test(earlier, value) == Ok(Some(true)) => Ok(()),
            earlier => Err(Error::invalid(format!(
                "{} is given twice, as {earlier} and as {value}",
                column.field.name
            ))),
        }
    }

    pub fn add_to_document(
        &mut self,
        fields: impl Iterator<Item = (&'a str, Value<'a>)>,
        arena: &'a Arena,
    ) -> Result<()> {
        let document = scratch::build_value(arena, |out| {
            let map = out.begin_map();
            out.fill(map, self.document.iter().chain(fields));
            Ok(())
        })?;
        if let Value::Map(document) = document {
            self.document = document;
        }
        Ok(())
    }
}

/// Makes the rows of one table.
pub(super) struct RowMaker<'a, 'm> {
    pub table: &'a Table,
    pub rule: Conversion,
    /// The last value of the table's IDENTITY column.
    pub sequence: &'m mut Option<i128>,
    /// Whether rows are being restored, and so may give values for generated columns.
    pub restores: bool,
}

impl<'a> RowMaker<'a, '_> {
    /// Appends the key to `out`, and returns the values of the slots.
    pub fn make(
        &mut self,
        given: RowInput<'a>,
        arena: &'a Arena,
        out: &mut Vec<u8>,
    ) -> Result<&'a [Value<'a>]> {
        let table = self.table;
        let slots = arena.alloc_slice_fill_copy(table.slots, Value::Null);
        for (column, value) in table.columns.iter().zip(given.columns.iter_mut()) {
            if column.generator.is_some() || !is_trivially_of(value, &column.field.ty) {
                *value =
                    column_value(column, self.filled_in(column, *value, arena)?, self.rule, arena)?;
            }
            if let Place::Stored(slot) = column.place {
                slots[slot] = *value;
            }
            if let Some(identity) =
                column.identity().filter(|it| self.restores && it.when == Generated::Always)
            {
                self.pass(identity, *value);
            }
        }
        if let Some(document) = table.document() {
            slots[0] = column_value(document, Value::Map(given.document), self.rule, arena)?;
        }
        for counter in &table.json_counters {
            let given = counter
                .path
                .iter()
                .try_fold(slots[counter.slot], |holder, name| holder.field(name));
            let start =
                given.filter(|it| self.restores && it.is_numeric()).unwrap_or(Value::Integer(0));
            let start = cast(start, &counter.ty, Conversion::Assignment, arena)?;
            slots[counter.slot] = with_field(slots[counter.slot], &counter.path, start, arena)?;
        }
        let start = out.len();
        for key in &table.key {
            key.check(&table.columns[key.column].field.name, given.columns[key.column])?;
            ordered::write(given.columns[key.column], out);
        }
        if out.len() - start > limits::KEY_BYTES {
            let message = format!("the primary key is larger than {} KiB", limits::KEY_BYTES >> 10);
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(slots)
    }

    /// `given`, or if that is missing, the column's generated or default value.
    fn filled_in(
        &mut self,
        column: &'a Column,
        given: Value<'a>,
        arena: &'a Arena,
    ) -> Result<Value<'a>> {
        let name = &column.field.name;
        match (&column.generator, given) {
            (Some(Generator::Identity(identity)), _) => {
                let is_generated = match identity.when {
                    Generated::ByDefault => matches!(given, Value::Empty),
                    Generated::Always | Generated::ByDefaultOnNull => given.is_nothing(),
                };
                if is_generated {
                    next_identity(identity, self.sequence, arena)
                        .map_err(|error| error.within(name))
                } else if identity.when == Generated::Always && !self.restores {
                    Err(Error::invalid(format!("{name} is GENERATED ALWAYS, so it takes no value")))
                } else {
                    Ok(given)
                }
            }
            (Some(Generator::Uuid { generated: true }), Value::Empty) => {
                let uuid = uuid::Uuid::new_v4().hyphenated();
                Ok(Value::String(uuid.encode_lower(arena.alloc(uuid::Uuid::encode_buffer()))))
            }
            (_, Value::Empty) if column.is_key() => {
                Err(Error::invalid(format!("the key column {name} needs a value")))
            }
            (_, Value::Empty) => Ok(column.field.default_value()),
            _ => Ok(given),
        }
    }

    /// Moves the sequence past a restored value, so that it is not generated again.
    fn pass(&mut self, identity: &Identity, restored: Value<'_>) {
        let Some(restored) = decimal::whole_number(restored) else { return };
        let reached = self.sequence.unwrap_or(identity.start.saturating_sub(identity.increment));
        if restored.cmp(&reached) == identity.increment.cmp(&0) {
            *self.sequence = Some(restored);
        }
    }
}

/// Moves a sequence on from its `last` value, and returns the new one.
pub(super) fn next_identity<'a>(
    identity: &Identity,
    last: &mut Option<i128>,
    arena: &'a Arena,
) -> Result<Value<'a>> {
    let next = *last.insert(identity.next(*last)?);
    let large = |_| Value::Number(arena.alloc_str(&next.to_string()));
    Ok(i64::try_from(next).map_or_else(large, Value::integral))
}

/// Refuses to replace `row` if its key was just generated, by a sequence that went from `before` to
/// `after`. A user who omits the key means to add a row.
pub(super) fn check_replaceable(
    table: &Table,
    row: Row<'_>,
    before: Option<i128>,
    after: Option<i128>,
) -> Result<()> {
    let Some(last) = after.filter(|_| before != after) else { return Ok(()) };
    let identity = table
        .identity()
        .filter(|(it, sequence)| it.is_key() && !sequence.cycle && sequence.increment != 0);
    let Some((column, identity)) = identity else { return Ok(()) };
    let (first, arena) = (identity.next(before)?, Arena::new());
    let generated = first.min(last)..=first.max(last);
    match decimal::whole_number(row.column(column, &arena)?) {
        Some(taken) if generated.contains(&taken) => {
            let name = &column.field.name;
            Err(Error::invalid(format!("the sequence of {name} gave {taken}, which another row has"))
                .with_hint(format!("move it past the given values: ALTER TABLE ... (MODIFY {name} GENERATED ... AS IDENTITY (START WITH ...))")))
        }
        _ => Ok(()),
    }
}

/// `value` as `column` stores it, or why it cannot.
#[inline]
pub(super) fn column_value<'a>(
    column: &'a Column,
    value: Value<'a>,
    rule: Conversion,
    arena: &'a Arena,
) -> Result<Value<'a>> {
    let name = &column.field.name;
    let in_column = |error: Error| {
        if column.is_document() { error } else { error.within(format_args!("column {name}")) }
    };
    match cast(value, &column.field.ty, rule, arena).map_err(in_column)? {
        Value::Null if !column.field.nullable || column.is_key() => {
            Err(Error::invalid(format!("{name} cannot be NULL")))
        }
        value if matches!(column.generator, Some(Generator::Uuid { .. })) => {
            normal_uuid(value, arena).map_err(in_column)
        }
        value if encoding::is_deeper(value, limits::COLUMN_NESTING) => {
            let message = format!("the value is nested more than {} deep", limits::COLUMN_NESTING);
            Err(in_column(Error::new(ErrorKind::Limit, message)))
        }
        value => Ok(value),
    }
}

/// The expiry that SET TTL gives a row, or `None` if the clause has no effect.
pub(super) fn set_expiry<'a>(
    ttl: Option<&'a CheckedTtl>,
    table: &Table,
    evaluator: &mut Evaluator<'a>,
) -> Result<Option<Option<u32>>> {
    let now = evaluator.scope.now;
    let (count, unit) = match ttl {
        None => return Ok(None),
        Some(CheckedTtl::TableDefault) => return default_expiry(table, now).map(Some),
        Some(CheckedTtl::After(count, unit)) => (count, *unit),
    };
    let expiry = match evaluator.item(count)? {
        Value::Empty | Value::Null => return Ok(None),
        value if value.is_numeric() => {
            cast(value, &Type::Integer, Conversion::Assignment, evaluator.arena).and_then(|it| {
                Ttl { count: it.as_i64().unwrap_or(0).max(0) as u32, unit }.expiry(now)
            })
        }
        other => Err(Error::invalid(format!("a TTL must be a number, not {}", describe(other)))),
    };
    expiry.map(Some).map_err(|error| error.at(count.span))
}

/// The header of a row that is written in place of `old`, if there is a live one. Without an
/// `expiry`, the row inherits that of `old`, or else takes the table's default.
#[inline]
pub(super) fn row_header<'a>(
    table: &Table,
    expiry: Option<Option<u32>>,
    old: Option<Row<'_>>,
    version: u64,
    now: i64,
) -> Result<RowHeader<'a>> {
    let expiry = match (expiry, old) {
        (Some(expiry), _) => expiry,
        (None, Some(old)) => read_expiry(old.body),
        (None, None) => default_expiry(table, now)?,
    };
    RowHeader::new(expiry, version, now).replacing(old)
}

/// The last value of the IDENTITY column of `table`, if it has one that was ever used.
#[inline]
pub(super) fn last_identity(
    table: &Table,
    transaction: &StorageTransaction,
) -> Result<Option<i128>> {
    if table.identity().is_some() { transaction.last_identity(&table.name) } else { Ok(None) }
}

fn default_expiry(table: &Table, now: i64) -> Result<Option<u32>> {
    table.ttl.map_or(Ok(None), |ttl| ttl.expiry(now))
}
