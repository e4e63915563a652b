//! What a function does with an argument that is missing, repeated, NULL or of another type.

use super::Argument;
use crate::error::{Error, Result};
use crate::value::cast::{Conversion, cast};
use crate::value::text::{self, describe};
use crate::value::{Arena, Items, Type, Value, timestamp};

static TIMESTAMP: Type = Type::Timestamp(timestamp::MAX_PRECISION);

/// One parameter of a function.
#[derive(Clone, Copy, Debug)]
pub(super) struct Parameter {
    kind: ParameterKind,
    if_none: Fallback,
    if_many: Fallback,
    pub(super) presence: Presence,
}

/// The conversion applied to an argument. For every kind, NULL makes the result NULL.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ParameterKind {
    /// The value as it is.
    Any,
    /// The value cast to STRING.
    Text,
    /// The value cast to LONG.
    Long,
    /// The value cast to TIMESTAMP.
    Timestamp,
    /// The value cast to TIMESTAMP. If it cannot be, the result is NULL.
    LooseTimestamp,
    /// A number of any type. Anything else makes the result NULL.
    LooseNumber,
    /// A value of a type that can hold GeoJSON.
    Geometry,
    /// A STRING, and nothing else.
    String,
    /// An INTEGER, and nothing else.
    Integer,
    /// A number of any type, and nothing else.
    Number,
}

/// What a call does if an argument is not exactly one item.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fallback {
    /// This is the result.
    Give(Value<'static>),
    /// The argument counts as left out.
    Omit,
    /// It is an error.
    Refuse,
}

pub(super) const EMPTY: Fallback = Fallback::Give(Value::Empty);
pub(super) const NULL: Fallback = Fallback::Give(Value::Null);
pub(super) const FALSE: Fallback = Fallback::Give(Value::Boolean(false));

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Presence {
    Required,
    Optional,
    /// Any number of times, as the function's only parameter.
    Repeated,
}

/// The result of converting an argument.
pub(super) enum ConvertedArgument<'a> {
    /// The body gets this.
    Value(Value<'a>),
    /// The call's result is this.
    Result(Value<'a>),
    /// The call's result is NULL, unless a later argument is not exactly one item.
    DeferredNull,
}

impl Parameter {
    /// The parameter of a body that takes whole sequences.
    pub(super) const SEQUENCE: Parameter =
        Parameter::new(ParameterKind::Any, Fallback::Omit, Fallback::Omit);

    pub(super) const fn new(kind: ParameterKind, if_none: Fallback, if_many: Fallback) -> Self {
        Parameter { kind, if_none, if_many, presence: Presence::Required }
    }

    /// At most one item. Without one, the result is empty too.
    pub(super) const fn single(kind: ParameterKind) -> Self {
        Parameter::new(kind, EMPTY, Fallback::Refuse)
    }

    /// Exactly one item.
    pub(super) const fn exactly_one(kind: ParameterKind) -> Self {
        Parameter::new(kind, Fallback::Refuse, Fallback::Refuse)
    }

    pub(super) const fn optional(self) -> Self {
        Parameter { presence: Presence::Optional, ..self }
    }

    pub(super) const fn repeated(self) -> Self {
        Parameter { presence: Presence::Repeated, ..self }
    }

    pub(super) fn passes_on_emptiness(&self) -> bool {
        self.if_none == EMPTY
    }

    pub(super) fn takes_any_value(&self) -> bool {
        matches!(
            self.kind,
            ParameterKind::Any
                | ParameterKind::Text
                | ParameterKind::LooseTimestamp
                | ParameterKind::LooseNumber
        )
    }

    /// Refuses an argument that can never be passed.
    pub(super) fn check(&self, argument: &Argument<'_>) -> Result<()> {
        if let Some(constant) = argument.constant {
            return self.convert_argument(&constant.into(), &Arena::new()).map(drop);
        }
        let (wanted, ty) = match self.kind {
            ParameterKind::String => ("a STRING", Type::String),
            ParameterKind::Integer => ("an INTEGER", Type::Integer),
            ParameterKind::Number => ("a number", Type::Number),
            _ => return Ok(()),
        };
        let may_be_absent = argument.ty.quantity.may_be_empty() && self.if_none != Fallback::Refuse;
        if may_be_absent || argument.ty.item.intersects(&ty) {
            return Ok(());
        }
        Err(Error::invalid(format!("it must be {wanted}, not {}", argument.ty.item)))
    }

    #[inline]
    pub(super) fn convert_argument<'a>(
        &self,
        items: &Items<'a>,
        arena: &'a Arena,
    ) -> Result<ConvertedArgument<'a>> {
        let fallback = match items.as_slice() {
            [value] => return self.convert(*value, arena),
            [] => self.if_none,
            _ => self.if_many,
        };
        match fallback {
            Fallback::Give(result) => Ok(ConvertedArgument::Result(result)),
            Fallback::Omit => Ok(ConvertedArgument::Value(Value::Empty)),
            Fallback::Refuse => Err(Error::invalid(match items.as_slice().len() {
                0 => "it must be one item, but it is an empty result".to_owned(),
                count => format!("it must be one item, but it is {count}"),
            })),
        }
    }

    #[inline]
    fn convert<'a>(&self, value: Value<'a>, arena: &'a Arena) -> Result<ConvertedArgument<'a>> {
        let refuse =
            |wanted| Error::invalid(format!("it must be {wanted}, not {}", describe(value)));
        let cast = |target| cast(value, target, Conversion::Explicit, arena);
        Ok(ConvertedArgument::Value(match (self.kind, value) {
            (ParameterKind::LooseNumber | ParameterKind::Number, _) if value.is_numeric() => value,
            (ParameterKind::LooseNumber, _) | (ParameterKind::Geometry, Value::Null) => {
                return Ok(ConvertedArgument::DeferredNull);
            }
            (_, Value::Null) => return Ok(ConvertedArgument::Result(Value::Null)),
            (ParameterKind::Any | ParameterKind::Geometry, _)
            | (ParameterKind::String, Value::String(_))
            | (ParameterKind::Integer, Value::Integer(_))
            | (ParameterKind::Timestamp | ParameterKind::LooseTimestamp, Value::Timestamp(_)) => {
                value
            }
            (ParameterKind::Text, _) => Value::String(text::of(value, arena)),
            (ParameterKind::Long, _) => cast(&Type::Long)?,
            (ParameterKind::Timestamp, _) => cast(&TIMESTAMP)?,
            (ParameterKind::LooseTimestamp, _) => {
                return Ok(cast(&TIMESTAMP)
                    .map_or(ConvertedArgument::Result(Value::Null), ConvertedArgument::Value));
            }
            (ParameterKind::String, _) => return Err(refuse("a STRING")),
            (ParameterKind::Integer, _) => return Err(refuse("an INTEGER")),
            (ParameterKind::Number, _) => return Err(refuse("a number")),
        }))
    }
}

/// The text of a [`ParameterKind::Text`] or [`ParameterKind::String`] argument; empty if it was left out.
pub(super) fn string(value: Value<'_>) -> &str {
    value.as_str().unwrap_or_default()
}

/// The value of a numeric argument; zero if it was left out.
pub(super) fn double(value: Value<'_>) -> f64 {
    value.as_f64().unwrap_or(0.0)
}
