//! Every byte that is stored, apart from values themselves, which are defined in
//! [`encoding`](crate::value::encoding) and [`ordered`](crate::value::ordered).
//!
//! A database is a set of sorted trees of bytes:
//!
//! | Tree | Key | Value |
//! |---|---|---|
//! | `catalog` | see [`meta`] | see [`meta`] |
//! | `rows NAMESPACE:TABLE` | the primary key's values, ordered | a [`Row`] without its key |
//! | `index NAMESPACE:TABLE INDEX` | the indexed values, ordered, then the row's key | the row's expiry |
//!
//! Names are in lower case. A tree that was never written to does not exist. Entries are
//! stored in [`Block`]s, which [`storage`](crate::storage) packs and verifies.

mod block;
pub mod field_order;
pub mod meta;
mod row;

pub use block::{Block, BlockBuilder, Checksum, Fences};
pub use row::{Row, RowHeader, damaged, read_expiry, write_expiry, write_row};

use crate::schema::TableName;

/// The version of the stored format. Raise it with any change to this module or those it names.
pub const FORMAT_VERSION: u64 = 2;

/// The name of the tree that holds a table's rows.
pub fn row_tree(table: &TableName) -> String {
    format!("rows {}", table.key())
}

/// The name of the tree that holds an index's entries.
pub fn index_tree(table: &TableName, index: &str) -> String {
    format!("index {} {}", table.key(), index.to_lowercase())
}

/// What messages call the tree with this name.
pub fn describe_tree(name: &str) -> String {
    match Vec::from_iter(name.split(' ').map(|word| word.trim_start_matches(':')))[..] {
        ["rows", table] => format!("table {table}"),
        ["index", table, index] => format!("index {index} of table {table}"),
        [meta::TREE] => "the catalog".to_owned(),
        _ => format!("the tree {name:?}"),
    }
}
