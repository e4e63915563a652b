//! Reads the bytes of a driver plan.
//!
//! A plan is a tree of operators, written depth first. Each starts with a byte for its kind, or
//! 0xff for none, and six numbers: two that only Oracle's drivers need, then the line and the
//! column where it starts and ends in the statement. Numbers are big-endian; counts and strings
//! are packed as in NSON, with -1 for none.

use super::super::refusal::span_at;
use super::{DriverPlan, DriverStep, Receive, SortScope};
use crate::check::{Grouping, Op, Projection, TypedExpr};
use crate::error::{Error, Result, Span};
use crate::exec::ExternalRows;
use crate::functions::{self, Aggregate};
use crate::limits;
use crate::plan::QueryPlan;
use crate::value::arithmetic::Operator;
use crate::value::ordered::Direction;
use crate::value::{Field, OwnedValue, Type, Value};
use crate::wire::Wire;
use crate::wire::read::{self, Nson, malformed};

/// The kinds of operators.
mod kind {
    pub const CONSTANT: u8 = 0;
    pub const ROW: u8 = 1;
    pub const VARIABLE: u8 = 2;
    pub const ARITHMETIC: u8 = 8;
    pub const FIELD: u8 = 11;
    pub const SELECT: u8 = 14;
    pub const SIZE: u8 = 15;
    pub const RECEIVE: u8 = 17;
    pub const SUM: u8 = 39;
    pub const EXTREME: u8 = 41;
    pub const OLD_SORT: u8 = 47;
    pub const GROUP: u8 = 65;
    pub const SORT: u8 = 66;
    pub const COLLECT: u8 = 78;
    pub const NONE: u8 = 0xff;
}

impl DriverPlan {
    /// The plan in `bytes`, which is that of the statement `sql`.
    pub fn decode(bytes: &[u8], sql: &str) -> Result<DriverPlan> {
        let mut decoder = PlanDecoder { bytes, sql, depth: 0, plan: DriverPlan::default() };
        if bytes.first().is_some_and(|kind| *kind != kind::NONE) {
            decoder.step()?;
        }
        Ok(decoder.plan)
    }
}

struct PlanDecoder<'d> {
    bytes: &'d [u8],
    sql: &'d str,
    depth: usize,
    plan: DriverPlan,
}

impl PlanDecoder<'_> {
    /// Reads one operator with `body`, which is given its kind and its position in the statement.
    fn operator<T>(
        &mut self,
        body: impl FnOnce(&mut Self, u8, (usize, usize)) -> Result<T>,
    ) -> Result<Option<T>> {
        let [kind] = read::fixed(&mut self.bytes)?;
        if kind == kind::NONE {
            return Ok(None);
        }
        self.depth += 1;
        if self.depth > limits::EXPRESSION_DEPTH {
            return Err(malformed("its plan is nested too deeply"));
        }
        read::take(8, &mut self.bytes)?;
        let position = (self.number()?.unwrap_or(0), self.number()?.unwrap_or(0));
        read::take(8, &mut self.bytes)?;
        let result = body(self, kind, position)?;
        self.depth -= 1;
        Ok(Some(result))
    }

    /// Reads an operator that yields rows, and those below it.
    fn step(&mut self) -> Result<()> {
        let read = self.operator(|this, kind, position| {
            let step = match kind {
                kind::RECEIVE => return this.receive(),
                kind::SELECT => this.select()?,
                kind::GROUP => this.group()?,
                kind::SORT | kind::OLD_SORT => this.sort(kind, span_at(this.sql, position))?,
                _ => return Err(unknown("operator", kind.into())),
            };
            this.plan.steps.push(step);
            Ok(())
        });
        read?.ok_or_else(incomplete)
    }

    fn receive(&mut self) -> Result<()> {
        let unit = match self.code()? {
            0 => None,
            1 => Some(SortScope::Partition),
            2 => Some(SortScope::Shard),
            code => return Err(unknown("distribution", code)),
        };
        let (order, key) = (self.order()?, self.list(Self::text)?);
        let sorted_within = unit.filter(|_| !order.is_empty());
        self.plan.receive = Some(Receive { sorted_within, order, key });
        Ok(())
    }

    fn select(&mut self) -> Result<DriverStep> {
        let (names, keys) = (self.list(Self::text)?, self.number()?);
        self.text()?;
        let keeps_rows = self.flag()?;
        let mut values = self.list(Self::expr)?;
        self.step()?;
        let (offset, limit) = (self.optional_expr()?, self.optional_expr()?);
        let mut step = match keys {
            _ if names.len() != values.len() => return Err(incomplete()),
            Some(keys) => {
                let aggregates = values.split_off(keys.min(values.len()));
                DriverStep::grouping(names, values, aggregates)?
            }
            None => DriverStep { keeps_rows, ..DriverStep::projecting(names, values) },
        };
        step.query =
            QueryPlan { pipeline: ExternalRows { is_ordered: true }, offset, limit, ..step.query };
        Ok(step)
    }

    fn group(&mut self) -> Result<DriverStep> {
        self.step()?;
        let (keys, names) = (self.number()?.unwrap_or(0), self.list(Self::text)?);
        let mut columns: Vec<_> = names.iter().map(|name| column(name)).collect();
        let aggregated = columns.split_off(keys.min(columns.len())).into_iter();
        let aggregates = aggregated.map(|it| Ok(aggregate(self.aggregate()?, it)));
        let aggregates = aggregates.collect::<Result<_>>()?;
        // The other two flags are about a driver's memory accounting.
        let [is_distinct, _, _] = read::fixed(&mut self.bytes)?;
        if is_distinct == 0 {
            return DriverStep::grouping(names, columns, aggregates);
        }
        let mut step = DriverStep::projecting(names, columns);
        step.query.distinct = true;
        Ok(step)
    }

    fn sort(&mut self, kind: u8, span: Span) -> Result<DriverStep> {
        self.step()?;
        let mut step = DriverStep::keeping_rows();
        let key = |(name, direction): (String, _)| (TypedExpr { span, ..column(&name) }, direction);
        step.query.order = self.order()?.into_iter().map(key).collect();
        read::take((kind == kind::SORT).into(), &mut self.bytes)?;
        Ok(step)
    }

    fn order(&mut self) -> Result<Vec<(String, Direction)>> {
        let names = self.list(Self::text)?;
        let directions = self
            .list(|this| Ok(Direction { descending: this.flag()?, nulls_first: this.flag()? }))?;
        Ok(names.into_iter().zip(directions).collect())
    }

    fn expr(&mut self) -> Result<TypedExpr> {
        self.optional_expr()?.ok_or_else(incomplete)
    }

    fn optional_expr(&mut self) -> Result<Option<TypedExpr>> {
        self.operator(|this, kind, position| {
            let expr = this.expr_of(kind)?;
            // Finding a position takes a pass over the statement, and a field cannot fail.
            Ok(match kind {
                kind::ROW | kind::FIELD => expr,
                _ => TypedExpr { span: span_at(this.sql, position), ..expr },
            })
        })
    }

    fn expr_of(&mut self, kind: u8) -> Result<TypedExpr> {
        Ok(match kind {
            kind::CONSTANT => {
                node(Op::Constant(OwnedValue::read(Nson::take(&mut self.bytes)?)?), vec![])
            }
            kind::ROW => self.text().map(|_| row())?,
            kind::VARIABLE => self.variable()?,
            kind::FIELD => {
                let input = self.expr()?;
                node(Op::Field(self.text()?.into()), vec![input])
            }
            kind::ARITHMETIC => self.arithmetic()?,
            kind::SIZE => {
                let size =
                    functions::find("size").ok_or_else(|| unknown("operator", kind.into()))?;
                node(Op::Call(size), vec![self.expr()?])
            }
            kind::SUM => aggregate(Aggregate::Sum, self.expr()?),
            kind::EXTREME => aggregate(self.aggregate()?, self.expr()?),
            kind::COLLECT if self.flag()? => aggregate(Aggregate::CollectDistinct, self.expr()?),
            kind::COLLECT => aggregate(Aggregate::Collect, self.expr()?),
            _ => return Err(unknown("operator", kind.into())),
        })
    }

    fn variable(&mut self) -> Result<TypedExpr> {
        let (name, number) = (self.text()?, self.number()?.unwrap_or(0));
        let is_positional = name.starts_with("$$");
        let name = if is_positional { (number + 1).to_string() } else { name.replace('$', "") };
        self.plan.variables.push(name);
        Ok(node(Op::Parameter(self.plan.variables.len() - 1), vec![]))
    }

    /// Each operand has an operator before it, the first too.
    fn arithmetic(&mut self) -> Result<TypedExpr> {
        self.code()?;
        let mut operands = self.list(Self::expr)?;
        let operators = self.text()?.into_bytes().into_iter().map(|symbol| match symbol {
            b'+' => Ok(Operator::Add),
            b'-' => Ok(Operator::Subtract),
            b'*' => Ok(Operator::Multiply),
            b'/' => Ok(Operator::Divide),
            b'd' => Ok(Operator::RealDivide),
            _ => Err(unknown("arithmetic", symbol.into())),
        });
        let mut operators = operators.collect::<Result<Vec<_>>>()?;
        let constant = |number| TypedExpr::constant(Value::Integer(number), Span::default());
        match operators.first().filter(|_| operators.len() == operands.len()) {
            None => return Err(incomplete()),
            Some(Operator::Add | Operator::Multiply) => drop(operators.remove(0)),
            Some(Operator::Subtract) => operands.insert(0, constant(0)),
            Some(_) => operands.insert(0, constant(1)),
        }
        Ok(node(Op::Arithmetic(operators), operands))
    }

    fn aggregate(&mut self) -> Result<Aggregate> {
        Ok(match self.code()? {
            42 => Aggregate::CountRows,
            43 => Aggregate::Count,
            44 => Aggregate::CountNumbers,
            45 => Aggregate::Sum,
            47 => Aggregate::Min,
            48 => Aggregate::Max,
            91 => Aggregate::Collect,
            92 => Aggregate::CollectDistinct,
            code => return Err(unknown("aggregate", code)),
        })
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..read::packed(&mut self.bytes)?).map(|_| item(self)).collect()
    }

    fn text(&mut self) -> Result<String> {
        Ok(read::text(&mut self.bytes)?.unwrap_or_default().to_owned())
    }

    fn flag(&mut self) -> Result<bool> {
        read::fixed(&mut self.bytes).map(|[byte]| byte != 0)
    }

    fn code(&mut self) -> Result<i16> {
        read::fixed(&mut self.bytes).map(i16::from_be_bytes)
    }

    /// A negative number means none.
    fn number(&mut self) -> Result<Option<usize>> {
        read::fixed(&mut self.bytes).map(|bytes| i32::from_be_bytes(bytes).try_into().ok())
    }
}

impl DriverStep {
    fn projecting(names: Vec<String>, values: Vec<TypedExpr>) -> DriverStep {
        let fields = names.into_iter().map(|name| Field::new(name, Type::Any)).collect();
        let query = QueryPlan {
            needs_one_value: false,
            counters: None,
            pipeline: ExternalRows { is_ordered: false },
            grouping: None,
            projection: Projection { fields, values },
            order: Vec::new(),
            distinct: false,
            limit: None,
            offset: None,
        };
        DriverStep { query, keeps_rows: false }
    }

    fn keeping_rows() -> DriverStep {
        DriverStep { keeps_rows: true, ..DriverStep::projecting(vec![String::new()], vec![row()]) }
    }

    fn grouping(
        names: Vec<String>,
        keys: Vec<TypedExpr>,
        aggregates: Vec<TypedExpr>,
    ) -> Result<DriverStep> {
        let aggregates = aggregates.into_iter().map(|mut call| match call.op {
            Op::Aggregate(aggregate) => Ok((aggregate, call.args.pop(), call.span)),
            _ => Err(incomplete()),
        });
        let slots = (0..names.len()).map(|slot| node(Op::Slot(slot), vec![])).collect();
        let mut step = DriverStep::projecting(names, slots);
        step.query.grouping =
            Some(Grouping { keys, aggregates: aggregates.collect::<Result<_>>()? });
        Ok(step)
    }
}

fn node(op: Op, args: Vec<TypedExpr>) -> TypedExpr {
    TypedExpr::new(op, args, Type::Any.optional(), Span::default())
}

fn row() -> TypedExpr {
    node(Op::Slot(0), vec![])
}

fn column(name: &str) -> TypedExpr {
    node(Op::Field(name.into()), vec![row()])
}

/// The input of a collect arrives as partial arrays, which are concatenated.
fn aggregate(aggregate: Aggregate, input: TypedExpr) -> TypedExpr {
    let input = match aggregate {
        Aggregate::Collect | Aggregate::CollectDistinct => {
            node(Op::Filter { per_element: false }, vec![input])
        }
        _ => input,
    };
    node(Op::Aggregate(aggregate), vec![input])
}

fn incomplete() -> Error {
    malformed("its plan lacks a part")
}

fn unknown(what: &str, code: i16) -> Error {
    Error::invalid(format!(
        "the cluster's plan for this query has an unknown {what}, number {code}"
    ))
}
