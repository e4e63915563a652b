//! Warnings about one SELECT, UPDATE or DELETE.

use super::{Warning, WarningRule, impossible, selection_of, suggest_index};
use crate::check::{self, Checked, CheckedStatement, Environment, Op, Selection, TypedExpr};
use crate::error::{Result, closest};
use crate::plan::{Strategy, plan};
use crate::syntax::ast;
use crate::value::compare::Comparison;

/// The warnings about `statement`, which is `checked` in `environment`.
pub fn statement_warnings(
    statement: &ast::Statement,
    checked: &Checked,
    environment: Environment<'_>,
) -> Result<Vec<Warning>> {
    if let (ast::Statement::Query(query), CheckedStatement::Union(union)) =
        (statement, &checked.statement)
    {
        return union_warnings(query, checked, &union.outer.selection, environment);
    }
    let Some(selection) = selection_of(checked) else { return Ok(Vec::new()) };
    let mut warnings = impossible::warnings(checked, selection);
    // If a condition is never true, suggesting an index would mislead.
    if warnings.is_empty() {
        warnings.extend(full_scan(statement, selection, environment)?);
    }
    if let ast::Statement::Query(query) = statement {
        warnings.extend(unknown_indexes(query, selection));
    }
    Ok(warnings)
}

/// The warnings about each query of a UNION ALL, then those about the `outer` query on their rows.
fn union_warnings(
    query: &ast::Query,
    checked: &Checked,
    outer: &Selection,
    environment: Environment<'_>,
) -> Result<Vec<Warning>> {
    let (mut warnings, mut outer_warnings) = (Vec::new(), impossible::warnings(checked, outer));
    for branch in query.union.iter().flat_map(|union| &union.branches) {
        let declarations = query.declarations.clone();
        let statement = ast::Statement::Query(ast::Query { declarations, ..branch.clone() }.into());
        let Some(branch) = check::check(&statement, environment)? else { continue };
        // The mismatches of the whole statement include those of its branches.
        outer_warnings
            .retain(|it| branch.never_true.iter().all(|(span, _)| it.span != Some(*span)));
        warnings.extend(statement_warnings(&statement, &branch, environment)?);
    }
    Ok([warnings, outer_warnings].concat())
}

fn unknown_indexes(query: &ast::Query, selection: &Selection) -> Vec<Warning> {
    let Some(first) = selection.targets.first() else { return Vec::new() };
    let table = &selection.sources[first.source].table;
    let named = query.select.hints.iter().flat_map(|hint| hint.indexes.iter().flatten());
    let warn = |name: &ast::Name| {
        let message = format!("{} has no index {}, so the hint is ignored", table.name, name.text);
        let meant = closest(&name.text, table.indexes.iter().map(|index| &index.name));
        let hint = meant.map(|name| format!("did you mean {name}?"));
        Warning { hint, ..Warning::new(WarningRule::UnknownIndex, message).at(name.span) }
    };
    named.filter(|name| table.index(&name.text).is_none()).map(warn).collect()
}

/// A statement without WHERE, or one that forces the primary key, reads all rows on purpose.
fn full_scan(
    statement: &ast::Statement,
    selection: &Selection,
    environment: Environment<'_>,
) -> Result<Option<Warning>> {
    let is_forced = selection.hints.iter().any(|hint| hint.force && hint.index.is_none());
    let condition = selection.conditions.iter().find(|it| is_selective(it) && !is_forced);
    let Some(condition) = condition else { return Ok(None) };
    let Some(checked) = check::check(statement, environment)? else { return Ok(None) };
    let plan = plan(checked, Strategy::Fastest)?;
    let Some(pipeline) = plan.pipeline().filter(|it| it.access.narrowed_parts() == 0) else {
        return Ok(None);
    };
    let table = &pipeline.sources[pipeline.source].table.name;
    let message = format!("no key or index fits this condition, so all of {table} is read");
    let advice = suggest_index(statement, environment, None)?;
    let hint = advice.map(|advice| match advice.missing_key() {
        Some(columns) => format!("give {columns} too, or {}", advice.statement),
        None => advice.statement,
    });
    Ok(Some(Warning { hint, ..Warning::new(WarningRule::FullScan, message).at(condition.span) }))
}

/// Whether `condition` is likely meant to find a few rows. A negation and a join keep most.
fn is_selective(condition: &TypedExpr) -> bool {
    let is_join = condition.args.iter().filter(|it| matches!(it.op, Op::Column(..))).count() > 1;
    let is_negation = matches!(
        condition.op,
        Op::Not | Op::Compare(Comparison::NotEqual) | Op::CompareAny(Comparison::NotEqual)
    );
    condition.contains(&|op| op.source().is_some() || matches!(op, Op::Slot(_)))
        && !is_join
        && !is_negation
}
