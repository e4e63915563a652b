//! Functions on sequences, containers and JSON text.

use bumpalo::collections::Vec as ArenaVec;
use foldhash::HashSet;

use super::aggregate::{average_type, extreme_type, is_ordered, sum_type};
use super::definition::{INTEGER, LONG, ResultType, ScalarArguments};
use super::parameter::{Parameter, ParameterKind, string};
use super::{CallContext, Function};
use crate::error::{Error, Result};
use crate::value::arithmetic::{self, Operator};
use crate::value::text::describe;
use crate::value::{
    Arena, Items, ItemsBuilder, Quantity, Type, Value, compare, json, ordered, scratch,
};

const ITEMS: &[Parameter] = &[Parameter::SEQUENCE];

const SAME_ITEMS: (ResultType, Quantity) = (
    |arguments| Ok(arguments.iter().fold(Type::Empty, |ty, next| ty.union(&next.ty.item))),
    Quantity::Any,
);

const EXTREME: ResultType = |arguments| match extreme_type(arguments)? {
    Type::Empty => Err(Error::invalid("its argument can never yield an item")),
    Type::Float => Ok(Type::Double),
    ty => Ok(ty),
};

pub(super) const SEQ_CONCAT: Function = Function::sequence(
    "seq_concat(items, ...)",
    &[Parameter::SEQUENCE.repeated()],
    SAME_ITEMS,
    |arguments, context| Ok(gather(items(arguments), context.arena)),
)
.help("The items of all the arguments, in order.")
.example("[seq_concat(1, [2, 3][])]", "[1,2,3]");

pub(super) static FUNCTIONS: &[Function] = &[
    Function::scalar("size(container)", &[Parameter::single(ParameterKind::Any)], INTEGER, size)
        .help("The number of elements of an array, or of fields of a map or a record.")
        .example("size([4, 5, 6])", "3"),
    Function::scalar(
        "parse_json(text)",
        &[Parameter::exactly_one(ParameterKind::String)],
        |_| Ok(Type::Json),
        |[text, ..], context| {
            // The error's span is within the argument, not the statement.
            scratch::build_value(context.arena, |out| json::read(string(*text).as_bytes(), out))
                .map_err(|error| error.moved_to(None))
        },
    )
    .help("The JSON value that the text spells.")
    .example("parse_json('[1, null]')", "[1,null]"),
    SEQ_CONCAT,
    Function::sequence("seq_distinct(items)", ITEMS, SAME_ITEMS, distinct)
        .help("The items without repeats.")
        .example("[seq_distinct([2, 1, 2][])]", "[2,1]"),
    Function::sequence("seq_sort(items)", ITEMS, SAME_ITEMS, |arguments, context| {
        let mut sorted = ArenaVec::from_iter_in(items(arguments), context.arena);
        sorted.sort_by(|a, b| compare::order(*a, *b));
        Ok(gather(sorted.into_iter(), context.arena))
    })
    .help("The items in ascending order.")
    .example("[seq_sort([3, 1, 2][])]", "[1,2,3]"),
    Function::sequence("seq_count(items)", ITEMS, (LONG, Quantity::One), |arguments, _| {
        Ok(unless_null(arguments, || Value::Long(items(arguments).count() as i64)))
    })
    .help("The number of items; NULL if one of them is NULL.")
    .example("seq_count([4, 5, 6][])", "3"),
    Function::sequence(
        "seq_sum(items)",
        ITEMS,
        (sum_type, Quantity::Optional),
        |arguments, context| sum(arguments, context).map(Items::One),
    )
    .help("The sum of the items that are numbers.")
    .example("seq_sum([1, 'x', 2.5][])", "3.5"),
    Function::sequence("seq_avg(items)", ITEMS, (average_type, Quantity::Optional), average)
        .help("The average of the items that are numbers.")
        .example("seq_avg([1, 2][])", "1.5"),
    Function::sequence("seq_min(items)", ITEMS, (EXTREME, Quantity::Optional), |arguments, _| {
        Ok(extreme(arguments, std::cmp::Ordering::Less))
    })
    .help("The least atomic item; NULL if one of the items is NULL.")
    .example("seq_min([3, 1, 2][])", "1"),
    Function::sequence("seq_max(items)", ITEMS, (EXTREME, Quantity::Optional), |arguments, _| {
        Ok(extreme(arguments, std::cmp::Ordering::Greater))
    })
    .help("The greatest atomic item; NULL if one of the items is NULL.")
    .example("seq_max([3, 1, 2][])", "3"),
];

fn items<'a>(arguments: &[Items<'a>]) -> impl Iterator<Item = Value<'a>> {
    arguments.iter().flat_map(Items::as_slice).copied()
}

fn gather<'a>(items: impl Iterator<Item = Value<'a>>, arena: &'a Arena) -> Items<'a> {
    let mut builder = ItemsBuilder::new(arena);
    items.for_each(|item| builder.push(item));
    builder.finish()
}

/// The result if no item counts: empty for no items at all, or else NULL.
fn empty_or_null<'a>(arguments: &[Items<'a>]) -> Value<'a> {
    items(arguments).next().map_or(Value::Empty, |_| Value::Null)
}

fn unless_null<'a>(arguments: &[Items<'a>], compute: impl FnOnce() -> Value<'a>) -> Items<'a> {
    let has_null = items(arguments).any(|item| matches!(item, Value::Null));
    Items::One(if has_null { Value::Null } else { compute() })
}

fn size<'a>([container, ..]: &ScalarArguments<'a>, _: &CallContext<'a>) -> Result<Value<'a>> {
    let size = match container {
        Value::Array(array) => array.len(),
        Value::Map(fields) | Value::Record(fields) => fields.len(),
        _ => {
            let found = describe(*container);
            let error =
                Error::invalid(format!("it needs an array, a map or a record, not {found}"));
            let is_string = container.as_str().is_some();
            return Err(if is_string { error.with_hint("use length for a string") } else { error });
        }
    };
    Ok(Value::Integer(size as i32))
}

fn distinct<'a>(arguments: &[Items<'a>], context: &CallContext<'a>) -> Result<Items<'a>> {
    let mut seen = HashSet::default();
    let firsts = items(arguments).filter(|item| {
        seen.insert(scratch::with_bytes(|key| {
            ordered::write(*item, key);
            &*context.arena.alloc_slice_copy(key)
        }))
    });
    Ok(gather(firsts, context.arena))
}

/// Unlike the rows of a group, a sequence has an order, so this adds and rounds item by item as
/// Oracle does.
fn sum<'a>(arguments: &[Items<'a>], context: &CallContext<'a>) -> Result<Value<'a>> {
    let mut numbers = items(arguments).filter(|item| item.is_numeric()).peekable();
    if numbers.peek().is_none() {
        return Ok(empty_or_null(arguments));
    }
    numbers.try_fold(Value::Long(0), |sum, number| {
        let term = if let Value::Float(it) = number { Value::Double(it.into()) } else { number };
        arithmetic::apply(Operator::Add, sum, term, context.arithmetic, context.arena)
    })
}

fn average<'a>(arguments: &[Items<'a>], context: &CallContext<'a>) -> Result<Items<'a>> {
    let numbers = || items(arguments).filter(|item| item.is_numeric());
    let count = numbers().count() as i64;
    // The average of LONGs is in range even where their sum is not.
    let whole_sum: Option<i128> = numbers().map(|it| it.as_i64().map(i128::from)).sum();
    let sum = match whole_sum.filter(|_| count > 0 && !context.arithmetic.is_oracle()) {
        Some(sum) => Value::Double(sum as f64),
        None => sum(arguments, context)?,
    };
    let CallContext { arithmetic, arena, .. } = *context;
    arithmetic::apply(Operator::RealDivide, sum, Value::Long(count), arithmetic, arena)
        .map(Items::One)
}

fn extreme<'a>(arguments: &[Items<'a>], wanted: std::cmp::Ordering) -> Items<'a> {
    unless_null(arguments, || {
        items(arguments)
            .filter(|item| is_ordered(*item))
            .reduce(|best, next| if compare::order(next, best) == wanted { next } else { best })
            .unwrap_or_else(|| empty_or_null(arguments))
    })
}
