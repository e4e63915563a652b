//! Evaluation of checked expressions directly on stored rows.
//!
//! Nothing here touches storage. What is computed goes to an arena that the caller resets from
//! row to row.

mod construct;
mod draft;
mod edit;
mod index_keys;
mod invariants;
mod path;
mod predicate;
mod row;

use bumpalo::collections::Vec as ArenaVec;

pub use construct::normal_uuid;
pub use edit::with_field;
pub use index_keys::{check_arithmetic, index_entries};
pub use invariants::{Invariants, RowInvariants};
pub use row::{facts, stored_values, whole_row};

use crate::cancel::Canceller;
use crate::check::{Op, TypedExpr};
use crate::codec::Row;
use crate::error::{Error, ErrorKind, Result};
use crate::functions::{Body, CallContext, Function};
use crate::limits;
use crate::schema::{Column, Place};
use crate::value::{Arena, Arithmetic, Items, ItemsBuilder, Value, arithmetic};

/// What an expression can read.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// The parameters. One that failed to compute fails whatever reads it.
    pub parameters: &'a [Result<Items<'a>>],
    /// The time of the statement, in milliseconds since 1970.
    pub now: i64,
    /// How numbers are rounded, and whether they wrap.
    pub arithmetic: Arithmetic,
    /// Stops long evaluations.
    pub canceller: &'a Canceller,
    /// The current row of each source; `None` where an outer join found none.
    pub rows: &'a [Option<Row<'a>>],
    /// The values of [`Op::Slot`].
    pub slots: &'a [Value<'a>],
    /// The values of [`Op::Invariant`].
    pub invariants: Option<&'a dyn Invariants>,
}

impl<'a> Scope<'a> {
    /// The scope that has no rows yet.
    #[inline]
    pub fn new(
        parameters: &'a [Result<Items<'a>>],
        now: i64,
        arithmetic: Arithmetic,
        canceller: &'a Canceller,
    ) -> Self {
        Scope { parameters, now, arithmetic, canceller, rows: &[], slots: &[], invariants: None }
    }

    /// This scope with `row` as the row of `source`.
    #[inline]
    pub fn with_row(self, source: usize, row: Row<'a>, arena: &'a Arena) -> Self {
        let pick = |at| if at == source { Some(row) } else { self.rows.get(at).copied().flatten() };
        Scope { rows: arena.alloc_slice_fill_with(self.rows.len().max(source + 1), pick), ..self }
    }

    /// This scope with `value` in the next slot.
    #[inline]
    pub fn with_slot(self, value: Value<'a>, arena: &'a Arena) -> Self {
        let pick = |at| self.slots.get(at).copied().unwrap_or(value);
        Scope { slots: arena.alloc_slice_fill_with(self.slots.len() + 1, pick), ..self }
    }

    #[inline]
    fn row(&self, source: usize) -> Option<Row<'a>> {
        self.rows.get(source).copied().flatten()
    }
}

/// Evaluates expressions in one scope.
pub struct Evaluator<'a> {
    /// What expressions read.
    pub scope: Scope<'a>,
    /// Where results are kept.
    pub arena: &'a Arena,
    /// The values of [`Op::Variable`].
    variables: ArenaVec<'a, Variable<'a>>,
    /// How often variables have been bound.
    bindings: u64,
    /// The values of [`Op::Memo`], each with the binding for which it holds.
    memos: ArenaVec<'a, Option<(u64, Items<'a>)>>,
    /// The slots of the row that an [`Action::Batch`](crate::check::Action::Batch) is editing.
    drafts: Option<Box<[draft::Draft<'a>]>>,
}

#[derive(Clone, Copy)]
struct Variable<'a> {
    value: Value<'a>,
    /// A serial number, unique to this binding.
    binding: u64,
}

impl<'a> Evaluator<'a> {
    /// An evaluator that keeps its results in `arena`.
    #[inline]
    pub fn new(scope: Scope<'a>, arena: &'a Arena) -> Self {
        let (variables, memos) = (ArenaVec::new_in(arena), ArenaVec::new_in(arena));
        Evaluator { scope, arena, variables, bindings: 0, memos, drafts: None }
    }

    /// The items that `expr` yields.
    #[inline(always)]
    pub fn items(&mut self, expr: &'a TypedExpr) -> Result<Items<'a>> {
        match &expr.op {
            Op::Column(source, column) => self.column(*source, column),
            Op::Parameter(position) => {
                self.scope.parameters.get(*position).cloned().unwrap_or(Ok(Items::EMPTY))
            }
            _ => self.compute(expr).map_err(|error| error.at(expr.span)),
        }
    }

    #[inline(never)]
    fn column(&self, source: usize, column: &'a Column) -> Result<Items<'a>> {
        match self.scope.row(source) {
            Some(row) => Ok(Items::One(row.column(column, self.arena)?)),
            None => Ok(Value::Null.into()),
        }
    }

    /// The encoding of what `expr` yields, if it is a column whose bytes can simply be copied.
    #[inline(always)]
    pub fn encoded(&self, expr: &TypedExpr) -> Option<&'a [u8]> {
        let Op::Column(source, column) = &expr.op else { return None };
        let Place::Stored(slot) = column.place else { return None };
        self.scope.row(*source)?.encoded_slot(slot)
    }

    /// The one item that `expr` yields, or [`Value::Empty`]. Several are an error.
    #[inline(always)]
    pub fn item(&mut self, expr: &'a TypedExpr) -> Result<Value<'a>> {
        match self.items(expr)? {
            Items::One(item) => Ok(item),
            Items::Many(items) => Err(too_many(items.len()).at(expr.span)),
        }
    }

    fn compute(&mut self, expr: &'a TypedExpr) -> Result<Items<'a>> {
        let args = expr.args.as_slice();
        let value = match (&expr.op, args) {
            (Op::Field(name), [input]) => return self.field(input, name),
            (op, [input, ..]) if op.is_step() => return self.step(input, expr),
            (Op::Constant(value), _) => value.get(),
            (Op::Slot(slot), _) => self.scope.slots.get(*slot).copied().unwrap_or(Value::Null),
            (Op::Variable(at), _) => self.variables.get(*at).map_or(Value::Null, |it| it.value),
            (Op::Gather, [operand]) => self.gather(operand)?,
            (Op::Call(function), _) => return self.call(function, args),
            (Op::Arithmetic(operators), _) => self.arithmetic(operators, args)?,
            (Op::Negate, [operand]) => {
                arithmetic::negate(self.item(operand)?, self.scope.arithmetic, self.arena)?
            }
            (Op::Transform, [input, body]) => return self.transform(input, body),
            (Op::Case, _) => return self.case(args),
            (Op::Cast(ty), [operand]) => return self.cast(operand, ty),
            (Op::Promote, [operand]) => return self.promote(operand, &expr.ty.item),
            (Op::Guard(guard), [operand]) => return self.guard(operand, guard),
            (Op::Comparand(reading), [operand]) => return self.comparand(operand, reading),
            (Op::Array, _) => self.array(args)?,
            (Op::Map, _) => self.map(args)?,
            (Op::Sorted(width), _) => return self.sorted(args, *width),
            (Op::Directory, [input]) => return self.directory(input),
            (Op::Drafted, [path]) => return self.drafted(path),
            (Op::Memo { id, variables }, [operand]) => return self.memo(*id, *variables, operand),
            (Op::Invariant { depth, position }, _) => {
                return self.scope.invariant(*depth, *position);
            }
            (Op::Row(..) | Op::RowProperty(..) | Op::IndexSize(..), _) => self.of_row(&expr.op)?,
            _ => self.truth(expr)?.map_or(Value::Null, Value::Boolean),
        };
        Ok(value.into())
    }

    /// Runs `evaluate` with further context variables in scope.
    #[inline]
    fn with_variables<T, const N: usize>(
        &mut self,
        variables: [Value<'a>; N],
        evaluate: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.check_work()?;
        let outer = self.variables.len();
        self.bindings += 1;
        let binding = self.bindings;
        self.variables.extend_from_slice_copy(&variables.map(|value| Variable { value, binding }));
        let result = evaluate(self);
        self.variables.truncate(outer);
        result
    }

    /// Checks for cancellation and the memory limit. Every loop over a user's values calls this, as
    /// nested steps can multiply the work on one row without bound.
    #[inline]
    fn check_work(&self) -> Result<()> {
        self.scope.canceller.check()?;
        if self.arena.allocated_bytes() > limits::BYTES_PER_ROW {
            return Err(too_much_memory());
        }
        Ok(())
    }

    fn call(&mut self, function: &Function, args: &'a [TypedExpr]) -> Result<Items<'a>> {
        let arguments =
            self.arena.alloc_slice_try_fill_with(args.len(), |at| self.items(&args[at]))?;
        // Arguments can share items, so the result can be far larger than the memory now in use.
        if args.len() > 1 && matches!(function.body, Body::Sequence(_)) {
            let items: usize = arguments.iter().map(|it| it.as_slice().len()).sum();
            if items * size_of::<Value<'_>>() > limits::BYTES_PER_ROW {
                return Err(too_much_memory());
            }
        }
        self.check_work()?;
        function.call(arguments, &self.context())
    }

    /// What a function is called with.
    pub fn context(&self) -> CallContext<'a> {
        CallContext {
            arena: self.arena,
            now_millis: self.scope.now,
            arithmetic: self.scope.arithmetic,
            canceller: Some(self.scope.canceller),
        }
    }

    fn arithmetic(
        &mut self,
        operators: &[arithmetic::Operator],
        args: &'a [TypedExpr],
    ) -> Result<Value<'a>> {
        // The first operand that is NULL or empty is the result, and later ones are not evaluated.
        let settles = |operand: Value<'_>| matches!(operand, Value::Null | Value::Empty);
        if let ([operator], [left, right]) = (operators, args) {
            let left = self.item(left)?;
            return if settles(left) {
                Ok(left)
            } else {
                let right = self.item(right)?;
                arithmetic::apply(*operator, left, right, self.scope.arithmetic, self.arena)
            };
        }
        let mut operands = ArenaVec::with_capacity_in(args.len(), self.arena);
        for arg in args {
            operands.push(self.item(arg)?);
            if operands.last().copied().is_some_and(settles) {
                break;
            }
        }
        arithmetic::chain(operators, &operands, self.scope.arithmetic, self.arena)
    }

    fn transform(&mut self, input: &'a TypedExpr, body: &'a TypedExpr) -> Result<Items<'a>> {
        let mut results = ItemsBuilder::new(self.arena);
        for item in self.items(input)?.as_slice() {
            results.extend(self.with_variables([*item], |this| this.items(body))?);
        }
        Ok(results.finish())
    }

    fn case(&mut self, args: &'a [TypedExpr]) -> Result<Items<'a>> {
        let (branches, otherwise) = args.as_chunks();
        for [condition, result] in branches {
            if self.holds(condition)? {
                return self.items(result);
            }
        }
        otherwise.first().map_or(Ok(Items::EMPTY), |result| self.items(result))
    }
}

#[cold]
fn too_much_memory() -> Error {
    let message = format!("one row needs more than {} MiB to compute", limits::BYTES_PER_ROW >> 20);
    Error::new(ErrorKind::Limit, message)
}

#[cold]
fn too_many(count: usize) -> Error {
    Error::invalid(format!("this yields {count} items where only one can be used"))
}
