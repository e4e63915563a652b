//! The tree of the paths that rows have, with the [`Stats`] of each.
//!
//! An object whose names are data, such as ids or dates, would grow the tree with every row. So its
//! fields are folded into the one path `values()` once there are many more names than any one
//! object has.

use indexmap::IndexMap;

use super::stats::Stats;
use crate::cancel::Canceller;
use crate::error::Result;
use crate::exec::ResultRow;
use crate::limits;
use crate::schema::quoting::field_name;
use crate::value::{Field, OwnedValue, Type, Value};

/// An object is treated as a record up to this many field names, for sparse and for dense fields.
const SPARSE_NAMES: usize = 100;
const DENSE_NAMES: usize = 1000;

/// At the end, an object with more names than this is also folded if few of them repeat.
const UNREPEATED_NAMES: usize = 10;

/// A longer field name is treated as data, and folded.
const NAME_BYTES: usize = 256;

pub(super) struct Paths {
    /// Its fields are the columns.
    root: PathNode,
    rows: u64,
    walk: WalkState,
}

/// State shared by the whole tree while values are added.
struct WalkState {
    nodes: usize,
    lacks_paths: bool,
    canceller: Canceller,
}

#[derive(Default)]
struct PathNode {
    stats: Stats,
    fields: IndexMap<String, PathNode, foldhash::fast::RandomState>,
    /// How many of the first fields are declared, and so never folded.
    declared: usize,
    /// The most fields that one object had.
    widest: usize,
    /// Once there is this node, it takes all the fields that are not declared.
    values: Option<Box<PathNode>>,
    elements: Option<Box<PathNode>>,
}

impl Paths {
    pub fn new(canceller: Canceller) -> Self {
        Paths {
            root: PathNode::default(),
            rows: 0,
            walk: WalkState { nodes: 0, lacks_paths: false, canceller },
        }
    }

    pub fn begin(&mut self, columns: &[Field]) {
        self.root = PathNode::of_fields(columns);
    }

    #[inline]
    pub fn add(&mut self, row: ResultRow<'_>) -> Result<()> {
        self.rows += 1;
        // The documents of a JSON collection may well have many fields, each in few rows.
        self.root.widest = self.root.widest.max(DENSE_NAMES);
        self.root.add_fields(row.iter(), &mut self.walk)
    }

    /// A record for each path, and whether some were left out.
    pub fn finish(mut self) -> (Vec<OwnedValue>, bool) {
        let mut records = Vec::new();
        self.root.report_parts("", self.rows, &mut records);
        (records, self.walk.lacks_paths)
    }
}

impl PathNode {
    fn of(ty: &Type) -> PathNode {
        match ty {
            Type::Record(fields) => PathNode::of_fields(fields),
            Type::Array(part) => {
                PathNode { elements: Some(PathNode::of(part).into()), ..PathNode::default() }
            }
            Type::Map(part) => {
                PathNode { values: Some(PathNode::of(part).into()), ..PathNode::default() }
            }
            _ => PathNode::default(),
        }
    }

    fn of_fields(fields: &[Field]) -> PathNode {
        let fields: IndexMap<_, _, _> =
            fields.iter().map(|field| (field.name.clone(), PathNode::of(&field.ty))).collect();
        PathNode { declared: fields.len(), fields, ..PathNode::default() }
    }

    #[inline]
    fn add(&mut self, value: Value<'_>, walk: &mut WalkState) -> Result<()> {
        self.stats.add(value);
        if value.is_container() { self.add_parts(value, walk) } else { Ok(()) }
    }

    fn add_parts(&mut self, container: Value<'_>, walk: &mut WalkState) -> Result<()> {
        walk.canceller.check()?;
        match container {
            Value::Map(fields) | Value::Record(fields) => {
                self.widest = self.widest.max(fields.len());
                self.add_fields(fields.iter(), walk)
            }
            Value::Array(array) if !array.is_empty() => match walk.child(&mut self.elements) {
                Some(node) => array.iter().try_for_each(|element| node.add(element, walk)),
                None => Ok(()),
            },
            _ => Ok(()),
        }
    }

    #[inline]
    fn add_fields<'v>(
        &mut self,
        fields: impl Iterator<Item = (&'v str, Value<'v>)>,
        walk: &mut WalkState,
    ) -> Result<()> {
        // Most objects have the fields of the first, in its order.
        let mut next = 0;
        for (name, value) in fields {
            let is_next = self.fields.get_index(next).is_some_and(|(known, _)| known == name);
            let node = match if is_next { Some(next) } else { self.position(name, walk) } {
                Some(position) => {
                    next = position + 1;
                    Some(&mut self.fields[position])
                }
                None => walk.child(&mut self.values),
            };
            node.map_or(Ok(()), |node| node.add(value, walk))?;
        }
        Ok(())
    }

    /// Where the field `name` is, or `None` if it belongs to `values`.
    fn position(&mut self, name: &str, walk: &mut WalkState) -> Option<usize> {
        let known = self.fields.get_index_of(name);
        if known.is_some() || self.values.is_some() {
            return known;
        }
        let most = (2 * self.widest).clamp(SPARSE_NAMES, DENSE_NAMES);
        let has_room = walk.nodes < limits::SUMMARY_PATHS / 2 && name.len() <= NAME_BYTES;
        if has_room && self.fields.len() - self.declared < most {
            walk.nodes += 1;
            return Some(self.fields.insert_full(name.to_owned(), PathNode::default()).0);
        }
        let before = self.descendants();
        self.fold();
        walk.nodes = (walk.nodes + self.descendants()).saturating_sub(before);
        None
    }

    fn descendants(&self) -> usize {
        let others = self.values.as_deref().into_iter().chain(self.elements.as_deref());
        self.fields.values().chain(others).map(|child| 1 + child.descendants()).sum()
    }

    /// Moves the fields that are not declared to `values`.
    fn fold(&mut self) {
        for (_, field) in self.fields.split_off(self.declared) {
            self.values.get_or_insert_default().merge(field);
        }
    }

    fn merge(&mut self, other: PathNode) {
        self.stats.merge(other.stats);
        self.widest = self.widest.max(other.widest);
        for (name, field) in other.fields {
            self.fields.entry(name).or_default().merge(field);
        }
        for (own, part) in [(&mut self.values, other.values), (&mut self.elements, other.elements)]
        {
            if let Some(part) = part {
                own.get_or_insert_default().merge(*part);
            }
        }
        if self.values.is_some() || self.fields.len() > self.declared + DENSE_NAMES {
            self.fold();
        }
    }

    /// Adds the records for `path` and all below it. `chances` is how often it could have appeared.
    fn report(&mut self, path: &str, chances: u64, out: &mut Vec<OwnedValue>) {
        out.push(self.stats.report(path, chances));
        let names = self.fields.len() - self.declared;
        let occurrences: u64 = self.fields.values().map(|field| field.stats.total()).sum();
        if names > UNREPEATED_NAMES.max(2 * self.widest) && occurrences < 2 * names as u64 {
            self.fold();
        }
        self.report_parts(&format!("{path}."), chances, out);
        if let Some(elements) = &mut self.elements {
            elements.report(&format!("{path}[]"), elements.stats.total(), out);
        }
    }

    fn report_parts(&mut self, prefix: &str, chances: u64, out: &mut Vec<OwnedValue>) {
        let mut found = self.fields.split_off(self.declared);
        found.sort_keys();
        for (name, field) in self.fields.iter_mut().chain(&mut found) {
            field.report(&format!("{prefix}{}", field_name(name)), chances, out);
        }
        if let Some(values) = &mut self.values {
            values.report(&format!("{prefix}values()"), values.stats.total(), out);
        }
    }
}

impl WalkState {
    /// The node in `slot`, which is made if there is room for it.
    #[inline]
    fn child<'n>(&mut self, slot: &'n mut Option<Box<PathNode>>) -> Option<&'n mut PathNode> {
        if slot.is_none() {
            self.lacks_paths |= self.nodes >= limits::SUMMARY_PATHS;
            *slot = (self.nodes < limits::SUMMARY_PATHS).then(Box::default);
            self.nodes += usize::from(slot.is_some());
        }
        slot.as_deref_mut()
    }
}
