//! An embedded database that speaks the SQL dialect of Oracle NoSQL Database.
//!
//! ```
//! use nosqlsh::{Connection, Parameters};
//!
//! #[derive(serde::Deserialize, serde::Serialize)]
//! struct User {
//!     id: i32,
//!     city: String,
//! }
//!
//! let mut connection = Connection::in_memory(); // or Connection::open("shop.redb")
//! connection.execute("CREATE TABLE users (id INTEGER, city STRING, PRIMARY KEY(id))")?;
//! connection.put_row("users", &User { id: 1, city: "Nara".into() })?;
//!
//! let city = Parameters::positional(["Nara"]);
//! for user in connection.query::<User>("SELECT * FROM users WHERE city = ?", &city)? {
//!     assert_eq!(user?.id, 1);
//! }
//! # Ok::<(), nosqlsh::Error>(())
//! ```
//!
//! A [`Database`] is shared between threads, and each takes a [`Connection`]. A connection runs
//! statements with [`Parameters`], alone or in a [`Transaction`], and returns [`Rows`].
//! [`from_value`] and [`to_value`] convert rows to and from your own types.
//!
//! # Cargo features
//!
//! The features are parts of the `nosqlsh` program, and all are on by default. The library needs
//! none, so depend on it with `default-features = false`: no terminal, HTTP or TLS crate is built.
//!
//! | Feature | Adds to the program |
//! |---|---|
//! | `shell` | The program itself, with CSV and JSON files |
//! | `server` | `nosqlsh serve` |
//! | `cluster` | The client for clusters and Oracle's cloud |
//! | `binary-formats` | Parquet and Excel files |
//! | `mimalloc` | A faster allocator for the program |

#![cfg_attr(
    not(all(feature = "server", feature = "cluster")),
    allow(dead_code, unused_imports, reason = "some code serves only the features that are off")
)]

mod atomic_file;
mod backend;
mod cancel;
mod check;
#[cfg(feature = "shell")]
mod cli;
mod cloud;
mod codec;
#[cfg(feature = "shell")]
mod copy;
#[cfg(feature = "shell")]
mod decoding;
mod describe;
#[cfg(feature = "shell")]
mod endpoint;
mod engine;
mod error;
mod eval;
mod exec;
mod functions;
mod limits;
#[cfg(feature = "shell")]
mod output;
#[cfg(feature = "shell")]
mod place;
mod plan;
mod platform;
#[cfg(feature = "cluster")]
mod remote;
mod schema;
#[cfg(feature = "server")]
mod server;
#[cfg(feature = "shell")]
mod shell;
mod spill;
mod storage;
#[cfg(feature = "shell")]
mod summary;
mod sync;
mod syntax;
#[cfg(feature = "shell")]
mod transfer;
mod value;
#[cfg(feature = "shell")]
mod wire;
mod worker_pool;

pub use cancel::Canceller;
pub use engine::{
    Clock, Connection, Database, Options, Outcome, Parameters, Prepared, Reply, Rows,
    StatementKind, SystemClock, Transaction,
};
pub use error::{CloudLimit, Error, ErrorKind, Result, Span};
pub use exec::{Load, Loaded, ResultRow, RowBatch, RowBuilder, RowSink, TableLoad, Verified};
pub use storage::{Compacted, Location};
pub use value::{
    Arithmetic, Array, Field, Fields, OwnedValue, Symbols, Timestamp, Type, Value, from_value,
    to_value,
};

/// For this project's own program, tests and fuzz targets. Any release may change any of it.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "shell")]
    pub use crate::cli::main;

    macro_rules! expose {
        ($($module:ident),*) => {$(
            pub mod $module {
                pub use crate::$module::*;
            }
        )*};
    }

    expose!(
        backend, check, cloud, codec, describe, engine, eval, exec, functions, limits, schema,
        spill, storage, syntax, value
    );
    #[cfg(feature = "shell")]
    expose!(endpoint, output, shell, summary, transfer);
    #[cfg(feature = "cluster")]
    expose!(remote);
    #[cfg(feature = "shell")]
    expose!(wire);
}
