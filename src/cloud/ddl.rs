//! The DDL that the service refuses, and its quotas on the schema.

use std::sync::Arc;

use super::{Cloud, check_limits};
use crate::check::ddl::{self, Ddl};
use crate::error::{CloudLimit, Error, ErrorKind, Result};
use crate::schema::{Catalog, Change, CloudSettings, Table, TableName};
use crate::syntax::ast::{ClusterFeature, Statement, TableChange, TableOption};

/// A tenancy's default quotas.
const COLUMNS: usize = 50;
const INDEXES: usize = 5;
const TABLES: usize = 30;

/// The error for any use of a namespace.
pub fn no_namespaces() -> Error {
    Error::invalid("Namespaces are not supported in the cloud")
        .with_hint("it keeps tables apart by their compartments")
}

/// The error for a schema that needs more than a tenancy has by default.
pub(super) fn over_quota(kind: ErrorKind, message: String) -> Error {
    Error::new(kind, message)
        .with_shell_hint("--no-quotas is for a tenancy whose quotas were raised")
}

impl Cloud {
    /// As [`ddl::check`], by the rules of the service.
    pub fn check_ddl(
        &self,
        statement: &Statement,
        namespace: Option<&str>,
        catalog: &dyn Catalog,
    ) -> Result<Ddl> {
        refuse_unsupported(statement, namespace)?;
        let mut ddl = ddl::check_for_cloud(statement, catalog)?;
        for change in &mut ddl.changes {
            let Change::PutTable(table) = change else { continue };
            let old = catalog.table(&table.name)?;
            if old.is_none() && table.name.parent().is_none() {
                *table = self.with_settings(table, self.new_tables.clone(), catalog)?;
            }
            if self.has_quotas {
                check_quotas(old.as_deref(), table, catalog)?;
            }
        }
        Ok(ddl)
    }

    /// `table` with its limits and tags overridden by those that `settings` has.
    pub fn with_settings(
        &self,
        table: &Table,
        settings: CloudSettings,
        catalog: &dyn Catalog,
    ) -> Result<Arc<Table>> {
        if let Some(limits) = settings.limits {
            check_limits(&table.name, limits)?;
            if self.has_quotas {
                super::capacity::check_quotas(&table.name, limits, catalog)?;
            }
        }
        let own = table.cloud.clone();
        let cloud = CloudSettings {
            limits: settings.limits.or(own.limits),
            free_form_tags: settings.free_form_tags.or(own.free_form_tags),
            defined_tags: settings.defined_tags.or(own.defined_tags),
        };
        Ok(Arc::new(Table { cloud, ..table.clone() }))
    }
}

/// Refuses the kinds of DDL that the service lacks.
pub fn refuse_unsupported(statement: &Statement, namespace: Option<&str>) -> Result<()> {
    let no_regions = || {
        Error::invalid("the cloud takes no regions in DDL")
            .with_hint("it adds replicas to a table through its API, and a counter needs none")
    };
    let name = match statement {
        Statement::CreateTable(create) => {
            let regions =
                create.options.iter().find(|it| matches!(it.value, TableOption::Regions(_)));
            regions.map_or(Ok(&create.name), |it| Err(no_regions().at(it.span)))?
        }
        Statement::AlterTable(alter) => match alter.change.value {
            TableChange::AddRegions(_) | TableChange::DropRegions(_) => {
                return Err(no_regions().at(alter.change.span));
            }
            _ => &alter.name,
        },
        Statement::DropTable(drop) => &drop.name,
        Statement::CreateIndex(create) => &create.table,
        Statement::DropIndex(drop) => &drop.table,
        Statement::CreateNamespace(_) | Statement::DropNamespace(_) => return Err(no_namespaces()),
        Statement::CreateRegion(_) | Statement::DropRegion(_) | Statement::SetLocalRegion(_) => {
            return Err(no_regions());
        }
        Statement::Cluster(ClusterFeature::FullTextIndexes) => {
            return Err(Error::invalid("the cloud has no full-text indexes"));
        }
        Statement::Cluster(_) => {
            return Err(Error::invalid("the cloud has no users, roles or privileges of its own")
                .with_hint("a tenancy's IAM policies say who may use its tables"));
        }
        _ => return Ok(()),
    };
    let TableName { namespace, .. } = ddl::resolve_name(name, namespace);
    namespace.map_or(Ok(()), |_| Err(no_namespaces().at(name.span)))
}

/// A table that is over a quota already may still change, as long as it does not grow.
fn check_quotas(old: Option<&Table>, table: &Table, catalog: &dyn Catalog) -> Result<()> {
    let check = |kind, what: &str, count: fn(&Table) -> usize, most: usize| match count(table) {
        wanted if wanted > most.max(old.map_or(0, count)) => Err(over_quota(
            kind,
            format!("{} would have {wanted} {what}, and the cloud allows {most}", table.name),
        )),
        _ => Ok(()),
    };
    check(ErrorKind::Limit, "columns", |it| it.columns.len(), COLUMNS)?;
    check(ErrorKind::CloudLimit(CloudLimit::Indexes), "indexes", |it| it.indexes.len(), INDEXES)?;
    if old.is_none() && catalog.tables("")?.len() >= TABLES {
        let message = format!("the cloud allows a tenancy {TABLES} tables");
        return Err(over_quota(ErrorKind::CloudLimit(CloudLimit::Tables), message));
    }
    Ok(())
}
