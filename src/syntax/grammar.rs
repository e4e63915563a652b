//! The parser that pest generates from the files in `grammar/`.

use std::sync::LazyLock;

#[derive(pest_derive::Parser)]
#[grammar = "grammar/statements.pest"]
#[grammar = "grammar/ddl.pest"]
#[grammar = "grammar/queries.pest"]
#[grammar = "grammar/expressions.pest"]
#[grammar = "grammar/cluster.pest"]
#[grammar = "grammar/tokens.pest"]
#[grammar = "grammar/keywords.pest"]
pub(super) struct Grammar;

/// The same files as text, for explaining a failed parse.
pub(super) const SOURCES: [&str; 7] = [
    include_str!("../../grammar/statements.pest"),
    include_str!("../../grammar/ddl.pest"),
    include_str!("../../grammar/queries.pest"),
    include_str!("../../grammar/expressions.pest"),
    include_str!("../../grammar/cluster.pest"),
    include_str!("../../grammar/tokens.pest"),
    KEYWORD_RULES,
];

const KEYWORD_RULES: &str = include_str!("../../grammar/keywords.pest");

/// The keywords of the dialect, sorted. They are in upper case, apart from the few that are
/// functions and must be in lower case.
pub fn keywords() -> &'static [&'static str] {
    static KEYWORDS: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let literals = KEYWORD_RULES.split('"').skip(1).step_by(2);
        let mut words: Vec<_> = literals.filter(|it| it.len() > 1 && !it.contains('(')).collect();
        words.sort_unstable();
        words.dedup();
        words
    });
    &KEYWORDS
}
