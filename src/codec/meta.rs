//! The tree that describes the database. Its values are JSON text.
//!
//! | Key | Value |
//! |---|---|
//! | `version` | the last row version given out; every commit raises it |
//! | `schema` | the [version of the schema](next_schema_version) |
//! | `count TREE` | how many entries and blocks the tree has, if it has any |
//! | `realm` | the [`Realm`](crate::schema::Realm) |
//! | `table NAMESPACE:TABLE` | a [`Table`](crate::schema::Table) |
//! | `id NAMESPACE:TABLE` | the version of the schema that the table was added to, unless format 1 made it |
//! | `identity NAMESPACE:TABLE` | the last value of the table's IDENTITY column |
//! | `expiry NAMESPACE:TABLE` | an hour before which none of the table's rows expires |

use rapidhash::v3::rapidhash_v3;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, ErrorKind, Result};

/// The name of the tree.
pub const TREE: &str = "catalog";

/// The key of the last row version.
pub const VERSION: &str = "version";
/// The key of the schema's version.
pub const SCHEMA: &str = "schema";
/// What the key of a tree's count of entries starts with.
pub const COUNT: &str = "count ";
/// The key of the namespaces and regions.
pub const REALM: &str = "realm";
/// What the key of a table's definition starts with.
pub const TABLE: &str = "table ";
/// What the key of a table's id starts with.
pub const TABLE_ID: &str = "id ";
/// What the key of a table's last IDENTITY value starts with.
pub const IDENTITY: &str = "identity ";
/// What the key of a table's earliest expiry starts with.
pub const EXPIRY: &str = "expiry ";

/// The version of a schema after one of its records is set to `value`, or removed if that is empty.
///
/// It is a hash, not a counter, so that neither another database nor a change that was rolled back
/// can give the same version to a different schema.
pub fn next_schema_version(version: u64, key: &[u8], value: &[u8]) -> u64 {
    rapidhash_v3(&[version, rapidhash_v3(key), rapidhash_v3(value)].map(u64::to_le_bytes).concat())
}

/// The stored form of `record`.
pub fn encode(record: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(record).map_err(|error| Error::invalid(error.to_string()))
}

/// Reads what [`encode`] wrote.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let mut reader = serde_json::Deserializer::from_slice(bytes);
    // A level of a record type is several levels of JSON, and the checker has bounded those.
    reader.disable_recursion_limit();
    T::deserialize(&mut reader)
        .map_err(|error| Error::new(ErrorKind::Corrupt, format!("the catalog is damaged: {error}")))
}
