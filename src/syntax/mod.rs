//! From the text of a statement to its syntax tree.

pub mod ast;
