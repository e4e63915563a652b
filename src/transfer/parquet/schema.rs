//! A Parquet schema as a tree of records, lists, maps and leaves.

use std::ops::Range;

use parquet::basic::{ConvertedType, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::schema::types::Type as ParquetType;

use super::unreadable;
use crate::error::Result;
use crate::limits;
use crate::transfer::infer::record_or_json;
use crate::value::{Field, Type};

pub(super) struct SchemaNode {
    pub name: String,
    /// The least definition level at which it is not null.
    pub defined: i16,
    /// The columns below it.
    pub leaves: Range<usize>,
    pub shape: NodeShape,
}

pub(super) enum NodeShape {
    Leaf(LogicalKind),
    Record(Vec<SchemaNode>),
    /// The repetition level of each element after the first, and the element. The list is empty
    /// at its own definition level.
    List(i16, Box<SchemaNode>),
    /// As a list, with a key and a value for an element.
    Map(i16, Box<[SchemaNode; 2]>),
}

/// What the physical values of a column stand for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LogicalKind {
    Boolean,
    Integer,
    Long,
    Unsigned32,
    Unsigned64,
    Float16,
    Float,
    Double,
    /// With this many digits after the point.
    Decimal(i32),
    String,
    Json,
    Uuid,
    Binary,
    Date,
    /// In units of 10^-N seconds.
    Time(u8),
    Timestamp(u8),
    Interval,
}

/// The definition and repetition levels of the node above.
#[derive(Clone, Copy, Default)]
struct Levels {
    defined: i16,
    repeated: i16,
    depth: usize,
}

/// The nodes for the top-level fields of `schema`.
pub(super) fn columns(schema: &ParquetType) -> Result<Vec<SchemaNode>> {
    let mut next_leaf = 0;
    schema.get_fields().iter().map(|it| field(it, Levels::default(), &mut next_leaf)).collect()
}

fn field(ty: &ParquetType, above: Levels, next_leaf: &mut usize) -> Result<SchemaNode> {
    match ty.get_basic_info().repetition() {
        Repetition::REQUIRED => node(ty, above, next_leaf),
        Repetition::OPTIONAL => node(ty, Levels { defined: above.defined + 1, ..above }, next_leaf),
        // A repeated field outside a list is itself one.
        Repetition::REPEATED => {
            let element = node(ty, above.repeating(), next_leaf)?;
            let (name, leaves) = (element.name.clone(), element.leaves.clone());
            let shape = NodeShape::List(above.repeated + 1, Box::new(element));
            Ok(SchemaNode { name, defined: above.defined, leaves, shape })
        }
    }
}

impl Levels {
    fn repeating(self) -> Levels {
        Levels { defined: self.defined + 1, repeated: self.repeated + 1, ..self }
    }
}

/// The node for `ty`, whose own repetition `levels` has counted.
fn node(ty: &ParquetType, levels: Levels, next_leaf: &mut usize) -> Result<SchemaNode> {
    let (first_leaf, levels) = (*next_leaf, Levels { depth: levels.depth + 1, ..levels });
    if levels.depth > limits::COLUMN_NESTING {
        return Err(unreadable("its schema is nested too deeply"));
    }
    let shape = if ty.is_primitive() {
        *next_leaf += 1;
        NodeShape::Leaf(meaning(ty))
    } else {
        group(ty, levels, next_leaf)?
    };
    if first_leaf == *next_leaf {
        return Err(unreadable(format_args!("{:?} has no fields", ty.name())));
    }
    Ok(SchemaNode {
        name: ty.name().to_owned(),
        defined: levels.defined,
        leaves: first_leaf..*next_leaf,
        shape,
    })
}

fn group(ty: &ParquetType, levels: Levels, next_leaf: &mut usize) -> Result<NodeShape> {
    use ConvertedType::{LIST, MAP, MAP_KEY_VALUE};
    let (inner, repeated) = (levels.repeating(), levels.repeated + 1);
    let is_repeated = |it: &ParquetType| it.get_basic_info().repetition() == Repetition::REPEATED;
    if let (kind @ (LIST | MAP | MAP_KEY_VALUE), [entry]) =
        (ty.get_basic_info().converted_type(), ty.get_fields())
        && is_repeated(entry)
    {
        // Early writers left out the level between a list and its element.
        let is_element = entry.name() == "array" || entry.name() == format!("{}_tuple", ty.name());
        return Ok(match if entry.is_group() { entry.get_fields() } else { &[] } {
            [key, value] if kind != LIST && key.is_primitive() => {
                let pair = [field(key, inner, next_leaf)?, field(value, inner, next_leaf)?];
                NodeShape::Map(repeated, Box::new(pair))
            }
            [element] if !is_element && !is_repeated(element) => {
                NodeShape::List(repeated, Box::new(field(element, inner, next_leaf)?))
            }
            _ => NodeShape::List(repeated, Box::new(node(entry, inner, next_leaf)?)),
        });
    }
    let fields = ty.get_fields().iter().map(|it| field(it, levels, next_leaf));
    fields.collect::<Result<_>>().map(NodeShape::Record)
}

fn meaning(ty: &ParquetType) -> LogicalKind {
    let digits = |unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => 3,
        TimeUnit::MICROS => 6,
        TimeUnit::NANOS => 9,
    };
    let info = ty.get_basic_info();
    match (info.logical_type_ref(), info.converted_type(), ty.get_physical_type()) {
        (Some(LogicalType::Timestamp(time)), ..) => LogicalKind::Timestamp(digits(&time.unit)),
        (Some(LogicalType::Time(time)), ..) => LogicalKind::Time(digits(&time.unit)),
        (Some(LogicalType::Uuid), ..) => LogicalKind::Uuid,
        (Some(LogicalType::Float16), ..) => LogicalKind::Float16,
        (_, ConvertedType::UTF8 | ConvertedType::ENUM, _) => LogicalKind::String,
        (_, ConvertedType::JSON, _) => LogicalKind::Json,
        (_, ConvertedType::DECIMAL, _) => LogicalKind::Decimal(ty.get_scale()),
        (_, ConvertedType::DATE, _) => LogicalKind::Date,
        (_, ConvertedType::TIME_MILLIS, _) => LogicalKind::Time(3),
        (_, ConvertedType::TIME_MICROS, _) => LogicalKind::Time(6),
        (_, ConvertedType::TIMESTAMP_MILLIS, _) => LogicalKind::Timestamp(3),
        (_, ConvertedType::TIMESTAMP_MICROS, _) => LogicalKind::Timestamp(6),
        (_, ConvertedType::UINT_32, _) => LogicalKind::Unsigned32,
        (_, ConvertedType::UINT_64, _) => LogicalKind::Unsigned64,
        (_, ConvertedType::INTERVAL, _) => LogicalKind::Interval,
        (.., Physical::BOOLEAN) => LogicalKind::Boolean,
        (.., Physical::INT32) => LogicalKind::Integer,
        (.., Physical::INT64) => LogicalKind::Long,
        (.., Physical::INT96) => LogicalKind::Timestamp(9),
        (.., Physical::FLOAT) => LogicalKind::Float,
        (.., Physical::DOUBLE) => LogicalKind::Double,
        (.., Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => LogicalKind::Binary,
    }
}

impl SchemaNode {
    /// The type of its values, provided that its lists and maps hold no nulls.
    pub fn ty(&self) -> Type {
        match &self.shape {
            NodeShape::Leaf(meaning) => match meaning {
                LogicalKind::Boolean => Type::Boolean,
                LogicalKind::Integer => Type::Integer,
                LogicalKind::Long | LogicalKind::Unsigned32 => Type::Long,
                LogicalKind::Float16 | LogicalKind::Float => Type::Float,
                LogicalKind::Double => Type::Double,
                LogicalKind::Unsigned64 | LogicalKind::Decimal(_) => Type::Number,
                LogicalKind::String
                | LogicalKind::Uuid
                | LogicalKind::Time(_)
                | LogicalKind::Interval => Type::String,
                LogicalKind::Json => Type::Json,
                LogicalKind::Binary => Type::Binary,
                LogicalKind::Date => Type::Timestamp(0),
                LogicalKind::Timestamp(digits) => Type::Timestamp(*digits),
            },
            NodeShape::Record(fields) => {
                record_or_json(fields.iter().map(|it| Field::new(&it.name, it.ty())).collect())
            }
            NodeShape::List(_, element) => Type::array(element.ty()),
            NodeShape::Map(_, pair) => Type::map(pair[1].ty()),
        }
    }
}
