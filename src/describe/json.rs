//! Tables and indexes as JSON. The members of each struct are in the order in which they print.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::value::RawValue;

use super::{DescribedField, children, ddl, layout, table_comment, type_names};
use crate::error::{Error, Result};
use crate::schema::{
    Catalog, Column, Generated, Generator, Identity, Index, IndexField, PathText, Place, Realm,
    Table, TableName,
};
use crate::value::{Arena, Field, Type, Value, decimal};

/// A table as DESCRIBE AS JSON has it, ready for `serde_json`.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TableJson {
    #[serde(rename = "json_version")]
    json_version: u8,
    r#type: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    namespace: Option<String>,
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    ttl: Option<String>,
    #[serde(rename = "beforeImageTTL", skip_serializing_if = "Option::is_none")]
    before_image_ttl: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    comment: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    limits: Option<IndexMap<&'static str, u32>>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    regions: IndexMap<usize, String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    json_collection: bool,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    mrcounters: IndexMap<String, String>,
    fields: Vec<FieldJson>,
    primary_key: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    primary_key_sizes: Option<Vec<u8>>,
    shard_key: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    identity: Option<IdentityJson>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    indexes: Vec<IndexJson>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    children: Vec<String>,
}

impl TableJson {
    /// The description of `table`, whose children and regions are in `catalog`.
    pub fn of(table: &Table, catalog: &dyn Catalog) -> Result<Self> {
        let key: Vec<String> = table.key_columns().map(|it| it.field.name.clone()).collect();
        let sizes = table.key.iter().map(|key| key.size.unwrap_or(0));
        let fields =
            DescribedField::columns(table).into_iter().map(|part| FieldJson::whole(table, &part));
        let document = table.json_collection.then_some(Place::Stored(0));
        Ok(TableJson {
            json_version: 1,
            r#type: "table",
            namespace: table.name.namespace.clone(),
            name: table.name.local_name().to_owned(),
            ttl: table.ttl.map(|ttl| ttl.to_string()),
            before_image_ttl: table.before_image.map(|ttl| ttl.to_string()),
            comment: table_comment(table),
            parent: table.name.parent().map(|parent| parent.local_name().to_owned()),
            limits: table.cloud.limits.map(|limits| {
                let (read, write) = crate::cloud::throughput(limits);
                [("readLimit", read), ("writeLimit", write), ("sizeLimit", limits.storage_gb)]
                    .into()
            }),
            regions: regions(table, &*catalog.realm()?),
            json_collection: table.json_collection,
            mrcounters: document.map(|place| counters(table, place)).unwrap_or_default(),
            fields: fields.collect::<Result<_>>()?,
            primary_key_sizes: sizes.clone().any(|size| size > 0).then(|| sizes.collect()),
            shard_key: key.iter().take(table.shard_key_len).cloned().collect(),
            primary_key: key,
            identity: table.identity().map(IdentityJson::of).transpose()?,
            indexes: table.indexes.iter().map(IndexJson::of).collect(),
            children: children(table, catalog)?,
        })
    }
}

/// The regions of a table by id, the local one last.
pub(super) fn regions(table: &Table, realm: &Realm) -> IndexMap<usize, String> {
    let (Some(remote), Some(local)) = (&table.regions, &realm.local_region) else {
        return IndexMap::new();
    };
    let remote =
        remote.iter().filter_map(|name| Some((realm.remote_region_id(name)?, name.clone())));
    remote.chain([(Realm::LOCAL_REGION_ID, local.clone())]).collect()
}

fn counters(table: &Table, place: Place) -> IndexMap<String, String> {
    table.counters_in(place).map(|counter| (counter.path_text(), counter.ty.to_string())).collect()
}

/// The answer to DESCRIBE AS JSON with a list of fields.
pub(super) fn parts(table: &Table, parts: &[DescribedField<'_>]) -> Result<String> {
    let fields = parts.iter().map(|part| FieldJson::outline(table, part));
    let fields = fields.collect::<Result<Vec<_>>>()?;
    layout::pretty(&IndexMap::from([("fields", fields)]))
}

/// The type of a record with these fields, such as a query's result.
pub fn record_json(fields: &[Field]) -> Result<String> {
    let ty = Type::Record(fields.into());
    let record = DescribedField { path: String::new(), ty: &ty, field: None, column: None };
    layout::pretty(&FieldJson::whole(&Table::named(TableName::new(None, "")), &record)?)
}

#[derive(Debug, Default, Serialize)]
struct FieldJson {
    #[serde(skip_serializing_if = "String::is_empty")]
    name: String,
    r#type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    nullable: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    default: Option<Constant>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    symbols: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    precision: Option<u8>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    mrcounter: bool,
    #[serde(rename = "as uuid", skip_serializing_if = "std::ops::Not::not")]
    uuid: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    generated: bool,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    mrcounters: IndexMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fields: Vec<FieldJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    collection: Option<Box<FieldJson>>,
}

impl FieldJson {
    /// `part` with its nested parts.
    fn whole(table: &Table, part: &DescribedField<'_>) -> Result<Self> {
        let mut json = FieldJson::outline(table, part)?;
        match part.ty {
            Type::Record(fields) => {
                let fields =
                    fields.iter().map(|field| FieldJson::whole(table, &DescribedField::of(field)));
                json.fields = fields.collect::<Result<_>>()?;
            }
            Type::Array(ty) | Type::Map(ty) => {
                let item = DescribedField { path: String::new(), ty, field: None, column: None };
                json.collection = Some(Box::new(FieldJson::whole(table, &item)?));
            }
            _ => {}
        }
        Ok(json)
    }

    /// `part` without its nested parts.
    fn outline(table: &Table, part: &DescribedField<'_>) -> Result<Self> {
        let default = part.field.and_then(|field| field.default.as_ref());
        let mut json = FieldJson {
            name: part.field.map_or(&part.path, |field| &field.name).clone(),
            r#type: type_names::kind(part.ty),
            nullable: part.field.map(|field| field.nullable),
            default: default.map(|value| Constant::of(value.get())).transpose()?,
            ..FieldJson::default()
        };
        match part.ty {
            Type::Enum(symbols) => json.symbols = symbols.to_vec(),
            Type::FixedBinary(size) => json.size = Some(*size),
            Type::Timestamp(precision) => json.precision = Some(*precision),
            _ => {}
        }
        if let Some(column) = part.column.and_then(|position| table.columns.get(position)) {
            json.mrcounter = column.generator == Some(Generator::Counter);
            json.uuid = matches!(column.generator, Some(Generator::Uuid { .. }));
            json.generated = column.generator == Some(Generator::Uuid { generated: true });
            json.mrcounters = counters(table, column.place);
            json.nullable = Some(column.field.nullable && json.mrcounters.is_empty());
        }
        Ok(json)
    }
}

/// An atomic value, printed as it is in a row. No number passes through a double.
#[derive(Debug, Serialize)]
#[serde(untagged)]
enum Constant {
    Text(String),
    Printed(Box<RawValue>),
}

impl Constant {
    fn of(value: Value<'_>) -> Result<Self> {
        match value {
            Value::String(text) => Ok(Constant::Text(text.to_owned())),
            _ => RawValue::from_string(value.to_string())
                .map(Constant::Printed)
                .map_err(|error| Error::invalid(error.to_string())),
        }
    }

    /// `number` as a column of the type `ty` would print it.
    fn whole(number: i128, ty: &Type) -> Result<Self> {
        match i64::try_from(number) {
            Ok(number) if *ty != Type::Number => Constant::of(Value::Long(number)),
            _ => Constant::of(decimal::parse(&number.to_string(), &Arena::new())?),
        }
    }
}

#[derive(Debug, Serialize)]
struct IdentityJson {
    name: String,
    always: bool,
    null: bool,
    sequence: SequenceJson,
}

#[derive(Debug, Serialize)]
struct SequenceJson {
    start: Constant,
    increment: Constant,
    #[serde(skip_serializing_if = "Option::is_none")]
    min: Option<Constant>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max: Option<Constant>,
    cache: Constant,
    cycle: bool,
}

impl IdentityJson {
    fn of((column, identity): (&Column, &Identity)) -> Result<Self> {
        let number = |number| Constant::whole(number, &column.field.ty);
        Ok(IdentityJson {
            name: column.field.name.clone(),
            always: identity.when == Generated::Always,
            null: identity.when == Generated::ByDefaultOnNull,
            sequence: SequenceJson {
                start: number(identity.start)?,
                increment: number(identity.increment)?,
                min: identity.min.map(number).transpose()?,
                max: identity.max.map(number).transpose()?,
                cache: number(identity.cache.into())?,
                cycle: identity.cycle,
            },
        })
    }
}

/// An index as DESCRIBE AS JSON has it, ready for `serde_json`.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct IndexJson {
    name: String,
    r#type: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    comment: Option<String>,
    fields: Vec<IndexMap<&'static str, String>>,
    with_no_nulls: bool,
    with_unique_keys_per_row: bool,
}

impl IndexJson {
    /// The description of `index`.
    pub fn of(index: &Index) -> Self {
        IndexJson {
            name: index.name.clone(),
            r#type: "secondary",
            comment: index.comment.clone(),
            fields: index.fields.iter().map(index_field).collect(),
            with_no_nulls: !index.with_nulls,
            with_unique_keys_per_row: index.unique_keys_per_row,
        }
    }
}

fn index_field(field: &IndexField) -> IndexMap<&'static str, String> {
    let members = match &field.function {
        None => vec![
            ("path", PathText(&field.path).to_string()),
            ("type", type_names::declared(field).unwrap_or_default()),
        ],
        Some(function) => vec![
            ("function", function.name.clone()),
            ("arguments", ddl::index_arguments(field)),
            ("type", type_names::full(&field.key_type)),
        ],
    };
    members.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}
