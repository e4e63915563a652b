//! Runs the example of every page of `help`, as it is printed, on the tables of `help examples`.

mod support;

use std::{fs, io};

use support::Session;

#[test]
fn every_example_runs() -> io::Result<()> {
    let tables = example(&Session::new()?.run("help examples").0);
    let mut failures = Vec::new();
    for topic in
        nosqlsh::internal::shell::help_topics().filter(|it| it != "examples" && it != "functions")
    {
        let mut session = Session::new()?;
        fs::write("schema.sql", "CREATE TABLE loaded (id INTEGER, PRIMARY KEY (id));")?;
        fs::write("users.csv", "id,name\n7,Gil\n")?;
        fs::write("users.json", r#"{"id": 7, "name": "Gil"}"#)?;
        let page = session.run(&format!("help {topic}")).0;
        let (printed, failed) = session.run(&(tables.clone() + &example(&page)));
        if failed {
            failures
                .push(format!("help {topic}:\n{}", &printed[printed.find("Error").unwrap_or(0)..]));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

/// The first example on `page`.
fn example(page: &str) -> String {
    let lines = page.lines().skip_while(|line| *line != "Example").skip(1);
    let example: String =
        lines.take_while(|it| it.starts_with("  ")).map(|it| format!("{it}\n")).collect();
    assert!(!example.is_empty(), "no example in: {page}");
    example
}
