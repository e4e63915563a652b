//! DDL, and questions about the schema.
//!
//! DDL is finished and on disk before it is answered. SDKs expect it to be asynchronous, so the
//! response says that it is in progress, and the first poll says that it is done.

use serde_json::json;

use super::Answer;
use super::operation::{cloud_only, illegal, required};
use super::rows::named_table;
use super::session::Session;
use super::statements::with_position;
use crate::check::ddl::{existing_table, find_index, resolve_name};
use crate::describe::{self, ddl::show_ddl};
use crate::engine::{Connection, Outcome};
use crate::error::{ErrorKind, Result, Span};
use crate::schema::{Catalog, Index, IndexedAs, Table, TableName};
use crate::syntax::ast::{Name, Statement};
use crate::syntax::parse;
use crate::wire::cloud::Limits;
use crate::wire::{SystemState, TableState, request, response};

/// Every operation is already finished, so its id only records what it did.
const CHANGED: &str = "changed";
const DROPPED: &str = "dropped";

/// What Oracle's simulator calls its one compartment, and its one entity tag.
const COMPARTMENT: &str = "in.valid.iac.name.space";
const ENTITY_TAG: &str = "AAAAAAAAAAA=";

/// The table that DDL is about.
pub(super) struct DdlTarget {
    pub name: TableName,
    /// Its state while the DDL runs.
    pub state: TableState,
    /// Whether the DDL is CREATE TABLE IF NOT EXISTS.
    may_exist: bool,
    /// Whether it is ALTER TABLE.
    pub is_alter: bool,
}

pub(super) fn target(sql: &str, namespace: Option<&str>) -> Answer<DdlTarget> {
    let statement = parse(sql).map_err(|error| with_position(error, sql))?;
    let may_exist = matches!(&statement, Statement::CreateTable(it) if it.if_not_exists);
    let is_alter = matches!(statement, Statement::AlterTable(_));
    let (name, state) = match statement {
        Statement::CreateTable(it) => (it.name, TableState::Creating),
        Statement::DropTable(it) => (it.name, TableState::Dropping),
        Statement::AlterTable(it) => (it.name, TableState::Updating),
        Statement::CreateIndex(it) => (it.table, TableState::Updating),
        Statement::DropIndex(it) => (it.table, TableState::Updating),
        _ => {
            return Err(illegal(
                "a table request takes only DDL on a table or an index; that on namespaces and \
                 the like is a system request",
            ));
        }
    };
    Ok(DdlTarget { name: resolve_name(&name, namespace), state, may_exist, is_alter })
}

pub(super) fn change(
    connection: &mut Connection,
    request: &request::TableRequest,
) -> Answer<response::TableResponse> {
    let request::TableRequest { statement, limits, free_tags, defined_tags } = request;
    if statement.is_none() && (limits.is_some() || free_tags.is_some() || defined_tags.is_some()) {
        return Err(cloud_only("limits and tags for tables"));
    }
    let sql = required(statement.as_deref(), "a statement")?;
    let DdlTarget { name, state, may_exist, .. } = target(sql, connection.namespace())?;
    let outcome = match connection.execute(sql) {
        // Unlike a system request, a table request succeeds even if the existing table differs.
        Err(error) if may_exist && error.kind() == ErrorKind::TableExists => Outcome::Unchanged,
        outcome => outcome.map_err(|error| with_position(error, sql))?,
    };
    Ok(match outcome {
        Outcome::Changed => in_progress(connection, &name, state)?,
        _ => table_response(connection, &name)?,
    })
}

/// The response to a change of the table `name`, which is to be polled.
pub(super) fn in_progress(
    connection: &mut Connection,
    name: &TableName,
    state: TableState,
) -> Result<response::TableResponse> {
    let operation = if state == TableState::Dropping { DROPPED } else { CHANGED };
    let (state, operation) = (Some(state), Some(operation.to_owned()));
    Ok(response::TableResponse { state, operation, ..table_response(connection, name)? })
}

pub(super) fn get(
    connection: &mut Connection,
    table: Option<&str>,
    request: &request::GetTableRequest,
) -> Answer<response::TableResponse> {
    let name = TableName::parse(required(table, "a table's name")?, connection.namespace());
    request.operation.as_deref().map_or(Ok(()), check_operation)?;
    let is_dropped = request.operation.as_deref() == Some(DROPPED);
    if !is_dropped {
        connection.with_catalog(|catalog| existing_table(&name, catalog))?;
    }
    let mut response = table_response(connection, &name)?;
    if is_dropped {
        // Report the old table as dropped, even if a new one has taken its name.
        response.state = Some(TableState::Dropped);
    }
    Ok(response::TableResponse { operation: request.operation.clone(), ..response })
}

fn check_operation(id: &str) -> Answer<()> {
    match id {
        CHANGED | DROPPED => Ok(()),
        _ => Err(illegal("the operation's id did not come from this server")),
    }
}

fn table_response(
    connection: &mut Connection,
    name: &TableName,
) -> Result<response::TableResponse> {
    let is_cloud = connection.options().cloud.is_some();
    connection.with_catalog(|catalog| describe_table(name, is_cloud, catalog))
}

fn describe_table(
    name: &TableName,
    is_cloud: bool,
    catalog: &dyn Catalog,
) -> Result<response::TableResponse> {
    let table = catalog.table(name)?;
    let name = table.as_ref().map_or(name, |table| &table.name);
    let mut response = response::TableResponse {
        name: Some(name.to_string()),
        namespace: name.namespace.clone(),
        state: Some(TableState::Dropped),
        ..Default::default()
    };
    if let Some(table) = table {
        response.state = Some(TableState::Active);
        response.schema = Some(describe::table_json(&table, catalog)?);
        response.ddl = show_ddl(&table, &*catalog.realm()?).lines().next().map(str::to_owned);
        if is_cloud {
            response = with_cloud_fields(response, &table);
        }
    }
    Ok(response)
}

/// `response` with the fields that only the cloud reports for `table`.
fn with_cloud_fields(response: response::TableResponse, table: &Table) -> response::TableResponse {
    response::TableResponse {
        compartment: Some(COMPARTMENT.to_owned()),
        id: Some(format!("{COMPARTMENT}:{}", table.name)),
        entity_tag: Some(ENTITY_TAG.to_owned()),
        limits: table.cloud.limits.map(Limits::reported),
        free_tags: table.cloud.free_form_tags.clone(),
        defined_tags: table.cloud.defined_tags.clone(),
        ..response
    }
}

pub(super) fn indexes(
    connection: &mut Connection,
    table: Option<&str>,
    request: &request::GetIndexesRequest,
) -> Answer<response::IndexesResponse> {
    let table = named_table(connection, table)?;
    let indexes = match request.index.clone() {
        Some(text) => vec![index(find_index(&Name { text, span: Span::default() }, &table)?)],
        None => table.indexes.iter().map(index).collect(),
    };
    Ok(response::IndexesResponse { indexes: Some(indexes) })
}

fn index(index: &Index) -> response::IndexInfo {
    let fields = index.fields.iter().map(|field| response::IndexFieldInfo {
        path: field.to_string(),
        declared_type: field.declared.as_ref().map(|declared| match declared {
            IndexedAs::Atomic(ty) => ty.to_string(),
            IndexedAs::Point => "POINT".to_owned(),
            IndexedAs::Geometry(_) => "GEOMETRY".to_owned(),
        }),
    });
    response::IndexInfo { name: index.name.clone(), fields: fields.collect() }
}

pub(super) fn list(
    connection: &mut Connection,
    request: &request::ListTablesRequest,
) -> Answer<response::TablesResponse> {
    let (Ok(start), Ok(limit)) = (usize::try_from(request.start), usize::try_from(request.limit))
    else {
        return Err(illegal("the start and the limit of a list cannot be negative"));
    };
    let namespace = request.namespace.as_deref().or(connection.namespace());
    let prefix = namespace.map(|name| TableName::namespace_prefix(Some(name))).unwrap_or_default();
    let tables = connection.with_catalog(|catalog| catalog.tables(&prefix))?;
    let mut names: Vec<_> = tables.iter().map(|table| table.name.to_string()).collect();
    // Children come before their parent, so that tables can be dropped in this order.
    names.sort_by_cached_key(|name| name.to_lowercase().replace('.', "\0") + "\x01");
    let most = if limit == 0 { usize::MAX } else { limit };
    let names: Vec<_> = names.into_iter().skip(start).take(most).collect();
    let next = (!names.is_empty()).then(|| (start + names.len()) as i32);
    Ok(response::TablesResponse { names, next })
}

impl Session {
    /// Answers a system request. A reader that finds DDL returns `None`.
    pub fn administer(
        &mut self,
        request: &request::SystemRequest,
    ) -> Answer<Option<response::SystemResponse>> {
        let sql = request.statement.as_str()?;
        let answer = match parse(sql).map_err(|error| with_position(error, sql))? {
            Statement::Query(_)
            | Statement::Insert(_)
            | Statement::Update(_)
            | Statement::Delete(_) => {
                return Err(illegal(
                    "a system request takes no statement on rows; send it as a query",
                ));
            }
            Statement::Cluster(_) => {
                principals(sql, self.shared.user.as_deref()).map(Outcome::Text)
            }
            Statement::Describe(_) | Statement::Show(_) => None,
            _ if self.is_writer => None,
            _ => return Ok(None),
        };
        let outcome = answer
            .map_or_else(|| self.connection.execute(sql), Ok)
            .map_err(|it| with_position(it, sql))?;
        let is_changed = matches!(outcome, Outcome::Changed);
        Ok(Some(response::SystemResponse {
            state: Some(if is_changed { SystemState::Working } else { SystemState::Complete }),
            operation: is_changed.then(|| CHANGED.to_owned()),
            statement: Some(sql.to_owned()),
            result: if let Outcome::Text(text) = outcome { Some(text) } else { None },
        }))
    }
}

/// The answer to SHOW USERS and SHOW ROLES. Whoever gets in has all of Oracle's built-in roles, as
/// in one of its stores that has no security.
fn principals(sql: &str, user: Option<&str>) -> Option<String> {
    const ROLES: [&str; 6] =
        ["dbadmin", "public", "readonly", "readwrite", "sysadmin", "writesystable"];
    let words: Vec<_> = sql.split_whitespace().map(str::to_lowercase).collect();
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    Some(match (&words[..], user) {
        (["show", "user", _], None) => String::new(),
        (["show", "users"], _) => {
            user.map(|name| format!("user: id=u1 name={name}")).unwrap_or_default()
        }
        (["show", "roles"], _) => ROLES.map(|name| format!("role: name={name}")).join("\n"),
        (["show", "as", "json", "users"] | ["show", "as", "json", "user", _], None) => {
            json!({}).to_string()
        }
        (["show", "as", "json", "users"], Some(name)) => {
            json!({"users": [{"id": "u1", "name": name}]}).to_string()
        }
        (["show", "as", "json", "roles"], _) => {
            json!({"roles": ROLES.map(|name| json!({"name": name}))}).to_string()
        }
        _ => return None,
    })
}

pub(super) fn status(request: &request::SystemStatusRequest) -> Answer<response::SystemResponse> {
    check_operation(&request.operation)?;
    Ok(response::SystemResponse {
        state: Some(SystemState::Complete),
        operation: Some(request.operation.clone()),
        statement: request.statement.clone(),
        result: None,
    })
}
