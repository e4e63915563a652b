//! Runs the example of every function, and holds `docs/functions.md` to the registry.

mod support;

use std::io;

use nosqlsh::internal::functions;
use support::Session;

const REFERENCE: &str = include_str!("../docs/functions.md");

#[test]
fn every_example_gives_its_result() -> io::Result<()> {
    let mut session = Session::new()?;
    let tables = REFERENCE.split("```").find_map(|block| block.strip_prefix("sql"));
    let (printed, failed) = session.run(tables.expect("the reference creates a table"));
    assert!(!failed, "{printed}");
    for function in functions::all() {
        let call = function.example;
        let statement = match function.name {
            "geo_near" => format!("SELECT true AS x FROM users $u WHERE {call} LIMIT 1;"),
            _ => format!("SELECT {call} AS x FROM users $u LIMIT 1;"),
        };
        let (printed, failed) = session.run(&statement);
        assert!(!failed, "{printed}");
        if let Some(result) = function.example_result {
            assert_eq!(printed.lines().next(), Some(&*format!(r#"{{"x":{result}}}"#)), "{call}");
        }
    }
    Ok(())
}

#[test]
fn the_reference_lists_every_function_as_the_registry_does() {
    let reference = REFERENCE.replace(r"\|", "|").replace(r"\*", "*");
    for function in functions::all() {
        let mark = if function.is_indexable { " †" } else { "" };
        let entry = format!("| `{}`{mark} | {} |", function.signature, function.help);
        let result = function.example_result.map_or(String::new(), |it| format!(" is `{it}`"));
        let expected = format!("`{}`{result} |", function.example);
        let example = reference.lines().find_map(|line| line.strip_prefix(&entry));
        let example =
            example.unwrap_or_else(|| panic!("docs/functions.md lacks\n{entry} {expected}")).trim();
        assert!(example.is_empty() || example == expected, "{example} should be {expected}");
    }
}
