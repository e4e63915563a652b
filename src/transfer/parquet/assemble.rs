//! Puts the values of a row together from the leaves of a batch.
//!
//! A value at the top of a row keeps its type. One inside a list, a map or a record is given as JSON
//! text would give it, so that the conversions of a JSON import apply.

use super::batches::ColumnBatch;
use super::leaf::{LeafBatch, LeafCursor};
use super::schema::{LogicalKind, NodeShape, SchemaNode};
use super::unreadable;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::value::text::{self, excerpt};
use crate::value::{Arena, Encoder, Value, scratch};

/// Its errors are those of a damaged file, or of a limit.
pub(super) struct Assembler<'b> {
    leaves: Vec<LeafCursor<'b>>,
    /// The first value of the row that was wrong. The row is read to its end all the same.
    pub fault: Option<Error>,
}

impl<'b> Assembler<'b> {
    pub fn new(batch: &'b ColumnBatch) -> Self {
        Assembler { leaves: batch.leaves.iter().map(LeafBatch::cursor).collect(), fault: None }
    }

    /// Puts the next value of `node` in `slot`. `is_json` says that it goes where only JSON can.
    ///
    /// Returning the value would copy it just after it was written, which stalls the processor.
    #[inline(always)]
    pub fn read<'a>(
        &mut self,
        node: &SchemaNode,
        is_json: bool,
        arena: &'a Arena,
        slot: &mut Value<'a>,
    ) -> Result<()>
    where
        'b: 'a,
    {
        match node.shape {
            // Left out, a JSON column is NULL, and a document has no such field.
            _ if self.skip_null(node) => *slot = if is_json { Value::Empty } else { Value::Null },
            NodeShape::Leaf(kind) => {
                let stored = self.leaves[node.leaves.start].take();
                let stored = stored.ok_or_else(|| unreadable("a column has too few values"))?;
                match kind.read(stored, arena, slot) {
                    Ok(()) if is_json => *slot = as_json(*slot, arena),
                    Ok(()) => {}
                    Err(error) => *slot = self.note_fault(node, error),
                }
            }
            _ => *slot = self.container(node, arena)?,
        }
        Ok(())
    }

    /// The next value of `node`, as a part of a container.
    #[inline]
    fn part<'a>(&mut self, node: &SchemaNode, arena: &'a Arena) -> Result<Value<'a>>
    where
        'b: 'a,
    {
        let mut value = Value::Empty;
        self.read(node, true, arena, &mut value)?;
        Ok(if matches!(value, Value::Empty) { Value::JsonNull } else { value })
    }

    #[inline(never)]
    fn container<'a>(&mut self, node: &SchemaNode, arena: &'a Arena) -> Result<Value<'a>> {
        scratch::build_value(arena, |out| self.write(node, arena, out))
    }

    /// Moves past the entries of `node` if their definition level is less than `level`.
    #[inline(always)]
    fn skip_below(&mut self, node: &SchemaNode, level: i16) -> bool {
        let is_below = self.leaves[node.leaves.start].definition() < level;
        if is_below {
            self.leaves[node.leaves.clone()].iter_mut().for_each(LeafCursor::skip);
        }
        is_below
    }

    #[inline(always)]
    fn skip_null(&mut self, node: &SchemaNode) -> bool {
        self.skip_below(node, node.defined)
    }

    /// Writes the value of `node`, or JSON null.
    fn write(&mut self, node: &SchemaNode, arena: &Arena, out: &mut Encoder) -> Result<()> {
        if out.bytes().len() > limits::RECORD_BYTES {
            let rule = format!("a record may be at most {} MiB long", limits::RECORD_BYTES >> 20);
            return Err(Error::new(ErrorKind::Limit, rule));
        }
        match &node.shape {
            NodeShape::Leaf(_) => out.value(self.part(node, arena)?),
            _ if self.skip_null(node) => out.value(Value::JsonNull),
            NodeShape::Record(fields) => {
                let mut map = out.begin_map();
                for field in fields {
                    // To a JSON field, `null` is JSON null. Left out, it is NULL.
                    let is_json = matches!(field.shape, NodeShape::Leaf(LogicalKind::Json));
                    if !is_json || !self.skip_null(field) {
                        self.write(field, arena, out.field(&mut map, &field.name))?;
                    }
                }
                out.end(map);
            }
            NodeShape::List(level, element) => {
                let mut array = out.begin_array();
                self.each_entry(node, *level, |this| {
                    this.write(element, arena, out.element(&mut array))
                })?;
                out.end(array);
            }
            NodeShape::Map(level, pair) => {
                let mut map = out.begin_map();
                self.each_entry(node, *level, |this| {
                    let name = text::of(this.part(&pair[0], arena)?, arena);
                    this.write(&pair[1], arena, out.field(&mut map, name))
                })?;
                out.end(map);
            }
        }
        Ok(())
    }

    fn each_entry(
        &mut self,
        node: &SchemaNode,
        level: i16,
        mut read: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.skip_below(node, node.defined + 1) {
            return Ok(());
        }
        read(self)?;
        while self.leaves[node.leaves.start].repetition() == level {
            read(self)?;
        }
        Ok(())
    }

    #[cold]
    fn note_fault(&mut self, node: &SchemaNode, error: Error) -> Value<'static> {
        self.fault.get_or_insert(error.within(format_args!("column {}", excerpt(&node.name))));
        Value::JsonNull
    }
}

#[inline]
fn as_json<'a>(value: Value<'a>, arena: &'a Arena) -> Value<'a> {
    match value {
        Value::Float(number) => Value::Double(number.into()),
        Value::Timestamp(_) | Value::Binary(_) => Value::String(text::of(value, arena)),
        _ => value,
    }
}
