//! The grammar as data, loaded on the first syntax error.

use std::collections::HashMap;
use std::sync::LazyLock;

use pest_meta::ast::{Expr, RuleType};
use pest_meta::parser;

use crate::syntax::grammar::SOURCES;

/// `None` if the grammar uses something that [`Pattern`] lacks, which a test rules out.
pub static RULES: LazyLock<Option<GrammarRules>> = LazyLock::new(GrammarRules::load);

pub struct GrammarRules {
    pub all: Vec<GrammarRule>,
    /// The rule that matches a whole statement.
    pub start: Pattern,
    /// What may stand between two tokens.
    pub gap: Pattern,
}

pub struct GrammarRule {
    pub name: String,
    pub kind: RuleType,
    pub body: Pattern,
}

pub enum Pattern {
    Text(String),
    TextInAnyCase(String),
    Range(char, char),
    AnyCharacter,
    Start,
    End,
    /// An index into [`GrammarRules::all`].
    Rule(usize),
    Sequence(Vec<Pattern>),
    Choice(Vec<Pattern>),
    Optional(Box<Pattern>),
    Repeated(Box<Pattern>),
    Ahead(Box<Pattern>),
    NotAhead(Box<Pattern>),
}

type RuleIndexes<'a> = HashMap<&'a str, usize>;

impl GrammarRules {
    fn load() -> Option<GrammarRules> {
        let source = SOURCES.concat();
        let pairs = parser::parse(parser::Rule::grammar_rules, &source).ok()?;
        let parsed = parser::consume_rules(pairs).ok()?;
        let indexes: RuleIndexes<'_> =
            parsed.iter().map(|rule| rule.name.as_str()).zip(0..).collect();
        let all = parsed.iter().map(|rule| {
            Some(GrammarRule {
                name: rule.name.clone(),
                kind: rule.ty,
                body: pattern(&rule.expr, &indexes)?,
            })
        });
        Some(GrammarRules {
            all: all.collect::<Option<_>>()?,
            start: Pattern::Rule(*indexes.get("parse")?),
            gap: Pattern::Repeated(Pattern::Rule(*indexes.get("WHITESPACE")?).into()),
        })
    }
}

fn pattern(expr: &Expr, indexes: &RuleIndexes<'_>) -> Option<Pattern> {
    let boxed = |inner| pattern(inner, indexes).map(Box::new);
    Some(match expr {
        Expr::Str(text) => Pattern::Text(text.clone()),
        Expr::Insens(text) => Pattern::TextInAnyCase(text.clone()),
        Expr::Range(low, high) => Pattern::Range(low.chars().next()?, high.chars().next()?),
        Expr::Ident(name) => match name.as_str() {
            "ANY" => Pattern::AnyCharacter,
            "SOI" => Pattern::Start,
            "EOI" => Pattern::End,
            name => Pattern::Rule(*indexes.get(name)?),
        },
        Expr::Seq(first, last) => {
            let mut parts = match pattern(first, indexes)? {
                Pattern::Sequence(parts) => parts,
                first => vec![first],
            };
            parts.push(pattern(last, indexes)?);
            Pattern::Sequence(parts)
        }
        Expr::Choice(first, last) => {
            let mut alternatives = match pattern(first, indexes)? {
                Pattern::Choice(alternatives) => alternatives,
                first => vec![first],
            };
            alternatives.push(pattern(last, indexes)?);
            Pattern::Choice(alternatives)
        }
        Expr::Opt(inner) => Pattern::Optional(boxed(inner)?),
        Expr::Rep(inner) => Pattern::Repeated(boxed(inner)?),
        Expr::RepOnce(inner) => {
            let first = Pattern::Choice(vec![*boxed(inner)?]);
            Pattern::Sequence(vec![first, Pattern::Repeated(boxed(inner)?)])
        }
        Expr::PosPred(inner) if is_shortcut(inner) => Pattern::Text(String::new()),
        Expr::PosPred(inner) => Pattern::Ahead(boxed(inner)?),
        Expr::NegPred(inner) => Pattern::NotAhead(boxed(inner)?),
        _ => return None,
    })
}

/// Whether a lookahead is only an optimisation. The walk skips those, as they would hide expected
/// tokens.
fn is_shortcut(ahead: &Expr) -> bool {
    matches!(ahead, Expr::Ident(name) if name.starts_with("starts_"))
}
