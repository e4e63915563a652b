//! A mutable tree for a row that many clauses of an UPDATE read and change. Each column is encoded
//! once, at the end, so a clause costs only as much as the values that it touches.

use std::collections::{BTreeMap, VecDeque};

use super::Evaluator;
use super::edit::fields_of;
use crate::check::{Action, Clause, Op, TypedExpr};
use crate::error::Result;
use crate::schema::{Place, Table};
use crate::value::cast::{Conversion, cast};
use crate::value::{Arena, Encoder, Items, Type, Value, scratch};

/// Only the containers on the path to a target are decoded.
pub(super) enum Draft<'a> {
    Encoded(Value<'a>),
    Map(BTreeMap<&'a str, Draft<'a>>),
    Record(Vec<(&'a str, Draft<'a>)>),
    Array(VecDeque<Draft<'a>>),
}

/// What a [direct step](TypedExpr::is_direct_step) selects.
#[derive(Clone, Copy)]
enum Key<'a> {
    Name(&'a str),
    Position(usize),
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

    /// Follows `keys` for as long as each meets its kind of container. Returns where that ends and
    /// how many it took, or `None` if one selects nothing.
    fn find(&mut self, keys: &[Key<'_>]) -> Option<(&mut Self, usize)> {
        let Some((key, rest)) = keys.split_first() else { return Some((self, 0)) };
        match (&*self.open(), key) {
            (Draft::Map(_) | Draft::Record(_), Key::Name(_))
            | (Draft::Array(_), Key::Position(_)) => {}
            _ => return Some((self, 0)),
        }
        let child = match (self, *key) {
            (Draft::Map(fields), Key::Name(name)) => fields.get_mut(name),
            (Draft::Record(fields), Key::Name(name)) => {
                fields.iter_mut().find(|it| it.0.eq_ignore_ascii_case(name)).map(|it| &mut it.1)
            }
            (Draft::Array(elements), Key::Position(position)) => elements.get_mut(position),
            _ => None,
        };
        child?.find(rest).map(|(found, depth)| (found, depth + 1))
    }

    fn encode(&mut self, arena: &'a Arena) -> Result<Value<'a>> {
        if let Draft::Encoded(value) = self {
            return Ok(*value);
        }
        let value = scratch::build_value(arena, |out| {
            self.write(out);
            Ok(())
        })?;
        *self = Draft::Encoded(value);
        Ok(value)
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
}

/// A place inside a column, with what may be stored there.
#[derive(Clone, Copy)]
struct PartType<'a> {
    ty: &'a Type,
    nullable: bool,
}

impl<'a> PartType<'a> {
    fn child(self, key: &Key<'_>) -> Self {
        match (self.ty, key) {
            (Type::Array(ty) | Type::Map(ty), _) => PartType { ty, nullable: false },
            (Type::Record(fields), Key::Name(name))
                if let Some(field) = fields.iter().find(|it| it.is_named(name)) =>
            {
                PartType { ty: &field.ty, nullable: field.nullable }
            }
            (ty, _) => PartType { ty, nullable: false },
        }
    }

    /// `value` as it would be stored here, if it can be.
    fn convert(self, value: Value<'a>, arena: &'a Arena) -> Option<Draft<'a>> {
        let value = cast(value, self.ty, Conversion::Assignment, arena).ok()?;
        (self.nullable || !matches!(value, Value::Null)).then_some(Draft::Encoded(value))
    }
}

/// The outcome of an attempt to edit inside a column.
enum InPlace {
    Changed,
    NoTarget,
    /// Nothing was done. The clause must be applied to the whole column, which may refuse it.
    Unsuitable,
}

impl<'a> Evaluator<'a> {
    /// Applies `clauses` to a row's `slots`, and returns whether any had a target. `conform` gives
    /// what is stored for a column that a clause has changed from one value to another.
    pub fn edit_batch(
        &mut self,
        table: &Table,
        clauses: &'a [Clause],
        slots: &mut [Value<'a>],
        conform: impl Fn(&'a Clause, Value<'a>, Value<'a>) -> Result<Value<'a>>,
    ) -> Result<bool> {
        self.drafts = Some(slots.iter().copied().map(Draft::Encoded).collect());
        let (arena, mut last_changed_by) = (self.arena, vec![None; slots.len()]);
        for clause in clauses {
            let Place::Stored(slot) = clause.column.place else { continue };
            let mut apply = || -> Result<bool> {
                let has_counters = table.counters_in(clause.column.place).next().is_some();
                match if has_counters { InPlace::Unsuitable } else { self.in_place(clause, slot)? }
                {
                    InPlace::Changed => return Ok(true),
                    InPlace::NoTarget => return Ok(false),
                    InPlace::Unsuitable => {}
                }
                let old = self.draft(slot).encode(arena)?;
                let Some(new) = self.edit(clause, old)? else { return Ok(false) };
                *self.draft(slot) = Draft::Encoded(conform(clause, old, new)?);
                Ok(true)
            };
            if apply().map_err(|error| error.at(clause.span))? {
                last_changed_by[slot] = Some(clause);
            }
        }
        for (slot, clause) in last_changed_by.iter().enumerate() {
            if let Some(clause) = clause {
                let new = self.draft(slot).encode(arena)?;
                slots[slot] = conform(clause, new, new).map_err(|error| error.at(clause.span))?;
            }
        }
        self.drafts = None;
        Ok(last_changed_by.iter().any(Option::is_some))
    }

    /// See [`Op::Drafted`].
    pub(super) fn drafted(&mut self, path: &'a TypedExpr) -> Result<Items<'a>> {
        let mut steps: Vec<_> = std::iter::successors(Some(path), |it| it.args.first()).collect();
        let Some(Op::Column(_, column)) = steps.pop().map(|start| &start.op) else {
            return self.items(path);
        };
        let Place::Stored(slot) = column.place else { return self.items(path) };
        steps.reverse();
        let (keys, arena) = (self.keys(steps.iter().copied())?, self.arena);
        let Some((found, depth)) = self.draft(slot).find(&keys) else { return Ok(Items::EMPTY) };
        let found = found.encode(arena)?.into();
        steps[depth..].iter().try_fold(found, |input, step| self.step_from(input, step))
    }

    fn draft(&mut self, slot: usize) -> &mut Draft<'a> {
        &mut self.drafts.get_or_insert_default()[slot]
    }

    /// What the leading direct `steps` select.
    fn keys(&mut self, steps: impl IntoIterator<Item = &'a TypedExpr>) -> Result<Vec<Key<'a>>> {
        let mut keys = Vec::new();
        for step in steps.into_iter().take_while(|step| step.is_direct_step()) {
            match (&step.op, &step.args[..]) {
                (Op::Field(name), _) => keys.push(Key::Name(name)),
                (_, [_, position])
                    if let Some(Ok(at)) = self.item(position)?.as_i64().map(usize::try_from) =>
                {
                    keys.push(Key::Position(at));
                }
                _ => break,
            }
        }
        Ok(keys)
    }

    fn in_place(&mut self, clause: &'a Clause, slot: usize) -> Result<InPlace> {
        let (keys, arena) = (self.keys(&clause.steps)?, self.arena);
        let Some((_, depth)) = self.draft(slot).find(&keys) else { return Ok(InPlace::NoTarget) };
        let (keys, rest) = (&keys[..depth], &clause.steps[depth..]);
        let column = PartType { ty: &clause.column.field.ty, nullable: false };
        let part = keys.iter().fold(column, PartType::child);
        if rest.is_empty()
            && let Some(outcome) = self.grow(&clause.action, slot, keys, part)?
        {
            return Ok(outcome);
        }
        let (Some((key, above)), Some((target, _))) =
            (keys.split_last(), self.draft(slot).find(keys))
        else {
            return Ok(InPlace::Unsuitable);
        };
        let old = target.encode(arena)?;
        let Some(new) = self.edit_at(rest, &clause.action, old)? else {
            return Ok(InPlace::NoTarget);
        };
        let is_removed = matches!(new, Value::Empty);
        let place = self.draft(slot).find(if is_removed { above } else { keys });
        match (place, key, part.convert(new, arena)) {
            (Some((Draft::Map(all), _)), Key::Name(name), _) if is_removed => {
                drop(all.remove(name))
            }
            (Some((Draft::Array(all), _)), Key::Position(at), _) if is_removed => {
                drop(all.remove(*at));
            }
            (Some((target, _)), _, Some(new)) if !is_removed => *target = new,
            _ => return Ok(InPlace::Unsuitable),
        }
        Ok(InPlace::Changed)
    }

    /// Does an ADD or a PUT without encoding its target, unless it reads that as `$`.
    fn grow(
        &mut self,
        action: &'a Action,
        slot: usize,
        keys: &[Key<'_>],
        container: PartType<'a>,
    ) -> Result<Option<InPlace>> {
        let sees_target = |expr: &TypedExpr| expr.contains(&|op| *op == Op::Variable(0));
        let target = self.draft(slot).find(keys).map(|(target, _)| &*target.open());
        let (position, added) = match (action, target) {
            _ if action.operands().any(sees_target) => return Ok(None),
            (Action::Add(position, added), Some(Draft::Array(_))) => (position.as_ref(), added),
            (Action::Put(added), Some(Draft::Map(_))) => (None, added),
            _ => return Ok(None),
        };
        let (position, added) = self
            .with_variables([Value::Null], |it| Ok((it.position(position)?, it.items(added)?)))?;
        let mut new = Vec::new();
        for item in added.as_slice() {
            match action {
                Action::Put(_) => new.extend(fields_of(*item).iter()),
                _ => new.push(("", *item)),
            }
        }
        let (part, arena) = (container.child(&Key::Position(0)), self.arena);
        let converted = new.iter().map(|(name, it)| Some((*name, part.convert(*it, arena)?)));
        let Some(converted) = converted.collect::<Option<Vec<_>>>() else {
            return Ok(Some(InPlace::Unsuitable));
        };
        match self.draft(slot).find(keys).map(|(target, _)| target.open()) {
            Some(Draft::Map(fields)) => fields.extend(converted),
            Some(Draft::Array(elements)) => {
                let positions = position.min(elements.len())..;
                positions.zip(converted).for_each(|(at, (_, item))| elements.insert(at, item));
            }
            _ => return Ok(None),
        }
        Ok(Some(if new.is_empty() { InPlace::NoTarget } else { InPlace::Changed }))
    }
}
