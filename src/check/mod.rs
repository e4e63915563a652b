//! From syntax trees to checked statements. Every semantic error arises here.

pub mod ddl;
