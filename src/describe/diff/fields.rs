//! How the columns and record fields of two versions of a table differ.

use crate::describe::ddl;
use crate::error::closest;
use crate::schema::{Table, type_signature};
use crate::value::{Field, Type};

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
    pub renamed: Vec<(String, String)>,
}

impl FieldChanges {
    pub fn between(old: &Table, new: &Table) -> Self {
        let mut changes = FieldChanges::default();
        for column in new.columns.iter().skip(new.inherited) {
            let (name, signature) = (&column.field.name, new.signature(column));
            match old.column(name) {
                None => changes.add(old, name, &ddl::column_type(new, column), &signature),
                // Types that contain records are compared field by field.
                Some(was) if !was.field.ty.is_container() && old.signature(was) != signature => {
                    changes.retype(name, &old.signature(was), &signature);
                }
                Some(was) => changes.compare(old, name, &was.field, &column.field),
            }
        }
        let fields =
            |table: &Table| Vec::from_iter(table.columns.iter().map(|it| it.field.clone()));
        let (was, is) = (fields(old), fields(new));
        changes.dropped_columns = changes.compare_lists("the columns", &was, &is);
        changes.find_renamed("", &was, &is);
        changes
    }

    fn add(&mut self, old: &Table, path: &str, definition: &str, signature: &str) {
        match old.dropped.iter().find(|dropped| dropped.path.eq_ignore_ascii_case(path)) {
            Some(dropped) if dropped.signature != signature => {
                let was = &dropped.signature;
                self.obstacles
                    .push(format!("{path} was dropped as {was}, and returns as {signature}"));
            }
            _ => self.added.push(format!("{path} {definition}")),
        }
    }

    fn retype(&mut self, path: &str, was: &str, is: &str) {
        self.obstacles.push(format!("{path} changes from {was} to {is}"));
    }

    fn compare(&mut self, old: &Table, path: &str, was: &Field, is: &Field) {
        for (what, differs) in [
            ("spelling", was.name != is.name),
            ("DEFAULT", was.default != is.default),
            ("NOT NULL", was.nullable != is.nullable),
            ("COMMENT", was.comment != is.comment),
        ] {
            self.details.extend(differs.then(|| format!("the {what} of {path} changes")));
        }
        self.compare_types(old, path, &was.ty, &is.ty);
    }

    fn compare_types(&mut self, old: &Table, path: &str, was: &Type, is: &Type) {
        match (was, is) {
            // The paths of ALTER TABLE have no `[]` after `values()`.
            (Type::Array(_), Type::Array(_))
                if path.ends_with(".values()") && type_signature(was) != type_signature(is) =>
            {
                self.retype(path, &type_signature(was), &type_signature(is));
            }
            (Type::Array(was), Type::Array(is)) => {
                self.compare_types(old, &format!("{path}[]"), was, is)
            }
            (Type::Map(was), Type::Map(is)) => {
                self.compare_types(old, &format!("{path}.values()"), was, is);
            }
            (Type::Record(was), Type::Record(is)) => {
                for field in is.iter() {
                    let path = format!("{path}.{}", field.name);
                    match was.iter().find(|earlier| earlier.is_named(&field.name)) {
                        Some(earlier) => self.compare(old, &path, earlier, field),
                        None => self.add(
                            old,
                            &path,
                            &ddl::field_type(field),
                            &type_signature(&field.ty),
                        ),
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
        for &(position, field) in &gone {
            let signature = type_signature(&field.ty);
            let is_alike = |it: &&(usize, &Field)| type_signature(&it.1.ty) == signature;
            let alike: Vec<_> = fresh.iter().filter(is_alike).copied().collect();
            let is_alone = alike.len() == 1 && gone.iter().filter(is_alike).count() == 1;
            let by_place = alike.iter().find(|it| it.0 == position || is_alone);
            let by_name = closest(&field.name, alike.iter().map(|it| &it.1.name));
            if let Some(name) = by_name.or(by_place.map(|it| &it.1.name)) {
                self.renamed.push((format!("{prefix}{}", field.name), format!("{prefix}{name}")));
                fresh.retain(|it| it.1.name != *name);
            }
        }
    }

    /// Reports a field order that appending cannot produce, and returns the dropped names.
    fn compare_lists(&mut self, list: &str, was: &[Field], is: &[Field]) -> Vec<String> {
        let (kept, gone): (Vec<&Field>, Vec<&Field>) =
            was.iter().partition(|earlier| is.iter().any(|field| field.is_named(&earlier.name)));
        if !kept.iter().zip(is).all(|(earlier, field)| field.is_named(&earlier.name)) {
            self.details.push(format!("the order of {list} changes"));
        }
        gone.into_iter().map(|field| field.name.clone()).collect()
    }
}

/// Those of `fields` whose names are not in `list`, with their positions.
fn absent_from<'f>(list: &[Field], fields: &'f [Field]) -> Vec<(usize, &'f Field)> {
    let is_listed = |field: &Field| list.iter().any(|it| it.is_named(&field.name));
    fields.iter().enumerate().filter(|(_, field)| !is_listed(field)).collect()
}
