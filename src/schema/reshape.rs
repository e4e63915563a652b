//! Converting a stored value to a type whose records have gained or lost fields.

use crate::value::{Arena, Encoder, Type, Value};

/// `value`, which has the type `old`, as a value of the type `new`. Fields that `new` lacks are
/// left out, and those that `old` lacks take their defaults.
///
/// Fields are matched by name. That is safe because one ALTER TABLE cannot both drop a field and
/// add it, and each one rewrites the rows.
pub fn reshape<'a>(value: Value<'a>, old: &Type, new: &'a Type, arena: &'a Arena) -> Value<'a> {
    let mut encoder = Encoder::default();
    write(value, old, new, &mut encoder);
    encoder.finish(arena)
}

fn write(value: Value<'_>, old: &Type, new: &Type, out: &mut Encoder) {
    match (value, old, new) {
        (Value::Array(elements), Type::Array(old), Type::Array(new)) => {
            let mut array = out.begin_array();
            for element in elements.iter() {
                write(element, old, new, out.element(&mut array));
            }
            out.end(array);
        }
        (Value::Map(entries), Type::Map(old), Type::Map(new)) => {
            let mut map = out.begin_map();
            for (key, entry) in entries.iter() {
                write(entry, old, new, out.field(&mut map, key));
            }
            out.end(map);
        }
        (Value::Record(stored), Type::Record(old), Type::Record(new)) => {
            let mut record = out.begin_record();
            // The fields that stay keep their order, and new ones come last.
            let mut earlier = old.iter().zip(stored.values());
            for field in new.iter() {
                let out = out.field(&mut record, &field.name);
                match earlier.find(|(was, _)| was.is_named(&field.name)) {
                    Some((was, value)) => write(value, &was.ty, &field.ty, out),
                    None => out.value(field.default_value()),
                }
            }
            out.end(record);
        }
        _ => out.value(value),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::Field;

    fn records(fields: &[(&str, i32)]) -> (Type, Encoder) {
        let declared = fields.iter().map(|&(name, default)| Field {
            default: Some(Value::Integer(default).into()),
            ..Field::new(name, Type::Integer)
        });
        let mut encoder = Encoder::default();
        let mut array = encoder.begin_array();
        let record = encoder.element(&mut array).begin_record();
        encoder.fill(record, fields.iter().map(|&(name, number)| (name, Value::Integer(number))));
        encoder.end(array);
        (Type::array(Type::Record(declared.collect())), encoder)
    }

    #[test]
    fn kept_fields_keep_their_values_and_new_ones_take_defaults() {
        let (old, stored) = records(&[("a", 1), ("b", 2), ("c", 3)]);
        let (new, _) = records(&[("a", 0), ("c", 0), ("d", 9)]);
        let (_, expected) = records(&[("a", 1), ("c", 3), ("d", 9)]);
        assert_eq!(reshape(stored.view(), &old, &new, &Arena::new()), expected.view());
    }
}
