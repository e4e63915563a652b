//! A cluster's schema, fetched as it is asked for.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::client::{Client, RequestEffect, RequestSpec};
use super::definition::TableDescription;
use super::pacer::Pacer;
use super::system::system;
use crate::engine::Reply;
use crate::error::Result;
use crate::schema::{Catalog, DEFAULT_NAMESPACE, Realm, RemoteRegion, Table, TableName};
use crate::wire::read::malformed;
use crate::wire::{ErrorCode, Opcode, TableState, request, response};

/// How long a definition is cached. Other clients may change the schema at any time.
const CACHE_TTL: Duration = Duration::from_secs(5);

/// What the names of a cluster's own tables start with.
const SYSTEM_PREFIX: &str = "SYS$";

/// The cached definitions.
#[derive(Default)]
pub(super) struct SchemaCache {
    tables: RefCell<HashMap<String, (Instant, Arc<Table>)>>,
    /// By the key of a root table.
    pacers: RefCell<HashMap<String, Arc<Pacer>>>,
    notes: RefCell<Vec<String>>,
}

impl SchemaCache {
    pub fn invalidate(&mut self) {
        self.tables.get_mut().clear();
    }

    /// Notes on the parts of the schema that were left out.
    pub fn take_notes(&mut self) -> Vec<String> {
        let mut notes = self.notes.take();
        notes.sort();
        notes.dedup();
        notes
    }
}

pub(super) struct RemoteCatalog<'c> {
    client: &'c Client,
    known: &'c SchemaCache,
}

impl<'c> RemoteCatalog<'c> {
    pub fn new(client: &'c Client, known: &'c SchemaCache) -> Self {
        RemoteCatalog { client, known }
    }

    /// The rate limiter of the table `name`, if it has limits and they can be read.
    pub fn pacer(&self, name: &TableName) -> Option<Arc<Pacer>> {
        let root = self.client.is_cloud().then(|| name.root())?;
        let limits = self.table(&root).ok()??.cloud.limits?;
        let mut pacers = self.known.pacers.borrow_mut();
        let kept = pacers.remove(&root.key()).filter(|pacer| pacer.limits == limits);
        let pacer = kept.unwrap_or_else(|| Arc::new(Pacer::new(limits)));
        Some(Arc::clone(pacers.entry(root.key()).or_insert(pacer)))
    }

    /// The names of the users' tables whose keys start with `prefix`, parents first.
    fn names(&self, prefix: &str) -> Result<Vec<TableName>> {
        let call = RequestSpec::new(Opcode::ListTables, RequestEffect::Reads);
        let listed: response::TablesResponse =
            self.client.call(call, &request::ListTablesRequest::default())?;
        let names = listed.names.iter().filter(|name| !name.starts_with(SYSTEM_PREFIX));
        let names = names.map(|name| TableName::parse(name, None));
        let mut names: Vec<_> = names.filter(|name| name.key().starts_with(prefix)).collect();
        names.sort_by_cached_key(TableName::key);
        Ok(names)
    }

    fn fetch(&self, name: &TableName) -> Result<Option<Arc<Table>>> {
        let text = name.to_string();
        let call = RequestSpec {
            table: Some(&text),
            ..RequestSpec::new(Opcode::GetTable, RequestEffect::Reads)
        };
        let answer: response::TableResponse =
            match self.client.call(call, &request::GetTableRequest::default()) {
                Err(fault) if fault.is(ErrorCode::TableNotFound) => return Ok(None),
                answer => answer?,
            };
        if matches!(answer.state, Some(TableState::Dropping | TableState::Dropped)) {
            return Ok(None);
        }
        let unreadable = |error: crate::Error| {
            error.moved_to(None).within(format_args!("cannot read the definition of {name}"))
        };
        let mut definition = TableDescription::of(&answer).map_err(unreadable)?;
        if self.client.is_cloud() {
            definition.move_to(name);
        }
        let mut realm =
            Realm { namespaces: definition.namespace().into_iter().collect(), ..Realm::default() };
        if definition.has_regions() {
            realm = Realm::clone(&*self.realm()?);
        }
        let ancestors = std::iter::successors(name.parent(), TableName::parent);
        let ancestors =
            ancestors.filter_map(|it| self.table(&it).transpose()).collect::<Result<_>>()?;
        let table = definition.check(name, realm, ancestors).map_err(unreadable)?;
        let left_out = definition.other_indexes().map(|index| {
            format!("{index} on {name} is a full-text index, which is left out of the schema")
        });
        self.known.notes.borrow_mut().extend(left_out);
        Ok(Some(table))
    }

    fn show<T: DeserializeOwned>(&self, what: &str) -> Result<T> {
        match system(self.client, &format!("SHOW AS JSON {what}"), None, RequestEffect::Reads)? {
            Reply::Text(json) => serde_json::from_str(&json).map_err(malformed),
            _ => Err(malformed(format_args!("it lists no {what}"))),
        }
    }
}

impl Catalog for RemoteCatalog<'_> {
    fn table(&self, name: &TableName) -> Result<Option<Arc<Table>>> {
        let known = self.known.tables.borrow().get(&name.key()).cloned();
        if let Some((_, table)) = known.filter(|(read, _)| read.elapsed() < CACHE_TTL) {
            return Ok(Some(table));
        }
        let table = self.fetch(name)?;
        let entry = table.clone().map(|table| (name.key(), (Instant::now(), table)));
        self.known.tables.borrow_mut().extend(entry);
        Ok(table)
    }

    fn tables(&self, prefix: &str) -> Result<Vec<Arc<Table>>> {
        self.names(prefix)?.iter().filter_map(|name| self.table(name).transpose()).collect()
    }

    fn realm(&self) -> Result<Arc<Realm>> {
        if self.client.is_cloud() {
            return Ok(Arc::default());
        }
        let ShowOutput { namespaces, .. } = self.show("NAMESPACES")?;
        let mut realm = Realm { namespaces, ..Realm::default() };
        realm.namespaces.retain(|name| !name.eq_ignore_ascii_case(DEFAULT_NAMESPACE));
        for Region { name, r#type, state } in self.show::<ShowOutput>("REGIONS")?.regions {
            match r#type.as_str() {
                "local" => realm.local_region = Some(name),
                _ => realm.remote_regions.push(RemoteRegion { name, dropped: state != "active" }),
            }
        }
        Ok(Arc::new(realm))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ShowOutput {
    namespaces: Vec<String>,
    regions: Vec<Region>,
}

#[derive(Deserialize)]
struct Region {
    name: String,
    r#type: String,
    state: String,
}
