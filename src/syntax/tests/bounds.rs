//! Deep and long statements. Work that doubled with each level would never finish here.

use super::{parse, refusal};
use crate::error::ErrorKind;
use crate::limits::NESTING;
use crate::syntax::ast::{ExprKind, InCandidates, Statement};

/// What opens and closes each way to nest an expression.
const NESTINGS: &[(&str, &str)] = &[
    ("(", ")"),
    ("[", "]"),
    ("{'a':", "}"),
    ("f(", ")"),
    ("not(", ")"),
    ("1 + (", ")"),
    ("a[", "]"),
    ("a[1:", "]"),
    ("a.keys(", ")"),
    ("a.f(", ")"),
    ("a in (1, ", ")"),
    ("cast(", " as long)"),
    ("extract(year from ", ")"),
    ("count(distinct ", ")"),
    ("case when a then ", " end"),
    ("- ", ""),
];

fn nested((open, close): (&str, &str), depth: usize, core: &str) -> String {
    format!("select {}{core}{} from t", open.repeat(depth), close.repeat(depth))
}

fn on_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn every_nesting_works_up_to_the_limit() {
    on_small_stack(|| {
        for &nesting in NESTINGS {
            assert_eq!(parse(&nested(nesting, NESTING - 1, "a")).err(), None, "{nesting:?}");
            let text = nested(nesting, NESTING - 1, "a %");
            assert_eq!(refusal(&text).span().map(|it| it.start), text.find('%'), "{nesting:?}");
        }
        let ty = format!("{}long{}", "record(a ".repeat(NESTING - 1), ")".repeat(NESTING - 1));
        assert_eq!(parse(&format!("create table t (a {ty})")).err(), None);
    });
}

#[test]
fn deeper_nesting_is_refused() {
    on_small_stack(|| {
        for &nesting in NESTINGS {
            for depth in [3 * NESTING, 20_000] {
                assert_eq!(
                    refusal(&nested(nesting, depth, "a")).kind(),
                    ErrorKind::Limit,
                    "{nesting:?}"
                );
                assert!(parse(&nested(nesting, depth, "%")).is_err());
            }
        }
        let every_operator = ("a or b and not c = d || e + f * -(", ")");
        assert_eq!(refusal(&nested(every_operator, NESTING, "a")).kind(), ErrorKind::Limit);
    });
}

#[test]
fn long_lists_stay_flat() {
    let text =
        format!("select * from t where a in (0{}){}", ", 1".repeat(4999), " or a = 1".repeat(499));
    let Ok(Statement::Query(query)) = parse(&text) else { panic!() };
    let ExprKind::Or(operands) = query.filter.unwrap().kind else { panic!() };
    let ExprKind::In(_, InCandidates::Values(values)) = &operands[0].kind else { panic!() };
    assert_eq!((operands.len(), values.len()), (500, 5000));
}
