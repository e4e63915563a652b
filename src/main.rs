//! The `nosqlsh` program.

fn main() {}
