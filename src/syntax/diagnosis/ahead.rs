//! What the grammar allows after the start of a statement, for completion.

use super::expected::{self, Expectation, ExpectedItem};
use super::rules::RULES;
use super::walk::GrammarWalk;

const OPERATORS: [&str; 6] = ["AND", "BETWEEN", "DIV", "IN", "IS", "OR"];
const OPERANDS: [&str; 8] = ["CASE", "CAST", "EXISTS", "EXTRACT", "FALSE", "NOT", "NULL", "TRUE"];
const TYPES: [&str; 14] = [
    "ARRAY",
    "BINARY",
    "BOOLEAN",
    "DOUBLE",
    "ENUM",
    "FLOAT",
    "INTEGER",
    "JSON",
    "LONG",
    "MAP",
    "NUMBER",
    "RECORD",
    "STRING",
    "TIMESTAMP",
];

/// A kind of word that may come next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Continuation {
    /// This keyword.
    Keyword(String),
    /// The name of a table.
    Table,
    /// The name of a namespace.
    Namespace,
    /// The name of an index.
    Index,
    /// The name of a region.
    Region,
    /// The name of a column, with no alias before it.
    Column,
    /// Any expression.
    Expression,
}

/// What may follow `text`; `None` if no statement starts that way.
pub fn continuations(text: &str) -> Option<Vec<Continuation>> {
    // Until BY follows, the grammar takes these for an alias.
    let last = text.split_whitespace().next_back().unwrap_or_default();
    if last.eq_ignore_ascii_case("order") || last.eq_ignore_ascii_case("group") {
        return Some(vec![Continuation::Keyword("BY".to_owned())]);
    }
    // A keyword at the very end would parse as a name, so append a character that nothing matches.
    let attempts = GrammarWalk::attempts(RULES.as_ref()?, &format!("{text}^"), text.len());
    let expected = expected::expectations(&attempts, text.len());
    (!expected.is_empty()).then(|| expected.into_iter().flat_map(words_for).collect())
}

fn words_for(expectation: Expectation<'_>) -> Vec<Continuation> {
    let keywords =
        |words: &[&str]| words.iter().map(|it| Continuation::Keyword((*it).to_owned())).collect();
    match expectation.wanted {
        ExpectedItem::Keyword(word) => vec![Continuation::Keyword(word)],
        ExpectedItem::Operator => keywords(&OPERATORS),
        ExpectedItem::Type => keywords(&TYPES),
        ExpectedItem::Expression => [vec![Continuation::Expression], keywords(&OPERANDS)].concat(),
        ExpectedItem::Name => named(&expectation.rule_stack).into_iter().collect(),
        _ => Vec::new(),
    }
}

/// What a name inside these rules refers to.
fn named(rules: &[&str]) -> Option<Continuation> {
    let inside = |names: &[&str]| rules.iter().any(|rule| names.contains(rule));
    Some(match *rules.last()? {
        _ if inside(&["table_name", "table_reference"]) => Continuation::Table,
        _ if inside(&["insert_columns", "schema_path", "index_field"]) => Continuation::Column,
        "namespace_name" => Continuation::Namespace,
        "drop_index_statement" | "describe_statement" | "hint" => Continuation::Index,
        "drop_region_statement" | "id_list" if !inside(&["type_definition"]) => {
            Continuation::Region
        }
        _ => return None,
    })
}
