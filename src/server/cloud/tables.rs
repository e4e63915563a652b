//! The limits and tags of tables, in requests and in responses.

use super::super::operation::{illegal, required};
use super::super::rows::named_table;
use super::super::statements::with_position;
use super::super::{Answer, tables};
use crate::cloud::refuse_unsupported;
use crate::engine::Connection;
use crate::schema::CloudSettings;
use crate::syntax::parse;
use crate::wire::cloud::Limits;
use crate::wire::{ErrorCode, Failure, TableState, request, response};

/// Runs DDL, or without a statement changes the limits and tags of `table`.
pub(in crate::server) fn change_table(
    connection: &mut Connection,
    table: Option<&str>,
    request: &request::TableRequest,
) -> Answer<response::TableResponse> {
    let settings = CloudSettings {
        limits: request.limits.as_ref().map(Limits::requested).transpose()?,
        free_form_tags: checked_tags(&request.free_tags)?,
        defined_tags: checked_tags(&request.defined_tags)?,
    };
    let Some(sql) = &request.statement else {
        required(settings.limits, "a statement or limits")?;
        let name = named_table(connection, table)?.name.clone();
        connection.set_cloud_settings(&name, settings)?;
        return Ok(tables::in_progress(connection, &name, TableState::Updating)?);
    };
    parse(sql).and_then(|it| refuse_unsupported(&it, None)).map_err(|it| with_position(it, sql))?;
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
