//! The limits and tags of tables, in requests and in responses.

use super::super::operation::{illegal, required};
use super::super::rows::named_table;
use super::super::{Answer, tables};
use crate::engine::Connection;
use crate::schema::{CloudSettings, Table};
use crate::wire::cloud::Limits;
use crate::wire::{ErrorCode, Failure, TableState, request, response};

/// What Oracle's simulator calls its one compartment, and its one entity tag.
const COMPARTMENT: &str = "in.valid.iac.name.space";
const ENTITY_TAG: &str = "AAAAAAAAAAA=";

/// Runs DDL, or without a statement changes the limits and tags of `table`.
pub(in crate::server) fn change_table(
    connection: &mut Connection,
    table: Option<&str>,
    request: &request::TableRequest,
) -> Answer<response::Table> {
    let settings = CloudSettings {
        limits: request.limits.as_ref().map(Limits::requested).transpose()?,
        free_form_tags: checked_tags(&request.free_tags)?,
        defined_tags: checked_tags(&request.defined_tags)?,
    };
    let Some(sql) = &request.statement else {
        required(settings.limits, "a statement or limits")?;
        let name = named_table(connection, table)?.name.clone();
        connection.set_cloud_settings(&name, settings)?;
        return Ok(tables::under_way(connection, &name, TableState::Updating)?);
    };
    let target = tables::target(sql, None)?;
    let creates = target.state == TableState::Creating;
    match (creates && target.name.parent().is_none(), settings.limits) {
        (true, None) => return Err(illegal("CREATE TABLE needs limits in the cloud")),
        // Oracle ignores limits that come with a DROP, or with DDL on an index.
        (false, Some(_)) if creates || target.is_alter => {
            let rule =
                "limits go only with the CREATE TABLE of a root table, or without a statement";
            return Err(illegal(rule));
        }
        _ => {}
    }
    connection.configure(|options| {
        options.cloud.iter_mut().for_each(|cloud| cloud.new_tables = settings.clone());
    });
    tables::change(connection, request)
}

fn checked_tags(tags: &Option<String>) -> Answer<Option<String>> {
    let parsed = tags.as_deref().map(serde_json::from_str::<serde_json::Map<_, _>>).transpose();
    parsed.map_err(|_| Failure::new(ErrorCode::BadMessage, "tags must be a JSON object"))?;
    Ok(tags.clone())
}

/// `response` with the fields that only the cloud reports for `table`.
pub(in crate::server) fn with_cloud_fields(
    response: response::Table,
    table: &Table,
) -> response::Table {
    response::Table {
        compartment: Some(COMPARTMENT.to_owned()),
        id: Some(format!("{COMPARTMENT}:{}", table.name)),
        entity_tag: Some(ENTITY_TAG.to_owned()),
        limits: table.cloud.limits.map(Limits::reported),
        free_tags: table.cloud.free_form_tags.clone(),
        defined_tags: table.cloud.defined_tags.clone(),
        ..response
    }
}
