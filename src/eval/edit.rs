//! The clauses of UPDATE. Values are immutable, so each container on the path to a target is
//! rebuilt, and the rest is copied as bytes.

use bumpalo::collections::Vec as ArenaVec;

use super::Evaluator;
use super::construct::holds_number;
use super::path::{SelectedChild, is_array_step, not_a};
use crate::check::{Action, Clause, TypedExpr, merge_of_number};
use crate::error::{Error, Result};
use crate::value::cast::{Conversion, cast};
use crate::value::{Arena, Fields, Type, Value, scratch};

/// The new value: `None` if it is unchanged, and [`Value::Empty`] if it was removed.
type Edited<'a> = Result<Option<Value<'a>>>;

impl<'a> Evaluator<'a> {
    /// The new value of the clause's column, if the clause has any target in `value`. It is still
    /// to be converted to the column's type.
    pub fn edit(&mut self, clause: &'a Clause, value: Value<'a>) -> Edited<'a> {
        let arithmetic = self.scope.arithmetic;
        // A counter is never rounded.
        if clause.counts {
            self.scope.arithmetic = arithmetic.unrounded();
        }
        let edited = self.edit_at(&clause.steps, &clause.action, value);
        self.scope.arithmetic = arithmetic;
        edited
    }

    pub(super) fn edit_at(
        &mut self,
        steps: &'a [TypedExpr],
        action: &'a Action,
        value: Value<'a>,
    ) -> Edited<'a> {
        let Some((step, rest)) = steps.split_first() else {
            return self.with_variables([value], |this| this.act(action, value));
        };
        let mut children = ArenaVec::new_in(self.arena);
        let below = match (value, is_array_step(&step.op)) {
            (Value::Null, _) => return Ok(None),
            // A field step goes through arrays.
            (Value::Array(array), false) => {
                let child = |(position, value)| SelectedChild { position, name: "", value };
                children.extend(array.iter().enumerate().map(child));
                steps
            }
            (Value::Map(_) | Value::Record(_), _) | (_, true) => {
                self.select(step, value, |child| children.push(child))?;
                rest
            }
            _ => return Ok(None),
        };
        let mut edits = ArenaVec::new_in(self.arena);
        for child in children {
            edits
                .extend(self.edit_at(below, action, child.value)?.map(|new| (child.position, new)));
        }
        match edits[..] {
            [] => Ok(None),
            // The step treated a lone item as an array of one, so the item itself is replaced.
            [(_, new)] if is_array_step(&step.op) && !matches!(value, Value::Array(_)) => {
                Ok(Some(new))
            }
            _ => replace_children(value, &edits, self.arena).map(Some),
        }
    }

    fn act(&mut self, action: &'a Action, target: Value<'a>) -> Edited<'a> {
        match (action, target) {
            (Action::Set(value), _) => {
                Ok(Some(self.item(value)?).filter(|new| !matches!(new, Value::Empty)))
            }
            (Action::Remove, _) => Ok(Some(Value::Empty)),
            (Action::Add(position, elements), Value::Array(array)) => {
                let (position, elements) =
                    (self.position(position.as_ref())?, self.items(elements)?);
                let (before, after) = (array.iter().take(position), array.iter().skip(position));
                let added = elements.as_slice();
                let grown = || {
                    scratch::build_value(self.arena, |out| {
                        out.array(before.chain(added.iter().copied()).chain(after));
                        Ok(())
                    })
                };
                (!added.is_empty()).then(grown).transpose()
            }
            (Action::Put(maps), Value::Map(fields)) => {
                let maps = self.items(maps)?;
                let added = maps.as_slice().iter().flat_map(|map| fields_of(*map).iter());
                let is_changed = added.clone().next().is_some();
                is_changed.then(|| map_of(fields.iter().chain(added), self.arena)).transpose()
            }
            (Action::Merge(_), _) if holds_number(target) => Err(merge_of_number("a target")),
            (Action::Merge(patch), _) => {
                let patch =
                    cast(self.item(patch)?, &Type::Json, Conversion::Assignment, self.arena)?;
                merged(target, patch, self.arena).map(Some)
            }
            (Action::Add(..) | Action::Put(_) | Action::Batch(_), _) => Ok(None),
        }
    }

    /// Where ADD inserts. Without a position, that is past the end.
    pub(super) fn position(&mut self, position: Option<&'a TypedExpr>) -> Result<usize> {
        let Some(position) = position else { return Ok(usize::MAX) };
        match self.item(position)? {
            Value::Empty => Ok(usize::MAX),
            other => match other.as_f64() {
                Some(position) => Ok(position as usize),
                None => Err(not_a("a position", "a number", other).at(position.span)),
            },
        }
    }
}

/// `container` with new values at the positions given, which ascend.
fn replace_children<'a>(
    container: Value<'a>,
    edits: &[(usize, Value<'a>)],
    arena: &'a Arena,
) -> Result<Value<'a>> {
    let mut edits = edits.iter().peekable();
    let mut new =
        |position: usize, old| edits.next_if(|edit| edit.0 == position).map_or(old, |edit| edit.1);
    scratch::build_value(arena, |out| {
        let (mut open, fields) = match container {
            Value::Map(fields) => (out.begin_map(), fields),
            Value::Record(fields) => (out.begin_record(), fields),
            Value::Array(array) => {
                let elements = array.iter().enumerate().map(|(position, old)| new(position, old));
                out.array(elements.filter(|element| !matches!(element, Value::Empty)));
                return Ok(());
            }
            _ => return Ok(()),
        };
        for (position, (name, old)) in fields.iter().enumerate() {
            match (new(position, old), container) {
                (Value::Empty, Value::Map(_)) => {}
                (Value::Empty, _) => {
                    return Err(Error::invalid(format!(
                        "{name} cannot be removed from its record; set it to NULL"
                    )));
                }
                (value, _) => out.field(&mut open, name).value(value),
            }
        }
        out.end(open);
        Ok(())
    })
}

pub(super) fn fields_of(value: Value<'_>) -> Fields<'_> {
    match value {
        Value::Map(fields) | Value::Record(fields) => fields,
        _ => Fields::NONE,
    }
}

fn map_of<'a>(
    fields: impl Iterator<Item = (&'a str, Value<'a>)>,
    arena: &'a Arena,
) -> Result<Value<'a>> {
    scratch::build_value(arena, |out| {
        let map = out.begin_map();
        out.fill(map, fields);
        Ok(())
    })
}

/// `target` patched as RFC 7396 says.
fn merged<'a>(target: Value<'a>, patch: Value<'a>, arena: &'a Arena) -> Result<Value<'a>> {
    let Value::Map(patch) = patch else { return Ok(patch) };
    let mut fields: foldhash::HashMap<_, _> = fields_of(target).iter().collect();
    for (name, change) in patch.iter() {
        let old = fields.remove(name).unwrap_or(Value::Empty);
        if !matches!(change, Value::JsonNull) {
            fields.insert(name, merged(old, change, arena)?);
        }
    }
    map_of(fields.into_iter(), arena)
}

/// `holder` with `value` set at `path`. Missing maps along the path are created.
pub fn with_field<'a>(
    holder: Value<'a>,
    path: &'a [String],
    value: Value<'a>,
    arena: &'a Arena,
) -> Result<Value<'a>> {
    let Some((name, rest)) = path.split_first() else {
        return if holder.is_container() {
            Err(not_a("a counter", "a number", holder))
        } else {
            Ok(value)
        };
    };
    if !holder.is_nothing() && !matches!(holder, Value::Map(_)) {
        return Err(not_a(&format!("what holds the counter {name}"), "an object", holder));
    }
    let inner = with_field(holder.field(name).unwrap_or(Value::Empty), rest, value, arena)?;
    map_of(fields_of(holder).iter().chain([(name.as_str(), inner)]), arena)
}
