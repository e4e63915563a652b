//! CREATE NAMESPACE and DROP NAMESPACE.

use std::sync::Arc;

use super::DdlChecker;
use super::names::check_length;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::schema::{Change, DEFAULT_NAMESPACE, Realm, TableName};
use crate::syntax::ast::{CreateNamespace, DropNamespace};

impl DdlChecker<'_> {
    pub(super) fn create_namespace(&mut self, create: &CreateNamespace) -> Result<()> {
        let (name, span) = (&create.name.text, create.name.span);
        check_length(&create.name, "a namespace", limits::NAMESPACE_NAME)?;
        if name.to_ascii_lowercase().starts_with("sys") {
            return Err(Error::invalid("namespaces that start with sys are reserved").at(span));
        }
        let mut realm = self.realm()?;
        if !realm.has_namespace(name) {
            realm.namespaces.push(name.clone());
            self.put_realm(realm);
        } else if !create.if_not_exists {
            let message = format!("namespace {name} already exists");
            return Err(Error::new(ErrorKind::Exists, message).at(span));
        }
        Ok(())
    }

    pub(super) fn drop_namespace(&mut self, drop: &DropNamespace) -> Result<()> {
        let (name, span) = (&drop.name.text, drop.name.span);
        if name.eq_ignore_ascii_case(DEFAULT_NAMESPACE) {
            return Err(Error::invalid(format!("namespace {name} cannot be dropped")).at(span));
        }
        let mut realm = self.realm()?;
        if drop.if_exists && !realm.has_namespace(name) {
            return Ok(());
        }
        self.require_namespace(name).map_err(|error| error.at(span))?;
        let tables = self.catalog.tables(&TableName::namespace_prefix(Some(name)))?;
        if let Some(table) = tables.first().filter(|_| !drop.cascade) {
            let message = format!("namespace {name} still has tables, such as {}", table.name);
            let hint = "CASCADE drops them too, with their rows";
            return Err(Error::invalid(message).at(span).with_hint(hint));
        }
        let children_first = tables.iter().rev();
        self.ddl.changes.extend(children_first.map(|table| Change::DropTable(table.name.clone())));
        realm.namespaces.retain(|known| !known.eq_ignore_ascii_case(name));
        self.put_realm(realm);
        Ok(())
    }

    pub(super) fn require_namespace(&self, name: &str) -> Result<()> {
        let realm = self.catalog.realm()?;
        if realm.has_namespace(name) {
            return Ok(());
        }
        let error = Error::new(ErrorKind::NotFound, format!("namespace {name} does not exist"));
        Err(error.suggesting(name, &realm.namespaces))
    }

    /// A copy of the realm, to be changed and put back.
    pub(super) fn realm(&self) -> Result<Realm> {
        self.catalog.realm().map(Arc::unwrap_or_clone)
    }

    pub(super) fn put_realm(&mut self, realm: Realm) {
        self.ddl.changes.push(Change::PutRealm(Arc::new(realm)));
    }
}
