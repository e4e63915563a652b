//! Building arrays, maps and records in their [encoded form](super::encoding).

use std::ops::Range;

use super::encoding::{ARRAY, MAP, RECORD, decode, write, write_sized, write_varint};
use super::{Arena, Value};

/// Builds a value from the outside in. Reuse one to save its allocations.
///
/// ```
/// use nosqlsh::internal::value::{Encoder, Value};
///
/// let mut encoder = Encoder::default();
/// let mut map = encoder.begin_map();
/// encoder.field(&mut map, "b").value(Value::Integer(1));
/// encoder.field(&mut map, "a").value(Value::JsonNull);
/// encoder.end(map);
/// assert_eq!(encoder.view().to_string(), r#"{"a":null,"b":1}"#);
/// ```
#[derive(Debug, Default)]
pub struct Encoder {
    bytes: Vec<u8>,
    /// The fields of the maps that are open, innermost last.
    entries: Vec<MapEntry>,
    scratch: Vec<u8>,
}

#[derive(Debug)]
struct MapEntry {
    name: Range<usize>,
    whole: Range<usize>,
    /// The start of the name as a number, which mostly decides the order.
    prefix: u32,
}

/// A container that an [`Encoder`] has begun and not yet ended.
#[derive(Debug)]
#[must_use]
pub struct OpenContainer {
    tag: u8,
    contents: usize,
    first_entry: usize,
    count: usize,
}

impl Encoder {
    /// Forgets what was written.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.entries.clear();
    }

    /// Writes a whole value.
    #[inline]
    pub fn value(&mut self, value: Value<'_>) {
        write(value, &mut self.bytes);
    }

    /// Begins an array. Call [`element`](Self::element) before each value.
    pub fn begin_array(&mut self) -> OpenContainer {
        self.begin(ARRAY)
    }

    /// Begins a map. Fields may come in any order; of two with one name, the later stays.
    pub fn begin_map(&mut self) -> OpenContainer {
        self.begin(MAP)
    }

    /// Begins a record. Call [`field`](Self::field) before each value.
    pub fn begin_record(&mut self) -> OpenContainer {
        self.begin(RECORD)
    }

    #[inline]
    fn begin(&mut self, tag: u8) -> OpenContainer {
        // Most containers are small, so leave one byte each for the size and the count.
        self.bytes.extend_from_slice(&[tag, 0, 0]);
        OpenContainer { tag, contents: self.bytes.len(), first_entry: self.entries.len(), count: 0 }
    }

    /// Announces the next element of `array`.
    #[inline]
    pub fn element(&mut self, array: &mut OpenContainer) -> &mut Self {
        array.count += 1;
        self
    }

    /// Announces the next field of a map or a record.
    #[inline]
    pub fn field(&mut self, container: &mut OpenContainer, name: &str) -> &mut Self {
        let start = self.bytes.len();
        write_sized(name.as_bytes(), &mut self.bytes);
        if container.tag == MAP {
            let end = self.bytes.len();
            let byte = |at: usize| name.as_bytes().get(at).copied().unwrap_or(0);
            let prefix = u32::from_be_bytes(std::array::from_fn(byte));
            self.entries.push(MapEntry { name: end - name.len()..end, whole: start..end, prefix });
        }
        container.count += 1;
        self
    }

    /// Ends the innermost open container.
    pub fn end(&mut self, mut container: OpenContainer) {
        if container.tag == MAP {
            container.count = self.sort_fields(&container);
            self.entries.truncate(container.first_entry);
        }
        let header = container.contents - 2..container.contents;
        let contents_size = self.bytes.len() - container.contents;
        if contents_size < 0x7f {
            self.bytes[header].copy_from_slice(&[contents_size as u8 + 1, container.count as u8]);
            return;
        }
        let count_size = (container.count | 1).ilog2() as usize / 7 + 1;
        self.scratch.clear();
        write_varint((count_size + contents_size) as u64, &mut self.scratch);
        write_varint(container.count as u64, &mut self.scratch);
        self.bytes.splice(header, self.scratch.iter().copied());
    }

    /// Orders a map's fields by name, drops repeated names, and returns how many are left.
    fn sort_fields(&mut self, map: &OpenContainer) -> usize {
        let Encoder { bytes, entries, scratch } = self;
        let entries = &mut entries[map.first_entry..];
        let name = |entry: &MapEntry| &bytes[entry.name.clone()];
        let by_name =
            |a: &MapEntry, b: &MapEntry| a.prefix.cmp(&b.prefix).then_with(|| name(a).cmp(name(b)));
        if entries.is_sorted_by(|a, b| by_name(a, b).is_lt()) {
            return entries.len();
        }
        let mut end = bytes.len();
        for entry in entries.iter_mut().rev() {
            entry.whole.end = end;
            end = entry.whole.start;
        }
        entries.sort_by(by_name);
        scratch.clear();
        let mut count = 0;
        for last in entries.chunk_by(|a, b| by_name(a, b).is_eq()).filter_map(<[_]>::last) {
            scratch.extend_from_slice(&bytes[last.whole.clone()]);
            count += 1;
        }
        bytes.truncate(map.contents);
        bytes.extend_from_slice(scratch);
        count
    }

    /// Writes an array of `elements`.
    pub fn array<'v>(&mut self, elements: impl IntoIterator<Item = Value<'v>>) {
        let mut array = self.begin_array();
        for element in elements {
            self.element(&mut array).value(element);
        }
        self.end(array);
    }

    /// Writes `fields` into a map or a record that was just begun, and ends it.
    pub fn fill<'v>(
        &mut self,
        mut open: OpenContainer,
        fields: impl IntoIterator<Item = (&'v str, Value<'v>)>,
    ) {
        for (name, value) in fields {
            self.field(&mut open, name).value(value);
        }
        self.end(open);
    }

    /// The bytes written so far.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The first value written.
    pub fn view(&self) -> Value<'_> {
        decode(&self.bytes)
    }

    /// The first value written, copied to `arena`.
    pub fn finish<'a>(&self, arena: &'a Arena) -> Value<'a> {
        self.view().copy_to(arena)
    }
}
