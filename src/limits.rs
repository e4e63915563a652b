//! Every bound on input, in one place. `docs/limits.md` states them for users.

/// Bytes of text in one statement.
pub const STATEMENT_BYTES: usize = 16 << 20;

/// Words, constants and punctuation marks in one statement. Each takes hundreds of bytes to parse.
pub const STATEMENT_TOKENS: usize = 500_000;

/// Tables and variables in one FROM. Each adds a level of recursion to the join.
pub const FROM_ITEMS: usize = 64;

/// Conditions that the planner considers for an index. Any further ones only filter.
pub const PLANNED_CONDITIONS: usize = 1024;

/// Levels of nesting in an expression, a type or a value.
pub const NESTING: usize = 128;

/// Depth of an expression's tree, counting operators as well as brackets.
pub const EXPRESSION_DEPTH: usize = 2 * NESTING;

/// Bytes in one stored row, or in any value that a query builds.
pub const ROW_BYTES: usize = 64 << 20;

/// Bytes of text for one row in an imported file.
pub const RECORD_BYTES: usize = 2 * ROW_BYTES;

/// Unpacked bytes of the parts of a zipped workbook that are read into memory.
pub const WORKBOOK_BYTES: usize = 256 << 20;

/// Cells in a row of an imported CSV file. Spreadsheets may pad a row to 16,384.
pub const CSV_CELLS: usize = 1 << 16;

/// Rows with a duplicate key and different values that one import can set aside with `-rejects`.
pub const CONFLICTING_KEYS: usize = 500_000;

/// Distinct paths that `summarize` tracks. Past half of this, objects with new field names are
/// folded into `values()`.
pub const SUMMARY_PATHS: usize = 10_000;

/// Bytes in a primary key or an index entry.
pub const KEY_BYTES: usize = 64 << 10;

/// Magnitude of a NUMBER's decimal exponent.
pub const DECIMAL_EXPONENT: i64 = 999_999_999;

/// Magnitude of a NUMBER's exponent in arithmetic, where the result can need that many digits.
pub const COMPUTED_EXPONENT: i64 = 100_000;

/// Significant digits in a NUMBER.
pub const DECIMAL_DIGITS: usize = 10_000;

/// Columns in a table or a result, fields in a record or an index, changes in one ALTER TABLE or
/// UPDATE, and expressions in GROUP BY or ORDER BY.
pub const FIELDS: usize = 4096;

/// Levels of nesting in the type or the value of a column. A row and a join each add one.
pub const COLUMN_NESTING: usize = NESTING - 2;

/// Levels of tables in a hierarchy.
pub const HIERARCHY_DEPTH: usize = 128;

/// Characters in a table's own name, as in Oracle.
pub const TABLE_NAME: usize = 256;

/// Characters in the name of a column, an index or a field that ALTER TABLE adds, as in Oracle.
pub const FIELD_NAME: usize = 64;

/// Characters in the name of a namespace, as in Oracle.
pub const NAMESPACE_NAME: usize = 128;

/// Characters in the name of a region, as in Oracle.
pub const REGION_NAME: usize = 128;

/// Characters, counted in UTF-16, in a string that `concat` or `replace` builds. It is Oracle's.
pub const BUILT_STRING: usize = (1 << 18) - 1;

/// Characters in the pattern of `regex_like`, as in Oracle, or of a timestamp.
pub const PATTERN: usize = 512;

/// Points and edges in one geometry.
pub const GEOMETRY_PARTS: usize = 50_000;

/// Steps in one walk of the grammar to explain a syntax error. Past it, the message has less
/// detail.
pub const DIAGNOSIS_STEPS: usize = 10_000_000;

/// Bytes of intermediate values that a statement may compute from one row.
pub const BYTES_PER_ROW: usize = 4 * ROW_BYTES;

/// Operations in the first operand of BETWEEN.
pub const BETWEEN_OPERAND: usize = 10_000;

/// Rows that one UPDATE may change unless it is allowed more, as in Oracle.
pub const UPDATED_ROWS: u64 = 1000;

/// Bytes of distinct values that one aggregate keeps for one group, with 40 of overhead for each.
pub const DISTINCT_BYTES: usize = 256 << 20;

/// Problems that `verify` describes. It counts the rest.
pub const DESCRIBED_PROBLEMS: usize = 100;

/// Depth of scripts nested through `load`.
pub const LOAD_DEPTH: usize = 32;

/// Statements kept in the history.
pub const HISTORY_ENTRIES: usize = 5000;

/// Entries in a list of a protocol message, such as the rows of a batch or the writes of a request.
pub const MESSAGE_LIST: usize = 100_000;

/// Bytes in one response of a cluster.
pub const RESPONSE_BYTES: u64 = 1 << 30;

/// Bytes in the body of a request to the server, as in Oracle's proxy.
pub const REQUEST_BYTES: usize = 64 << 20;

/// Total bytes of the large requests that the server handles at once. Further ones wait.
pub const TOTAL_REQUEST_BYTES: usize = 2 * REQUEST_BYTES;

/// Bytes in the headers of a request.
pub const HEADER_BYTES: usize = 64 << 10;

/// Connections that the server has open. Past it, the one that has been idle longest closes.
pub const CONNECTIONS: usize = 4096;

/// Queries that the server runs at once. Further ones wait; gets and writes do not.
pub const RUNNING_QUERIES: usize = 32;

/// How long the server waits for a client to send its handshake, headers or body, or to read a
/// response.
pub const CLIENT_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(60);

/// Login tokens that the server remembers. Past it, the oldest must log in again.
pub const LOGINS: usize = 10_000;

/// Cursors that the server keeps open. Past it, the least recently used closes.
pub const CURSORS: usize = 256;

/// Bytes in the temporary files of all open cursors, and so in one result.
pub const CURSOR_BYTES: u64 = 4 << 30;

/// How long a cursor stays open unused.
pub const CURSOR_IDLE: std::time::Duration = std::time::Duration::from_secs(600);
