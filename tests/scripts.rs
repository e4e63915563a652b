//! Runs each `tests/scripts/**/*.sql` on a fresh database, and compares what it prints.
//!
//! A script holds its own output, errors and notes included, in comments after each statement:
//!
//! ```text
//! SELECT count(*) AS n FROM t;
//! --> {"n":0}
//! --> 1 row returned
//! ```
//!
//! Empty lines of output are left out. The clock stands at 2024-01-02T03:04:05.678Z.
//!
//! | Line | Effect |
//! |---|---|
//! | `--! advance 3 days` | Moves the clock; also `hours` and `seconds`. |
//! | `--! file rows.csv` | Writes that file, with the text of the `--|` lines that follow. |
//! | `--! show rows.csv` | Prints that file. |
//!
//! To add a test, write its statements, run `UPDATE=1 cargo test --test scripts` and read the
//! result. `ONLY=ttl` runs the scripts whose path holds `ttl`.

#[path = "support/golden.rs"]
mod golden;
mod support;

use std::{fs, io};

use nosqlsh::internal::shell::is_complete;
use support::Session;

#[test]
fn scripts_print_what_they_say() -> io::Result<()> {
    golden::check(support::files("tests/scripts", "sql")?, with_fresh_output)
}

fn with_fresh_output(script: &str) -> io::Result<String> {
    let mut session = Session::new()?;
    let (mut rewritten, mut pending) = (String::new(), String::new());
    let mut lines = script.lines().filter(|line| !line.starts_with("-->")).peekable();
    while let Some(line) = lines.next() {
        rewritten += &format!("{line}\n");
        pending += &format!("{line}\n");
        let printed = if let Some(directive) = line.strip_prefix("--! ") {
            let mut content = String::new();
            while let Some(line) = lines.next_if(|line| line.starts_with("--|")) {
                rewritten += &format!("{line}\n");
                content += &format!("{}\n", line.strip_prefix("--| ").unwrap_or(&line[3..]));
            }
            follow(directive, &content, &session)?
        } else if is_complete(&pending) || lines.peek().is_none() {
            session.run(&std::mem::take(&mut pending)).0
        } else {
            continue;
        };
        for line in printed.lines().map(str::trim_end).filter(|line| !line.is_empty()) {
            rewritten += &format!("--> {line}\n");
        }
    }
    Ok(rewritten)
}

/// Carries out a `--!` line, and returns what it prints.
fn follow(directive: &str, content: &str, session: &Session) -> io::Result<String> {
    let unknown = || io::Error::other(format!("unknown directive: {directive}"));
    match directive.split_whitespace().collect::<Vec<_>>()[..] {
        ["show", name] => return fs::read_to_string(name),
        ["file", name] => {
            name.rsplit_once('/').map_or(Ok(()), |(folder, _)| fs::create_dir_all(folder))?;
            fs::write(name, content)?;
        }
        ["advance", count, unit] => {
            let seconds = match unit.trim_end_matches('s') {
                "second" => 1,
                "hour" => 3600,
                "day" => 24 * 3600,
                _ => return Err(unknown()),
            };
            session.advance(count.parse::<i64>().map_err(|_| unknown())? * seconds * 1000);
        }
        _ => return Err(unknown()),
    }
    Ok(String::new())
}
