//! From the text of a statement to its syntax tree.
//!
//! [`parse`] runs the pest grammar in `grammar/` and builds the [`ast`] from what it matched.
//! Text that need not be a valid statement, such as a script or a half-typed line, goes to the
//! [`scanner`] instead.

pub mod ast;
mod build;
mod diagnosis;
mod grammar;
mod quoting;
pub mod scanner;
mod splitter;
#[cfg(test)]
mod tests;
mod tree;

pub use diagnosis::ahead::{Continuation, continuations};
pub use grammar::keywords;
pub use quoting::{quote, unquote};
pub use splitter::{Splitter, statements};

use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};

use crate::error::{Error, ErrorKind, Result, Span};
use crate::limits;
use grammar::{Grammar, Rule};
use scanner::Tokens;

/// Parses one statement, given without its closing semicolon.
pub fn parse(text: &str) -> Result<ast::Statement> {
    check_size(text)?;
    check_nesting(text)?;
    match Grammar::parse(Rule::parse, text) {
        Ok(pairs) => build::statement(tree::ParseTree::new(text, pairs).root()),
        Err(error) => {
            let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
            Err(match error.variant {
                // pest's guard of the stack, which stops nesting that has no brackets.
                ErrorVariant::CustomError { .. } => too_deep(Span::new(at, at)),
                ErrorVariant::ParsingError { .. } => diagnosis::diagnose(text, at),
            })
        }
    }
}

/// Refuses a statement that is too long to parse.
#[inline]
pub fn check_size(text: &str) -> Result<()> {
    let rule = if text.len() <= limits::STATEMENT_TOKENS {
        return Ok(());
    } else if text.len() > limits::STATEMENT_BYTES {
        format!("a statement may be at most {} bytes long", limits::STATEMENT_BYTES)
    } else if Tokens::new(text).significant().nth(limits::STATEMENT_TOKENS).is_some() {
        let most = limits::STATEMENT_TOKENS;
        format!("a statement may have at most {most} words, constants and punctuation marks")
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorKind::Limit, rule)
        .with_hint("give large values as parameters")
        .with_shell_hint("give large values with import or a variable"))
}

fn check_nesting(text: &str) -> Result<()> {
    let bytes = text.as_bytes();
    if memchr::memchr3_iter(b'(', b'[', b'{', bytes).nth(limits::NESTING).is_none()
        && memchr::memchr2_iter(b'-', b'+', bytes).nth(limits::EXPRESSION_DEPTH).is_none()
    {
        return Ok(());
    }
    let (mut depth, mut signs) = (0usize, 0);
    for token in Tokens::new(text).significant() {
        signs = if matches!(token.text(text), "-" | "+") { signs + 1 } else { 0 };
        match token.text(text) {
            _ if signs > limits::EXPRESSION_DEPTH => return Err(too_deep(token.span)),
            "(" | "[" | "{" if depth == limits::NESTING => return Err(too_deep(token.span)),
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}

fn too_deep(span: Span) -> Error {
    let message = format!(
        "the statement is nested too deeply: the limits are {} levels of brackets and {} of expressions",
        limits::NESTING,
        limits::EXPRESSION_DEPTH
    );
    Error::new(ErrorKind::Limit, message).at(span)
}
