//! An embedded database that speaks the SQL dialect of Oracle NoSQL Database.

pub mod backend;
pub mod cancel;
pub mod check;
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
pub mod remote;
pub mod schema;
pub mod server;
pub mod shell;
pub mod spill;
pub mod storage;
pub mod syntax;
pub mod transfer;
pub mod value;
pub mod wire;

pub use cancel::Canceller;
pub use engine::{Clock, Database, Options, Outcome, Prepared, Reply, Rows, SystemClock};
pub use error::{Error, ErrorKind, Result};
pub use exec::{Load, Loaded, ResultRow, RowBuilder, RowSink, TableLoad, Verified};
pub use storage::{Compacted, Location};
pub use value::{OwnedValue, Value};
