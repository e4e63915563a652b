//! Runs the examples of README.md and of each page in `docs/`, in order, on one database a page.
//!
//! | Fenced block | Meaning |
//! |---|---|
//! | `sql` | Runs, and must succeed. |
//! | `sql fails` | Runs, and must fail. |
//! | `output` | All that the `sql` block just above it prints. |
//! | any with `file=NAME` | Is written to that file, and does not run. |
//!
//! The clock stands at 2024-01-02T03:04:05.678Z. `UPDATE=1 cargo test --test docs` fills the
//! `output` blocks, and `ONLY=shell` runs the pages whose path holds `shell`.

#[path = "support/golden.rs"]
mod golden;
mod support;

use std::{fs, io};

use support::Session;

const FENCE: &str = "```";

#[test]
fn examples_print_what_the_pages_say() -> io::Result<()> {
    let mut pages = support::files("docs", "md")?;
    let readme = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("README.md");
    pages.extend(Some(readme).filter(|it| it.exists()));
    golden::check(pages, with_fresh_output)
}

fn with_fresh_output(page: &str) -> io::Result<String> {
    let mut session = Session::new()?;
    let (mut rewritten, mut printed) = (String::new(), None::<String>);
    let mut lines = (1..).zip(page.lines());
    while let Some((number, line)) = lines.next() {
        let problem = |text: String| io::Error::other(format!("the block at line {number} {text}"));
        rewritten += &format!("{line}\n");
        let Some(label) = line.strip_prefix(FENCE) else {
            printed.take_if(|_| !line.trim().is_empty());
            continue;
        };
        let inside = lines.by_ref().map(|(_, line)| line).take_while(|line| *line != FENCE);
        let mut block: String = inside.map(|line| format!("{line}\n")).collect();
        let above = printed.take();
        if let Some((_, name)) = label.split_once("file=") {
            fs::write(name, &block)?;
        } else if label == "sql" || label == "sql fails" {
            let (output, failed) = session.run(&block);
            if failed != (label == "sql fails") {
                return Err(problem(format!(
                    "{}:\n{output}",
                    if failed { "failed" } else { "succeeded" }
                )));
            }
            printed = Some(output);
        } else if label == "output" {
            let output = above.ok_or_else(|| problem("does not follow a sql block".into()))?;
            block = output
                .trim_matches('\n')
                .lines()
                .map(|it| format!("{}\n", it.trim_end()))
                .collect();
        }
        rewritten += &format!("{block}{FENCE}\n");
    }
    Ok(rewritten)
}
