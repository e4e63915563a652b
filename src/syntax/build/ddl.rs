//! The short statements: DROP, namespaces, DESCRIBE and SHOW.

use super::index::schema_path;
use super::{name, namespace, optional, table_name};
use crate::error::Result;
use crate::syntax::ast::*;
use crate::syntax::grammar::Rule;
use crate::syntax::tree::Node;

fn table_in(node: Node<'_>) -> Result<TableNameRef> {
    table_name(node.get(Rule::table_name)?)
}

pub fn drop_table(node: Node<'_>) -> Result<DropTable> {
    Ok(DropTable { if_exists: node.has(Rule::if_exists), name: table_in(node)? })
}

pub fn drop_index(node: Node<'_>) -> Result<DropIndex> {
    Ok(DropIndex {
        if_exists: node.has(Rule::if_exists),
        name: name(node.get(Rule::id)?)?,
        table: table_in(node)?,
    })
}

pub fn create_namespace(node: Node<'_>) -> Result<CreateNamespace> {
    Ok(CreateNamespace {
        if_not_exists: node.has(Rule::if_not_exists),
        name: namespace(node.get(Rule::namespace_name)?),
    })
}

pub fn drop_namespace(node: Node<'_>) -> Result<DropNamespace> {
    Ok(DropNamespace {
        if_exists: node.has(Rule::if_exists),
        name: namespace(node.get(Rule::namespace_name)?),
        cascade: node.has(Rule::CASCADE),
    })
}

pub fn describe(node: Node<'_>) -> Result<Describe> {
    Ok(Describe {
        as_json: node.has(Rule::JSON),
        table: table_in(node)?,
        index: optional(node.find(Rule::id), name)?,
        fields: node.all(Rule::schema_path).map(schema_path).collect::<Result<_>>()?,
    })
}

pub fn show(node: Node<'_>) -> Result<Statement> {
    let as_json = node.has(Rule::JSON);
    let subject = match node.child(if as_json { 3 } else { 1 })?.rule() {
        Rule::TABLES => ShowSubject::Tables,
        Rule::TABLE => ShowSubject::Table(table_in(node)?),
        Rule::INDEXES => ShowSubject::Indexes(table_in(node)?),
        Rule::NAMESPACES => ShowSubject::Namespaces,
        Rule::REGIONS => ShowSubject::Regions,
        Rule::USERS | Rule::USER => return Ok(Statement::Cluster(ClusterFeature::Users)),
        _ => return Ok(Statement::Cluster(ClusterFeature::Roles)),
    };
    Ok(Statement::Show(Show { as_json, subject }))
}
