//! Runs the SQL on standard input through the library, and prints each row as JSON.
//!
//! `compare.py --library` times this in place of the shell. The statements share a commit, unless
//! `--commit-each` follows the database's path, as in `commits.py`.

use std::io::{self, BufWriter, Read, Write};

use nosqlsh::internal::syntax;
use nosqlsh::internal::value::json;
use nosqlsh::{Connection, Result};

fn main() -> Result<()> {
    // `cargo bench` passes a flag and no database.
    let Some(path) = std::env::args().nth(1).filter(|it| !it.starts_with('-')) else {
        return Ok(());
    };
    let mut script = String::new();
    io::stdin().read_to_string(&mut script)?;
    let (mut database, mut out, mut line) =
        (Connection::open(path), BufWriter::new(io::stdout().lock()), Vec::new());
    if !std::env::args().any(|it| it == "--commit-each") {
        database.begin_group();
    }
    for statement in syntax::statements(&script) {
        for row in database.execute(&script[statement.start..statement.end])?.into_rows() {
            line.clear();
            json::write(row?.get(), &mut line);
            line.push(b'\n');
            out.write_all(&line)?;
        }
    }
    database.release()?;
    Ok(out.flush()?)
}
