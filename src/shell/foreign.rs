//! The commands of other SQL shells, and what to type here in their place.

use crate::schema::quoting::is_identifier;

/// Their names, then our equivalent without and with an argument. `@` stands for the argument.
const EQUIVALENTS: [(&[&str], &str, &str); 19] = [
    (&[".tables", ".table", "\\dt", "\\dt+"], "SHOW TABLES", "SHOW TABLE @"),
    (&["\\d", "\\d+"], "SHOW TABLES", "DESCRIBE TABLE @;"),
    (&[".schema"], "dump -schema", "show ddl @"),
    (&[".indexes", ".indices", "\\di"], "tree", "SHOW INDEXES ON @"),
    (&[".databases", "\\l", "\\dn"], "SHOW NAMESPACES", ""),
    (&["use"], "", "namespace @"),
    (&[".dump"], "dump", "dump @"),
    (&[".read", "\\i", "source"], "help load", "load @"),
    (&[".open"], "help connect", "connect -file @"),
    (&[".import", "\\copy"], "help import", ""),
    (&[".output", "\\o"], "output stdout", "output @"),
    (&[".backup"], "help backup", "backup @"),
    (&[".mode"], "help mode", ""),
    (&[".headers", ".header"], "mode csv -header", ""),
    (&["\\x"], "mode line", ""),
    (&[".timer", "\\timing"], "timer on", "timer @"),
    (&[".edit", "\\e"], "edit", ""),
    (&[".help", "\\?", "\\h"], "help", "help @"),
    (&[".quit", ".exit", ".q", "\\q"], "exit", ""),
];

/// What to type in place of `line`, if that is a command of another shell.
pub(super) fn equivalent(line: &str) -> Option<String> {
    let words: Vec<&str> = line.trim_end().trim_end_matches(';').split_whitespace().collect();
    let is_among = |word: &str, all: &[&str]| all.iter().any(|it| it.eq_ignore_ascii_case(word));
    let (name, arguments) = words.split_first()?;
    if let [table] = arguments
        && is_among(name, &["desc", "describe"])
    {
        let is_table = table.split([':', '.']).all(is_identifier)
            && !is_among(table, &["as", "table", "index"]);
        return is_table.then(|| format!("DESCRIBE TABLE {table};"));
    }
    let (_, bare, with_argument) = EQUIVALENTS.iter().find(|(names, ..)| is_among(name, names))?;
    match arguments {
        [argument] if !with_argument.is_empty() => Some(with_argument.replace('@', argument)),
        _ => Some((*bare).to_owned()).filter(|it| !it.is_empty()),
    }
}
