//! Loop invariants, computed on first use and then cached.

use std::cell::Cell;

use super::{Evaluator, Scope};
use crate::check::TypedExpr;
use crate::error::Result;
use crate::value::{Arena, Items};

/// Gives the values of [`Op::Invariant`](crate::check::Op::Invariant).
///
/// It is a trait so that an inner loop, whose arena is shorter-lived, can borrow from an outer one.
pub trait Invariants {
    /// The invariant at `position` among those of the pipeline's loop at `depth`.
    fn get(&self, depth: usize, position: usize) -> Result<Items<'_>>;
}

/// The invariants of one iteration of a pipeline's loop, for the loops inside it.
pub struct RowInvariants<'a> {
    depth: usize,
    exprs: &'a [TypedExpr],
    values: &'a [Cell<Option<Items<'a>>>],
    scope: Scope<'a>,
    arena: &'a Arena,
}

impl<'a> RowInvariants<'a> {
    /// `exprs` are computed in `scope`.
    pub fn new(depth: usize, exprs: &'a [TypedExpr], scope: Scope<'a>, arena: &'a Arena) -> Self {
        let values = arena.alloc_slice_fill_default(exprs.len());
        RowInvariants { depth, exprs, values, scope, arena }
    }
}

impl Invariants for RowInvariants<'_> {
    fn get(&self, depth: usize, position: usize) -> Result<Items<'_>> {
        if depth != self.depth {
            return self.scope.invariant(depth, position);
        }
        if let Some(items) = self.values[position].get() {
            return Ok(items);
        }
        let items = Evaluator::new(self.scope, self.arena).items(&self.exprs[position])?;
        self.values[position].set(Some(items));
        Ok(items)
    }
}

impl<'a> Scope<'a> {
    pub(super) fn invariant(&self, depth: usize, position: usize) -> Result<Items<'a>> {
        self.invariants.map_or(Ok(Items::EMPTY), |it| it.get(depth, position))
    }
}

impl<'a> Evaluator<'a> {
    /// The cached value of `expr`. It is recomputed if one of the first `variables` has been
    /// rebound.
    pub(super) fn memo(
        &mut self,
        id: usize,
        variables: usize,
        expr: &'a TypedExpr,
    ) -> Result<Items<'a>> {
        let last = variables.checked_sub(1).and_then(|last| self.variables.get(last));
        let binding = last.map_or(0, |variable| variable.binding);
        if let Some(&Some((known, items))) = self.memos.get(id)
            && known == binding
        {
            return Ok(items);
        }
        let items = self.items(expr)?;
        self.memos.resize(self.memos.len().max(id + 1), None);
        self.memos[id] = Some((binding, items));
        Ok(items)
    }
}
