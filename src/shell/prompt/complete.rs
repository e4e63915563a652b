//! Tab completion. The grammar gives the kind of word that may come next, and the database the
//! names.

use rustyline::completion::{FilenameCompleter, Pair};

use super::names::{self, CompletionScope};
use crate::backend::Backend;
use crate::functions;
use crate::schema::quoting;
use crate::shell::commands::{Command, Terminator, table::COMMANDS};
use crate::shell::cutter::{Cutter, ScriptSource};
use crate::shell::help;
use crate::shell::verbs::SQL_VERBS;
use crate::syntax::scanner::{TokenKind, Tokens};
use crate::syntax::{self, Continuation, Splitter};

/// Where the text to replace starts, and what may replace it.
pub(super) type Completions = (usize, Vec<Pair>);

/// The completions of what stands before `cursor` in `text`.
pub(super) fn complete(database: &mut dyn Backend, text: &str, cursor: usize) -> Completions {
    let (mut cutter, mut at) = (Cutter::new(ScriptSource::Typed), 0);
    while let Some(piece) = cutter.cut(&text[at..cursor], false) {
        at += piece.next;
    }
    let start =
        Splitter::default().find_start(&text[at..cursor]).map_or(cursor, |start| at + start);
    let end = Splitter::default().find_end(&text[start..]).map_or(text.len(), |end| start + end);
    let (from, candidates) = piece(database, &text[start..end.max(cursor)], cursor - start);
    (start + from, candidates)
}

fn piece(database: &mut dyn Backend, text: &str, cursor: usize) -> Completions {
    let before = &text[..cursor];
    if before.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        let commands = COMMANDS.iter().map(|it| it.name).filter(|name| !name.contains(' '));
        return offer(
            0,
            before,
            SQL_VERBS.into_iter().chain(commands).map(|it| keyword(it, before)),
        );
    }
    match Command::starting(before) {
        Some(command) if command.terminator == Terminator::Semicolon => {
            let (terms, last) = (names::terms(before), command.name.matches(' ').count());
            let analyze = terms
                .get(last + 1)
                .filter(|it| before[it.start..it.end].eq_ignore_ascii_case("analyze"));
            let name = analyze.or(terms.get(last)).map_or(0, |it| it.end);
            let start = cursor - before[name..].trim_start().len();
            let (from, candidates) = piece(database, &text[start..], cursor - start);
            (start + from, if start > name { candidates } else { Vec::new() })
        }
        Some(command) => arguments(database, command, before),
        None => statement(database, text, cursor),
    }
}

fn arguments(database: &mut dyn Backend, command: &Command, before: &str) -> Completions {
    let start = before.trim_end_matches(|it: char| !it.is_whitespace()).len();
    let (typed, previous) =
        (&before[start..], before[..start].split_whitespace().last().unwrap_or(""));
    if command.name == "help" {
        let start = before.len()
            - before.trim_start_matches(|it: char| !it.is_whitespace()).trim_start().len();
        return offer(start, &before[start..], help::topics());
    }
    // The usage line gives the kind of a flag's value, and the command's flags and keywords.
    let mut usage = command
        .usage
        .split([' ', '[', ']', '(', ')', '|', '.'])
        .filter(|it| !it.is_empty())
        .skip(1);
    let after_flag = usage.clone().skip_while(|it| *it != previous).nth(1).filter(|it| {
        previous.starts_with('-') && it.chars().all(|letter| letter.is_ascii_uppercase())
    });
    let flags_need_names = !command.required_flags.is_empty() && command.name != "load";
    let takes = |what: &str| match after_flag {
        Some(value) => value == what,
        None => !typed.starts_with('-') && !flags_need_names && usage.clone().any(|it| it == what),
    };
    let candidates = match command.name {
        _ if takes("TABLE") => names::tables(database),
        _ if takes("FILE") => {
            return FilenameCompleter::new()
                .complete_path(before, before.len())
                .unwrap_or_default();
        }

        "namespace" => names::namespaces(database),
        "var" if takes("NAME") => database.variables().keys().cloned().collect(),
        _ if after_flag.is_some() => Vec::new(),
        _ => usage.by_ref().filter(|it| is_literal(it)).map(|it| format!("{it} ")).collect(),
    };
    offer(start, typed, candidates)
}

/// Whether a word of a usage line is a keyword, and not a placeholder.
fn is_literal(word: &str) -> bool {
    word.contains('_') || word.contains(|letter: char| letter.is_ascii_lowercase())
}

fn statement(database: &mut dyn Backend, text: &str, cursor: usize) -> Completions {
    let before = &text[..cursor];
    let last = Tokens::new(before).last().map(|token| token.kind);
    if matches!(
        last,
        Some(TokenKind::UnterminatedString | TokenKind::UnterminatedComment | TokenKind::Comment)
    ) {
        return (cursor, Vec::new());
    }
    let is_path = |term: &str| term.starts_with(|it: char| it == '$' || it.is_ascii_alphabetic());
    let term = names::terms(before)
        .pop()
        .filter(|term| term.end == cursor && is_path(&before[term.clone()]));
    let start = term.map_or(cursor, |term| term.start);
    let typed = &before[start..];
    let next =
        syntax::continuations(&before[..start]).unwrap_or_else(|| vec![Continuation::Expression]);
    let scope = CompletionScope::of(text, database);
    if let Some((path, field)) =
        typed.rsplit_once('.').filter(|_| !next.contains(&Continuation::Table))
    {
        let fields = scope.fields(path, database);
        let fields = fields.iter().filter(|name| starts_with(name, field));
        return offer(
            cursor - field.len(),
            "",
            fields.map(|name| quoting::field_name(name).into_owned()),
        );
    }
    let mut candidates = Vec::new();
    if before[..start].trim_end().eq_ignore_ascii_case("show") {
        let kinds = COMMANDS.iter().filter_map(|command| command.name.strip_prefix("show "));
        candidates.extend(kinds.map(|kind| keyword(kind, before)));
    }
    for next in next {
        match next {
            Continuation::Keyword(word) => {
                candidates.push(keyword(&word, if typed.is_empty() { before } else { typed }))
            }
            Continuation::Table => candidates.extend(names::tables(database)),
            Continuation::Namespace => candidates.extend(names::namespaces(database)),
            Continuation::Index => candidates.extend(names::indexes(&scope, database)),
            Continuation::Region => candidates.extend(names::regions(database)),
            Continuation::Column => candidates.extend(scope.columns()),
            Continuation::Expression => {
                candidates.extend(scope.columns().chain(scope.aliases()));
                // Before a letter is typed, a hundred functions would bury the columns.
                let functions = functions::all().filter(|_| !typed.is_empty());
                candidates.extend(functions.map(|function| format!("{}(", function.name)));
            }
        }
    }
    offer(start, typed, candidates)
}

/// `word` and a blank, in the letter case that `example` starts in.
fn keyword(word: &str, example: &str) -> String {
    let word = format!("{word} ");
    if example.starts_with(char::is_uppercase) { word.to_uppercase() } else { word.to_lowercase() }
}

fn starts_with(name: &str, typed: &str) -> bool {
    name.get(..typed.len()).is_some_and(|start| start.eq_ignore_ascii_case(typed))
}

fn offer(start: usize, typed: &str, candidates: impl IntoIterator<Item = String>) -> Completions {
    let mut fitting: Vec<_> = candidates.into_iter().filter(|it| starts_with(it, typed)).collect();
    fitting.sort_by_key(|it| it.to_lowercase());
    fitting.dedup();
    let pair =
        |replacement: String| Pair { display: replacement.trim_end().to_owned(), replacement };
    (start, fitting.into_iter().map(pair).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::engine::Connection;

    fn database() -> Connection {
        let mut database = Connection::in_memory();
        for statement in [
            "CREATE NAMESPACE shop",
            "CREATE TABLE shop:items (id INTEGER, PRIMARY KEY(id))",
            "CREATE TABLE users (id INTEGER, name STRING, homes ARRAY(RECORD(city STRING, zip STRING)), info JSON, PRIMARY KEY(id))",
            "CREATE TABLE users.orders (item INTEGER, PRIMARY KEY(item))",
            "CREATE INDEX by_name ON users (name)",
            r#"INSERT INTO users (id, info) VALUES (1, {"pets": [{"kind": "cat"}], "a b": 1})"#,
        ] {
            database.execute(statement).unwrap();
        }
        database
    }

    #[test]
    fn candidates_follow_the_context() {
        let (mut database, mut wrong) = (database(), Vec::new());
        for (typed, expected) in [
            ("sel|", "select"),
            ("mode csv\nselect 1; SEL|", "SELECT"),
            ("CREATE TA|", "TABLE"),
            ("select * from users order |", "by"),
            ("select * from users wh|", "where"),
            ("select * from users where not na|", "name,nanosecond("),
            ("update users set i|", "id,index_of(,index_storage_size(,info,isoweek("),
            ("select * from |", "nested,shop:items,users,users.orders"),
            ("select * from users.o|", "users.orders"),
            ("desc table shop:|", "shop:items"),
            ("select nam| from users", "name"),
            ("select subs| from users", "substring("),
            ("select o.| from users.orders as o", "id,item"),
            ("select u.homes[0].| from users u", "city,zip"),
            ("select * from users u, u.homes[] $h where $h.c|", "city"),
            ("select * from users u where u.info.|", "\"a b\",pets"),
            ("update users u set u.info.pets[].k|", "kind"),
            ("insert into users (id, n|", "name"),
            ("create index i on users (info.p|", "pets"),
            ("create table t (k inte|", "integer"),
            ("drop index b|", "by_name"),
            ("drop namespace sh|", "shop"),
            ("select 'sel|", ""),
            ("show d|", "ddl"),
            ("show ddl u|", "users,users.orders"),
            ("explain select * from s|", "shop:items"),
            ("mode c|", "column,csv"),
            ("put -t|", "-table"),
            ("dump s|", "shop:items"),
            ("import -table users -file Cargo.l|", "Cargo.lock"),
            ("put -table s|", "shop:items"),
            ("namespace s|", "shop,sysdefault"),
            ("help create t|", "create table"),
            ("load -file Cargo.t|", "Cargo.toml"),
        ] {
            let cursor = typed.find('|').unwrap();
            let (_, candidates) = complete(&mut database, &typed.replace('|', ""), cursor);
            let shown: Vec<_> = candidates.iter().map(|it| it.display.as_str()).collect();
            if shown.join(",") != expected {
                wrong.push(format!("{typed}: {shown:?}"));
            }
        }
        assert_eq!(wrong, [""; 0]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

        #[test]
        fn what_is_replaced_ends_at_the_cursor(
            text in r#"(select |explain |show |query|help |put |from |users|info|東|[ \n;'"\[\].:$#]){0,12}"#,
        ) {
            let mut database = database();
            for (cursor, _) in text.char_indices() {
                let (start, _) = complete(&mut database, &text, cursor);
                prop_assert!(text.get(start..cursor).is_some());
            }
        }
    }
}
