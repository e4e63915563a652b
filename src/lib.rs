//! An embedded database that speaks the SQL dialect of Oracle NoSQL Database.

pub mod check;
pub mod codec;
pub mod describe;
pub mod error;
pub mod functions;
pub mod limits;
pub mod schema;
pub mod spill;
pub mod storage;
pub mod syntax;
pub mod value;
