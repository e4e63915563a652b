//! The ways in which a request fails, and the parsing of a cluster's error messages.

use crate::error::{Error, Span};
use crate::syntax::scanner::Tokens;
use crate::wire::{ErrorCode, Failure};

pub(super) const LOG_IN: &str = "log in with --user, or with -username in connect";

pub(super) const CHECK_PROFILE: &str =
    "check the profile in ~/.oci/config and this computer's clock; a session token expires";

/// Why a request, or the work that it was part of, failed.
#[derive(Debug)]
pub(super) enum RequestError {
    /// The cluster returned an error.
    Refused(Failure),
    /// No connection could be made, so nothing was sent.
    Unreachable(Error),
    /// No answer came.
    Lost(Error),
    /// A write may or may not have been done.
    Unknown(Error),
    /// Something failed on this side, and nothing was sent.
    Own(Error),
}

impl From<Error> for RequestError {
    fn from(error: Error) -> Self {
        RequestError::Own(error)
    }
}

impl From<RequestError> for Error {
    fn from(fault: RequestError) -> Self {
        match fault {
            RequestError::Unknown(error) => error.with_hint(
                "the cluster may have carried it out all the same: look before you repeat it",
            ),
            _ => fault.cause(),
        }
    }
}

impl RequestError {
    /// Whether the request is known to have had no effect.
    pub fn did_nothing(&self) -> bool {
        match self {
            RequestError::Refused(failure) => !failure.code.leaves_outcome_open(),
            RequestError::Own(_) | RequestError::Unreachable(_) => true,
            RequestError::Lost(_) | RequestError::Unknown(_) => false,
        }
    }

    /// Whether the cluster refused with this code.
    pub fn is(&self, code: ErrorCode) -> bool {
        matches!(self, RequestError::Refused(failure) if failure.code == code)
    }

    /// The error, without the remark on whether a write took effect.
    pub fn cause(self) -> Error {
        let Failure { code, message } = match self {
            RequestError::Refused(failure) => failure,
            RequestError::Unreachable(error)
            | RequestError::Lost(error)
            | RequestError::Unknown(error)
            | RequestError::Own(error) => return error,
        };
        let error = Error::new(code.kind(), ErrorMessage::of(&message).text);
        match code {
            ErrorCode::Timeout => error.with_hint("the timeout command allows more time"),
            ErrorCode::InvalidAuthorization | ErrorCode::RetryAuthentication => error.with_hint(
                format!("{LOG_IN}; the cloud needs --region, and its simulator --cloud"),
            ),
            ErrorCode::ReadLimitExceeded | ErrorCode::WriteLimitExceeded => {
                error.with_hint("the limits command gives the table more units")
            }
            _ => error,
        }
    }
}

/// A cluster's error message, parsed.
#[derive(Debug, PartialEq)]
pub(super) struct ErrorMessage<'m> {
    pub text: &'m str,
    /// The line and the column that it points at.
    pub position: Option<(usize, usize)>,
    /// The rules that were open at a syntax error.
    pub rule_stack: Option<&'m str>,
}

impl<'m> ErrorMessage<'m> {
    pub fn of(message: &'m str) -> Self {
        let is_operation =
            |name: &str| name.bytes().all(|it| it.is_ascii_uppercase() || it == b'_');
        let mut text =
            message.split_once(": ").filter(|it| is_operation(it.0)).map_or(message, |it| it.1);
        for preamble in
            ["Illegal Argument: ", "Unexpected exception: ", "Error: ", "User error in query: "]
        {
            text = text.strip_prefix(preamble).unwrap_or(text);
        }
        let placed = text.strip_prefix("at (").and_then(|rest| {
            let (numbers, rest) = rest.split_once(") ")?;
            let (line, column) = numbers.split_once(", ")?;
            Some(((line.parse().ok()?, column.parse().ok()?), rest))
        });
        text = placed.map_or(text, |(_, rest)| rest);
        let stacked = placed.and(text.rsplit_once("\nrule stack: "));
        if let Some((before, _)) = stacked {
            text = before.rsplit_once(", at line ").map_or(before, |(before, _)| before);
        }
        ErrorMessage {
            text,
            position: placed.map(|(position, _)| position),
            rule_stack: stacked.map(|(_, rules)| rules.trim_matches(['[', ']'])),
        }
    }
}

/// The token of `sql` at a line, counted from 1, and a column, counted from 0.
pub(super) fn span_at(sql: &str, (line, column): (usize, usize)) -> Span {
    let line_start: usize =
        sql.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
    let start =
        sql[line_start..].char_indices().nth(column).map_or(sql.len(), |(at, _)| line_start + at);
    Tokens::starting_at(sql, start).next().map_or(Span::new(start, start), |token| token.span)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_taken_apart() {
        let message = "QUERY: Illegal Argument: Error: at (1, 12) missing FROM at 't', at line 1:12\n\
                       rule stack: [parse, statement]";
        let expected = ErrorMessage {
            text: "missing FROM at 't'",
            position: Some((1, 12)),
            rule_stack: Some("parse, statement"),
        };
        assert_eq!(ErrorMessage::of(message), expected);
        assert_eq!(ErrorMessage::of("Table not found: t").text, "Table not found: t");
    }

    #[test]
    fn any_position_gives_a_span_inside_the_statement() {
        let sql = "select 'é'\n  from t";
        assert_eq!(span_at(sql, (2, 2)), Span::new(14, 18));
        for position in [(0, 0), (1, 8), (1, 9), (2, 99), (9, 0), (usize::MAX, usize::MAX)] {
            let span = span_at(sql, position);
            assert!(sql.get(span.start..span.end).is_some(), "{position:?}");
        }
    }
}
