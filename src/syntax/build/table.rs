//! CREATE TABLE and ALTER TABLE.

use super::index::schema_path;
use super::types::{field, simple_type, type_in};
use super::{comment, name, names, optional, small_integer, spanned, table_name};
use crate::error::Result;
use crate::syntax::ast::*;
use crate::syntax::grammar::Rule;
use crate::syntax::tree::Node;

pub fn create(node: Node<'_>) -> Result<CreateTable> {
    let definition = node.get(Rule::table_definition)?;
    let columns = definition.all(Rule::column_definition);
    // A TTL written after the key is the table's, like one after the parentheses.
    let key_ttls =
        definition.all(Rule::key_definition).filter_map(|it| it.find(Rule::ttl_definition));
    let (_, options) = node.children().around(definition);
    Ok(CreateTable {
        if_not_exists: node.has(Rule::if_not_exists),
        name: table_name(node.get(Rule::table_name)?)?,
        comment: comment(node)?,
        columns: columns.map(|it| column(name(it.child(0)?)?, it)).collect::<Result<_>>()?,
        keys: definition.all(Rule::key_definition).map(key).collect::<Result<_>>()?,
        counters: json_counters(definition)?,
        definition_span: definition.span(),
        options: key_ttls.chain(options).map(table_option).collect::<Result<_>>()?,
    })
}

fn column(name: Name, node: Node<'_>) -> Result<ColumnDef> {
    Ok(ColumnDef { field: field(name, node)?, role: role_in(node)? })
}

fn role_in(parent: Node<'_>) -> Result<Option<Spanned<ColumnRole>>> {
    for node in parent.children() {
        let role = match node.rule() {
            Rule::identity_definition => ColumnRole::Identity(IdentityDef {
                always: node.has(Rule::ALWAYS),
                on_null: node.has(Rule::NULL),
                options: node
                    .all(Rule::sequence_option)
                    .map(sequence_option)
                    .collect::<Result<_>>()?,
            }),
            Rule::uuid_definition => ColumnRole::Uuid { generated: node.has(Rule::GENERATED) },
            Rule::mr_counter_definition => ColumnRole::Counter,
            Rule::json_counters => ColumnRole::JsonCounters(json_counters(node)?),
            _ => continue,
        };
        return Ok(Some(spanned(node, role)));
    }
    Ok(None)
}

fn sequence_option(node: Node<'_>) -> Result<Spanned<SequenceOption>> {
    let negated = node.has(Rule::NO);
    let signed = node.find(Rule::signed_int);
    let sign = if signed.is_some_and(|it| it.has(Rule::minus)) { "-" } else { "" };
    let digits = signed.unwrap_or(node).find(Rule::INT_CONSTANT);
    let number = digits.map(|digits| format!("{sign}{}", digits.text()));
    let option = match (node.child(usize::from(negated))?.rule(), number) {
        (Rule::START, Some(number)) => SequenceOption::Start(number),
        (Rule::INCREMENT, Some(number)) => SequenceOption::Increment(number),
        (Rule::MAXVALUE, number) => SequenceOption::Max(number),
        (Rule::MINVALUE, number) => SequenceOption::Min(number),
        (Rule::CACHE, number) => SequenceOption::Cache(number),
        _ => SequenceOption::Cycle(!negated),
    };
    Ok(spanned(node, option))
}

fn json_counters(parent: Node<'_>) -> Result<Vec<JsonCounterDef>> {
    let counter = |node: Node<'_>| {
        let ty = simple_type(node.child(2)?)?;
        Ok(JsonCounterDef { path: names(node.child(0)?)?, ty, span: node.span() })
    };
    parent.all(Rule::json_counter_definition).map(counter).collect()
}

fn key(node: Node<'_>) -> Result<KeyDef> {
    let shard = optional(node.find(Rule::shard_key_definition), key_columns)?;
    Ok(KeyDef { shard: shard.unwrap_or_default(), rest: key_columns(node)?, span: node.span() })
}

fn key_columns(parent: Node<'_>) -> Result<Vec<KeyColumnDef>> {
    let column = |node: Node<'_>| {
        let size = optional(node.find(Rule::storage_size), |it| small_integer(it.child(0)?))?;
        Ok(KeyColumnDef { name: name(node.child(0)?)?, size })
    };
    parent.all(Rule::id_list_with_size).flat_map(Node::children).map(column).collect()
}

fn table_option(node: Node<'_>) -> Result<Spanned<TableOption>> {
    let option = match node.rule() {
        Rule::ttl_definition => TableOption::Ttl(ttl(node)?),
        Rule::regions_definition => TableOption::Regions(names(node.get(Rule::id_list)?)?),
        Rule::frozen_definition => TableOption::Frozen { force: node.has(Rule::FORCE) },
        Rule::json_collection_definition => TableOption::JsonCollection,
        _ => TableOption::BeforeImage(optional(node.find(Rule::ttl_definition), ttl)?),
    };
    Ok(spanned(node, option))
}

fn ttl(definition: Node<'_>) -> Result<Duration> {
    let node = definition.get(Rule::duration)?;
    let amount = small_integer(node.child(0)?)?.value;
    Ok(Duration { amount, unit: time_unit(node.child(1)?), span: node.span() })
}

pub fn time_unit(keyword: Node<'_>) -> TimeUnit {
    match keyword.rule() {
        Rule::SECONDS => TimeUnit::Seconds,
        Rule::MINUTES => TimeUnit::Minutes,
        Rule::HOURS => TimeUnit::Hours,
        _ => TimeUnit::Days,
    }
}

pub fn alter(statement: Node<'_>) -> Result<AlterTable> {
    let node = statement.get(Rule::alter_definition)?;
    let first = node.child(0)?;
    let change = match first.rule() {
        Rule::ttl_definition => TableChange::Ttl(ttl(first)?),
        Rule::ADD => TableChange::AddRegions(names(node.get(Rule::id_list)?)?),
        Rule::DROP_ => TableChange::DropRegions(names(node.get(Rule::id_list)?)?),
        Rule::FREEZE => TableChange::Freeze { force: node.has(Rule::FORCE) },
        Rule::UNFREEZE => TableChange::Unfreeze,
        Rule::enable_before_image => {
            TableChange::EnableBeforeImage(optional(first.find(Rule::ttl_definition), ttl)?)
        }
        Rule::DISABLE => TableChange::DisableBeforeImage,
        _ => TableChange::Fields(node.children().map(field_change).collect::<Result<_>>()?),
    };
    Ok(AlterTable {
        name: table_name(statement.get(Rule::table_name)?)?,
        change: spanned(node, change),
    })
}

fn field_change(node: Node<'_>) -> Result<FieldChange> {
    let path = node.get(Rule::schema_path)?;
    let action = match node.rule() {
        Rule::add_field_statement => {
            let last_name = path.all(Rule::id).last().ok_or_else(|| path.unexpected())?;
            FieldAction::Add(column(name(last_name)?, node)?.into())
        }
        Rule::drop_field_statement => FieldAction::Drop,
        _ if node.has(Rule::type_definition) => FieldAction::ModifyType(type_in(node)?),
        _ => role_in(node)?.map_or(FieldAction::DropIdentity, FieldAction::ModifyRole),
    };
    Ok(FieldChange { path: schema_path(path)?, action, span: node.span() })
}
