//! The lists that SHOW prints. Each has Oracle's order and spacing.

use crate::check::ddl::find_table;
use crate::error::Result;
use crate::schema::{Catalog, DEFAULT_NAMESPACE, Realm, TableName, quoting};
use crate::syntax::ast::{Show, ShowSubject};
use crate::syntax::quote;

pub(super) fn answer(
    show: &Show,
    namespace: Option<&str>,
    catalog: &dyn Catalog,
) -> Result<String> {
    let (title, namespace, names) = match &show.subject {
        ShowSubject::Tables => {
            let namespace = TableName::new(namespace, "").namespace;
            let names = table_names(namespace.as_deref(), catalog)?;
            ("tables", namespace, names)
        }
        ShowSubject::Table(name) => {
            let root = find_table(name, namespace, catalog)?.name.root();
            let below = catalog.descendants(&root)?.into_iter().map(|it| it.name.path.clone());
            ("tableHierarchy", root.namespace, std::iter::once(root.path).chain(below).collect())
        }
        ShowSubject::Indexes(name) => {
            let table = find_table(name, namespace, catalog)?;
            let names = table.indexes.iter().map(|index| index.name.clone()).collect();
            ("indexes", table.name.namespace.clone(), names)
        }
        ShowSubject::Namespaces => {
            let mut names = catalog.realm()?.namespaces.clone();
            names.push(DEFAULT_NAMESPACE.to_owned());
            names.sort();
            ("namespaces", None, names)
        }
        ShowSubject::Regions => return Ok(regions(&*catalog.realm()?, show.as_json)),
    };
    let namespace = namespace.as_deref();
    Ok(if show.as_json {
        json_list(title, namespace, names.iter().map(|name| quote(name)))
    } else {
        plain_list(title, namespace, names)
    })
}

/// The tables of `namespace`, or without one, those of every namespace under their full names.
fn table_names(namespace: Option<&str>, catalog: &dyn Catalog) -> Result<Vec<String>> {
    let mut names: Vec<String> = match namespace {
        None => catalog.tables("")?.iter().map(|table| table.name.to_string()).collect(),
        Some(_) => {
            let tables = catalog.tables(&TableName::namespace_prefix(namespace))?;
            tables.iter().map(|table| table.name.path.clone()).collect()
        }
    };
    names.sort();
    Ok(names)
}

fn regions(realm: &Realm, as_json: bool) -> String {
    let mut remote: Vec<_> = realm.remote_regions.iter().map(|it| (it.dropped, &it.name)).collect();
    remote.sort();
    let state = |dropped| if dropped { "dropped" } else { "active" };
    let local = realm.local_region.iter().map(|name| (name, "local", state(false)));
    let all =
        local.chain(remote.into_iter().map(|(dropped, name)| (name, "remote", state(dropped))));
    if as_json {
        let objects = all.map(|(name, kind, state)| {
            format!(r#"{{"name" : "{name}", "type" : "{kind}", "state" : "{state}"}}"#)
        });
        return json_list("regions", None, objects);
    }
    plain_list("regions", None, all.map(|(name, kind, state)| format!("{name} ({kind}, {state})")))
}

fn plain_list(
    title: &str,
    namespace: Option<&str>,
    items: impl IntoIterator<Item = String>,
) -> String {
    let namespace = namespace.map(|name| format!("(namespace {})", quoting::printable(name)));
    let head = format!("{title}{}", namespace.unwrap_or_default());
    items.into_iter().fold(head, |text, item| text + "\n  " + &item)
}

fn json_list(title: &str, namespace: Option<&str>, items: impl Iterator<Item = String>) -> String {
    let namespace = namespace.map(|name| format!("\"namespace\": {}, ", quote(name)));
    let items: Vec<String> = items.collect();
    format!("{{{}\"{title}\" : [{}]}}", namespace.unwrap_or_default(), items.join(","))
}
