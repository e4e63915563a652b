//! The names that a half-typed statement can refer to, read from the database when Tab is pressed.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::backend::{Backend, select_from};
use crate::describe::ddl::table_name;
use crate::schema::{DEFAULT_NAMESPACE, Realm, Table, TableName};
use crate::syntax::scanner::{Token, TokenKind, Tokens};
use crate::syntax::unquote;
use crate::value::{Type, Value};

/// How many rows are searched for the fields of JSON values.
const SAMPLED_ROWS: usize = 200;

/// The words after which a table may be named.
const BEFORE_TABLE: [&str; 8] = ["from", "into", "update", "table", "join", "on", "(", ","];

/// The tables of a statement, and what it calls them.
pub(super) struct CompletionScope(Vec<AliasBinding>);

/// A name that stands for a table's row, or for a part of it.
struct AliasBinding {
    name: String,
    table: Arc<Table>,
    path: Vec<String>,
}

impl CompletionScope {
    /// Finds the tables in `statement`, which need not be valid.
    pub fn of(statement: &str, database: &mut dyn Backend) -> Self {
        let terms = terms(statement);
        let text = |at: usize| terms.get(at).map_or("", |term| &statement[term.clone()]);
        let is = |at: usize, word: &str| text(at).eq_ignore_ascii_case(word);
        let mut scope = CompletionScope(Vec::new());
        for at in 1..terms.len() {
            let alias = text(at + 1 + usize::from(is(at + 1, "as")));
            if BEFORE_TABLE.iter().any(|word| is(at - 1, word))
                && let Ok(table) = database.table(text(at))
            {
                let name = if is_alias(alias) { alias } else { table.name.local_name() }.to_owned();
                scope.0.push(AliasBinding { name, table, path: Vec::new() });
            } else if alias.starts_with('$')
                && let Some((table, path)) = scope.resolve(text(at))
            {
                scope.0.push(AliasBinding { name: alias.to_owned(), table, path });
            }
        }
        scope
    }

    /// The names of tables and variables that a path may start with.
    pub fn aliases(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|source| source.name.clone())
    }

    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.0.iter().map(|source| &*source.table)
    }

    pub fn columns(&self) -> impl Iterator<Item = String> {
        self.tables().flat_map(|table| &table.columns).map(|column| column.field.name.clone())
    }

    /// The fields that may follow `path` and a dot: those declared, and those in some of the rows.
    pub fn fields(&self, path: &str, database: &mut dyn Backend) -> BTreeSet<String> {
        let mut found = BTreeSet::new();
        let Some((table, path)) = self.resolve(path) else { return found };
        let row = Type::Record(table.columns.iter().map(|column| column.field.clone()).collect());
        if declared_fields(&row, &path, &mut found) && !table.json_collection {
            return found;
        }
        let sample = format!("{} LIMIT {SAMPLED_ROWS}", select_from(&table.name, "*"));
        // A failure to sample rows only means fewer candidates.
        let _ = database.each_row(&sample, &mut |row| {
            present_fields(row, &path, &mut found);
            Ok(())
        });
        found
    }

    /// The table and the field names that `path` leads through, from an alias or from a column.
    fn resolve(&self, path: &str) -> Option<(Arc<Table>, Vec<String>)> {
        let names = field_names(path);
        let (first, rest) = names.split_first()?;
        match self.0.iter().find(|source| source.name.eq_ignore_ascii_case(first)) {
            Some(source) => Some((Arc::clone(&source.table), [&source.path, rest].concat())),
            None => {
                let has_it = |table: &Table| table.json_collection || table.column(first).is_some();
                let source = self.0.iter().find(|source| has_it(&source.table))?;
                Some((Arc::clone(&source.table), names))
            }
        }
    }
}

fn is_alias(word: &str) -> bool {
    const CLAUSES: [&str; 16] = [
        "where",
        "group",
        "order",
        "limit",
        "offset",
        "on",
        "left",
        "ancestors",
        "descendants",
        "values",
        "returning",
        "set",
        "add",
        "put",
        "remove",
        "json",
    ];
    word.starts_with(|first: char| first == '$' || first.is_ascii_alphabetic())
        && !CLAUSES.iter().any(|clause| clause.eq_ignore_ascii_case(word))
}

/// The significant tokens of `text`, with each path, such as `n:a.b[0].c`, joined into one.
pub(super) fn terms(text: &str) -> Vec<std::ops::Range<usize>> {
    let mut terms: Vec<std::ops::Range<usize>> = Vec::new();
    let mut tokens = Tokens::new(text).significant();
    let mut previous: Option<Token> = None;
    while let Some(mut token) = tokens.next() {
        let part = token.text(text);
        let joins = previous.filter(|it| it.span.end == token.span.start).is_some_and(|previous| {
            let is_step = |it: &str| matches!(it, "." | ":");
            let ends_name = is_name(previous) || previous.text(text) == "]";
            if is_name(token) {
                is_step(previous.text(text))
            } else {
                (ends_name || (previous.kind == TokenKind::String && part != ":"))
                    && (is_step(part) || part == "[")
            }
        });
        let start = token.span.start;
        if joins && part == "[" {
            let mut inside = tokens.clone();
            if let Some(close) = closing_bracket(&mut inside, text) {
                (token, tokens) = (close, inside);
            }
        }
        match terms.last_mut().filter(|_| joins && token.text(text) != "[") {
            Some(term) => term.end = token.span.end,
            None => terms.push(start..token.span.end),
        }
        previous = Some(token);
    }
    terms
}

fn is_name(token: Token) -> bool {
    matches!(token.kind, TokenKind::Word | TokenKind::Variable)
}

fn closing_bracket(tokens: &mut impl Iterator<Item = Token>, text: &str) -> Option<Token> {
    let mut depth = 1;
    tokens.find(|token| {
        depth += i32::from(token.text(text) == "[") - i32::from(token.text(text) == "]");
        depth == 0
    })
}

/// The names in a path, without its array steps.
fn field_names(path: &str) -> Vec<String> {
    let (mut names, mut tokens) = (Vec::new(), Tokens::new(path));
    while let Some(token) = tokens.next() {
        match token.text(path) {
            "[" => drop(closing_bracket(&mut tokens, path)),
            name if is_name(token) => names.push(name.to_owned()),
            name if token.kind == TokenKind::String => {
                names.extend(unquote(name).ok().map(Into::into))
            }
            _ => {}
        }
    }
    names
}

/// Adds the fields of the record at `path` in `ty`, and tells whether there is one.
fn declared_fields(ty: &Type, path: &[String], found: &mut BTreeSet<String>) -> bool {
    match (ty, path) {
        (Type::Array(element), _) => declared_fields(element, path, found),
        (Type::Map(value), [_, rest @ ..]) => declared_fields(value, rest, found),
        (Type::Record(fields), []) => {
            found.extend(fields.iter().map(|field| field.name.clone()));
            true
        }
        (Type::Record(fields), [name, rest @ ..]) => fields
            .iter()
            .any(|field| field.is_named(name) && declared_fields(&field.ty, rest, found)),
        _ => false,
    }
}

fn present_fields(value: Value<'_>, path: &[String], found: &mut BTreeSet<String>) {
    match (value, path) {
        (Value::Array(array), _) => array.iter().for_each(|it| present_fields(it, path, found)),
        (Value::Map(fields) | Value::Record(fields), []) => {
            found.extend(fields.iter().map(|(name, _)| name.to_owned()));
        }
        (_, [name, rest @ ..]) => {
            value.field(name).into_iter().for_each(|it| present_fields(it, rest, found))
        }
        _ => {}
    }
}

/// Every table as a statement would name it from the current namespace.
pub(super) fn tables(database: &mut dyn Backend) -> Vec<String> {
    let current = TableName::namespace_prefix(database.namespace());
    let tables = database.with_catalog(|catalog| catalog.tables("")).unwrap_or_default();
    let written = |name: &TableName| {
        let path = table_name(&TableName::new(None, &*name.path));
        let qualified =
            format!("{}:{path}", name.namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE));
        match name.key().starts_with(&current) {
            true if name.namespace.is_none() => vec![path],
            true => vec![path, qualified],
            false => vec![qualified],
        }
    };
    tables.iter().flat_map(|table| written(&table.name)).collect()
}

pub(super) fn indexes(scope: &CompletionScope, database: &mut dyn Backend) -> Vec<String> {
    let names = |table: &Table| table.indexes.iter().map(|it| it.name.clone()).collect::<Vec<_>>();
    if scope.0.is_empty() {
        let tables = database.with_catalog(|catalog| catalog.tables("")).unwrap_or_default();
        return tables.iter().flat_map(|table| names(table)).collect();
    }
    scope.tables().flat_map(names).collect()
}

pub(super) fn namespaces(database: &mut dyn Backend) -> Vec<String> {
    realm(database).namespaces.iter().cloned().chain([DEFAULT_NAMESPACE.to_owned()]).collect()
}

pub(super) fn regions(database: &mut dyn Backend) -> Vec<String> {
    let realm = realm(database);
    realm.active_remote_regions().chain(realm.local_region.as_deref()).map(str::to_owned).collect()
}

fn realm(database: &mut dyn Backend) -> Arc<Realm> {
    database.with_catalog(|catalog| catalog.realm()).unwrap_or_default()
}
