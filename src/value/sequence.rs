//! Sequences: every expression yields zero or more items.

use std::fmt;

use bumpalo::collections::Vec as ArenaVec;

use super::{Arena, Type, Value};

/// The result of an expression. The usual case, at most one item, allocates nothing.
#[derive(Clone, Copy, Debug)]
pub enum Items<'a> {
    /// One item, or none if it is [`Value::Empty`].
    One(Value<'a>),
    /// Two or more items.
    Many(&'a [Value<'a>]),
}

impl<'a> Items<'a> {
    /// No items.
    pub const EMPTY: Items<'static> = Items::One(Value::Empty);

    /// The items in order.
    #[inline]
    pub fn as_slice(&self) -> &[Value<'a>] {
        match self {
            Items::One(Value::Empty) => &[],
            Items::One(item) => std::slice::from_ref(item),
            Items::Many(items) => items,
        }
    }
}

impl<'a> From<Value<'a>> for Items<'a> {
    #[inline]
    fn from(value: Value<'a>) -> Self {
        Items::One(value)
    }
}

/// Gathers [`Items`], going to the arena only for a second one.
#[derive(Debug)]
pub struct ItemsBuilder<'a> {
    first: Value<'a>,
    all: ArenaVec<'a, Value<'a>>,
}

impl<'a> ItemsBuilder<'a> {
    /// A builder with no items yet.
    #[inline]
    pub fn new(arena: &'a Arena) -> Self {
        ItemsBuilder { first: Value::Empty, all: ArenaVec::new_in(arena) }
    }

    /// Adds `item`, unless it is [`Value::Empty`].
    #[inline]
    pub fn push(&mut self, item: Value<'a>) {
        if matches!(self.first, Value::Empty) {
            self.first = item;
        } else if !matches!(item, Value::Empty) {
            if self.all.is_empty() {
                self.all.reserve(4);
                self.all.push(self.first);
            }
            self.all.push(item);
        }
    }

    /// Adds every one of `items`.
    pub fn extend(&mut self, items: Items<'a>) {
        items.as_slice().iter().for_each(|item| self.push(*item));
    }

    /// The items gathered.
    #[inline]
    pub fn finish(self) -> Items<'a> {
        if self.all.is_empty() {
            Items::One(self.first)
        } else {
            Items::Many(self.all.into_bump_slice())
        }
    }
}

/// How many items a sequence may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    /// Exactly one.
    One,
    /// None or one: `?`.
    Optional,
    /// One or more: `+`.
    AtLeastOne,
    /// Any number: `*`.
    Any,
}

impl Quantity {
    /// The quantity with these two properties.
    pub fn new(may_be_empty: bool, may_be_many: bool) -> Self {
        match (may_be_empty, may_be_many) {
            (false, false) => Quantity::One,
            (true, false) => Quantity::Optional,
            (false, true) => Quantity::AtLeastOne,
            (true, true) => Quantity::Any,
        }
    }

    /// Whether no items are allowed.
    pub fn may_be_empty(self) -> bool {
        matches!(self, Quantity::Optional | Quantity::Any)
    }

    /// Whether several items are allowed.
    pub fn may_be_many(self) -> bool {
        matches!(self, Quantity::AtLeastOne | Quantity::Any)
    }

    /// Whether `count` items are allowed.
    pub fn allows(self, count: usize) -> bool {
        (count > 0 || self.may_be_empty()) && (count < 2 || self.may_be_many())
    }

    /// The quantity that allows whatever either does.
    #[must_use]
    pub fn union(self, other: Quantity) -> Self {
        Quantity::new(
            self.may_be_empty() || other.may_be_empty(),
            self.may_be_many() || other.may_be_many(),
        )
    }
}

/// The static type of an expression. Any item may also be SQL NULL.
#[derive(Clone, Debug, PartialEq)]
pub struct SequenceType {
    /// The type of each item.
    pub item: Type,
    /// How many there may be.
    pub quantity: Quantity,
}

impl Type {
    /// Exactly one item of this type.
    pub(crate) fn one(self) -> SequenceType {
        self.times(Quantity::One)
    }

    /// At most one item of this type.
    pub(crate) fn optional(self) -> SequenceType {
        self.times(Quantity::Optional)
    }

    /// A sequence of this type.
    pub(crate) fn times(self, quantity: Quantity) -> SequenceType {
        SequenceType { item: self, quantity }
    }
}

impl fmt::Display for SequenceType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = match self.quantity {
            Quantity::One => "",
            Quantity::Optional => "?",
            Quantity::AtLeastOne => "+",
            Quantity::Any => "*",
        };
        write!(f, "{}{mark}", self.item)
    }
}
