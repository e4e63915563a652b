//! DESCRIBE as drawn tables. Their words are Oracle's; the layout is made to fit a terminal.

use comfy_table::presets::UTF8_FULL_CONDENSED;

use super::{Part, children, ddl, json, table_comment, type_names};
use crate::error::Result;
use crate::schema::{
    Catalog, Column, Generator, Index, IndexField, IndexedAs, Place, Table, quoting,
};
use crate::value::{Field, Value};

/// The properties and the columns of `table`.
pub(super) fn table(table: &Table, catalog: &dyn Catalog) -> Result<String> {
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
    let mut drawn = frame();
    for (property, value) in namespace(table).into_iter().chain(properties) {
        drawn.add_row([property, &value]);
    }
    let fields = parts(table, &Part::columns(table));
    Ok(format!("=== Information ===\n{drawn}\n\n=== Fields ===\n{fields}"))
}

/// A row for each of `parts`.
pub(super) fn parts(table: &Table, parts: &[Part<'_>]) -> String {
    let header =
        ["id", "name", "type", "nullable", "default", "shardKey", "primaryKey", "identity"];
    let has_comments = parts.iter().filter_map(|part| part.field).any(|it| it.comment.is_some());
    let mut drawn = frame();
    drawn.set_header(header.into_iter().chain(has_comments.then_some("comment")));
    for (number, part) in (1..).zip(parts) {
        let column = part.column.and_then(|position| table.columns.get(position));
        let in_key_before =
            |end| matches!(column, Some(&Column { place: Place::Key(at), .. }) if at < end);
        let comment = part.field.and_then(|field| field.comment.as_deref()).unwrap_or_default();
        let cells = [
            u32::to_string(&number),
            part.path.clone(),
            type_names::full(part.ty) + &column.map(|it| role(table, it)).unwrap_or_default(),
            yes_or_no(part.field.is_some_and(|field| field.nullable)),
            part.field.map(default).unwrap_or_default(),
            mark(in_key_before(table.shard_key_len)),
            mark(in_key_before(table.key.len())),
            mark(column.is_some_and(|column| column.identity().is_some())),
        ];
        drawn.add_row(cells.into_iter().chain(has_comments.then(|| lines(comment))));
    }
    drawn.to_string()
}

/// One row on `index`.
pub(super) fn index(table: &Table, index: &Index) -> String {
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
    let (header, row): (Vec<_>, Vec<_>) = namespace(table).into_iter().chain(properties).unzip();
    frame().set_header(header).add_row(row).to_string()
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
