//! Regions, and the tables that are in them.

use super::DdlChecker;
use super::names::check_identifier;
use super::types::check_field_count;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::schema::{Realm, RemoteRegion, Table};
use crate::syntax::ast::Name;

impl DdlChecker<'_> {
    pub(super) fn create_region(&mut self, name: &Name) -> Result<()> {
        let mut realm = self.realm()?;
        if realm.is_local_region(&name.text) || realm.active_remote_region(&name.text).is_some() {
            let message = format!("region {} already exists", name.text);
            return Err(Error::new(ErrorKind::Exists, message).at(name.span));
        }
        activate(&mut realm, name)?;
        self.put_realm(realm);
        Ok(())
    }

    pub(super) fn drop_region(&mut self, name: &Name) -> Result<()> {
        let mut realm = self.realm()?;
        let region = remote_region(&realm, name, "dropped")?;
        let tables = self.catalog.tables("")?;
        let user =
            tables.iter().find(|table| table.regions.iter().flatten().any(|it| *it == region));
        if let Some(Table { name: table, .. }) = user.map(AsRef::as_ref) {
            return Err(Error::invalid(format!("region {region} is in use by table {table}"))
                .at(name.span)
                .with_hint(format!("ALTER TABLE {table} DROP REGIONS {region} first")));
        }
        for known in realm.remote_regions.iter_mut().filter(|known| known.name == region) {
            known.dropped = true;
        }
        self.put_realm(realm);
        Ok(())
    }

    pub(super) fn set_local_region(&mut self, name: &Name) -> Result<()> {
        let mut realm = self.realm()?;
        if realm.local_region.is_some()
            && let Some(table) = self.catalog.tables("")?.iter().find(|it| it.regions.is_some())
        {
            let message = format!("the local region cannot be set while {} is in it", table.name);
            return Err(Error::invalid(message).at(name.span));
        }
        make_local(&mut realm, name)?;
        self.put_realm(realm);
        Ok(())
    }

    /// The remote regions among those that IN REGIONS lists.
    pub(super) fn regions_of_new_table(&mut self, names: &[Name]) -> Result<Vec<String>> {
        let mut realm = self.realm()?;
        if realm.local_region.is_none() && realm.remote_regions.is_empty() {
            self.ddl.notes.push(declare(&mut realm, names)?);
            self.put_realm(realm.clone());
        }
        let remote = names.iter().filter(|name| !realm.is_local_region(&name.text));
        let regions = remote.map(|name| remote_region(&realm, name, "listed"));
        let regions = regions.collect::<Result<Vec<_>>>()?;
        if realm.local_region.is_none() {
            return Err(Error::invalid("the local region has no name yet")
                .with_hint("name it with SET LOCAL REGION first"));
        }
        Ok(in_order_of_ids(&realm, &regions))
    }

    pub(super) fn add_regions(&mut self, table: &Table, names: &[Name]) -> Result<()> {
        let mut regions = regions_of_root(table)?;
        let realm = self.catalog.realm()?;
        for name in names {
            regions.push(remote_region(&realm, name, "added")?);
        }
        self.move_hierarchy(table, &in_order_of_ids(&realm, &regions))
    }

    pub(super) fn drop_regions(&mut self, table: &Table, names: &[Name]) -> Result<()> {
        let mut regions = regions_of_root(table)?;
        let realm = self.catalog.realm()?;
        for name in names {
            let region = remote_region(&realm, name, "dropped")?;
            if !regions.contains(&region) {
                let message = format!("table {} is not in region {region}", table.name);
                return Err(Error::invalid(message).at(name.span));
            }
            regions.retain(|kept| *kept != region);
        }
        self.move_hierarchy(table, &regions)
    }

    fn move_hierarchy(&mut self, root: &Table, regions: &[String]) -> Result<()> {
        let descendants = self.catalog.descendants(&root.name)?;
        for table in std::iter::once(root).chain(descendants.iter().map(AsRef::as_ref)) {
            self.ddl.put_table(Table { regions: Some(regions.to_vec()), ..table.clone() });
        }
        Ok(())
    }
}

/// Declares `names` in a realm that has no regions, the last as the local one. Returns a note on
/// that.
fn declare(realm: &mut Realm, names: &[Name]) -> Result<String> {
    let local = names.last().ok_or_else(|| Error::invalid("IN REGIONS needs a region"))?;
    make_local(realm, local)?;
    for name in names.iter().filter(|name| !name.text.eq_ignore_ascii_case(&local.text)) {
        activate(realm, name)?;
    }
    let mut statements = vec![format!("SET LOCAL REGION {}", local.text)];
    statements.extend(realm.active_remote_regions().map(|name| format!("CREATE REGION {name}")));
    Ok(format!(
        "The database had no regions, so this ran first: {}. One file replicates nowhere.",
        statements.join("; ")
    ))
}

fn make_local(realm: &mut Realm, name: &Name) -> Result<()> {
    check_identifier(name, "a region", limits::REGION_NAME)?;
    if realm.remote_region_id(&name.text).is_some() {
        let message = format!("{} is or was a remote region, so it cannot be local", name.text);
        return Err(Error::invalid(message).at(name.span));
    }
    realm.local_region = Some(name.text.clone());
    Ok(())
}

fn activate(realm: &mut Realm, name: &Name) -> Result<()> {
    check_identifier(name, "a region", limits::REGION_NAME)?;
    let regions = &mut realm.remote_regions;
    match regions.iter_mut().find(|known| known.name.eq_ignore_ascii_case(&name.text)) {
        Some(known) => known.dropped = false,
        None => regions.push(RemoteRegion { name: name.text.clone(), dropped: false }),
    }
    check_field_count(regions.len(), name.span)
}

/// The declared spelling of an active remote region. `treated` is the verb for the error message.
fn remote_region(realm: &Realm, name: &Name, treated: &str) -> Result<String> {
    let typed = &name.text;
    let error = match realm.active_remote_region(typed) {
        Some(region) => return Ok(region.to_owned()),
        None if realm.is_local_region(typed) => {
            Error::invalid(format!("{typed} is the local region, and cannot be {treated}"))
        }
        None => Error::new(ErrorKind::NotFound, format!("region {typed} does not exist"))
            .suggesting(typed, realm.active_remote_regions()),
    };
    Err(error.at(name.span))
}

fn regions_of_root(table: &Table) -> Result<Vec<String>> {
    let name = &table.name;
    if name.parent().is_some() {
        return Err(Error::invalid(format!("{name} is a child table, and follows its root"))
            .with_hint(format!("alter the regions of {}", name.root())));
    }
    table.regions.clone().ok_or_else(|| {
        Error::invalid(format!("{name} is not a multi-region table"))
            .with_hint("only CREATE TABLE ... IN REGIONS makes one")
    })
}

fn in_order_of_ids(realm: &Realm, regions: &[String]) -> Vec<String> {
    let chosen = realm.active_remote_regions().filter(|known| regions.iter().any(|it| it == known));
    chosen.map(str::to_owned).collect()
}
