//! Hints for syntax from other SQL dialects.
//!
//! These only choose a hint. The place and the message of an error come from the grammar.

use super::ParseFailure;
use super::expected::ExpectedItem;
use crate::syntax::scanner::{Token, TokenKind, Tokens};

/// Where the words of a foreign idiom must appear.
#[derive(Clone, Copy)]
enum HabitPosition {
    /// They start the statement.
    Opening,
    /// They include the offending token.
    Here,
    /// They include the offending token or the one before, which parsed as an alias.
    Near,
    /// As `Near`, and the statement could have ended there.
    AfterStatement,
    /// They start with the offending token, and a type was wanted.
    ForType,
    /// They include the offending token, and this rule was open.
    Within(&'static str),
}

use HabitPosition::{AfterStatement, ForType, Here, Near, Opening, Within};

const COLUMN: HabitPosition = Within("column_definition");

/// A position, the words and the hint. Among the words, `/` separates alternatives and `_` is any
/// token. The first match is used.
#[rustfmt::skip]
const HABITS: &[(HabitPosition, &str, &str)] = &[
    // Statements
    (Opening, "BEGIN/START/COMMIT/ROLLBACK/SAVEPOINT", "there are no transaction statements: each statement is atomic and commits by itself"),
    (Opening, "TRUNCATE", "to remove every row, write DELETE FROM table"),
    (Opening, "USE", "choose a namespace with the shell's namespace command, or write namespace:table"),
    (Opening, "REPLACE/MERGE", "to insert or replace a row, write UPSERT INTO"),
    (Opening, "WITH", "there are no subqueries but UNION ALL in FROM: run the inner query first"),
    (Opening, "RENAME", RENAMING),
    (Opening, "CREATE/DROP DATABASE/SCHEMA", "tables are grouped in namespaces: write NAMESPACE"),
    (Opening, "SHOW DATABASES/SCHEMAS", "tables are grouped in namespaces: write SHOW NAMESPACES"),
    (Opening, "SHOW COLUMNS/CREATE", "write DESCRIBE TABLE name, or show ddl name"),
    (Opening, "SHOW INDEX", "write SHOW INDEXES ON table"),
    (Opening, "CREATE UNIQUE", UNIQUENESS),
    (Opening, "CREATE/DROP VIEW/TRIGGER/PROCEDURE/FUNCTION/SEQUENCE", "only tables, indexes, namespaces and regions can be defined"),
    (Opening, "CREATE/DROP REGION IF", "a region takes neither IF EXISTS nor IF NOT EXISTS"),
    (Opening, "CREATE _ IF EXISTS", "write IF NOT EXISTS"),
    (Opening, "DROP _ IF NOT", "write IF EXISTS"),
    (Opening, "CREATE INDEX ON", "an index needs a name: CREATE INDEX name ON table (column)"),
    (Opening, "INSERT OR/IGNORE", "INSERT leaves an existing row as it is, and UPSERT replaces it"),
    (Within("show_statement"), "INDEXES _", "write SHOW INDEXES ON table"),
    (Within("drop_index_statement"), "INDEX _ _", "name the table too: DROP INDEX name ON table"),
    (Within("describe_statement"), "DESC/DESCRIBE _", "write DESCRIBE TABLE name, or DESCRIBE INDEX name ON table"),
    (Here, "AS JSON", "AS JSON comes straight after SHOW or DESCRIBE"),
    (Here, "TABLE/EXISTS _ CASCADE", "there is no CASCADE for tables: drop the child tables first"),
    // ALTER TABLE
    (Within("alter_table_statement"), "RENAME", RENAMING),
    (Within("alter_table_statement"), "ADD/DROP/MODIFY COLUMN", "leave out COLUMN and use parentheses: ALTER TABLE t (ADD c STRING, DROP d)"),
    (Within("alter_table_statement"), "ADD COLUMN _", "leave out COLUMN: ALTER TABLE t (ADD c STRING)"),
    // Columns and keys
    (ForType, "INT/INT4/SMALLINT/TINYINT/MEDIUMINT", "write INTEGER"),
    (ForType, "BIGINT/INT8", "write LONG"),
    (ForType, "VARCHAR/VARCHAR2/NVARCHAR/CHAR/CHARACTER/TEXT/CLOB", "write STRING, which takes no length"),
    (ForType, "DECIMAL/NUMERIC", "write NUMBER, which takes no precision"),
    (ForType, "REAL", "write FLOAT or DOUBLE"),
    (ForType, "BOOL/BIT", "write BOOLEAN"),
    (ForType, "DATE/DATETIME/TIME/TIMESTAMPTZ", "write TIMESTAMP(p), where p is the number of digits after the seconds, from 0 to 9"),
    (ForType, "BLOB/BYTEA/VARBINARY", "write BINARY"),
    (ForType, "JSONB", "write JSON"),
    (ForType, "UUID", "write STRING AS UUID"),
    (ForType, "SERIAL/BIGSERIAL", "write LONG GENERATED ALWAYS AS IDENTITY"),
    (COLUMN, "STRING/NUMBER/INTEGER/LONG/FLOAT/DOUBLE ( _", "this type takes no length or precision"),
    (COLUMN, "ARRAY/MAP _", "the type of the items goes in parentheses, as in ARRAY(STRING)"),
    (COLUMN, "MAP ( STRING ,", "the keys of a map are always strings: give only the type of its values"),
    (Within("default_value"), "[/{", "only a column of an atomic type can have a default"),
    (COLUMN, "[ ]", "write ARRAY(type)"),
    (COLUMN, "AUTO_INCREMENT/AUTOINCREMENT", "write GENERATED ALWAYS AS IDENTITY"),
    (COLUMN, "UNIQUE", UNIQUENESS),
    (COLUMN, "REFERENCES", FOREIGN_KEYS),
    (COLUMN, "FOREIGN KEY", FOREIGN_KEYS),
    (COLUMN, "DEFAULT NULL", "leave it out: a column without a default is NULL"),
    (Within("table_definition"), "DEFAULT _ (", "a default is a constant"),
    (Within("table_definition"), "IN REGIONS", "IN REGIONS goes after the closing parenthesis, and a child table takes the regions of its root"),
    (Within("field_definition"), ", PRIMARY KEY", "close the RECORD's parenthesis before PRIMARY KEY"),
    (Within("table_definition"), "PRIMARY KEY (", "a comma must come before PRIMARY KEY"),
    (Within("table_definition"), "PRIMARY KEY", "the key is an item of its own in the list: (id INTEGER, PRIMARY KEY (id))"),
    (Within("key_definition"), "KEY ( (", "write the shard key as PRIMARY KEY (SHARD(a), b)"),
    (Within("key_definition"), ", SHARD ( _", "SHARD comes once, first in the key"),
    (Within("index_field"), "ASC/DESC", "an index has no direction: it serves both orders"),
    (Here, ") COMMENT", "a table's COMMENT goes between its name and the opening parenthesis"),
    // Queries
    (Here, "< >", "write != for \"not equal\""),
    (Here, "= =", "write = to compare"),
    (Here, "& &", "write AND"),
    (Here, ": :", "write CAST(value AS type)"),
    (Here, "`", "names take no quotes; a field of a path may be in double quotes"),
    (Here, "LIKE/ILIKE/RLIKE/REGEXP", PATTERNS),
    (Here, "NOT LIKE/ILIKE", PATTERNS),
    (Here, "NOT IN/BETWEEN", "NOT goes before the whole test: NOT a IN (1, 2)"),
    (Within("from_table"), "ORDER/GROUP _", "ORDER and GROUP are followed by BY"),
    (Near, "HAVING", "there is no HAVING: filter the rows with WHERE before GROUP BY"),
    (Here, "JOIN", JOINS),
    (Here, "INNER/LEFT/RIGHT/FULL/CROSS/NATURAL JOIN", JOINS),
    (Here, "RIGHT/FULL OUTER", JOINS),
    (Near, "UNION SELECT/DISTINCT", "write UNION ALL; to drop repeats, SELECT DISTINCT from it"),
    (Near, "INTERSECT/EXCEPT", "only UNION ALL combines results: run each query by itself"),
    (Near, "( SELECT", "there are no subqueries but UNION ALL in FROM: run the inner query first"),
    (Near, "SELECT TOP", LIMITING),
    (Near, "FETCH FIRST/NEXT", LIMITING),
    (Here, "LIMIT _ ,", LIMITING),
    (Here, "SELECT * ,", "* stands alone: list the columns to add others"),
    (Here, "_ . *", "write * alone, or list the columns"),
    (Within("select_item"), "CASE _", "write CASE WHEN condition THEN value ELSE value END"),
    (Within("insert_statement"), "SELECT", "INSERT takes only VALUES: export the rows and import them"),
    (Within("insert_statement"), "ON CONFLICT/DUPLICATE", "to insert or replace a row, write UPSERT INTO"),
    (Within("insert_statement"), ") , (", "INSERT takes one row: write a statement for each, or import a file"),
    (AfterStatement, "SELECT/INSERT/UPSERT/UPDATE/DELETE/CREATE/DROP/ALTER", "is a semicolon missing before this statement?"),
];

const RENAMING: &str = "nothing can be renamed: create the new table or column and copy the data";
const UNIQUENESS: &str = "only the primary key is unique";
const FOREIGN_KEYS: &str =
    "there are no foreign keys: a child table, parent.child, shares its parent's key";
const PATTERNS: &str =
    "write regex_like(text, \"a.*\"), where . is any character and .* any run of them";
const LIMITING: &str = "end the query with LIMIT count OFFSET skipped";
const JOINS: &str =
    "tables of one hierarchy join with LEFT OUTER JOIN ... ON, or with FROM a, b WHERE ...";

/// The most words in an idiom.
const LONGEST: usize = 4;

pub(super) fn hint(failure: &ParseFailure<'_>) -> Option<String> {
    let hint =
        spacing_hint(failure).or_else(|| listed_hint(failure)).or_else(|| clause_hint(failure));
    hint.map(str::to_owned)
}

/// Hints for idioms that are recognised by two tokens with no space between them.
fn spacing_hint(failure: &ParseFailure<'_>) -> Option<&'static str> {
    let (text, span) = (failure.text, failure.span);
    let mut so_far = Tokens::new(text).take_while(|token| token.span.start <= span.start);
    if so_far.any(|token| text[token.span.start..].starts_with("--")) {
        return Some("-- starts a comment only between statements: inside one, write // or /* */");
    }
    let previous = failure.before.back()?;
    let touches = previous.kind == TokenKind::String && previous.span.end == span.start;
    (touches && failure.token().starts_with(['\'', '"']))
        .then_some("a quote is not doubled: write \"O'Brien\", or \\\" inside double quotes")
}

fn listed_hint(failure: &ParseFailure<'_>) -> Option<&'static str> {
    let text = failure.text;
    let following = |offset| Tokens::starting_at(text, offset).significant().take(LONGEST);
    let words = |token: Token| token.text(text);
    let opening: Vec<_> = following(0).map(words).collect();
    let mut around: Vec<_> = failure.before.iter().copied().map(words).collect();
    let here = around.len();
    // The empty word is the end of the text.
    around.extend(following(failure.span.start).map(words).chain([""]));

    let habit = HABITS.iter().find(|&&(place, pattern, _)| {
        let length = pattern.split(' ').count();
        let covers = |index: usize| {
            (index.saturating_sub(length - 1)..=index)
                .any(|start| starts_with(&around[start..], pattern))
        };
        // The first word of a statement cannot have parsed as an alias.
        let is_near = || here > 0 && covers(here) || here > 1 && covers(here - 1);
        match place {
            Opening => starts_with(&opening, pattern),
            Here => here > 0 && covers(here),
            Near => is_near(),
            AfterStatement => failure.wants(&ExpectedItem::End) && is_near(),
            ForType => failure.wants(&ExpectedItem::Type) && starts_with(&around[here..], pattern),
            Within(rule) => is_within(failure, rule) && covers(here),
        }
    });
    habit.map(|&(_, _, hint)| hint)
}

/// Hints that follow from which clause is unfinished.
fn clause_hint(failure: &ParseFailure<'_>) -> Option<&'static str> {
    let wants_keyword = |word: &str| failure.wants(&ExpectedItem::Keyword(word.to_owned()));
    let previous = failure.before.back()?.text(failure.text);
    let at_end = failure.token().is_empty();
    let is_verb = |word: &str| starts_with(&[word], "ADD/DROP/MODIFY/ALTER");
    if wants_keyword("FREEZE") && is_verb(failure.token())
        || wants_keyword("REGIONS") && is_verb(previous)
    {
        Some("changes to columns go in parentheses: ALTER TABLE t (ADD c STRING, DROP d)")
    } else if at_end && wants_keyword("FROM") && is_within(failure, "from_clause") {
        Some("every query reads a table: add FROM and its name")
    } else if at_end && wants_keyword("WHERE") && is_within(failure, "update_statement") {
        Some("UPDATE needs a WHERE clause that gives the key")
    } else if previous.eq_ignore_ascii_case("FROM") && wants_keyword("FROM") {
        // FROM parsed as a name, so what came before it was unfinished.
        let earlier = failure.before.iter().nth_back(1)?.text(failure.text);
        Some(match earlier.to_ascii_uppercase().as_str() {
            "," => "remove the comma before FROM",
            "SELECT" => "list the columns, or write *, before FROM",
            "AS" | "." => "a name is missing before FROM",
            _ => "an operand is missing before FROM",
        })
    } else if previous == "," && matches!(failure.token(), ")" | "]" | "}") {
        Some("remove the comma after the last item")
    } else if !failure.token().is_ascii() && failure.token().chars().count() == 1 {
        Some("outside strings and comments, only ASCII letters, blanks and quotes can be used")
    } else {
        None
    }
}

fn is_within(failure: &ParseFailure<'_>, rule: &str) -> bool {
    failure.expected.iter().any(|it| it.rule_stack.contains(&rule))
}

fn starts_with(tokens: &[&str], pattern: &str) -> bool {
    let mut tokens = tokens.iter();
    pattern.split(' ').all(|word| {
        tokens.next().is_some_and(|token| {
            word == "_" || word.split('/').any(|it| it.eq_ignore_ascii_case(token))
        })
    })
}
