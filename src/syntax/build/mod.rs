//! Turns what the grammar matched into the syntax tree.

mod ddl;
mod expr;
mod index;
mod operators;
mod query;
mod table;
mod types;
mod update;

use std::borrow::Cow;

use super::ast::{ClusterFeature, Name, Spanned, Statement, TableNameRef};
use super::grammar::Rule;
use super::tree::Node;
use super::unquote;
use crate::error::{Error, Result};
use crate::value::{OwnedValue, Value, decimal};

/// Builds the nodes that contain expressions. It must visit them in text order, to number each `?`.
#[derive(Default)]
struct AstBuilder {
    /// The question marks so far.
    parameters: usize,
    /// The nesting depth of the current expression.
    depth: usize,
}

pub(super) fn statement(root: Node<'_>) -> Result<Statement> {
    let statement = root.get(Rule::statement)?;
    let prolog = statement.find(Rule::prolog);
    let declarations = optional(prolog, query::declarations)?.unwrap_or_default();
    let node = statement.child(usize::from(prolog.is_some()))?;
    let mut builder = AstBuilder::default();
    Ok(match node.rule() {
        Rule::query => Statement::Query(builder.whole_query(statement, declarations)?.into()),
        Rule::insert_statement => Statement::Insert(builder.insert(node, declarations)?.into()),
        Rule::update_statement => Statement::Update(builder.update(node, declarations)?.into()),
        Rule::delete_statement => Statement::Delete(builder.delete(node, declarations)?.into()),
        Rule::create_table_statement => Statement::CreateTable(table::create(node)?),
        Rule::alter_table_statement => Statement::AlterTable(table::alter(node)?),
        Rule::drop_table_statement => Statement::DropTable(ddl::drop_table(node)?),
        Rule::create_index_statement => Statement::CreateIndex(index::create(node)?),
        Rule::drop_index_statement => Statement::DropIndex(ddl::drop_index(node)?),
        Rule::create_namespace_statement => {
            Statement::CreateNamespace(ddl::create_namespace(node)?)
        }
        Rule::drop_namespace_statement => Statement::DropNamespace(ddl::drop_namespace(node)?),
        Rule::create_region_statement => Statement::CreateRegion(name(node.get(Rule::id)?)?),
        Rule::drop_region_statement => Statement::DropRegion(name(node.get(Rule::id)?)?),
        Rule::set_local_region_statement => Statement::SetLocalRegion(name(node.get(Rule::id)?)?),
        Rule::describe_statement => Statement::Describe(ddl::describe(node)?),
        Rule::show_statement => ddl::show(node)?,
        Rule::create_text_index_statement => Statement::Cluster(ClusterFeature::FullTextIndexes),
        Rule::user_statement => Statement::Cluster(ClusterFeature::Users),
        Rule::role_statement => Statement::Cluster(ClusterFeature::Roles),
        Rule::grant_statement | Rule::revoke_statement => {
            Statement::Cluster(ClusterFeature::Privileges)
        }
        _ => return Err(node.unexpected()),
    })
}

fn optional<'a, T>(
    node: Option<Node<'a>>,
    build: impl FnOnce(Node<'a>) -> Result<T>,
) -> Result<Option<T>> {
    node.map(build).transpose()
}

fn spanned<T>(node: Node<'_>, value: T) -> Spanned<T> {
    Spanned { value, span: node.span() }
}

/// The text of a word, or the content of a string.
fn content(node: Node<'_>) -> Result<Cow<'_, str>> {
    match node.rule() {
        Rule::DSTRING | Rule::SSTRING => unquote(node.text()).map_err(|it| it.at(node.span())),
        _ => Ok(Cow::Borrowed(node.text())),
    }
}

fn name(node: Node<'_>) -> Result<Name> {
    Ok(Name { text: content(node)?.into_owned(), span: node.span() })
}

/// The children of `list`, each a name.
fn names(list: Node<'_>) -> Result<Vec<Name>> {
    list.children().map(name).collect()
}

fn namespace(node: Node<'_>) -> Name {
    let parts: Vec<_> = node.children().map(Node::text).collect();
    Name { text: parts.join("."), span: node.span() }
}

/// Reads a `table_name` or a `table_reference`.
fn table_name(node: Node<'_>) -> Result<TableNameRef> {
    let path = match node.find(Rule::name_path) {
        Some(path) => names(path)?,
        None => node.all(Rule::table_id).map(name).collect::<Result<_>>()?,
    };
    Ok(TableNameRef {
        namespace: node.find(Rule::namespace_name).map(namespace),
        path,
        span: node.span(),
    })
}

/// The COMMENT among the children of `node`.
fn comment(node: Node<'_>) -> Result<Option<String>> {
    optional(node.find(Rule::comment), |comment| Ok(content(comment.child(1)?)?.into_owned()))
}

/// The text of a `number`, without any blanks after its sign.
fn number_text(node: Node<'_>) -> Cow<'_, str> {
    let text = node.text();
    match text.strip_prefix('-').map(str::trim_start) {
        Some(digits) if digits.len() + 1 < text.len() => Cow::Owned(format!("-{digits}")),
        _ => Cow::Borrowed(text),
    }
}

fn constant(node: Node<'_>) -> Result<OwnedValue> {
    Ok(match node.rule() {
        Rule::number => decimal::literal(&number_text(node), |value| OwnedValue::from(value))
            .map_err(|error| error.at(node.span()))?,
        Rule::DSTRING | Rule::SSTRING => Value::String(&content(node)?).into(),
        Rule::TRUE => Value::Boolean(true).into(),
        Rule::FALSE => Value::Boolean(false).into(),
        Rule::NULL => Value::JsonNull.into(),
        _ => return Err(node.unexpected()),
    })
}

/// Reads an `INT_CONSTANT`.
fn small_integer(node: Node<'_>) -> Result<Spanned<u32>> {
    match node.text().parse::<i32>() {
        Ok(number) => Ok(spanned(node, number.unsigned_abs())),
        Err(_) => {
            Err(Error::invalid(format!("this number may be at most {}", i32::MAX)).at(node.span()))
        }
    }
}
