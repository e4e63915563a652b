//! What holds for any text.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{STATEMENTS, parse, seeded};
use crate::syntax::grammar::{Grammar, Rule};
use crate::syntax::scanner::Tokens;
use crate::syntax::{Splitter, diagnosis, quote, unquote};

/// A sample statement with up to two tokens dropped, or replaced by others of it.
fn damaged_statement() -> impl Strategy<Value = String> {
    let edits = prop::collection::vec(any::<(Index, Option<Index>)>(), 0..3);
    (select(STATEMENTS), edits).prop_map(|(text, edits)| {
        let mut tokens: Vec<_> = Tokens::new(text).map(|token| token.text(text)).collect();
        for (place, source) in edits {
            *place.get_mut(&mut tokens) = source.map_or("", |source| *source.get(&tokens));
        }
        tokens.concat()
    })
}

/// Text dense in what the scanner cares about.
fn noise() -> impl Strategy<Value = String> {
    let pieces =
        "; ; ' \" \\ / * + # - \n \t . é 1 e a $ ( ) declare\t $a\tlong select\t".split(' ');
    prop::collection::vec(select(pieces.collect::<Vec<_>>()), 0..24).prop_map(|it| it.concat())
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn the_walk_agrees_with_pest(text in prop_oneof![4 => damaged_statement(), 1 => noise()]) {
        let is_statement = <Grammar as pest::Parser<_>>::parse(Rule::parse, &text).is_ok();
        prop_assert_eq!(diagnosis::accepts(&text), Some(is_statement));
        if let Err(error) = parse(&text) {
            let span = error.span().unwrap();
            prop_assert!(text.get(span.start..span.end).is_some());
            prop_assert!(!error.message().ends_with("cannot stand here") && !error.message().ends_with(' '));
        }
    }

    #[test]
    fn tokens_cover_the_text(text in noise()) {
        prop_assert_eq!(Tokens::new(&text).map(|it| it.text(&text)).collect::<String>(), text);
    }

    #[test]
    fn a_script_splits_the_same_in_pieces(text in noise()) {
        let bytes = text.as_bytes();
        let (mut starts, mut ends) = (Splitter::default(), Splitter::default());
        let start = (0..=bytes.len()).find_map(|length| starts.find_start(&bytes[..length]));
        let end = (0..=bytes.len()).find_map(|length| ends.find_end(&bytes[..length]));
        prop_assert_eq!(start, Splitter::default().find_start(bytes));
        prop_assert_eq!(end, Splitter::default().find_end(bytes));
    }

    #[test]
    fn a_statement_ends_at_the_first_semicolon_token(text in noise()) {
        let text = format!("x{text}");
        let semicolon = Tokens::new(&text).find(|it| it.text(&text) == ";");
        prop_assert_eq!(Splitter::default().find_end(&text), semicolon.map(|it| it.span.start));
    }

    #[test]
    fn quoted_text_stays_text(text in prop_oneof![noise(), ".*", "[\\x00-\\x9f]*"]) {
        let literal = quote(&text);
        prop_assert_eq!(Tokens::new(&literal).count(), 1);
        prop_assert_eq!(unquote(&literal).unwrap(), text);
    }
}
