//! Converts a cluster's description of a table to our definition, by running its DDL through our
//! checker.
//!
//! The proxy sends a CREATE TABLE and a description in JSON. The statement lacks the indexes and
//! the table's comment, and escapes nothing in its strings; the description makes up for both.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde::Deserialize;

use super::types::{TypeDescription, as_json};
use crate::check::ddl::{self, existing_table};
use crate::describe::ddl::table_name;
use crate::error::Result;
use crate::schema::{Change, MemoryCatalog, Realm, Table, TableLimits, TableName};
use crate::syntax::{parse, quote, unquote};
use crate::wire::cloud::Limits;
use crate::wire::read::malformed;
use crate::wire::response;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct TableDescription {
    #[serde(skip)]
    ddl: String,
    #[serde(skip)]
    limits: Option<TableLimits>,
    namespace: Option<String>,
    comment: Option<String>,
    regions: Option<serde_json::Value>,
    fields: Vec<TypeDescription>,
    indexes: Vec<IndexDescription>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct IndexDescription {
    name: String,
    r#type: String,
    comment: Option<String>,
    fields: Vec<serde_json::Value>,
    with_no_nulls: bool,
    with_unique_keys_per_row: bool,
}

impl TableDescription {
    pub fn of(answer: &response::TableResponse) -> Result<Self> {
        let (Some(ddl), Some(schema)) = (&answer.ddl, &answer.schema) else {
            return Err(malformed("it lacks the table's DDL"));
        };
        let described: TableDescription =
            serde_json::from_str(&as_json(schema)).map_err(malformed)?;
        let limits = answer.limits.as_ref().map(Limits::meaning);
        Ok(TableDescription { ddl: ddl.clone(), limits, ..described })
    }

    /// Makes it the definition of `name`. The cloud puts each table in an internal namespace.
    pub fn move_to(&mut self, name: &TableName) {
        if let Some((head, body)) = self.ddl.split_once(" (") {
            let start = head.rfind(' ').map_or(0, |space| space + 1);
            self.ddl = format!("{}{} ({body}", &head[..start], table_name(name));
        }
        (self.namespace, self.regions) = (name.namespace.clone(), None);
    }

    pub fn namespace(&self) -> Option<String> {
        self.namespace.clone()
    }

    pub fn has_regions(&self) -> bool {
        self.regions.is_some()
    }

    /// The names of the indexes that a definition cannot hold.
    pub fn other_indexes(&self) -> impl Iterator<Item = &str> {
        self.indexes.iter().filter(|it| !it.is_secondary()).map(|index| index.name.as_str())
    }

    /// The table that the DDL defines, as a child of `ancestors`.
    pub fn check(
        &self,
        name: &TableName,
        realm: Realm,
        ancestors: Vec<Arc<Table>>,
    ) -> Result<Arc<Table>> {
        let mut catalog = MemoryCatalog::default();
        catalog.apply([Change::PutRealm(Arc::new(realm))]);
        catalog.apply(ancestors.into_iter().map(Change::PutTable));
        let mut defaults = Vec::new();
        self.fields.iter().for_each(|field| add_defaults(field, &mut defaults));
        let mended = escape_strings(&self.ddl, &defaults);
        // Our own server sends several statements, each on a line.
        let table = mended.lines().filter(|line| !line.starts_with("CREATE INDEX"));
        let indexes = self.indexes.iter().filter(|index| index.is_secondary());
        for statement in table.map(str::to_owned).chain(indexes.map(|index| index.create(name))) {
            // The cloud's rules allow all that any cluster does.
            let changes = ddl::check_for_cloud(&parse(&statement)?, &catalog)?.changes;
            catalog.apply(changes);
        }
        // The comment comes as it was typed, with its escapes.
        let comment = self.comment.as_ref().map(|typed| {
            unquote(&format!("\"{typed}\"")).map_or_else(|_| typed.clone(), |it| it.into_owned())
        });
        let mut table = Table { comment, ..Table::clone(&*existing_table(name, &catalog)?) };
        table.cloud.limits = self.limits;
        Ok(Arc::new(table))
    }
}

impl IndexDescription {
    fn is_secondary(&self) -> bool {
        self.r#type == "secondary"
    }

    fn create(&self, table: &TableName) -> String {
        let fields = self.fields.iter().map(|field| {
            let member = |name| field.get(name).and_then(serde_json::Value::as_str);
            match (member("function"), member("path").unwrap_or_default(), member("type")) {
                (Some(function), ..) => {
                    format!("{function}({})", member("arguments").unwrap_or_default())
                }
                (None, path, Some(ty)) => format!("{path} AS {ty}"),
                (None, path, None) => path.to_owned(),
            }
        });
        format!(
            "CREATE INDEX {} ON {}({}){}{}{}",
            self.name,
            table_name(table),
            fields.collect::<Vec<_>>().join(", "),
            if self.with_no_nulls { " WITH NO NULLS" } else { "" },
            if self.with_unique_keys_per_row { " WITH UNIQUE KEYS PER ROW" } else { "" },
            self.comment.as_ref().map(|it| format!(" COMMENT {}", quote(it))).unwrap_or_default()
        )
    }
}

/// Adds each string or binary default in `field`: as the proxy writes it, and as SQL does.
fn add_defaults(field: &TypeDescription, defaults: &mut Vec<(String, String)>) {
    match (field.default.as_ref().and_then(|it| it.as_str()), field.r#type.as_str()) {
        (Some(text), "STRING") => defaults.push((format!("\"{text}\""), quote(text))),
        (Some(text), "BINARY" | "FIXED_BINARY") => defaults.push((text.to_owned(), quote(text))),
        _ => {}
    }
    let parts = field.fields.iter().chain(field.collection.as_deref());
    parts.for_each(|part| add_defaults(part, defaults));
}

/// `ddl` with its defaults and comments properly escaped.
fn escape_strings(ddl: &str, defaults: &[(String, String)]) -> String {
    let (mut mended, mut rest) = (String::new(), ddl);
    while let Some(space) = rest.find(' ') {
        let (word, after) = rest.split_at(space + 1);
        let constant = match word {
            "DEFAULT " => default_at(after, defaults),
            "COMMENT " => comment_at(after),
            _ => None,
        };
        let (length, text) = constant.unwrap_or_default();
        mended.extend([word, &text]);
        rest = &after[length..];
    }
    mended + rest
}

/// The length of the default value at the start of `text`, and its correctly escaped form.
fn default_at(text: &str, defaults: &[(String, String)]) -> Option<(usize, String)> {
    let spellings = defaults.iter().flat_map(|(raw, quoted)| [(raw, quoted), (quoted, quoted)]);
    let is_here = |spelling: &str| {
        text.strip_prefix(spelling).is_some_and(|it| it.starts_with([',', ')', ' ']))
    };
    let found = spellings.filter(|(spelling, _)| is_here(spelling)).max_by_key(|(it, _)| it.len());
    found.map(|(spelling, quoted)| (spelling.len(), quoted.clone()))
}

/// Likewise for a comment, which ends at a quote before the next field or the end of a record.
fn comment_at(text: &str) -> Option<(usize, String)> {
    static COMMENT: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let next = r"(?:, \w+ [A-Z]{3}|\)+(?: NOT NULL)? COMMENT \x22)";
        Regex::new(&format!(r#"(?s)\A("(.*?)")\)*{next}"#)).ok()
    });
    let found = COMMENT.as_ref()?.captures(text)?;
    let (whole, raw) = (found.get(1)?.as_str(), found.get(2)?.as_str());
    let is_escaped = unquote(whole).is_ok_and(|meant| quote(&meant) == whole);
    Some((whole.len(), if is_escaped { whole.to_owned() } else { quote(raw) }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::describe::ddl::show_ddl;

    /// As Oracle's proxy 25.3 sends them, in part.
    #[test]
    fn unescaped_strings_and_indexes_are_read() {
        let ddl = "CREATE TABLE IF NOT EXISTS d (id INTEGER, s STRING DEFAULT \"a\"b\\c\n\" \
                   COMMENT \"say \"hi\", p\\q\", b BINARY DEFAULT AAE=, \
                   r RECORD(x STRING DEFAULT \"q\"\" COMMENT \"in\") COMMENT \"out\", \
                   PRIMARY KEY(SHARD(id)))";
        let schema = r#"{"comment" : "a\\\"b", "fields" : [
            {"name" : "s", "type" : "STRING", "default" : "a\"b\\c\n"}, {"type" : "BINARY",
              "default" : AAE=
            }, {"type" : "RECORD", "fields" : [{"type" : "STRING", "default" : "q\""}]}],
            "indexes" : [{"name" : "i", "type" : "secondary", "withNoNulls" : true, "fields" :
              [{"function" : "substring", "arguments" : "s,1,2", "type" : "String"},
               {"path" : "r.x"}]}, {"name" : "words", "type" : "text"}]}"#;
        let answer = response::TableResponse {
            ddl: Some(ddl.into()),
            schema: Some(schema.into()),
            ..Default::default()
        };
        let definition = TableDescription::of(&answer).unwrap();
        let table = definition.check(&TableName::new(None, "d"), Realm::default(), vec![]).unwrap();
        assert_eq!(
            show_ddl(&table, &Realm::default()),
            r#"CREATE TABLE IF NOT EXISTS d (id INTEGER, s STRING DEFAULT "a\"b\\c\n" COMMENT "say \"hi\", p\\q", b BINARY DEFAULT "AAE=", r RECORD(x STRING DEFAULT "q\"" COMMENT "in") COMMENT "out", PRIMARY KEY(SHARD(id)))
CREATE INDEX IF NOT EXISTS i ON d(substring(s,1,2), r.x) WITH NO NULLS"#
        );
        assert_eq!(table.comment.as_deref(), Some("a\"b"));
        assert_eq!(definition.other_indexes().collect::<Vec<_>>(), ["words"]);
    }
}
