//! DESCRIBE as drawn tables. Their words are Oracle's; the layout is ours.
//!
//! Where a terminal is too narrow for them, they are drawn again for its `width`, with fewer columns.

use std::array::from_fn;

use comfy_table::presets::UTF8_FULL_CONDENSED;

use super::wrapping::{room_for_text, share, widest_line, wrapped};
use super::{DescribedField, children, ddl, json, table_comment, type_names};
use crate::error::Result;
use crate::schema::{
    Catalog, Column, Generator, Index, IndexField, IndexedAs, Place, Table, quoting,
};
use crate::value::{Field, Value};

/// The properties and the columns of `table`.
pub(super) fn table(table: &Table, catalog: &dyn Catalog, width: Option<u16>) -> Result<String> {
    let mut regions = json::regions(table, &*catalog.realm()?);
    regions.sort_keys();
    let regions: Vec<String> = regions.iter().map(|(id, name)| format!("{id} ({name})")).collect();
    let indexes: Vec<&str> = table.indexes.iter().map(|index| index.name.as_str()).collect();
    let properties = [
        ("name", table.name.path.clone()),
        ("ttl", table.ttl.map(|ttl| ttl.to_string()).unwrap_or_default()),
        ("beforeImageTTL", table.before_image.map(|ttl| ttl.to_string()).unwrap_or_default()),
        ("owner", String::new()),
        ("jsonCollection", yes_or_no(table.json_collection)),
        ("sysTable", yes_or_no(false)),
        ("parent", table.name.parent().map(|parent| parent.path).unwrap_or_default()),
        ("children", children(table, catalog)?.join("\n")),
        ("regions", regions.join(" ")),
        ("indexes", indexes.join("\n")),
        ("description", table_comment(table).unwrap_or_default()),
    ];
    let drawn = property_list(namespace(table).into_iter().chain(properties), width);
    let fields = parts(table, &DescribedField::columns(table), width);
    Ok(format!("=== Information ===\n{drawn}\n\n=== Fields ===\n{fields}"))
}

/// A row for each of `parts`.
pub(super) fn parts(table: &Table, parts: &[DescribedField<'_>], width: Option<u16>) -> String {
    let rows: Vec<_> = parts.iter().map(|part| DescribedFieldRow::of(table, part)).collect();
    if width.is_some() {
        let header = ["name", "type", "properties"].map(str::to_owned);
        let rows = [header].into_iter().chain(rows.into_iter().map(DescribedFieldRow::narrow));
        let mut rows = fitted(rows.collect(), width).into_iter();
        return frame().set_header(rows.next().unwrap_or_default()).add_rows(rows).to_string();
    }
    let mut drawn = frame();
    let header =
        ["id", "name", "type", "nullable", "default", "shardKey", "primaryKey", "identity"];
    let has_comments = rows.iter().any(|row| row.comment.is_some());
    drawn.set_header(header.into_iter().chain(has_comments.then_some("comment")));
    for (number, row) in (1..).zip(rows) {
        let cells = [
            u32::to_string(&number),
            row.name,
            row.ty,
            yes_or_no(row.is_nullable),
            row.default,
            mark(row.in_shard_key),
            mark(row.in_primary_key),
            mark(row.is_identity),
        ];
        drawn.add_row(
            cells.into_iter().chain(has_comments.then(|| row.comment.unwrap_or_default())),
        );
    }
    drawn.to_string()
}

/// The row of the description for one [`DescribedField`].
struct DescribedFieldRow {
    name: String,
    ty: String,
    is_nullable: bool,
    default: String,
    in_shard_key: bool,
    in_primary_key: bool,
    is_identity: bool,
    comment: Option<String>,
}

impl DescribedFieldRow {
    fn of(table: &Table, part: &DescribedField<'_>) -> Self {
        let column = part.column.and_then(|position| table.columns.get(position));
        let in_key_before =
            |end| matches!(column, Some(&Column { place: Place::Key(at), .. }) if at < end);
        DescribedFieldRow {
            name: part.path.clone(),
            ty: type_names::full(part.ty) + &column.map(|it| role(table, it)).unwrap_or_default(),
            is_nullable: part.field.is_some_and(|field| field.nullable),
            default: part.field.map(default).unwrap_or_default(),
            in_shard_key: in_key_before(table.shard_key_len),
            in_primary_key: in_key_before(table.key.len()),
            is_identity: column.is_some_and(|column| column.identity().is_some()),
            comment: part.field.and_then(|field| field.comment.as_deref()).map(lines),
        }
    }

    /// The name, the type, and a line for each property that a plain column lacks.
    fn narrow(self) -> [String; 3] {
        let flags = [
            (self.in_shard_key, "shardKey"),
            (self.in_primary_key, "primaryKey"),
            (self.is_identity, "identity"),
            (!self.is_nullable && !self.in_primary_key, "not null"),
        ];
        let flags = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, it)| it.to_owned());
        let has_default = !matches!(self.default.as_str(), "" | "NULL");
        let default = has_default.then(|| format!("default {}", self.default));
        let comment = self.comment.map(|text| format!("comment: {text}"));
        let properties: Vec<_> = flags.chain(default).chain(comment).collect();
        [self.name, self.ty, properties.join("\n")]
    }
}

/// One row on `index`.
pub(super) fn index(table: &Table, index: &Index, width: Option<u16>) -> String {
    let each = |text: fn(&IndexField) -> String| {
        index.fields.iter().map(text).collect::<Vec<_>>().join("\n")
    };
    let properties = [
        ("table", table.name.path.clone()),
        ("name", index.name.clone()),
        ("type", "SECONDARY".to_owned()),
        ("multiKey", yes_or_no(index.is_multi_key())),
        ("fields", each(ddl::index_field)),
        ("fieldType", each(field_type)),
        ("description", lines(index.comment.as_deref().unwrap_or_default())),
    ];
    let properties = namespace(table).into_iter().chain(properties);
    if width.is_some() {
        return property_list(properties, width);
    }
    let (header, row): (Vec<_>, Vec<_>) = properties.unzip();
    frame().set_header(header).add_row(row).to_string()
}

fn property_list(
    properties: impl Iterator<Item = (&'static str, String)>,
    width: Option<u16>,
) -> String {
    let rows = properties.map(|(name, value)| [name.to_owned(), value]);
    frame().add_rows(fitted(rows.collect(), width)).to_string()
}

/// `rows`, wrapped to `width` if there is one.
fn fitted<const N: usize>(rows: Vec<[String; N]>, width: Option<u16>) -> Vec<[String; N]> {
    let Some(width) = width else { return rows };
    let mut widths: [usize; N] = from_fn(|at| widest_line(rows.iter().map(|row| &*row[at])));
    share(room_for_text(width, N), &mut widths);
    rows.iter().map(|row| from_fn(|at| wrapped(&row[at], widths[at]))).collect()
}

fn frame() -> comfy_table::Table {
    let mut drawn = comfy_table::Table::new();
    drawn.load_style(UTF8_FULL_CONDENSED);
    drawn
}

fn namespace(table: &Table) -> Option<(&'static str, String)> {
    table.name.namespace.clone().map(|namespace| ("namespace", namespace))
}

/// What follows the type of a UUID or counter column.
fn role(table: &Table, column: &Column) -> String {
    let counters = table.counters_in(column.place);
    let counters: Vec<_> =
        counters.map(|it| format!("{} AS {} MR_Counter", it.path_text(), it.ty)).collect();
    match column.generator {
        Some(Generator::Uuid { generated: true }) => "(UUID, GENERATED)".into(),
        Some(Generator::Uuid { generated: false }) => "(UUID)".into(),
        Some(Generator::Counter) => " AS MR_Counter".into(),
        _ if counters.is_empty() => String::new(),
        _ => format!("({})", counters.join(",\n")),
    }
}

fn default(field: &Field) -> String {
    match field.default_value() {
        Value::Null => "NULL".into(),
        // In quotes, so that it differs from no default at all.
        value => quoting::constant(value),
    }
}

fn field_type(field: &IndexField) -> String {
    match (&field.function, &field.declared) {
        (None, None) => String::new(),
        (None, Some(IndexedAs::Point)) => "POINT".into(),
        (None, Some(IndexedAs::Geometry(_))) => "GEOMETRY".into(),
        _ => type_names::kind(&field.key_type),
    }
}

/// Users' text with its line breaks, and no other control character.
fn lines(text: &str) -> String {
    text.lines().map(quoting::printable).collect::<Vec<_>>().join("\n")
}

fn yes_or_no(truth: bool) -> String {
    if truth { "Y" } else { "N" }.into()
}

fn mark(truth: bool) -> String {
    if truth { "Y" } else { "" }.into()
}
