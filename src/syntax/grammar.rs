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
