//! How the columns and record fields of two versions of a table differ.

use std::collections::{BTreeMap, HashMap};

use crate::describe::ddl;
use crate::error::closest;
use crate::schema::{Table, type_signature};
use crate::value::{Field, Type};

/// How many new fields on each side of a dropped one are tried for a similar name.
const NEAR_FIELDS: usize = 32;

/// The differences, each named by its path.
#[derive(Default)]
pub(super) struct FieldChanges {
    /// Columns that are gone.
    pub dropped_columns: Vec<String>,
    /// Record fields that are gone.
    pub dropped_fields: Vec<String>,
    /// New columns and fields, each as its path and its definition.
    pub added: Vec<String>,
    /// Changes of type, which need the table to be recreated.
    pub obstacles: Vec<String>,
    /// Changes that no ALTER can make, and that no row depends on.
    pub details: Vec<String>,
    /// Dropped paths, each with the added one that looks like its new name.
    pub renamed: HashMap<String, String>,
    /// The type of each path that the old table has dropped before, by that path in lower case.
    once_dropped: HashMap<String, String>,
}

impl FieldChanges {
    pub fn between(old: &Table, new: &Table) -> Self {
        let once_dropped =
            old.dropped.iter().map(|it| (it.path.to_ascii_lowercase(), it.signature.clone()));
        let mut changes =
            FieldChanges { once_dropped: once_dropped.collect(), ..FieldChanges::default() };
        let fields =
            |table: &Table| Vec::from_iter(table.columns.iter().map(|it| it.field.clone()));
        let (was, is) = (fields(old), fields(new));
        let positions = FieldPositions::of(&was);
        for column in new.columns.iter().skip(new.inherited) {
            let (name, signature) = (&column.field.name, new.signature(column));
            match positions.find(&column.field).map(|at| &old.columns[at]) {
                None => changes.add(name, &ddl::column_type(new, column), &signature),
                // Types that contain records are compared field by field.
                Some(was) if !was.field.ty.is_container() && old.signature(was) != signature => {
                    changes.retype(name, &old.signature(was), &signature);
                }
                Some(was) => changes.compare(name, &was.field, &column.field),
            }
        }
        changes.dropped_columns = changes.compare_lists("the columns", &was, &is);
        changes.find_renamed("", &was, &is);
        changes
    }

    fn add(&mut self, path: &str, definition: &str, signature: &str) {
        match self.once_dropped.get(&path.to_ascii_lowercase()) {
            Some(was) if was != signature => {
                self.obstacles
                    .push(format!("{path} was dropped as {was}, and returns as {signature}"));
            }
            _ => self.added.push(format!("{path} {definition}")),
        }
    }

    fn retype(&mut self, path: &str, was: &str, is: &str) {
        self.obstacles.push(format!("{path} changes from {was} to {is}"));
    }

    fn compare(&mut self, path: &str, was: &Field, is: &Field) {
        for (what, differs) in [
            ("spelling", was.name != is.name),
            ("DEFAULT", was.default != is.default),
            ("NOT NULL", was.nullable != is.nullable),
            ("COMMENT", was.comment != is.comment),
        ] {
            self.details.extend(differs.then(|| format!("the {what} of {path} changes")));
        }
        self.compare_types(path, &was.ty, &is.ty);
    }

    fn compare_types(&mut self, path: &str, was: &Type, is: &Type) {
        match (was, is) {
            // The paths of ALTER TABLE have no `[]` after `values()`.
            (Type::Array(_), Type::Array(_))
                if path.ends_with(".values()") && type_signature(was) != type_signature(is) =>
            {
                self.retype(path, &type_signature(was), &type_signature(is));
            }
            (Type::Array(was), Type::Array(is)) => {
                self.compare_types(&format!("{path}[]"), was, is)
            }
            (Type::Map(was), Type::Map(is)) => {
                self.compare_types(&format!("{path}.values()"), was, is);
            }
            (Type::Record(was), Type::Record(is)) => {
                let positions = FieldPositions::of(was);
                for field in is.iter() {
                    let path = format!("{path}.{}", field.name);
                    match positions.find(field) {
                        Some(at) => self.compare(&path, &was[at], field),
                        None => {
                            self.add(&path, &ddl::field_type(field), &type_signature(&field.ty))
                        }
                    }
                }
                let gone = self.compare_lists(&format!("the fields of {path}"), was, is);
                self.find_renamed(&format!("{path}."), was, is);
                self.dropped_fields.extend(gone.iter().map(|name| format!("{path}.{name}")));
            }
            _ if was != is => self.retype(path, &was.to_string(), &is.to_string()),
            _ => {}
        }
    }

    /// Pairs each field that is gone with a new one of its type: one with a similar name, or else
    /// the one in its position, or else the only one.
    fn find_renamed(&mut self, prefix: &str, was: &[Field], is: &[Field]) {
        let (gone, mut fresh) = (absent_from(is, was), absent_from(was, is));
        for (signature, gone) in &gone {
            let Some(alike) = fresh.get_mut(signature) else { continue };
            let is_alone = alike.len() == 1 && gone.len() == 1;
            for (position, name) in gone {
                let mut near: Vec<_> = alike.range(..position).rev().take(NEAR_FIELDS).collect();
                near.reverse();
                near.extend(alike.range(position..).take(NEAR_FIELDS));
                let by_name = closest(name, near.iter().map(|it| *it.1));
                let by_name = near.iter().find(|it| Some(*it.1) == by_name);
                let by_place = near.iter().find(|it| it.0 == position || is_alone);
                if let Some((&at, new_name)) = by_name.or(by_place).copied() {
                    self.renamed.insert(format!("{prefix}{name}"), format!("{prefix}{new_name}"));
                    alike.remove(&at);
                }
            }
        }
    }

    /// Reports a field order that appending cannot produce, and returns the dropped names.
    fn compare_lists(&mut self, list: &str, was: &[Field], is: &[Field]) -> Vec<String> {
        let positions = FieldPositions::of(is);
        let (kept, gone): (Vec<&Field>, Vec<&Field>) =
            was.iter().partition(|earlier| positions.find(earlier).is_some());
        if !kept.iter().zip(is).all(|(earlier, field)| field.is_named(&earlier.name)) {
            self.details.push(format!("the order of {list} changes"));
        }
        gone.into_iter().map(|field| field.name.clone()).collect()
    }
}

/// The positions of some fields, by their names in lower case.
struct FieldPositions(HashMap<String, usize>);

impl FieldPositions {
    fn of(fields: &[Field]) -> Self {
        FieldPositions(fields.iter().map(|it| it.name.to_ascii_lowercase()).zip(0..).collect())
    }

    fn find(&self, field: &Field) -> Option<usize> {
        self.0.get(&field.name.to_ascii_lowercase()).copied()
    }
}

/// The names of those `fields` that are not in `list`, by their type and then their position.
fn absent_from<'f>(
    list: &[Field],
    fields: &'f [Field],
) -> HashMap<String, BTreeMap<usize, &'f str>> {
    let (listed, mut absent) = (FieldPositions::of(list), HashMap::<_, BTreeMap<_, _>>::new());
    for (position, field) in fields.iter().enumerate().filter(|it| listed.find(it.1).is_none()) {
        absent.entry(type_signature(&field.ty)).or_default().insert(position, &*field.name);
    }
    absent
}
