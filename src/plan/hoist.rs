//! Moving invariants out of loops: over rows, over joined rows and FROM variables, and over the
//! items of a path step.
//!
//! An invariant is still computed only when it is first needed, or its error is held until then, so
//! hoisting changes no result. An invariant list is also sorted, and an invariant container is given
//! a directory, so that the loop searches them.

use std::mem;

use super::disjunction::gather_in_filters;
use super::{Pipeline, Stage};
use crate::check::{CheckedSelect, Clause, Grouping, JoinedRelative, Op, SearchOp, TypedExpr};
use crate::value::search::SHORT_LIST;
use crate::value::{Quantity, Type};

/// The innermost loop that an expression's value varies with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum LoopLevel {
    /// None: it is the same throughout the statement.
    Statement,
    /// The pipeline loop at this nesting depth.
    Row(usize),
    /// The loop of a path step, identified by the number of variables in scope inside it.
    Step(usize),
}

/// Where an expression is computed.
#[derive(Clone, Copy)]
struct EvalSite {
    /// The loop in which its evaluator is made.
    root: LoopLevel,
    /// The loop in which it is computed.
    level: LoopLevel,
}

#[derive(Default)]
pub(super) struct Hoister {
    first_parameter: usize,
    parameters: Vec<TypedExpr>,
    /// The invariants of each loop of the pipeline, for the loops inside it.
    invariants: Vec<Vec<TypedExpr>>,
    memos: usize,
    /// The loop of the pipeline in which each source gets its row, and each slot its value.
    sources: Vec<usize>,
    slots: Vec<usize>,
    /// The loop that binds each context variable in scope.
    variables: Vec<LoopLevel>,
}

impl Hoister {
    pub fn after(parameters: usize) -> Self {
        Hoister { first_parameter: parameters, ..Hoister::default() }
    }

    /// The further parameters.
    pub fn finish(self) -> Vec<TypedExpr> {
        self.parameters
    }

    /// Hoists from the stages of `pipeline`, and from `results`, which are computed after its last.
    pub fn pipeline<'e>(
        &mut self,
        pipeline: &mut Pipeline,
        results: impl IntoIterator<Item = &'e mut TypedExpr>,
    ) {
        self.sources = vec![0; pipeline.sources.len()];
        let (mut depth, mut loop_starts) = (0, Vec::new());
        for (position, stage) in pipeline.stages.iter_mut().enumerate() {
            match stage {
                Stage::Filter(conditions) => self.all_in_loop(conditions, depth),
                Stage::Ancestor(_, ancestor) => self.relative(ancestor, depth),
                Stage::Join(source, _) | Stage::Merge { source, .. } => {
                    self.sources[*source] = depth + 1;
                }
                Stage::Descendants(_, children) => {
                    children.iter_mut().for_each(|child| self.relative(child, depth + 1));
                }
                Stage::Unnest(_, domain) => {
                    self.all_in_loop([domain], depth);
                    self.slots.push(depth + 1);
                }
                Stage::Invariants(..) | Stage::Count(_) => {}
            }
            if !matches!(stage, Stage::Filter(_) | Stage::Ancestor(..)) {
                loop_starts.push(position);
                depth += 1;
            }
        }
        self.all_in_loop(results, depth);
        for (depth, exprs) in mem::take(&mut self.invariants).into_iter().enumerate().rev() {
            if !exprs.is_empty() {
                pipeline.stages.insert(loop_starts[depth], Stage::Invariants(depth, exprs));
            }
        }
        self.sources.clear();
        self.slots.clear();
    }

    fn relative(&mut self, relative: &mut JoinedRelative, depth: usize) {
        self.sources[relative.source] = depth;
        self.all_in_loop(&mut relative.on, depth);
        relative.descendants.iter_mut().for_each(|child| self.relative(child, depth));
    }

    /// Hoists from what `query` computes for each group, and returns what it computes for each row.
    pub fn groups<'q>(&mut self, query: &'q mut CheckedSelect) -> Vec<&'q mut TypedExpr> {
        let order = query.order.iter_mut().map(|(expr, _)| expr);
        let results = query.projection.values.iter_mut().chain(order);
        let Some(Grouping { keys, aggregates }) = &mut query.grouping else {
            return results.collect();
        };
        self.for_each_row(results);
        keys.iter_mut().chain(aggregates.iter_mut().flat_map(|it| &mut it.1)).collect()
    }

    /// Hoists from expressions that are computed for each row or group, outside any pipeline.
    pub fn for_each_row<'e>(&mut self, exprs: impl IntoIterator<Item = &'e mut TypedExpr>) {
        self.all_in_loop(exprs, 0);
    }

    fn all_in_loop<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e mut TypedExpr>,
        depth: usize,
    ) {
        let level = LoopLevel::Row(depth);
        for expr in exprs {
            gather_in_filters(expr);
            self.hoist(expr, EvalSite { root: level, level });
        }
    }

    /// Hoists from the path steps of an expression that is computed once.
    pub fn once(&mut self, expr: &mut TypedExpr) {
        self.hoist(expr, EvalSite { root: LoopLevel::Statement, level: LoopLevel::Statement });
    }

    /// Hoists from the loops over the targets of an UPDATE's clause.
    pub fn clause(&mut self, clause: &mut Clause) {
        let site = EvalSite { root: LoopLevel::Statement, level: LoopLevel::Statement };
        clause.steps.iter_mut().for_each(|step| self.loop_body(step, site));
        let has_one_target = clause.steps.is_empty();
        self.variables.push(LoopLevel::Step(1));
        let level = if has_one_target { LoopLevel::Statement } else { LoopLevel::Step(1) };
        clause.action.operands_mut().for_each(|it| self.hoist(it, EvalSite { level, ..site }));
        self.variables.clear();
    }

    fn hoist(&mut self, expr: &mut TypedExpr, site: EvalSite) {
        // Even a constant would be decoded anew for each row.
        let is_cheap = match expr.op {
            Op::Constant(_) => site.root == LoopLevel::Statement,
            Op::Row(..) | Op::IndexSize(..) => false,
            _ => expr.args.is_empty(),
        };
        if is_cheap {
            return;
        }
        let level = self.level(expr);
        if level >= site.level {
            return self.operands(expr, site);
        }
        if level >= site.root {
            self.operands(expr, EvalSite { level, ..site });
            let variables = if let LoopLevel::Step(variables) = level { variables } else { 0 };
            self.memos += 1;
            return expr.wrap(Op::Memo { id: self.memos - 1, variables });
        }
        // The hoisted expression runs in another evaluator, without the variables that are in scope
        // here.
        let outer = mem::take(&mut self.variables);
        renumber_variables(expr, outer.len());
        self.operands(expr, EvalSite { root: level, level });
        self.variables = outer;
        let (op, list) = match level {
            LoopLevel::Row(depth) => {
                self.invariants.resize_with(self.invariants.len().max(depth + 1), Vec::new);
                let list = &mut self.invariants[depth];
                (Op::Invariant { depth, position: list.len() }, list)
            }
            _ => {
                (Op::Parameter(self.first_parameter + self.parameters.len()), &mut self.parameters)
            }
        };
        list.push(mem::replace(expr, TypedExpr::leaf(op, expr.ty.clone(), expr.span)));
    }

    fn operands(&mut self, expr: &mut TypedExpr, site: EvalSite) {
        self.prepare_search(expr, site.level);
        let before_loop = if bindings(&expr.op).is_empty() { expr.args.len() } else { 1 };
        expr.args.iter_mut().take(before_loop).for_each(|arg| self.hoist(arg, site));
        self.loop_body(expr, site);
    }

    /// Hoists from the operands that a path step or `seq_transform` computes for each item.
    fn loop_body(&mut self, expr: &mut TypedExpr, site: EvalSite) {
        let outer = self.variables.len();
        for count in bindings(&expr.op) {
            let variables = self.variables.len() + count;
            self.variables.resize(variables, LoopLevel::Step(variables));
        }
        if let Some(&level) = self.variables[outer..].last() {
            expr.args
                .iter_mut()
                .skip(1)
                .for_each(|arg| self.hoist(arg, EvalSite { level, ..site }));
        }
        self.variables.truncate(outer);
    }

    /// Turns `expr` into a binary search if its list of candidates is invariant at `level`.
    fn prepare_search(&self, expr: &mut TypedExpr, level: LoopLevel) {
        let is_invariant = |expr: &TypedExpr| self.level(expr) < level;
        let is_list = |expr: &TypedExpr| expr.ty.quantity.may_be_many() && is_invariant(expr);
        let (search, width) = match (&expr.op, &mut expr.args[..]) {
            (&Op::In(width), args)
                if args.len() > width * (SHORT_LIST + 1)
                    && args[width..].iter().all(is_invariant) =>
            {
                (SearchOp::In, width)
            }
            (Op::InSequence, [probe @ .., list]) if is_list(list) => {
                (SearchOp::InSequence, probe.len())
            }
            (Op::CompareAny(comparison), [_, right]) if is_list(right) => {
                (SearchOp::Any(*comparison), 1)
            }
            (Op::CompareAny(comparison), [left, right]) if is_list(left) => {
                mem::swap(left, right);
                (SearchOp::Any(comparison.swapped()), 1)
            }
            (Op::ComputedField | Op::Filter { per_element: false } | Op::Slice, [input, _, ..])
                if is_invariant(input) =>
            {
                return input.wrap(Op::Directory);
            }
            _ => return,
        };
        let candidates = expr.args.split_off(width);
        let ty = Type::Any.times(Quantity::Any);
        expr.args.push(TypedExpr::new(Op::Sorted(width), candidates, ty, expr.span));
        expr.op = Op::Search(search);
    }

    fn level(&self, expr: &TypedExpr) -> LoopLevel {
        let in_loop =
            |loops: &[usize], at: usize| LoopLevel::Row(loops.get(at).copied().unwrap_or(0));
        let own = match &expr.op {
            Op::Call(function) if !function.is_deterministic => LoopLevel::Step(usize::MAX),
            // A variable beyond those in scope is bound inside the expression.
            Op::Variable(at) => self.variables.get(*at).copied().unwrap_or(LoopLevel::Statement),
            Op::Slot(slot) => in_loop(&self.slots, *slot),
            op => op.source().map_or(LoopLevel::Statement, |source| in_loop(&self.sources, source)),
        };
        expr.args.iter().map(|arg| self.level(arg)).fold(own, LoopLevel::max)
    }
}

/// How many variables each of an operation's nested loops binds, outermost first.
fn bindings(op: &Op) -> &'static [usize] {
    match op {
        Op::Filter { per_element: false } => &[3],
        Op::Filter { .. } | Op::Keys | Op::Values => &[1, 2],
        Op::ComputedField | Op::Slice | Op::Transform => &[1],
        _ => &[],
    }
}

fn renumber_variables(expr: &mut TypedExpr, dropped: usize) {
    if let Op::Variable(position) = &mut expr.op {
        *position -= dropped;
    }
    expr.args.iter_mut().for_each(|arg| renumber_variables(arg, dropped));
}
