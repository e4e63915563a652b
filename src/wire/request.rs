//! The payloads of requests.

use super::cloud::Limits;
use super::message::messages;
use super::{Bytes, Opcode};
use crate::value::OwnedValue;

messages! {
    /// Reads a row.
    GetRequest {
        /// How fresh it must be.
        "co" consistency: Option<Consistency>,
        /// The columns of its primary key.
        "k" key: Option<OwnedValue>,
    }

    /// How fresh a read must be.
    Consistency {
        /// 0 for absolute, 1 for eventual.
        "y" kind: i32,
    }

    /// A put or a delete, alone or in a [`WriteMultipleRequest`].
    WriteRequest {
        /// The table, if the header names none.
        "n" table: Option<String>,
        /// Which put or delete, in a [`WriteMultipleRequest`].
        "o" opcode: Option<Opcode>,
        /// Two bits each, from the lowest: the master's sync, the replicas' sync, acknowledgements.
        "du" durability: Option<i32>,
        /// Whether to send back the row that was there.
        "rr" return_row: bool,
        /// Whether a field that the table lacks is refused, rather than dropped.
        "ec" exact_match: Option<bool>,
        /// Whether a row that exists takes a new expiry: from `ttl`, or else the table's.
        "ut" update_ttl: Option<bool>,
        /// Such as `2 DAYS` or `5 HOURS`.
        "tt" ttl: Option<String>,
        /// The version that the row must have.
        "rv" version: Option<Bytes>,
        /// JSON text to keep with the row.
        "mt" metadata: Option<String>,
        /// The row to put.
        "l" row: Option<OwnedValue>,
        /// The key to delete.
        "k" key: Option<OwnedValue>,
        /// Whether an unmet condition undoes the whole [`WriteMultipleRequest`].
        "a" abort_if_unmet: Option<bool>,
    }

    /// Puts and deletes rows of one shard key, all or none.
    WriteMultipleRequest {
        /// As in [`WriteRequest`].
        "du" durability: Option<i32>,
        /// How many operations follow.
        "no" count: i32,
        /// The operations.
        "os" operations: Vec<WriteRequest>,
    }

    /// Deletes rows of one shard key.
    MultiDeleteRequest {
        /// As in [`WriteRequest`].
        "du" durability: Option<i32>,
        /// The kilobytes after which to stop; 0 for no bound.
        "mw" max_write_kb: i32,
        /// Where an earlier request stopped.
        "ck" continuation: Option<Bytes>,
        /// As in [`WriteRequest`].
        "mt" metadata: Option<String>,
        /// A condition on the column of the key that follows those in `key`.
        "rg" range: Option<FieldRange>,
        /// The shard key, and perhaps further columns of the primary key.
        "k" key: Option<OwnedValue>,
    }

    /// A range of one column's values.
    FieldRange {
        /// The column.
        "rp" column: String,
        /// The lowest value.
        "sr" start: Option<RangeEnd>,
        /// The highest value.
        "en" end: Option<RangeEnd>,
    }

    /// One end of a [`FieldRange`].
    RangeEnd {
        /// The value at the end.
        "l" value: Option<OwnedValue>,
        /// Whether it is in the range.
        "in" is_inclusive: bool,
    }

    /// Checks a query or a write.
    PrepareRequest {
        /// The version of driver plans that the client can run.
        "qv" query_version: i32,
        /// The statement.
        "st" statement: String,
        /// Whether to send the plan as text.
        "gq" wants_plan: Option<bool>,
        /// Whether to send the type of the result.
        "gs" wants_schema: Option<bool>,
    }

    /// Runs a statement, or fetches more of its result.
    QueryRequest {
        /// As in [`PrepareRequest`].
        "qv" query_version: i32,
        /// How fresh the rows must be.
        "co" consistency: Option<Consistency>,
        /// As in [`WriteRequest`].
        "du" durability: Option<i32>,
        /// The kilobytes to read for one batch.
        "mr" max_read_kb: Option<i32>,
        /// The kilobytes to write for one batch.
        "mw" max_write_kb: Option<i32>,
        /// The rows in one batch, or for an UPDATE, the most that it may change.
        "nl" limit: Option<i32>,
        /// Whether `prepared` stands in for `statement`.
        "is" is_prepared: Option<bool>,
        /// Whether the prepared statement came without a driver plan.
        "iq" is_simple: Option<bool>,
        /// What the server made of the statement earlier.
        "pq" prepared: Option<Bytes>,
        /// The values of its variables.
        "bv" variables: Vec<BoundVariable>,
        /// The statement.
        "st" statement: Option<String>,
        /// Where the last batch ended.
        "ck" continuation: Option<Bytes>,
        /// For NUMBER arithmetic: 1 to 3 for 7, 16 and 34 digits, 4 for exact, 5 for custom.
        "mc" math_context: Option<i32>,
        /// The digits of a custom context.
        "cp" precision: Option<i32>,
        /// The rounding of a custom context, as Java numbers its modes.
        "rm" rounding: Option<i32>,
        /// The one shard to read, for a driver plan.
        "si" shard: Option<i32>,
        /// As in [`WriteRequest`].
        "mt" metadata: Option<String>,
    }

    /// The value of a variable.
    BoundVariable {
        /// `$name`, or `#1` for the first `?`.
        "m" name: String,
        /// The value.
        "l" value: Option<OwnedValue>,
    }

    /// Asks for a table's state and schema.
    GetTableRequest {
        /// The DDL operation to report on.
        "od" operation: Option<String>,
    }

    /// Asks for a table's indexes.
    GetIndexesRequest {
        /// The only one that is wanted.
        "i" index: Option<String>,
    }

    /// Asks for the names of tables.
    ListTablesRequest {
        /// How many to skip.
        "ls" start: i32,
        /// The most to send; 0 for all.
        "lx" limit: i32,
        /// The only namespace that is wanted.
        "ns" namespace: Option<String>,
    }

    /// Runs DDL on a table or an index.
    TableRequest {
        /// The statement. Without one, the request changes limits or tags, as only the cloud can.
        "st" statement: Option<String>,
        /// Throughput and storage.
        "lm" limits: Option<Limits>,
        /// Tags, as JSON.
        "ff" free_tags: Option<String>,
        /// Tags that a tenancy defines, as JSON.
        "dt" defined_tags: Option<String>,
    }

    /// Runs any DDL, SHOW or DESCRIBE.
    SystemRequest {
        /// The statement, in UTF-8.
        "st" statement: Bytes,
    }

    /// Asks whether a [`SystemRequest`] is done.
    SystemStatusRequest {
        /// What its response called it.
        "od" operation: String,
        /// Its statement, to be sent back.
        "st" statement: Option<String>,
    }
}

impl BoundVariable {
    /// What SDKs call the variable that the engine calls `name`.
    pub fn spelling(name: &str) -> String {
        let is_position = name.starts_with(|first: char| first.is_ascii_digit());
        format!("{}{name}", if is_position { '#' } else { '$' })
    }

    /// What the engine calls it.
    pub fn bare_name(&self) -> &str {
        self.name.strip_prefix(['$', '#']).unwrap_or_default()
    }
}
