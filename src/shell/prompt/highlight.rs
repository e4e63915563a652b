//! Colours what is being typed.

use crate::output::{Palette, Tone};
use crate::shell::commands::Terminator;
use crate::shell::cutter::{Cutter, ScriptSource};
use crate::shell::words;
use crate::syntax;
use crate::syntax::scanner::{TokenKind, Tokens};

/// `text` with colours, and nothing else, added.
pub(super) fn highlight(mut text: &str, palette: Palette) -> String {
    let mut out = String::new();
    let mut paint = |tone: Option<Tone>, part: &str| match tone {
        Some(tone) if !part.trim().is_empty() => out.push_str(&palette.paint(tone, part)),
        _ => out.push_str(part),
    };
    while let Some(piece) = Cutter::new(ScriptSource::Typed).cut(text, true) {
        paint(Some(Tone::Faint), &text[..piece.start]);
        match piece.command.map(|command| command.terminator) {
            Some(Terminator::Line) => command(&text[piece.start..piece.next], &mut paint),
            is_command => sql(&text[piece.start..piece.next], is_command.is_some(), &mut paint),
        }
        text = &text[piece.next..];
    }
    paint(Some(Tone::Faint), text);
    out
}

fn sql(text: &str, is_command: bool, paint: &mut impl FnMut(Option<Tone>, &str)) {
    let mut previous = "";
    for token in Tokens::new(text) {
        let part = token.text(text);
        let tone = match token.kind {
            TokenKind::Word if previous.is_empty() && is_command => Some(Tone::Keyword),
            TokenKind::Word if previous != "." && is_keyword(part) => Some(Tone::Keyword),
            TokenKind::String | TokenKind::UnterminatedString => Some(Tone::String),
            TokenKind::Comment | TokenKind::UnterminatedComment | TokenKind::Hint => {
                Some(Tone::Faint)
            }
            TokenKind::Number => Some(Tone::Number),
            TokenKind::Variable => Some(Tone::Variable),
            TokenKind::Word | TokenKind::Whitespace | TokenKind::Punctuation => None,
        };
        paint(tone, part);
        previous = part;
    }
}

fn is_keyword(word: &str) -> bool {
    syntax::keywords().binary_search(&word.to_ascii_uppercase().as_str()).is_ok()
}

fn command(text: &str, paint: &mut impl FnMut(Option<Tone>, &str)) {
    let mut found = Vec::new();
    words::read_line(text, 0, &mut found);
    let mut at = 0;
    for word in found {
        let tone = match at {
            0 => Some(Tone::Keyword),
            _ if word.quoted => Some(Tone::String),
            _ => word.is_flag().then_some(Tone::Variable),
        };
        paint(None, &text[at..word.span.start]);
        paint(tone, &text[word.span.start..word.span.end]);
        at = word.span.end;
    }
    paint(None, &text[at..]);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const COLOURED: Palette = Palette { coloured: true };

    #[test]
    fn a_field_is_not_a_keyword() {
        let keyword = |word| COLOURED.paint(Tone::Keyword, word);
        let expected = format!("{} t.key {} t", keyword("select"), keyword("FROM"));
        assert_eq!(highlight("select t.key FROM t", COLOURED), expected);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn only_colours_are_added(text in r#"(mode|explain|select|-x|東|[ \n;'"{#\\1$]|/\*|\*/|--){0,20}"#) {
            let coloured = highlight(&text, COLOURED);
            prop_assert_eq!(console::strip_ansi_codes(&coloured), text);
        }
    }
}
