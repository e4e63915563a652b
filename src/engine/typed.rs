//! Statements whose parameters and rows are the caller's own types, and whole scripts.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Connection, Parameters};
use crate::error::{Result, Span};
use crate::exec::{ResultRow, RowSink};
use crate::syntax;
use crate::value::to_value;

impl Connection {
    /// Runs one statement, and converts each row of its result with
    /// [`from_value`](crate::from_value).
    ///
    /// ```
    /// # let mut connection = nosqlsh::Connection::in_memory();
    /// # connection.execute_script("CREATE TABLE users (id INTEGER, name STRING, PRIMARY KEY(id));
    /// #     INSERT INTO users VALUES (1, 'Ana')")?;
    /// let id = nosqlsh::Parameters::positional([1]);
    /// for row in connection.query("SELECT id, name FROM users WHERE id = ?", &id)? {
    ///     let (id, name): (i32, String) = row?;
    ///     assert_eq!((id, name.as_str()), (1, "Ana"));
    /// }
    /// # Ok::<(), nosqlsh::Error>(())
    /// ```
    pub fn query<T: DeserializeOwned>(
        &mut self,
        sql: &str,
        parameters: &Parameters,
    ) -> Result<impl Iterator<Item = Result<T>> + use<T>> {
        Ok(self.execute_with(sql, parameters)?.into_rows().map(|row| crate::from_value(row?.get())))
    }

    /// Writes a struct or a map as a row, as UPSERT does. Returns whether it replaced one.
    pub fn put_row(&mut self, table: &str, row: &(impl Serialize + ?Sized)) -> Result<bool> {
        self.put(table, to_value(row)?.get())
    }

    /// Runs statements that semicolons separate, and discards their results.
    ///
    /// It stops at the first error, whose [span](crate::Error::span) counts from the start of
    /// `script`. The statements before that one stay done; to undo them too, and to commit only
    /// once, run the script in a [transaction](Self::transaction).
    pub fn execute_script(&mut self, script: &str) -> Result<()> {
        for statement in syntax::statements(script) {
            let sql = &script[statement.start..statement.end];
            self.stream(sql, &Parameters::new(), &mut Discard).map_err(|error| {
                let in_script =
                    |it: Span| Span::new(statement.start + it.start, statement.start + it.end);
                let span = error.span().map_or(statement, in_script);
                error.moved_to(Some(span))
            })?;
        }
        Ok(())
    }
}

struct Discard;

impl RowSink for Discard {
    fn row(&mut self, _: ResultRow<'_>) -> Result<()> {
        Ok(())
    }
}
