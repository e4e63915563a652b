//! A plan in words: one line for each thing that happens, in order.

use super::{AccessPath, Counter, Fetch, Pipeline, Plan, QueryPlan, Stage, UnionPlan, Work};
use crate::check::{JoinedRelative, TableRef, TypedExpr};
use crate::error::Span;

/// One thing that a plan does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExplainStep {
    /// What it is, in words.
    pub text: String,
    /// The rows that it has passed on, if the plan [counts](Plan::add_counters) them here.
    pub rows: Option<u64>,
}

/// Describes the plan that was made of the statement `text`, and its reach on a cluster.
pub fn explain(plan: &Plan, text: &str) -> String {
    let lines = steps(plan, text).into_iter().map(|step| step.text);
    lines.chain([plan.reach.to_string()]).collect::<Vec<_>>().join("\n")
}

/// The steps of the plan that was made of the statement `text`.
pub fn steps(plan: &Plan, text: &str) -> Vec<ExplainStep> {
    let mut writer = ExplainWriter { text, steps: Vec::new() };
    match &plan.work {
        Work::Query(query) => writer.query(query),
        Work::Union(outer) => writer.union(outer),
        Work::Insert(trees, _) => writer.step(format!("write one row of {}", trees.table.name)),
        Work::Modify(modification) => {
            writer.pipeline(&modification.pipeline);
            let verb = if modification.update.is_some() { "update" } else { "delete" };
            let rows = writer.steps.last().and_then(|step| step.rows);
            writer.steps.push(ExplainStep { text: format!("{verb} these rows"), rows });
        }
    }
    writer.steps
}

struct ExplainWriter<'t> {
    text: &'t str,
    steps: Vec<ExplainStep>,
}

impl ExplainWriter<'_> {
    fn step(&mut self, text: String) {
        self.steps.push(ExplainStep { text, rows: None });
    }

    /// Gives the last step its count.
    fn count(&mut self, counter: Option<&Counter>) {
        if let Some(step) = self.steps.last_mut() {
            step.rows = counter.map(Counter::get);
        }
    }

    fn written(&self, span: Span) -> String {
        let text = self.text.get(span.start..span.end).unwrap_or_default();
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    fn list<'e>(&self, exprs: impl IntoIterator<Item = &'e TypedExpr>, separator: &str) -> String {
        let mut texts: Vec<_> = exprs.into_iter().map(|expr| self.written(expr.span)).collect();
        // BETWEEN is two conditions.
        texts.dedup();
        texts.join(separator)
    }

    fn value(&self, value: &TypedExpr) -> String {
        value.as_constant().map_or_else(|| self.written(value.span), |it| it.to_string())
    }

    fn query(&mut self, query: &QueryPlan) {
        self.pipeline(&query.pipeline);
        self.results(query, query.pipeline.access.is_ordered);
    }

    fn union(&mut self, outer: &QueryPlan<UnionPlan>) {
        let UnionPlan { branches, conditions, .. } = &outer.pipeline;
        for (number, (query, _)) in (1..).zip(branches) {
            let first = self.steps.len();
            self.query(query);
            self.steps[first..]
                .iter_mut()
                .for_each(|step| step.text.insert_str(0, &format!("query {number}: ")));
        }
        self.step(format!("combine the rows of {} queries", branches.len()));
        if !conditions.is_empty() {
            self.step(format!("keep if {}", self.list(conditions, " AND ")));
        }
        self.results(outer, false);
    }

    /// What happens to the rows that are selected.
    fn results<Rows>(&mut self, query: &QueryPlan<Rows>, is_ordered: bool) {
        let counters = query.counters.as_deref();
        if let Some(grouping) = &query.grouping {
            let how = if is_ordered { ", as the rows come" } else { "" };
            self.step(match &grouping.keys[..] {
                [] if query.needs_one_value => "take the first value".to_owned(),
                [] => "aggregate all rows".to_owned(),
                keys => format!("group by {}{how}", self.list(keys, ", ")),
            });
            self.count(counters.map(|it| &it.groups));
        }
        if !query.order.is_empty() {
            let key = |(expr, direction): &(TypedExpr, crate::value::ordered::Direction)| {
                self.written(expr.span) + if direction.descending { " DESC" } else { "" }
            };
            let keys: Vec<_> = query.order.iter().map(key).collect();
            self.step(format!("sort by {}", keys.join(", ")));
            self.count(counters.map(|it| &it.sorted));
        }
        if query.distinct {
            self.step("drop repeated rows".to_owned());
            self.count(counters.map(|it| &it.distinct));
        }
        for (words, count) in [("skip", &query.offset), ("stop after", &query.limit)] {
            if let Some(count) = count {
                self.step(format!("{words} {}", self.value(count)));
                self.count(counters.map(|it| &it.returned));
            }
        }
    }

    fn pipeline(&mut self, pipeline: &Pipeline) {
        let sources = &pipeline.sources;
        self.step(format!("read {}", self.access(&sources[pipeline.source], &pipeline.access)));
        self.count(pipeline.rows_read.as_ref());
        for stage in &pipeline.stages {
            match stage {
                Stage::Filter(all) => {
                    let mut all = Vec::from_iter(all);
                    all.sort_by_key(|condition| condition.span.start);
                    self.step(format!("keep if {}", self.list(all, " AND ")));
                }
                Stage::Join(source, access) => {
                    self.step(format!("join {}", self.access(&sources[*source], access)));
                }
                Stage::Merge { source, other, columns } => {
                    let [table, other] = [source, other].map(|it| &sources[*it].table);
                    let names: Vec<_> = table
                        .key_columns()
                        .take(*columns)
                        .map(|it| it.field.name.as_str())
                        .collect();
                    self.step(format!(
                        "join {} to {} on {}",
                        table.name,
                        other.name,
                        names.join(", ")
                    ));
                }
                Stage::Ancestor(_, it) => {
                    self.relatives("ancestor", std::slice::from_ref(it), sources)
                }
                Stage::Descendants(_, relatives) => {
                    self.relatives("descendant", relatives, sources)
                }
                Stage::Invariants(..) => {}
                Stage::Count(counter) => self.count(Some(counter)),
                Stage::Unnest(name, domain) => {
                    self.step(format!("for each {name} in {}", self.written(domain.span)));
                }
            }
        }
    }

    fn relatives(&mut self, kind: &str, relatives: &[JoinedRelative], sources: &[TableRef]) {
        for JoinedRelative { source, on, descendants } in relatives {
            let on = if on.is_empty() {
                String::new()
            } else {
                format!(" on {}", self.list(on, " AND "))
            };
            self.step(format!("outer join {kind} {}{on}", sources[*source].table.name));
            self.relatives(kind, descendants, sources);
        }
    }

    fn access(&self, TableRef { table, .. }: &TableRef, access: &AccessPath) -> String {
        let limits = self.limits(access);
        let mut text = match access.index {
            None if limits.is_empty() => format!("all of {}", table.name),
            None => format!("{} by primary key", table.name),
            Some(index) => {
                let only = if access.fetch == Fetch::Never { " alone" } else { "" };
                format!("{} from index {}{only}", table.name, table.indexes[index].name)
            }
        };
        if access.is_ordered {
            text += if access.backwards { ", in reverse order" } else { ", in order" };
        }
        if limits.is_empty() { text } else { format!("{text}: {}", limits.join(", ")) }
    }

    fn limits(&self, access: &AccessPath) -> Vec<String> {
        let mut parts = access.parts.iter();
        let equal = access.equal.iter().zip(&mut parts).map(|(values, part)| match &values[..] {
            [only] => format!("{part} = {}", self.value(only)),
            _ if values.len() > 5 => format!("{part} in {} values", values.len()),
            _ => format!("{part} in ({})", self.list(values, ", ")),
        });
        let mut limits: Vec<_> = equal.collect();
        let Some(next) = parts.next() else { return limits };
        for (bound, sign) in [(&access.low, '>'), (&access.high, '<')] {
            limits.extend(bound.as_ref().map(|bound| {
                let or_equal = if bound.inclusive { "=" } else { "" };
                format!("{next} {sign}{or_equal} {}", self.value(&bound.value))
            }));
        }
        limits.extend(access.near.first().map(|_| format!("{next} near the given place")));
        limits
    }
}
