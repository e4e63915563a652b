//! Preparing and running statements on rows.
//!
//! The server runs the whole of a query, so it sends no plan for the SDK to finish.

use std::hash::{DefaultHasher, Hash, Hasher};

use bigdecimal::RoundingMode;

use super::Answer;
use super::cursors::{BatchSize, Continuation};
use super::operation::{Service, illegal, refuse_metadata};
use super::statements::{Source, placed};
use super::values::Adapter;
use crate::describe;
use crate::engine::{Parameters, Prepared, StatementKind};
use crate::error::Error;
use crate::value::text::excerpt;
use crate::value::{Arena, MathContext, OwnedValue, Value};
use crate::wire::request::Variable;
use crate::wire::{Bytes, QueryKind, request, response};

impl Service {
    pub fn prepare(&mut self, request: &request::Prepare) -> Answer<response::Query> {
        let namespace = self.database.namespace().map(str::to_owned);
        let source = Source { namespace: namespace.as_deref(), sql: &request.statement };
        let prepared = self.statements.prepare(source, &mut self.database)?;
        let mut response = preparation(source, prepared);
        if request.wants_schema == Some(true) {
            response.schema = Some(describe::record_json(prepared.columns())?);
        }
        if request.wants_plan == Some(true) {
            response.plan = Some(self.database.explain(source.sql)?);
        }
        Ok(response)
    }

    pub fn query(&mut self, request: &request::Query) -> Answer<response::Query> {
        refuse_metadata(request.metadata.as_deref())?;
        let Service { database, statements, cursors, .. } = self;
        let namespace = database.namespace().map(str::to_owned);
        let source = Source::of(request, namespace.as_deref())?;
        let prepared = statements.prepare(source, database)?;
        let mut response = if request.prepared.is_some() {
            Default::default()
        } else {
            preparation(source, prepared)
        };

        let is_select = prepared.kind() == StatementKind::Select;
        let size = BatchSize::new(request.limit, request.max_read_kb, is_select);
        let query = identify(source, &request.variables);
        let from =
            request.continuation.as_ref().map(|it| Continuation::read(it, query)).transpose()?;
        let mut cursor = match from.and_then(|from| cursors.take(from)) {
            Some(cursor) => cursor,
            None if from.is_some() && !is_select => {
                return Err(illegal("the statement is done, and the rest of its result is gone"));
            }
            None => {
                let arithmetic = database.options().arithmetic.rounded_to(math_context(request)?);
                database.set_arithmetic(arithmetic);
                let mut filler = cursors.filler(query, from);
                let parameters = bind(&request.variables, prepared)?;
                let ran = database.stream_prepared(prepared, &parameters, &mut filler);
                database.take_notes();
                ran.map_err(|error| placed(error, source.sql))?;
                filler.finish()?
            }
        };
        let (rows, continues) = cursor.batch(size)?;
        response.rows = Some(rows);
        response.continuation = continues.then(|| cursors.keep(cursor));
        Ok(response)
    }
}

/// The fields that tell an SDK what it has prepared.
fn preparation(source: Source<'_>, prepared: &Prepared) -> response::Query {
    let table = prepared.table().name.clone();
    response::Query {
        table: Some(table.path),
        namespace: table.namespace,
        kind: Some(match prepared.kind() {
            StatementKind::Select => QueryKind::Select,
            StatementKind::Insert => QueryKind::Insert,
            StatementKind::Update => QueryKind::Update,
            StatementKind::Delete => QueryKind::Delete,
        }),
        parallelism: Some(0),
        prepared: Some(source.handle()),
        driver_plan: Some(Bytes(vec![0xff])),
        ..Default::default()
    }
}

/// A number that tells one query, with the values of its variables, from another.
fn identify(source: Source<'_>, variables: &[Variable]) -> u64 {
    // SDKs keep variables in maps, whose order may differ from one request to the next.
    let mut variables: Vec<_> = variables.iter().map(|it| (&it.name, &it.value)).collect();
    variables.sort_by_key(|(name, _)| *name);
    let mut hasher = DefaultHasher::new();
    (source.namespace, source.sql, variables).hash(&mut hasher);
    hasher.finish()
}

fn bind(variables: &[Variable], prepared: &Prepared) -> Answer<Parameters> {
    let (arena, mut parameters) = (Arena::new(), Parameters::new());
    for variable in variables {
        let name = variable.bare_name();
        let value = variable.value.as_ref().map_or(Value::Null, OwnedValue::get);
        match prepared.variables().find(|(used, _)| *used == name) {
            Some((_, ty)) => parameters.set(name, Adapter::new(&arena).value(value, ty)?.into()),
            None if prepared.declares(&variable.name) => {}
            None => {
                let message = format!("the statement has no variable {}", excerpt(&variable.name));
                let known = prepared.variables().map(|(name, _)| Variable::spelling(name));
                return Err(Error::invalid(message).suggesting(&variable.name, known).into());
            }
        }
    }
    match prepared.variables().find(|(name, _)| !parameters.by_name().contains_key(*name)) {
        Some((name, _)) => {
            Err(illegal(format!("the variable {} has no value", Variable::spelling(name))))
        }
        None => Ok(parameters),
    }
}

fn math_context(request: &request::Query) -> Answer<MathContext> {
    use RoundingMode::{Ceiling, Down, Floor, HalfDown, HalfEven, HalfUp, Up};
    /// In the order of Java's numbers for them.
    const MODES: [RoundingMode; 7] = [Up, Down, Ceiling, Floor, HalfUp, HalfDown, HalfEven];
    let custom = || {
        let mode = MODES.get(usize::try_from(request.rounding?).ok()?)?;
        Some(MathContext::new(request.precision?.try_into().ok()?, *mode))
    };
    let context = match request.math_context {
        None | Some(0 | 1) => Some(MathContext::DECIMAL32),
        Some(2) => Some(MathContext::new(16, HalfEven)),
        Some(3) => Some(MathContext::DECIMAL128),
        Some(4) => Some(MathContext::new(0, HalfUp)),
        Some(5) => custom(),
        Some(_) => None,
    };
    context.ok_or_else(|| illegal("the math context needs a precision and a way of rounding"))
}
