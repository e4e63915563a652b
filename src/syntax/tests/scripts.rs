//! Splitting scripts, scanning and quoting.

use crate::syntax::scanner::{TokenKind, Tokens};
use crate::syntax::{keywords, statements, unquote};

#[test]
fn a_script_splits_at_semicolons_in_code() {
    let cases: &[(&str, &[&str])] = &[
        (" ;; a; b \n", &["a", "b"]),
        ("a ';' \"\\\";\"; b '\"'; c", &["a ';' \"\\\";\"", "b '\"'", "c"]),
        ("-- ;'\n# ;\n/* ; */ a // ;\n b /*;*/ / 2; -- c", &["a // ;\n b /*;*/ / 2"]),
        ("a -- b; c", &["a -- b", "c"]),
        (
            "declare $a long; $b map(json); select 1; x",
            &["declare $a long; $b map(json); select 1", "x"],
        ),
        ("DECLARE $a LONG; ", &["DECLARE $a LONG"]),
        ("declare $a long select a from t; x", &["declare $a long select a from t", "x"]),
        ("a 'b; c", &["a 'b; c"]),
        ("a; /* b;", &["a", "/* b;"]),
        ("a; -", &["a", "-"]),
    ];
    for &(script, expected) in cases {
        let found: Vec<_> = statements(script).map(|span| &script[span.start..span.end]).collect();
        assert_eq!(found, expected);
    }
}

#[test]
fn tokens_are_cut_as_the_grammar_cuts_them() {
    use TokenKind::*;
    let text = "/*+ h */a1<=ANY-.5e+3N||$v=anyx 9z é? 'x";
    let tokens: Vec<_> =
        Tokens::new(text).significant().map(|it| (it.kind, it.text(text))).collect();
    let expected = [
        (Hint, "/*+ h */"),
        (Word, "a1"),
        (Punctuation, "<=ANY"),
        (Punctuation, "-"),
        (Number, ".5e+3N"),
        (Punctuation, "||"),
        (Variable, "$v"),
        (Punctuation, "="),
        (Word, "anyx"),
        (Word, "9z"),
        (Punctuation, "é"),
        (Variable, "?"),
        (UnterminatedString, "'x"),
    ];
    assert_eq!(tokens, expected);
}

#[test]
fn escapes_are_read_or_refused() {
    assert_eq!(unquote(r"'\u00e9\ud83d\ude00\/\n'").unwrap(), "é😀/\n");
    for token in [r"'\ud83d'", r"'\ude00'", r"'\ud83d\u0041'", r"'\u12'", r"'\x'"] {
        assert!(unquote(token).is_err(), "{token}");
    }
}

#[test]
fn keywords_are_whole_words() {
    assert!(["SELECT", "DROP", "OUTER", "DAYS", "count"].iter().all(|it| keywords().contains(it)));
    assert!(keywords().iter().all(|it| it.chars().all(|c| c.is_ascii_alphabetic() || c == '_')));
}
