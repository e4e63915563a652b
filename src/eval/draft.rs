//! A mutable tree for a value that many clauses of an UPDATE change. It is encoded once, at the
//! end.

use std::collections::{BTreeMap, VecDeque};

use super::Evaluator;
use super::edit::fields_of;
use crate::check::{Action, Clause, Op, TypedExpr};
use crate::error::Result;
use crate::value::{Arena, Encoder, Value, scratch};

/// Only the containers on the path to a target are decoded.
enum Draft<'a> {
    Encoded(Value<'a>),
    Map(BTreeMap<&'a str, Draft<'a>>),
    Record(Vec<(&'a str, Draft<'a>)>),
    Array(VecDeque<Draft<'a>>),
}

impl<'a> Draft<'a> {
    fn open(&mut self) -> &mut Self {
        let fields = |value| fields_of(value).iter().map(|(name, it)| (name, Draft::Encoded(it)));
        *self = match *self {
            Draft::Encoded(value @ Value::Map(_)) => Draft::Map(fields(value).collect()),
            Draft::Encoded(value @ Value::Record(_)) => Draft::Record(fields(value).collect()),
            Draft::Encoded(Value::Array(array)) => {
                Draft::Array(array.iter().map(Draft::Encoded).collect())
            }
            _ => return self,
        };
        self
    }

    fn encode(&self, arena: &'a Arena) -> Result<Value<'a>> {
        if let Draft::Encoded(value) = self {
            return Ok(*value);
        }
        scratch::build_value(arena, |out| {
            self.write(out);
            Ok(())
        })
    }

    fn write(&self, out: &mut Encoder) {
        let mut open = match self {
            Draft::Encoded(value) => return out.value(*value),
            Draft::Map(_) => out.begin_map(),
            Draft::Record(_) => out.begin_record(),
            Draft::Array(_) => out.begin_array(),
        };
        match self {
            Draft::Map(all) => all.iter().for_each(|it| it.1.write(out.field(&mut open, it.0))),
            Draft::Record(all) => all.iter().for_each(|it| it.1.write(out.field(&mut open, it.0))),
            Draft::Array(all) => all.iter().for_each(|it| it.write(out.element(&mut open))),
            Draft::Encoded(_) => {}
        }
        out.end(open);
    }

    fn is_removed(&self) -> bool {
        matches!(self, Draft::Encoded(Value::Empty))
    }
}

impl<'a> Evaluator<'a> {
    /// `value` after all of `clauses`, if any of them has a target in it.
    pub(super) fn edit_batch(
        &mut self,
        clauses: &'a [Clause],
        value: Value<'a>,
    ) -> Result<Option<Value<'a>>> {
        let (mut draft, mut is_changed) = (Draft::Encoded(value), false);
        for Clause { steps, action, span, .. } in clauses {
            is_changed |= self.edit_draft(steps, action, &mut draft).map_err(|it| it.at(*span))?;
        }
        is_changed.then(|| draft.encode(self.arena)).transpose()
    }

    /// Returns whether there was a target.
    fn edit_draft(
        &mut self,
        steps: &'a [TypedExpr],
        action: &'a Action,
        draft: &mut Draft<'a>,
    ) -> Result<bool> {
        if let Some(is_changed) = self.edit_in_place(steps, action, draft)? {
            return Ok(is_changed);
        }
        let value = draft.encode(self.arena)?;
        let edited = self.edit_at(steps, action, value)?;
        *draft = Draft::Encoded(edited.unwrap_or(value));
        Ok(edited.is_some())
    }

    /// As `edit_draft`, for the steps and actions that do not need the encoded container.
    fn edit_in_place(
        &mut self,
        steps: &'a [TypedExpr],
        action: &'a Action,
        draft: &mut Draft<'a>,
    ) -> Result<Option<bool>> {
        let sees_container = |expr: &TypedExpr| expr.contains(&|op| *op == Op::Variable(0));
        let Some((step, rest)) = steps.split_first() else {
            let is_growth = matches!(action, Action::Add(..) | Action::Put(_));
            if !is_growth || action.operands().any(sees_container) {
                return Ok(None);
            }
            return self.with_variables([Value::Null], |this| this.grow(action, draft.open()));
        };
        Ok(Some(match (&step.op, &step.args[..], draft.open()) {
            (Op::Field(name), _, Draft::Map(fields)) => {
                let Some(child) = fields.get_mut(&**name) else { return Ok(Some(false)) };
                let is_changed = self.edit_draft(rest, action, child)?;
                if child.is_removed() {
                    fields.remove(&**name);
                }
                is_changed
            }
            (Op::Field(name), _, Draft::Record(fields))
                if !(rest.is_empty() && matches!(action, Action::Remove)) =>
            {
                let found = fields.iter_mut().find(|it| it.0.eq_ignore_ascii_case(name));
                let Some((_, child)) = found else { return Ok(None) };
                self.edit_draft(rest, action, child)?
            }
            (Op::Filter { per_element: false }, [_, position], Draft::Array(elements))
                if matches!(position.op, Op::Constant(_) | Op::Parameter(_)) =>
            {
                let position = self.item(position)?.as_i64().and_then(|it| it.try_into().ok());
                let Some(position) = position else { return Ok(None) };
                let Some(child) = elements.get_mut(position) else { return Ok(Some(false)) };
                let is_changed = self.edit_draft(rest, action, child)?;
                if child.is_removed() {
                    elements.remove(position);
                }
                is_changed
            }
            _ => return Ok(None),
        }))
    }

    fn grow(&mut self, action: &'a Action, target: &mut Draft<'a>) -> Result<Option<bool>> {
        Ok(match (action, target) {
            (Action::Add(position, added), Draft::Array(elements)) => {
                let position = self.position(position.as_ref())?.min(elements.len());
                let added = self.items(added)?;
                for (position, item) in (position..).zip(added.as_slice()) {
                    elements.insert(position, Draft::Encoded(*item));
                }
                Some(!added.as_slice().is_empty())
            }
            (Action::Put(maps), Draft::Map(fields)) => {
                let maps = self.items(maps)?;
                let added = maps.as_slice().iter().flat_map(|map| fields_of(*map).iter());
                fields.extend(added.clone().map(|(name, value)| (name, Draft::Encoded(value))));
                Some(added.count() > 0)
            }
            _ => None,
        })
    }
}
