//! The responses to requests that succeeded.

use super::cloud::Limits;
use super::message::messages;
use super::{Bytes, QueryKind, SystemState, TableState, WireRow};
use crate::value::OwnedValue;

messages! {
    /// Answers a get.
    GetResponse {
        /// The row, if there is one.
        "r" found: Option<FoundRow>,
    }

    /// A row, and what is known about it.
    FoundRow {
        /// When it was last written, in milliseconds since 1970.
        "md" modified: i64,
        /// When it was first inserted, or 0 if that is not known.
        "ct" created: i64,
        /// The JSON text that came with its last write.
        "mt" metadata: Option<String>,
        /// When it expires, or 0 for never.
        "xp" expires: i64,
        /// What a conditional write compares.
        "rv" version: Bytes,
        /// Its columns.
        "l" row: Option<WireRow>,
    }

    /// Answers a put or a delete, alone or in a write-multiple.
    WriteResponse {
        /// Whether it was done. A put that is alone says so by `version` only.
        "ss" success: Option<bool>,
        /// The version of the row that was put.
        "rv" version: Option<Bytes>,
        /// The value that an IDENTITY or UUID column was given.
        "gn" generated: Option<OwnedValue>,
        /// The row that was there, if it was asked for.
        "ri" existing: Option<ExistingRow>,
    }

    /// The existing row that a write found.
    ExistingRow {
        /// Its columns.
        "el" row: Option<WireRow>,
        /// When it was last written.
        "em" modified: i64,
        /// As in [`FoundRow`].
        "ct" created: i64,
        /// As in [`FoundRow`].
        "ed" metadata: Option<String>,
        /// Its version.
        "ev" version: Bytes,
    }

    /// Answers a write-multiple.
    WriteMultipleResponse {
        /// The result of each operation, unless one aborted them all.
        "ws" results: Vec<WriteResponse>,
        /// The one that did.
        "wf" aborted: Option<AbortedOperation>,
    }

    /// The operation whose unmet condition undid a write-multiple.
    AbortedOperation {
        /// Its position, from 0.
        "wi" position: i32,
        /// Its result.
        "wr" result: WriteResponse,
    }

    /// Answers a multi-delete.
    MultiDeleteResponse {
        /// How many rows were deleted.
        "nd" deleted: i32,
        /// What to send to go on, if more may be left.
        "ck" continuation: Option<Bytes>,
    }

    /// Answers a prepare or a query. A query that was sent as text gets the fields of both.
    QueryResponse {
        /// The store's shards, if the request's header knew an older topology.
        "tp" topology: Option<Topology>,
        /// One batch of the result.
        "qr" rows: Option<Vec<WireRow>>,
        /// What to send for the next batch, if more may follow.
        "ck" continuation: Option<Bytes>,
        /// For a driver plan, whether the batch was cut short by a bound on its size.
        "re" reached_limit: Option<bool>,
        /// For a driver plan that merges partitions, which of them the rows came from.
        "p1" partitions: Option<Bytes>,
        /// For a driver plan that merges shards, the partitions that moved during the query.
        "vssa" moved: Option<OwnedValue>,
        /// The statement's table, without its namespace.
        "n" table: Option<String>,
        /// That table's namespace.
        "ns" namespace: Option<String>,
        /// What the statement does.
        "qo" kind: Option<QueryKind>,
        /// Into how many parts a client may split the query.
        "mp" parallelism: Option<i32>,
        /// What to send in place of the statement from now on.
        "pq" prepared: Option<Bytes>,
        /// What the client must do to partial results. The single byte 0xff means nothing.
        "dq" driver_plan: Option<Bytes>,
        /// The plan as text.
        "qs" plan: Option<String>,
        /// The type of the result, as JSON.
        "qc" schema: Option<String>,
    }

    /// The shards of a store.
    Topology {
        /// Grows with every change.
        "pn" number: i32,
        /// Their ids.
        "sa" shards: Vec<i32>,
    }

    /// Answers a table request or a get-table.
    TableResponse {
        /// Its name, after `namespace:` unless it is in the default one.
        "n" name: Option<String>,
        /// Its namespace, unless that is the default one.
        "ns" namespace: Option<String>,
        /// Its state.
        "as" state: Option<TableState>,
        /// What `DESCRIBE AS JSON TABLE` says.
        "ac" schema: Option<String>,
        /// The statement that would create it.
        "td" ddl: Option<String>,
        /// What to send with a get-table to learn whether the DDL is done.
        "od" operation: Option<String>,
        /// In the cloud, its compartment.
        "cc" compartment: Option<String>,
        /// Its id there.
        "to" id: Option<String>,
        /// Its entity tag there.
        "et" entity_tag: Option<String>,
        /// Its throughput and storage there, unless it is a child.
        "lm" limits: Option<Limits>,
        /// Its tags there, as JSON.
        "ff" free_tags: Option<String>,
        /// Those that its tenancy defines.
        "dt" defined_tags: Option<String>,
    }

    /// Answers a get-indexes.
    IndexesResponse {
        /// The indexes.
        "ix" indexes: Option<Vec<IndexInfo>>,
    }

    /// An index.
    IndexInfo {
        /// Its name.
        "m" name: String,
        /// What it indexes.
        "f" fields: Vec<IndexFieldInfo>,
    }

    /// A field of an index.
    IndexFieldInfo {
        /// Its path.
        "pt" path: String,
        /// The type that a path into JSON was declared with.
        "y" declared_type: Option<String>,
    }

    /// Answers a list-tables.
    TablesResponse {
        /// Their names, each after `namespace:` unless it is in the default one.
        "tb" names: Vec<String>,
        /// Where the next page starts.
        "li" next: Option<i32>,
    }

    /// Answers a system request or a system status.
    SystemResponse {
        /// Whether it is done.
        "ta" state: Option<SystemState>,
        /// What to send with a system status.
        "od" operation: Option<String>,
        /// The statement.
        "st" statement: Option<String>,
        /// What SHOW or DESCRIBE said.
        "rs" result: Option<String>,
    }
}
