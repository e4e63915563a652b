//! Driver plans: what a client must do to the partial results of a cluster's partitions or shards.
//!
//! A plan is a chain. At the bottom, rows are received, and merged if they come sorted. Each step
//! above is [decoded](decode) into one of our own queries, over the rows of the step below.

mod decode;
mod fetch;
mod merge;

use foldhash::HashSet;

pub(super) use fetch::Fetcher;
use merge::SortScope;

use crate::backend::{RecordAdapter, first_field};
use crate::check::{Checked, CheckedStatement, Op, TypedExpr};
use crate::error::Result;
use crate::exec::{EachRow, ExecContext, ExternalRows, run_on_external_rows};
use crate::functions::Aggregate;
use crate::plan::QueryPlan;
use crate::value::ordered::{self, Direction};
use crate::value::{Field, Type, Value};

/// The default plan passes the rows on as they come.
#[derive(Debug, Default)]
pub(super) struct DriverPlan {
    receive: Option<Receive>,
    /// From the bottom up.
    steps: Vec<DriverStep>,
    /// The names of the variables that [`Op::Parameter`] stands for.
    pub variables: Vec<String>,
    /// The types of the received columns, as far as they are known and matter.
    types: Vec<Field>,
}

/// How rows come from the cluster.
#[derive(Debug, Default)]
struct Receive {
    /// Whether the rows are sorted within each partition or each shard, if at all.
    sorted_within: Option<SortScope>,
    order: Vec<(String, Direction)>,
    /// If an index may find a row twice, the columns that tell rows apart.
    key: Vec<String>,
}

#[derive(Debug)]
struct DriverStep {
    query: QueryPlan<ExternalRows>,
    /// Whether the query's one column is the whole of the row that it yields.
    keeps_rows: bool,
}

impl DriverPlan {
    pub fn is_empty(&self) -> bool {
        self.receive.is_none()
    }

    /// Whether it puts rows in order.
    pub fn sorts(&self) -> bool {
        self.receive.iter().any(|receive| !receive.order.is_empty())
            || self.steps.iter().any(|step| !step.query.order.is_empty())
    }

    /// Infers the types of the received columns from the result's `columns` and from the sort and
    /// group keys in `checked`. An ENUM arrives as a string, and would otherwise sort as one.
    pub fn infer_types(&mut self, columns: &[Field], checked: Option<Checked>) {
        let select = match checked.as_ref().map(|checked| &checked.statement) {
            Some(CheckedStatement::Select(select)) => Some(select),
            _ => None,
        };
        let order: Vec<_> = select.iter().flat_map(|it| &it.order).map(|(key, _)| key).collect();
        let grouping = select.and_then(|select| select.grouping.as_ref());
        let mut types = if self.is_empty() { Vec::new() } else { columns.to_vec() };
        for step in self.steps.iter().rev() {
            types = step.input_types(types);
            let names = step.query.order.iter().filter_map(|(key, _)| column_of(key));
            types.extend(enum_keys(names, order.iter().copied()));
        }
        let merged = self.receive.iter().flat_map(|it| &it.order).map(|(name, _)| name.as_str());
        types.extend(enum_keys(merged, grouping.map_or(order, |it| it.keys.iter().collect())));
        types.retain(|field| field.ty != Type::Any);
        self.types = types;
    }

    /// Gives each row of the result to `each`.
    pub fn run(
        &self,
        fetcher: &mut Fetcher<'_>,
        run: ExecContext<'_>,
        each: EachRow<'_>,
    ) -> Result<()> {
        let budget = run.budget.shared_by(self.steps.len());
        fetcher.types.clone_from(&self.types);
        self.run_steps(&self.steps, fetcher, ExecContext { budget: &budget, ..run }, each)
    }

    fn run_steps(
        &self,
        steps: &[DriverStep],
        fetcher: &mut Fetcher<'_>,
        run: ExecContext<'_>,
        each: EachRow<'_>,
    ) -> Result<()> {
        let Some((step, below)) = steps.split_last() else {
            return self.receive.as_ref().unwrap_or(&Receive::default()).run(fetcher, each);
        };
        let mut pass_on =
            |row: Value<'_>| each(if step.keeps_rows { first_field(row) } else { row });
        let mut feed = |each: EachRow<'_>| self.run_steps(below, fetcher, run, each);
        run_on_external_rows(&step.query, &mut feed, run, &mut RecordAdapter::new(&mut pass_on))
            .map(drop)
    }
}

impl Receive {
    fn run(&self, fetcher: &mut Fetcher<'_>, each: EachRow<'_>) -> Result<()> {
        let mut seen = HashSet::default();
        let mut once = |row: Value<'_>| {
            let mut key = Vec::new();
            self.key
                .iter()
                .filter_map(|name| row.field(name))
                .for_each(|it| ordered::write(it, &mut key));
            if self.key.is_empty() || seen.insert(key) { each(row) } else { Ok(()) }
        };
        match self.sorted_within {
            Some(unit) => merge::merge(fetcher, unit, &self.order, &mut once),
            None => fetcher.all(&mut once),
        }
    }
}

impl DriverStep {
    /// The types of the columns that reach its result, whose types are `output`, unchanged.
    fn input_types(&self, output: Vec<Field>) -> Vec<Field> {
        let projection = &self.query.projection;
        if self.keeps_rows {
            return match projection.values.first().and_then(column_of) {
                Some(name) => vec![Field::new(name, Type::Record(output.into()))],
                None => output,
            };
        }
        let passed =
            projection.fields.iter().zip(&projection.values).filter_map(|(field, value)| {
                let ty = &output.iter().find(|it| it.name == field.name)?.ty;
                Some(Field::new(column_of(self.origin(value)?)?, ty.clone()))
            });
        passed.collect()
    }

    /// The expression over the input whose type `value` has.
    fn origin<'e>(&'e self, value: &'e TypedExpr) -> Option<&'e TypedExpr> {
        let (Some(grouping), Op::Slot(slot)) = (&self.query.grouping, &value.op) else {
            return Some(value);
        };
        let Some(aggregate) = slot.checked_sub(grouping.keys.len()) else {
            return grouping.keys.get(*slot);
        };
        match grouping.aggregates.get(aggregate)? {
            (Aggregate::Min | Aggregate::Max, argument, _) => argument.as_ref(),
            _ => None,
        }
    }
}

/// The name of the input's column that `expr` is, if it is one.
fn column_of(expr: &TypedExpr) -> Option<&str> {
    match (&expr.op, expr.args.as_slice()) {
        (Op::Field(name), [row]) if row.op == Op::Slot(0) => Some(name),
        _ => None,
    }
}

fn enum_keys<'k>(
    names: impl Iterator<Item = &'k str>,
    keys: impl IntoIterator<Item = &'k TypedExpr>,
) -> impl Iterator<Item = Field> {
    let typed = names.zip(keys).filter(|(_, key)| matches!(key.ty.item, Type::Enum(_)));
    typed.map(|(name, key)| Field::new(name, key.ty.item.clone()))
}
