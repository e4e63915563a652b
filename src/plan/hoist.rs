//! Moving what is the same for every row out of the loop over rows.

use crate::check::{Expr, Op};
use crate::value::{Quantity, Type};

/// From this many candidates on, IN searches a sorted list.
const LONG_LIST: usize = 8;

/// Turns expressions into further parameters.
pub(super) struct Hoister {
    first: usize,
    hoisted: Vec<Expr>,
}

impl Hoister {
    pub fn after(parameters: usize) -> Self {
        Hoister { first: parameters, hoisted: Vec::new() }
    }

    pub fn hoist(&mut self, expr: &mut Expr) {
        // Even a constant would be decoded anew for each row.
        if expr.args.is_empty() && !matches!(expr.op, Op::Constant(_)) {
            return;
        }
        if expr.is_fixed() {
            let position = self.first + self.hoisted.len();
            let parameter = Expr::leaf(Op::Parameter(position), expr.ty.clone(), expr.span);
            self.hoisted.push(std::mem::replace(expr, parameter));
            return;
        }
        if expr.op == Op::In(1)
            && expr.args.len() > LONG_LIST
            && expr.args[1..].iter().all(is_sortable)
        {
            let candidates = expr.args.split_off(1);
            expr.args.push(Expr::new(
                Op::Sorted,
                candidates,
                Type::Any.times(Quantity::Any),
                expr.span,
            ));
            expr.op = Op::InSorted;
        }
        expr.args.iter_mut().for_each(|arg| self.hoist(arg));
    }

    pub fn finish(self) -> Vec<Expr> {
        self.hoisted
    }
}

/// Whether the candidate equals a number or a string only if the two sort together.
fn is_sortable(candidate: &Expr) -> bool {
    let ty = &candidate.as_written().ty;
    candidate.is_fixed()
        && ty.quantity == Quantity::One
        && (ty.item.is_numeric() || ty.item == Type::String && candidate.ty.item == Type::String)
}
