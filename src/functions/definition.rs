//! What the registry holds of a function, and how a call is checked and made.

use std::fmt;

use super::parameter::{ConvertedArgument, Parameter, Presence};
use super::{Aggregate, RowProperty};
use crate::cancel::Canceller;
use crate::error::{Error, Result, Span};
use crate::value::{Arena, Arithmetic, Items, Quantity, SequenceType, Type, Value};

/// What a call may use besides its arguments.
#[derive(Clone, Copy, Debug)]
pub struct CallContext<'a> {
    /// Holds the result.
    pub arena: &'a Arena,
    /// The time at which the statement began.
    pub now_millis: i64,
    /// How numbers are rounded, and whether they wrap.
    pub arithmetic: Arithmetic,
    /// Stops a call that takes more than linear time.
    pub canceller: Option<&'a Canceller>,
}

/// What the checker knows of an argument.
#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    /// Its static type.
    pub ty: &'a SequenceType,
    /// Its value, if that is the same in every run.
    pub constant: Option<Value<'a>>,
    /// Its place in the statement.
    pub span: Span,
}

/// The arguments of a scalar function. One that was left out is [`Value::Empty`].
pub(super) type ScalarArguments<'a> = [Value<'a>; 3];
type ScalarBody = for<'a> fn(&ScalarArguments<'a>, &CallContext<'a>) -> Result<Value<'a>>;
type SequenceBody = for<'a> fn(&[Items<'a>], &CallContext<'a>) -> Result<Items<'a>>;

/// Gives the type of the result's items, or an error for a rule that the parameters cannot express.
pub(super) type ResultType = fn(&[Argument<'_>]) -> Result<Type>;

pub(super) const BOOLEAN: ResultType = |_| Ok(Type::Boolean);
pub(super) const INTEGER: ResultType = |_| Ok(Type::Integer);
pub(super) const LONG: ResultType = |_| Ok(Type::Long);
pub(super) const DOUBLE: ResultType = |_| Ok(Type::Double);
pub(super) const STRING: ResultType = |_| Ok(Type::String);

/// How a function is computed.
#[derive(Clone, Copy, Debug)]
pub enum Body {
    /// From one value for each argument, by [`Function::call`].
    Scalar(ScalarBody),
    /// From whole sequences, by [`Function::call`].
    Sequence(SequenceBody),
    /// Over the rows of a group, by an [`Accumulator`](super::Accumulator).
    Aggregate(Aggregate),
    /// From what the store knows of a row. The first argument must be a table's alias.
    RowProperty(RowProperty),
}

/// A built-in function.
pub struct Function {
    /// Its name.
    pub name: &'static str,
    /// How it is called, with optional arguments in brackets.
    pub signature: &'static str,
    /// What it does, in one line.
    pub help: &'static str,
    /// An expression that calls it. `$u` stands for a row of a table with the columns `name` and `age`.
    pub example: &'static str,
    /// The result of the example as JSON, if it is always the same.
    pub example_result: Option<&'static str>,
    /// How it is computed.
    pub body: Body,
    /// Whether equal arguments always give equal results.
    pub is_deterministic: bool,
    /// Whether Oracle lets an index hold its result.
    pub is_indexable: bool,
    /// Whether it is indexable, and the [`Arithmetic`] can change its result.
    pub follows_arithmetic: bool,
    parameters: &'static [Parameter],
    result_type: ResultType,
    /// How many items the result has, if that does not follow from the parameters.
    quantity: Option<Quantity>,
}

impl Function {
    pub(super) const fn new(
        signature: &'static str,
        parameters: &'static [Parameter],
        result_type: ResultType,
        body: Body,
    ) -> Self {
        let mut name_size = 0;
        while signature.as_bytes()[name_size] != b'(' {
            name_size += 1;
        }
        Function {
            name: signature.split_at(name_size).0,
            signature,
            help: "",
            example: "",
            example_result: None,
            body,
            is_deterministic: true,
            is_indexable: false,
            follows_arithmetic: false,
            parameters,
            result_type,
            quantity: None,
        }
    }

    pub(super) const fn scalar(
        signature: &'static str,
        parameters: &'static [Parameter],
        result_type: ResultType,
        body: ScalarBody,
    ) -> Self {
        Function::new(signature, parameters, result_type, Body::Scalar(body))
    }

    pub(super) const fn sequence(
        signature: &'static str,
        parameters: &'static [Parameter],
        (result_type, quantity): (ResultType, Quantity),
        body: SequenceBody,
    ) -> Self {
        let function = Function::new(signature, parameters, result_type, Body::Sequence(body));
        Function { quantity: Some(quantity), ..function }
    }

    pub(super) const fn help(self, help: &'static str) -> Self {
        Function { help, ..self }
    }

    pub(super) const fn example(self, example: &'static str, result: &'static str) -> Self {
        Function { example, example_result: Some(result), ..self }
    }

    pub(super) const fn varying_example(self, example: &'static str) -> Self {
        Function { example, ..self }
    }

    pub(super) const fn indexable(self) -> Self {
        Function { is_indexable: true, ..self }
    }

    pub(super) const fn following_arithmetic(self) -> Self {
        Function { follows_arithmetic: true, ..self }
    }

    pub(super) const fn nondeterministic(self) -> Self {
        Function { is_deterministic: false, ..self }
    }

    /// Refuses a call that cannot work, or gives the type of its result. An error about the number
    /// of arguments has no span.
    pub fn check(&self, arguments: &[Argument<'_>]) -> Result<SequenceType> {
        self.check_count(arguments.len())?;
        let mut may_be_empty = false;
        let parameters = self.parameters.iter().cycle();
        for (position, (argument, parameter)) in arguments.iter().zip(parameters).enumerate() {
            parameter
                .check(argument)
                .map_err(|it| self.argument_error(it, position).at(argument.span))?;
            may_be_empty |= argument.ty.quantity.may_be_empty() && parameter.passes_on_emptiness();
        }
        let item = (self.result_type)(arguments).map_err(|error| error.within(self.name))?;
        Ok(item.times(self.quantity.unwrap_or(Quantity::new(may_be_empty, false))))
    }

    /// Whether a constant at `position` is inspected at check time, and so cannot become a
    /// parameter. It may be validated, name an index, or have to match an index or another
    /// aggregate.
    pub fn inspects_constant(&self, position: usize) -> bool {
        let parameter = self.parameters.get(position).or(self.parameters.last());
        let is_matched = self.is_indexable || matches!(self.body, Body::RowProperty(_));
        is_matched && position > 0
            || matches!(self.body, Body::Aggregate(_))
            || !parameter.is_some_and(Parameter::takes_any_value)
    }

    fn check_count(&self, count: usize) -> Result<()> {
        let having = |presence| self.parameters.iter().filter(move |it| it.presence == presence);
        let least = having(Presence::Required).count();
        let most = self.parameters.len();
        let is_repeated = having(Presence::Repeated).next().is_some();
        if count >= least && (count <= most || is_repeated) {
            return Ok(());
        }
        let wanted = match (least, most) {
            (0, 0) => "no arguments".to_owned(),
            (1, 1) => "1 argument".to_owned(),
            _ if least == most => format!("{least} arguments"),
            _ => format!("{least} to {most} arguments"),
        };
        Err(Error::invalid(format!("{} takes {wanted}, not {count}", self.name))
            .with_hint(format!("write {}", self.signature)))
    }

    /// Computes a [scalar](Body::Scalar) or [sequence](Body::Sequence) function whose call has
    /// passed [`check`](Self::check).
    #[inline]
    pub fn call<'a>(
        &self,
        arguments: &[Items<'a>],
        context: &CallContext<'a>,
    ) -> Result<Items<'a>> {
        let result = match self.body {
            Body::Scalar(body) => match self.convert_argument(arguments, context.arena)? {
                Ok(values) => body(&values, context).map(Items::One),
                Err(result) => Ok(Items::One(result)),
            },
            Body::Sequence(body) => body(arguments, context),
            Body::Aggregate(_) | Body::RowProperty(_) => {
                Err(Error::invalid("it needs a table's rows"))
            }
        };
        result.map_err(|error| error.within(self.name))
    }

    /// Converts the arguments for the body, or returns the result if an argument already decides
    /// it.
    #[inline]
    fn convert_argument<'a>(
        &self,
        arguments: &[Items<'a>],
        arena: &'a Arena,
    ) -> Result<Result<ScalarArguments<'a>, Value<'a>>> {
        let mut values = [Value::Empty; 3];
        let mut has_null = false;
        let pairs = arguments.iter().zip(self.parameters);
        for (position, (value, (items, parameter))) in values.iter_mut().zip(pairs).enumerate() {
            match parameter
                .convert_argument(items, arena)
                .map_err(|error| self.argument_error(error, position))?
            {
                ConvertedArgument::Value(passed) => *value = passed,
                ConvertedArgument::Result(result) => return Ok(Err(result)),
                ConvertedArgument::DeferredNull => has_null = true,
            }
        }
        Ok(if has_null { Err(Value::Null) } else { Ok(values) })
    }

    fn argument_error(&self, error: Error, position: usize) -> Error {
        error.within(format_args!("argument {} of {}", position + 1, self.name))
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Function {}
