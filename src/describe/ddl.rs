//! The statements that recreate a schema. None of them ends in `;`.

use super::type_names;
use crate::error::Result;
use crate::schema::{
    Catalog, Column, Generator, Identity, Index, IndexField, IndexedAs, PathText, Place, Realm,
    Table, TableName, quoting,
};
use crate::syntax::quote;
use crate::value::{Field, Type, Value};

/// What `show ddl` prints: a line for the table, without its comment, and one for each index.
pub fn show_ddl(table: &Table, realm: &Realm) -> String {
    let create = format!(
        "CREATE TABLE IF NOT EXISTS {} ({}){}",
        table_name(&table.name),
        definitions(table).join(", "),
        options(table, realm)
    );
    let indexes =
        table.indexes.iter().map(|it| format!("CREATE INDEX IF NOT EXISTS {}", on(table, it)));
    let lines: Vec<String> =
        [create].into_iter().chain(late_identity(table)).chain(indexes).collect();
    lines.join("\n")
}

/// Everything in `catalog`: the realm, then each table with its indexes, parents first.
pub fn create_schema(catalog: &dyn Catalog) -> Result<Vec<String>> {
    let realm = catalog.realm()?;
    let mut statements = create_realm(&realm);
    for table in catalog.tables("")? {
        statements.extend(create_table(&table, &realm));
        statements.extend(table.indexes.iter().map(|index| create_index(&table, index)));
    }
    Ok(statements)
}

/// The namespaces and the regions. A dropped region is created and then dropped, to preserve ids.
pub fn create_realm(realm: &Realm) -> Vec<String> {
    let namespaces = realm.namespaces.iter().map(|name| format!("CREATE NAMESPACE {name}"));
    let mut statements: Vec<String> = namespaces.collect();
    statements.extend(realm.local_region.iter().map(|name| format!("SET LOCAL REGION {name}")));
    for region in &realm.remote_regions {
        statements.push(format!("CREATE REGION {}", region.name));
        statements.extend(region.dropped.then(|| format!("DROP REGION {}", region.name)));
    }
    statements
}

/// The table without its indexes: CREATE TABLE with a line for each column, and an ALTER TABLE if
/// only that can make its IDENTITY column.
pub fn create_table(table: &Table, realm: &Realm) -> Vec<String> {
    let create = format!(
        "CREATE TABLE {}{} (\n  {}\n){}",
        table_name(&table.name),
        comment(table.comment.as_deref()),
        definitions(table).join(",\n  "),
        options(table, realm)
    );
    [create].into_iter().chain(late_identity(table)).collect()
}

/// CREATE INDEX.
pub fn create_index(table: &Table, index: &Index) -> String {
    format!("CREATE INDEX {}", on(table, index))
}

/// The ALTER TABLE that gives `column` this `identity`, and so restarts it at its START WITH.
pub fn set_identity(table: &Table, column: &Column, identity: &Identity) -> String {
    format!("ALTER TABLE {} (MODIFY {} {identity})", table_name(&table.name), column.field.name)
}

/// The name as a statement must write it.
pub fn table_name(name: &TableName) -> String {
    let path: Vec<_> = name.path.split('.').map(quoting::field_name).collect();
    TableName { namespace: name.namespace.clone(), path: path.join(".") }.to_string()
}

/// What stands between the parentheses of CREATE TABLE.
fn definitions(table: &Table) -> Vec<String> {
    let own = table.columns.iter().skip(table.inherited);
    let columns = own.map(|column| format!("{} {}", column.field.name, column_type(table, column)));
    let in_document = table.json_counters.iter().filter(|_| table.json_collection);
    columns.chain([key(table)]).chain(in_document.map(ToString::to_string)).collect()
}

/// All that follows the name of a column.
pub(super) fn column_type(table: &Table, column: &Column) -> String {
    let field = &column.field;
    let counters: Vec<_> = table.counters_in(column.place).map(ToString::to_string).collect();
    let clause = match &column.generator {
        Some(Generator::Identity(_)) if field.default.is_some() => constraints(field),
        Some(generator) => format!(" {generator}"),
        None if !counters.is_empty() => format!("({})", counters.join(", ")),
        None if matches!(column.place, Place::Key(_)) => String::new(),
        None => constraints(field),
    };
    format!("{}{clause}{}", type_definition(&field.ty), comment(field.comment.as_deref()))
}

/// All that follows the name of a record field.
pub(super) fn field_type(field: &Field) -> String {
    format!(
        "{}{}{}",
        type_definition(&field.ty),
        constraints(field),
        comment(field.comment.as_deref())
    )
}

/// The type with the defaults and comments of its fields.
fn type_definition(ty: &Type) -> String {
    match ty {
        Type::Array(element) => format!("ARRAY({})", type_definition(element)),
        Type::Map(value) => format!("MAP({})", type_definition(value)),
        Type::Record(fields) => {
            let fields = fields.iter().map(|field| format!("{} {}", field.name, field_type(field)));
            format!("RECORD({})", fields.collect::<Vec<_>>().join(", "))
        }
        _ => ty.to_string(),
    }
}

fn constraints(field: &Field) -> String {
    let default = match field.default_value() {
        Value::Null => return String::new(),
        Value::Enum(_, symbol) => symbol.to_owned(),
        time @ Value::Timestamp(_) => time.to_string().replace('"', "'"),
        value => quoting::constant(value),
    };
    format!("{} DEFAULT {default}", if field.nullable { "" } else { " NOT NULL" })
}

fn comment(text: Option<&str>) -> String {
    text.map(|text| format!(" COMMENT {}", quote(text))).unwrap_or_default()
}

/// The PRIMARY KEY, without what a child inherits.
pub(super) fn key(table: &Table) -> String {
    let named = table.key.iter().zip(table.key_columns()).map(|(key, column)| match key.size {
        Some(size) => format!("{}({size})", column.field.name),
        None => column.field.name.clone(),
    });
    let mut columns: Vec<String> = named.skip(table.inherited).collect();
    if table.inherited == 0 {
        let rest = columns.split_off(table.shard_key_len.min(columns.len()));
        columns = [format!("SHARD({})", columns.join(", "))].into_iter().chain(rest).collect();
    }
    format!("PRIMARY KEY({})", columns.join(", "))
}

fn options(table: &Table, realm: &Realm) -> String {
    let regions = table.regions.as_ref().filter(|_| table.inherited == 0).map(|remote| {
        let names: Vec<&str> =
            realm.local_region.iter().chain(remote).map(String::as_str).collect();
        format!(" IN REGIONS {}", names.join(", "))
    });
    let options = [
        table.ttl.map(|ttl| format!(" USING TTL {ttl}")),
        table.before_image.map(|ttl| format!(" ENABLE BEFORE IMAGE USING TTL {ttl}")),
        regions,
        table.json_collection.then(|| " AS JSON COLLECTION".to_owned()),
    ];
    options.into_iter().flatten().collect()
}

/// ALTER TABLE can make an inherited column, or one with a default, the IDENTITY column.
fn late_identity(table: &Table) -> Option<String> {
    let (column, identity) = table.identity()?;
    let is_inherited = matches!(column.place, Place::Key(position) if position < table.inherited);
    (is_inherited || column.field.default.is_some()).then(|| set_identity(table, column, identity))
}

/// The part of CREATE INDEX that starts with the index's name.
fn on(table: &Table, index: &Index) -> String {
    let fields: Vec<String> = index.fields.iter().map(index_field).collect();
    format!(
        "{} ON {}({}){}{}{}",
        index.name,
        table_name(&table.name),
        fields.join(", "),
        if index.with_nulls { "" } else { " WITH NO NULLS" },
        if index.unique_keys_per_row { " WITH UNIQUE KEYS PER ROW" } else { "" },
        comment(index.comment.as_deref())
    )
}

/// A field of an index.
pub(super) fn index_field(field: &IndexField) -> String {
    match &field.function {
        Some(function) => format!("{}({})", function.name, index_arguments(field)),
        None => index_arguments(field),
    }
}

/// A field of an index without the name and parentheses of its function.
pub(super) fn index_arguments(field: &IndexField) -> String {
    let mut text = PathText(&field.path).to_string();
    text.extend(type_names::declared(field).map(|ty| format!(" AS {ty}")));
    if let Some(IndexedAs::Geometry(Some(tuning))) = &field.declared {
        text += &format!(" {}", quoting::printable(&tuning.to_string()));
    }
    let Some(function) = &field.function else { return text };
    for (position, argument) in function.arguments.iter().enumerate() {
        let written = function.spellings.get(position).filter(|it| quoting::printable(it) == **it);
        text += ",";
        text += &written.cloned().unwrap_or_else(|| quoting::constant(argument.get()));
    }
    text
}
