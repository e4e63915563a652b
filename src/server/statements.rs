//! Prepared statements.
//!
//! What a client holds is the statement itself, with its namespace, so it outlives the server and
//! changes of the schema. The checked plans are only a cache.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::Answer;
use super::operation::illegal;
use crate::engine::{Connection, Prepared};
use crate::error::Error;
use crate::wire::{Bytes, Failure, request};

/// The first line of a handle. Python's SDK refuses one of less than ten bytes.
const MARK: &str = "nosqlsh/1";

/// The cache starts afresh when its statements have this many bytes in all.
const TEXT_BYTES: usize = 256 << 10;

/// A statement, and the namespace of its table names.
#[derive(Clone, Copy, Debug)]
pub(super) struct Source<'a> {
    pub namespace: Option<&'a str>,
    pub sql: &'a str,
}

impl<'a> Source<'a> {
    /// The statement of `query`, with `namespace` unless it was prepared in its own.
    pub fn of(query: &'a request::Query, namespace: Option<&'a str>) -> Answer<Self> {
        match (&query.prepared, &query.statement) {
            (Some(handle), _) => Source::from_handle(handle)
                .ok_or_else(|| illegal("the prepared statement did not come from this server")),
            (None, Some(sql)) => Ok(Source { namespace, sql }),
            (None, None) => Err(illegal("the request needs a statement")),
        }
    }

    fn from_handle(handle: &'a Bytes) -> Option<Self> {
        let (mark, rest) = handle.as_str().ok()?.split_once('\n')?;
        let (namespace, sql) = rest.split_once('\n').filter(|_| mark == MARK)?;
        Some(Source { namespace: Some(namespace).filter(|name| !name.is_empty()), sql })
    }

    /// What the client keeps.
    pub fn handle(self) -> Bytes {
        Bytes([MARK, self.namespace.unwrap_or_default(), self.sql].join("\n").into())
    }
}

/// Whether `query` is surely a SELECT, going by its first word after any declarations. A wrong "no"
/// only makes it wait for a commit.
pub(super) fn only_reads(query: &request::Query) -> bool {
    let Ok(Source { sql, .. }) = Source::of(query, None) else { return true };
    // A semicolon could also stand in a string or a comment, where what follows means nothing.
    let plain = sql.split(['"', '\'', '/', '#', '-']).next().unwrap_or_default();
    let statement = plain.rsplit(';').next().unwrap_or_default().trim_start();
    statement.get(..6).is_some_and(|word| word.eq_ignore_ascii_case("select"))
}

/// `error` with its place in `sql`, since no SDK can draw a caret.
pub(super) fn placed(error: Error, sql: &str) -> Failure {
    match error.span().map(|span| span.line_and_column(sql)) {
        Some((line, column)) => error.within(format_args!("at line {line}:{column}")).into(),
        None => error.into(),
    }
}

#[derive(Default)]
pub(super) struct Statements {
    by_handle: HashMap<Bytes, Prepared>,
    text_bytes: usize,
}

impl Statements {
    /// The statement, checked against the schema as it is now. Sets the database's namespace.
    pub fn prepare(
        &mut self,
        source: Source<'_>,
        database: &mut Connection,
    ) -> Answer<&mut Prepared> {
        if self.text_bytes > TEXT_BYTES {
            *self = Statements::default();
        }
        database.set_namespace(source.namespace);
        let prepared = match self.by_handle.entry(source.handle()) {
            Entry::Occupied(known) => {
                let known = known.into_mut();
                database.refresh(known).map(|()| known)
            }
            Entry::Vacant(place) => database.prepare(source.sql).map(|prepared| {
                self.text_bytes += place.key().0.len();
                place.insert(prepared)
            }),
        };
        let prepared = prepared.and_then(|prepared| prepared.check_for_sdk().map(|()| prepared));
        prepared.map_err(|error| placed(error, source.sql))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_select_skips_the_commit() {
        for (sql, reads) in [
            (" Select * from t where s = ';delete'", true),
            ("declare $a string; $b long;\nselect * from t", true),
            ("declare $a string; delete from t", false),
            ("insert into t values (1, '; select')", false),
            ("delete from t /* ; select */", false),
            ("delete from t // ; select", false),
        ] {
            let query = request::Query { statement: Some(sql.into()), ..Default::default() };
            assert_eq!(only_reads(&query), reads, "{sql}");
        }
    }
}
