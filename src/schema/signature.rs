//! Telling whether two types are the same, whatever their defaults, comments and letter case.

use super::{Column, Generator, Table};
use crate::value::Type;

impl Table {
    /// The type of `column` as text that is equal for equal types. Being a UUID or a counter is
    /// part of a type; being an IDENTITY is not.
    pub fn signature(&self, column: &Column) -> String {
        let mut counters: Vec<_> =
            self.counters_in(column.place).map(|it| it.to_string()).collect();
        counters.sort();
        type_signature(&column.field.ty)
            + &match &column.generator {
                Some(Generator::Identity(_)) => String::new(),
                Some(other) => format!(" {other}"),
                None if counters.is_empty() => String::new(),
                None => format!("({})", counters.join(", ")),
            }
    }
}

/// `ty` as text that is equal for equal types.
pub fn type_signature(ty: &Type) -> String {
    match ty {
        Type::Array(element) => format!("ARRAY({})", type_signature(element)),
        Type::Map(value) => format!("MAP({})", type_signature(value)),
        Type::Record(fields) => {
            let fields = fields.iter().map(|field| {
                let (name, ty) = (field.name.to_ascii_lowercase(), type_signature(&field.ty));
                format!("{name} {ty}{}", if field.nullable { "" } else { " NOT NULL" })
            });
            format!("RECORD({})", fields.collect::<Vec<_>>().join(", "))
        }
        _ => ty.to_string(),
    }
}
