//! What the store knows of a row besides its columns.

use super::definition::{INTEGER, LONG, ResultType};
use super::parameter::{Parameter, ParameterKind};
use super::{Body, CallContext, Function};
use crate::error::Result;
use crate::value::timestamp::HOUR_MILLIS;
use crate::value::{Timestamp, Type, Value, json, scratch};

const ROW: Parameter = Parameter::exactly_one(ParameterKind::Any);
const MILLISECONDS: ResultType = |_| Ok(Type::Timestamp(3));
const JSON: ResultType = |_| Ok(Type::Json);
const BINARY: ResultType = |_| Ok(Type::Binary);

/// What storage records of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RowFacts<'a> {
    /// When it expires, if it does.
    pub expires_at_millis: Option<i64>,
    /// When it was first inserted, if that was recorded.
    pub created_at_millis: Option<i64>,
    /// The JSON text that came with its last write.
    pub metadata: Option<&'a str>,
    /// When it was last written.
    pub modified_at_millis: i64,
    /// A number that changes with every write.
    pub version: u64,
    /// The size of its key and value. For [`RowProperty::IndexStorageSize`], that of its entries in
    /// the index instead.
    pub stored_bytes: usize,
}

/// A function of a table's alias.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RowProperty {
    /// `expiration_time`.
    ExpirationTime,
    /// `expiration_time_millis`.
    ExpirationTimeMillis,
    /// `remaining_hours`.
    RemainingHours,
    /// `remaining_days`.
    RemainingDays,
    /// `modification_time`.
    ModificationTime,
    /// `creation_time`.
    CreationTime,
    /// `creation_time_millis`.
    CreationTimeMillis,
    /// `row_version` and `version`.
    Version,
    /// `last_write_metadata` and `row_metadata`.
    Metadata,
    /// `partition`.
    Partition,
    /// `shard`.
    Shard,
    /// `row_storage_size`.
    RowStorageSize,
    /// `index_storage_size`, whose second argument must be a literal that names an index.
    IndexStorageSize,
}

impl RowProperty {
    /// The property of the row that `facts` describe.
    pub fn value<'a>(self, facts: &RowFacts<'_>, context: &CallContext<'a>) -> Result<Value<'a>> {
        let expiry = facts.expires_at_millis.unwrap_or(0);
        let created = facts.created_at_millis.unwrap_or(0);
        let remaining = |unit: i64| {
            let left = facts.expires_at_millis.map(|at| at.saturating_sub(context.now_millis));
            Value::integral(left.map_or(-1, |left| left / unit))
        };
        Ok(match self {
            Self::ExpirationTime => {
                Value::Timestamp(Timestamp::from_millis(expiry).with_precision(0))
            }
            Self::ExpirationTimeMillis => Value::Long(expiry),
            Self::RemainingHours => remaining(HOUR_MILLIS),
            Self::RemainingDays => remaining(24 * HOUR_MILLIS),
            Self::ModificationTime => {
                Value::Timestamp(Timestamp::from_millis(facts.modified_at_millis))
            }
            Self::CreationTime => Value::Timestamp(Timestamp::from_millis(created)),
            Self::CreationTimeMillis => Value::Long(created),
            Self::Version => Value::Binary(context.arena.alloc(facts.version.to_be_bytes())),
            Self::Metadata => match facts.metadata {
                Some(text) => {
                    scratch::build_value(context.arena, |out| json::read(text.as_bytes(), out))?
                }
                None => Value::JsonNull,
            },
            Self::Partition | Self::Shard => Value::Integer(1),
            Self::RowStorageSize | Self::IndexStorageSize => {
                Value::integral(facts.stored_bytes as i64)
            }
        })
    }
}

const fn property(signature: &'static str, result: ResultType, property: RowProperty) -> Function {
    Function::new(signature, &[ROW], result, Body::RowProperty(property))
}

pub(super) static FUNCTIONS: &[Function] = &[
    property("expiration_time($row)", MILLISECONDS, RowProperty::ExpirationTime)
        .help("When the row expires; the start of 1970 if it never does.")
        .example("expiration_time($u)", r#""1970-01-01T00:00:00.000Z""#)
        .indexable(),
    property("expiration_time_millis($row)", LONG, RowProperty::ExpirationTimeMillis)
        .help("When the row expires, in milliseconds since 1970; 0 if it never does.")
        .example("expiration_time_millis($u)", "0")
        .indexable(),
    property("remaining_hours($row)", INTEGER, RowProperty::RemainingHours)
        .help("Whole hours until the row expires; -1 if it never does.")
        .example("remaining_hours($u)", "-1"),
    property("remaining_days($row)", INTEGER, RowProperty::RemainingDays)
        .help("Whole days until the row expires; -1 if it never does.")
        .example("remaining_days($u)", "-1"),
    property("modification_time($row)", MILLISECONDS, RowProperty::ModificationTime)
        .help("When the row was last written.")
        .varying_example("modification_time($u)")
        .indexable(),
    property("creation_time($row)", MILLISECONDS, RowProperty::CreationTime)
        .help("When the row was first written; the start of 1970 if that was not recorded.")
        .varying_example("creation_time($u)")
        .indexable(),
    property("creation_time_millis($row)", LONG, RowProperty::CreationTimeMillis)
        .help("When the row was first written, in milliseconds since 1970; 0 if not recorded.")
        .varying_example("creation_time_millis($u)")
        .indexable(),
    property("row_version($row)", BINARY, RowProperty::Version)
        .help("Bytes that change whenever the row is written.")
        .varying_example("row_version($u)"),
    property("version($row)", BINARY, RowProperty::Version)
        .help("Another name for row_version.")
        .varying_example("version($u)"),
    property("last_write_metadata($row)", JSON, RowProperty::Metadata)
        .help("The JSON that an SDK attached to the row's last write, or JSON null.")
        .example("last_write_metadata($u)", "null"),
    property("row_metadata($row)", JSON, RowProperty::Metadata)
        .help("The name of last_write_metadata in Oracle 25.3.")
        .example("row_metadata($u)", "null"),
    property("partition($row)", INTEGER, RowProperty::Partition)
        .help("The row's partition. A file has one.")
        .example("partition($u)", "1"),
    property("shard($row)", INTEGER, RowProperty::Shard)
        .help("The row's shard. A file has one.")
        .example("shard($u)", "1"),
    property("row_storage_size($row)", INTEGER, RowProperty::RowStorageSize)
        .help("The bytes that the row takes in this file.")
        .varying_example("row_storage_size($u)")
        .indexable(),
    Function::new(
        "index_storage_size($row, index)",
        &[ROW, Parameter::exactly_one(ParameterKind::String)],
        INTEGER,
        Body::RowProperty(RowProperty::IndexStorageSize),
    )
    .help("The bytes that the row's entries take in the named index.")
    .varying_example("index_storage_size($u, 'by_age')"),
];
