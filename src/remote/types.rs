//! Gives values their types back. On the wire a FLOAT is a double, an ENUM is a string, and a
//! RECORD is a map; the type of a result comes apart from its rows, as JSON.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use crate::error::Result;
use crate::exec::{ResultRow, RowSink};
use crate::value::{Encoder, Field, Type, Value, encoding};

/// A field or a type, as a cluster describes it.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct TypeDescription {
    name: String,
    pub r#type: String,
    pub default: Option<serde_json::Value>,
    precision: Option<u8>,
    symbols: Vec<String>,
    pub collection: Option<Box<TypeDescription>>,
    pub fields: Vec<TypeDescription>,
}

impl TypeDescription {
    fn ty(&self) -> Type {
        let part = || self.collection.as_ref().map_or(Type::Any, |part| part.ty());
        match self.r#type.as_str() {
            "BOOLEAN" => Type::Boolean,
            "INTEGER" => Type::Integer,
            "LONG" => Type::Long,
            "FLOAT" => Type::Float,
            "DOUBLE" => Type::Double,
            "NUMBER" => Type::Number,
            "STRING" => Type::String,
            "BINARY" | "FIXED_BINARY" => Type::Binary,
            "TIMESTAMP" => self.precision.map_or(Type::Any, Type::Timestamp),
            "ENUM" => Type::Enum(self.symbols.clone().into()),
            "ARRAY" => Type::array(part()),
            "MAP" => Type::map(part()),
            "RECORD" => Type::Record(self.fields().into()),
            "JSON" => Type::Json,
            _ => Type::Any,
        }
    }

    fn fields(&self) -> Vec<Field> {
        self.fields.iter().map(|field| Field::new(&field.name, field.ty())).collect()
    }
}

/// Makes JSON of a cluster's description, which leaves binary defaults without quotes.
pub(super) fn as_json(description: &str) -> Cow<'_, str> {
    static BARE: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"(?m)^( *"default" : )([^",\n]*)(,?)$"#).ok());
    // Saves compiling the pattern for nearly every description.
    match description.contains("BINARY").then(|| BARE.as_ref()).flatten() {
        Some(bare) => bare.replace_all(description, r#"$1"$2"$3"#),
        None => description.into(),
    }
}

/// The columns of a result with this description. Without them its rows still print.
pub(super) fn columns(description: &str) -> Vec<Field> {
    serde_json::from_str::<TypeDescription>(&as_json(description)).unwrap_or_default().fields()
}

/// Writes the record `row`, with each of its `fields` in that field's type.
pub(super) fn retype_row(row: Value<'_>, fields: &[Field], out: &mut Encoder) {
    let (Value::Map(values) | Value::Record(values)) = row else { return out.value(row) };
    let mut record = out.begin_record();
    for (position, (name, value)) in values.iter().enumerate() {
        let in_place = fields.get(position).filter(|field| field.name == name);
        let field = in_place.or_else(|| fields.iter().find(|field| field.name == name));
        retype(value, field.map_or(&Type::Any, |field| &field.ty), out.field(&mut record, name));
    }
    out.end(record);
}

/// Writes `value` converted back to `ty`, or unchanged if it cannot be converted.
fn retype(value: Value<'_>, ty: &Type, out: &mut Encoder) {
    let part = match ty {
        Type::Array(part) | Type::Map(part) => part,
        _ => ty,
    };
    match (value, ty) {
        (Value::Double(number), Type::Float) => out.value(Value::Float(number as f32)),
        (Value::Long(_), Type::Integer) => out.value(value.as_i64().map_or(value, Value::integral)),
        (Value::String(name), Type::Enum(symbols)) => {
            let position = symbols.position(name);
            out.value(position.map_or(value, |position| Value::Enum(position, name)));
        }
        (Value::Array(elements), Type::Array(_)) => {
            let mut array = out.begin_array();
            elements.iter().for_each(|element| retype(element, part, out.element(&mut array)));
            out.end(array);
        }
        (Value::Map(_) | Value::Record(_), Type::Record(fields)) => retype_row(value, fields, out),
        (Value::Map(fields) | Value::Record(fields), Type::Map(_)) => {
            let mut map = out.begin_map();
            fields.iter().for_each(|(name, field)| retype(field, part, out.field(&mut map, name)));
            out.end(map);
        }
        _ => out.value(value),
    }
}

/// Hands records to a sink as the rows of a result.
pub(super) struct ResultAdapter<'p> {
    columns: &'p [Field],
    sink: &'p mut dyn RowSink,
    typed: Encoder,
    values: Vec<u8>,
    pub rows: u64,
}

impl<'p> ResultAdapter<'p> {
    pub fn begin(columns: &'p [Field], sink: &'p mut dyn RowSink) -> Result<Self> {
        sink.begin(columns)?;
        Ok(ResultAdapter { columns, sink, typed: Encoder::default(), values: Vec::new(), rows: 0 })
    }

    pub fn show(&mut self, row: Value<'_>) -> Result<()> {
        self.typed.clear();
        retype_row(row, self.columns, &mut self.typed);
        let Value::Record(fields) = self.typed.view() else {
            return Err(crate::wire::read::malformed("a row is no map"));
        };
        self.values.clear();
        for value in fields.values() {
            let value = if matches!(value, Value::Empty) { Value::Null } else { value };
            encoding::write(value, &mut self.values);
        }
        self.rows += 1;
        let names = fields.iter().map(|(name, _)| name);
        if names.clone().eq(self.columns.iter().map(|column| column.name.as_str())) {
            return self.sink.row(ResultRow::new(self.columns, &self.values));
        }
        // A document of a JSON collection has fields of its own.
        let own: Vec<_> = names.map(|name| Field::new(name, Type::Json)).collect();
        self.sink.row(ResultRow::new(&own, &self.values))
    }
}
