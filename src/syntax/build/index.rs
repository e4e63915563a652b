//! CREATE INDEX, and the paths that it shares with ALTER TABLE and DESCRIBE.

use super::types::simple_type;
use super::{comment, constant, content, name, optional, spanned, table_name};
use crate::error::Result;
use crate::syntax::ast::{CreateIndex, IndexFieldDef, IndexedAs, PathStep, SchemaPath, Spanned};
use crate::syntax::grammar::Rule;
use crate::syntax::tree::Node;
use crate::value::OwnedValue;

pub fn create(node: Node<'_>) -> Result<CreateIndex> {
    Ok(CreateIndex {
        if_not_exists: node.has(Rule::if_not_exists),
        name: name(node.get(Rule::id)?)?,
        table: table_name(node.get(Rule::table_name)?)?,
        fields: node.all(Rule::index_field).map(index_field).collect::<Result<_>>()?,
        with_nulls: !node.has(Rule::NO),
        unique_keys_per_row: node.has(Rule::UNIQUE),
        comment: comment(node)?,
    })
}

fn index_field(field: Node<'_>) -> Result<IndexFieldDef> {
    let node = field.find(Rule::index_function).unwrap_or(field);
    let path = node.find(Rule::index_path);
    let arguments: Vec<_> = node
        .children()
        .filter(|it| !matches!(it.rule(), Rule::id | Rule::index_path | Rule::path_type))
        .collect();
    Ok(IndexFieldDef {
        function: optional(node.find(Rule::id), name)?,
        path: optional(path, schema_path)?,
        declared: optional(node.find(Rule::path_type), path_type)?,
        spellings: arguments.iter().map(|it| it.text().to_owned()).collect(),
        arguments: arguments
            .into_iter()
            .map(|it| Ok(spanned(it, constant(it)?)))
            .collect::<Result<_>>()?,
        span: field.span(),
    })
}

fn path_type(node: Node<'_>) -> Result<Spanned<IndexedAs>> {
    let keyword = node.child(1)?;
    let declared = match keyword.rule() {
        Rule::POINT => IndexedAs::Point,
        Rule::GEOMETRY => IndexedAs::Geometry(optional(node.find(Rule::json_object), |it| {
            OwnedValue::from_json(it.text()).map_err(|error| error.at(it.span()))
        })?),
        _ => IndexedAs::Atomic(simple_type(keyword)?),
    };
    Ok(spanned(node, declared))
}

/// Reads a `schema_path` or an `index_path`.
pub fn schema_path(path: Node<'_>) -> Result<SchemaPath> {
    let mut steps = Vec::new();
    for node in path.children() {
        let step = match node.rule() {
            Rule::id | Rule::DSTRING => PathStep::Field(content(node)?.into_owned()),
            Rule::all_elements => PathStep::Elements,
            Rule::all_values => PathStep::Values,
            Rule::ROW_METADATA => PathStep::Metadata,
            Rule::all_keys => PathStep::Keys,
            Rule::end_of_old_path if path.has(Rule::ELEMENTOF) => PathStep::Values,
            Rule::end_of_old_path => PathStep::Keys,
            _ => continue,
        };
        steps.push(spanned(node, step));
    }
    Ok(SchemaPath { steps, span: path.span() })
}
