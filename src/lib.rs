//! An embedded database that speaks the SQL dialect of Oracle NoSQL Database.
//!
//! ```
//! use nosqlsh::{Database, Parameters, Value};
//!
//! let database = Database::in_memory(); // or Database::open("shop.redb")
//! let mut connection = database.connect();
//! connection.execute("CREATE TABLE users (id INTEGER, info JSON, PRIMARY KEY(id))")?;
//! connection.execute(r#"INSERT INTO users VALUES (1, {"city": "Nara"})"#)?;
//!
//! let mut query = connection.prepare("SELECT id FROM users u WHERE u.info.city = ?")?;
//! let city = Parameters::positional([Value::String("Nara")]);
//! for row in connection.execute_prepared(&mut query, &city)? {
//!     assert_eq!(row?.get().field("id"), Some(Value::Integer(1)));
//! }
//! # Ok::<(), nosqlsh::Error>(())
//! ```
//!
//! The API is [`Database`], [`Connection`], [`Transaction`] and the other items at this level. The modules are public so that their
//! documentation can be read, and may change in any release.
//!
//! # The way of a query
//!
//! 1. [`syntax::parse`] runs the grammar and builds a tree, unless the [`engine`] has a plan for a
//!    statement of the same shape.
//! 2. [`check::check`] resolves names against the [`schema`], infers types, and finds every
//!    semantic error.
//! 3. [`plan::plan`] chooses the keys to read, and drops the sort if they give the order.
//! 4. [`exec::run`] reads rows from [`storage`], in the form that [`codec`] defines, and has
//!    [`eval`] compute expressions on them in place. Sorts and groups [`spill`] if they must.
//! 5. Each result goes to a [`RowSink`], such as the [`shell`]'s printer.

pub mod atomic_file;
pub mod backend;
pub mod cancel;
pub mod check;
pub mod cloud;
pub mod codec;
pub mod copy;
pub mod describe;
pub mod engine;
pub mod error;
pub mod eval;
pub mod exec;
pub mod functions;
pub mod limits;
pub mod output;
pub mod plan;
mod platform;
pub mod remote;
pub mod schema;
pub mod server;
pub mod shell;
pub mod spill;
pub mod storage;
pub mod summary;
mod sync;
pub mod syntax;
pub mod transfer;
pub mod value;
pub mod wire;

pub use cancel::Canceller;
pub use engine::{
    Clock, Connection, Database, Options, Outcome, Parameters, Prepared, Reply, Rows, SystemClock,
    Transaction,
};
pub use error::{Error, ErrorKind, Result};
pub use exec::{Load, Loaded, ResultRow, RowBatch, RowBuilder, RowSink, TableLoad, Verified};
pub use storage::{Compacted, Location};
pub use value::{Arithmetic, OwnedValue, Value, from_value, to_value};
