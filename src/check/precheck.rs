//! The values that are computed before any row is read.
//!
//! If one cannot be computed, such as the timestamp in `at = "junk"`, the statement fails whichever
//! rows it would have read. Oracle finds these at compile time. We cannot always, because a cached
//! plan gets its constants when it runs.

use super::scope::Checker;
use super::{Op, ParameterSource, TypedExpr};

impl Checker<'_> {
    /// Whether `expr` reads a bound variable, rather than only constants.
    pub fn reads_variable(&self, expr: &TypedExpr) -> bool {
        let is_variable = |at: &usize| !matches!(self.parameters[*at], ParameterSource::Lifted(_));
        expr.contains(&|op| matches!(op, Op::Parameter(at) if is_variable(at)))
    }

    /// Registers the conversion of a literal as a precheck.
    pub fn precheck_literal(&mut self, conversion: &TypedExpr) {
        use Op::{Cast, Comparand, Constant, Guard, Parameter};
        let computes =
            |op: &Op| !matches!(op, Parameter(_) | Constant(_) | Cast(_) | Comparand(_) | Guard(_));
        let is_literal = !conversion.contains(&computes) && !self.reads_variable(conversion);
        // The values of an INSERT are computed in any case.
        if is_literal && !self.sources.is_empty() {
            self.prechecks.push(conversion.clone());
        }
    }

    /// Registers as prechecks the row-independent values that a WHERE compares with.
    pub fn precheck_operands(&mut self, condition: &TypedExpr) {
        let args = condition.args.iter();
        match condition.op {
            // A fixed condition can guard those after it, as in `$n != 0 AND a > 1 / $n`.
            Op::And | Op::Or | Op::Not => {
                args.take_while(|it| !it.is_fixed()).for_each(|it| self.precheck_operands(it));
            }
            Op::Compare(_) | Op::CompareAny(_) | Op::In(_) if !condition.is_fixed() => {
                let is_computed = |it: &&TypedExpr| !it.args.is_empty() && it.is_fixed();
                self.prechecks.extend(args.filter(is_computed).cloned());
            }
            _ => {}
        }
    }
}
