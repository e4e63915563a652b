//! The rule stack of an error, as Oracle's parser would give it.
//!
//! Oracle's parser stops in the innermost rule that cannot end at the offending token. Once it has
//! a choice of alternatives at that token, it enters no further rule.

use pest_meta::ast::RuleType;

use super::rules::GrammarRule;
use super::walk::Attempt;

/// Oracle's names for our rules, where `_definition` does not simply become `_def`.
const NAMES: [(&str, &str); 13] = [
    ("collection_counter", "json_collection_mrcounter_def"),
    ("field_name", "table_id"),
    ("id", "id"),
    ("json_counter_definition", "json_mrcounter_def"),
    ("json_counter_path", "json_mrcounter_path"),
    ("json_counters", "json_mrcounter_fields"),
    ("name_path", "table_id_path"),
    ("namespace_name", "namespace"),
    ("region_names", "region_names"),
    ("sequence_option", "sequence_options"),
    ("string", "string"),
    ("table_options", "table_options"),
    ("time_unit", "time_unit"),
];

/// Our rules that have no counterpart in Oracle's grammar.
const UNNAMED: [&str; 2] = ["if_exists", "if_not_exists"];

/// The rules, outermost first, in which all of `attempts` at `offset` were made.
pub fn rule_stack(attempts: &[Attempt<'_>], offset: usize) -> Vec<String> {
    let stacks = attempts.iter().map(|attempt| &attempt.open[..attempt.committed]);
    let common = stacks.reduce(|common, next| {
        let is_same = |(a, b): &(&(&GrammarRule, usize), &(&GrammarRule, usize))| {
            std::ptr::eq(a.0, b.0) && a.1 == b.1
        };
        let shared = common.iter().zip(next).take_while(is_same).count();
        match (common.get(shared), next.get(shared)) {
            // Tokens that fit both the end of one rule and the start of the next go to the next.
            (Some(&(_, first)), Some(&(_, second))) if first < second && second < offset => next,
            _ => &common[..shared],
        }
    });
    common.unwrap_or_default().iter().filter_map(|(rule, _)| name(rule)).collect()
}

fn name(rule: &GrammarRule) -> Option<String> {
    if let Some((_, name)) = NAMES.iter().find(|(ours, _)| *ours == rule.name) {
        return Some((*name).to_owned());
    }
    match rule.name.strip_suffix("_definition") {
        Some(stem) => Some(format!("{stem}_def")),
        None => (rule.kind == RuleType::Normal && !UNNAMED.contains(&&*rule.name))
            .then(|| rule.name.clone()),
    }
}
