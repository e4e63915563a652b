//! The order in which the fields of a row's objects were given.
//!
//! Maps are stored sorted, which is how queries see them. Oracle's get, though, returns objects as
//! they were put, so a put notes the order of each one that was not sorted:
//!
//! | Part | Bytes |
//! |---|---|
//! | FNV-1a of the sorted names, each followed by 0xff | 4 |
//! | size of the rest | varint |
//! | for each field as it was given, its position among the sorted | varint |
//!
//! Objects with the same field names share one note. A note that does not match its object is
//! ignored, so it can affect only the order.

use std::collections::BTreeMap;

use crate::value::encoding::{read_sized, read_varint, write_sized, write_varint};
use crate::value::{Encoder, Fields, Value};

type OrderNotes<T> = BTreeMap<[u8; 4], T>;

/// Appends the notes for the records in `values`, which are to be stored as maps.
pub fn write<'v>(values: impl Iterator<Item = Value<'v>>, out: &mut Vec<u8>) {
    let mut notes = OrderNotes::new();
    values.for_each(|value| collect(value, &mut notes));
    for (fingerprint, positions) in notes {
        out.extend_from_slice(&fingerprint);
        write_sized(&positions, out);
    }
}

fn collect(value: Value<'_>, notes: &mut OrderNotes<Vec<u8>>) {
    if let Value::Record(fields) = value {
        let mut sorted: Vec<_> = fields.iter().map(|(name, _)| name).collect();
        sorted.sort_unstable();
        notes.entry(fingerprint(sorted.iter().copied())).or_insert_with(|| {
            let mut positions = Vec::new();
            for (name, _) in fields.iter() {
                write_varint(sorted.partition_point(|other| *other < name) as u64, &mut positions);
            }
            positions
        });
    }
    match value {
        Value::Array(array) => array.iter().for_each(|element| collect(element, notes)),
        Value::Map(fields) | Value::Record(fields) => {
            fields.values().for_each(|it| collect(it, notes))
        }
        _ => {}
    }
}

/// Writes `value` to `out`, with a record in place of each map that `notes` gives an order.
pub fn restore(value: Value<'_>, mut notes: &[u8], out: &mut Encoder) {
    let next = || {
        let fingerprint = notes.split_off(..4)?.try_into().ok()?;
        Some((fingerprint, read_sized(&mut notes)?))
    };
    reorder(value, &std::iter::from_fn(next).collect(), out);
}

fn reorder(value: Value<'_>, notes: &OrderNotes<&[u8]>, out: &mut Encoder) {
    let (mut open, fields) = match value {
        Value::Array(elements) => {
            let mut array = out.begin_array();
            elements.iter().for_each(|element| reorder(element, notes, out.element(&mut array)));
            return out.end(array);
        }
        Value::Map(fields) => match in_given_order(fields, notes) {
            Some(fields) => (out.begin_record(), fields),
            None => (out.begin_map(), fields.iter().collect()),
        },
        Value::Record(fields) => (out.begin_record(), fields.iter().collect()),
        _ => return out.value(value),
    };
    for (name, value) in fields {
        reorder(value, notes, out.field(&mut open, name));
    }
    out.end(open);
}

fn in_given_order<'v>(
    map: Fields<'v>,
    notes: &OrderNotes<&[u8]>,
) -> Option<Vec<(&'v str, Value<'v>)>> {
    let mut positions = *notes.get(&fingerprint(map.iter().map(|(name, _)| name)))?;
    let mut unused: Vec<_> = map.iter().map(Some).collect();
    (0..unused.len())
        .map(|_| unused.get_mut(read_varint(&mut positions)? as usize)?.take())
        .collect()
}

fn fingerprint<'n>(names: impl Iterator<Item = &'n str>) -> [u8; 4] {
    let bytes = names.flat_map(|name| name.bytes().chain([0xff]));
    bytes
        .fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
        .to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::OwnedValue;

    /// `stored` with its fields in the order of `given`.
    fn restored(given: &[&str], stored: &str) -> String {
        let (mut encoder, mut notes) = (Encoder::default(), Vec::new());
        let record = encoder.begin_record();
        encoder.fill(record, given.iter().map(|name| (*name, Value::Null)));
        write([encoder.view()].into_iter(), &mut notes);
        encoder.clear();
        restore(OwnedValue::from_json(stored).unwrap().get(), &notes, &mut encoder);
        encoder.view().to_string()
    }

    #[test]
    fn objects_with_the_noted_names_get_their_order_back() {
        let stored = r#"{"a":[{"a":1,"b":2,"c":3}],"c":0}"#;
        assert_eq!(restored(&["b", "c", "a"], stored), r#"{"a":[{"b":2,"c":3,"a":1}],"c":0}"#);
        assert_eq!(restored(&["b", "a", "b"], stored), stored);
    }
}
