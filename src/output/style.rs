//! Colour, and text that is safe to show on a terminal.

use std::borrow::Cow;

use console::Style;

use crate::syntax::scanner::{TokenKind, Tokens};
use crate::value::text::push_escaped;

/// What a piece of text is, which decides its colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    /// What went wrong.
    Error,
    /// A heading or a prompt.
    Strong,
    /// A comment, or anything else that should stay in the background.
    Faint,
    /// A keyword or a command.
    Keyword,
    /// The name of a field in JSON.
    Name,
    /// A string.
    String,
    /// A number.
    Number,
    /// A variable or a command's flag.
    Variable,
}

/// Paints text, or leaves it plain.
#[derive(Clone, Copy, Debug, Default)]
pub struct Palette {
    /// Whether to use colour.
    pub coloured: bool,
}

impl Palette {
    /// `text` in the colour of `tone`.
    pub fn paint(self, tone: Tone, text: &str) -> String {
        let style = Style::new().force_styling(self.coloured);
        let style = match tone {
            Tone::Error => style.red().bold(),
            Tone::Strong => style.bold(),
            Tone::Faint => style.dim(),
            Tone::Keyword => style.blue().bold(),
            Tone::Name => style.cyan(),
            Tone::String => style.green(),
            Tone::Number => style.yellow(),
            Tone::Variable => style.magenta(),
        };
        style.apply_to(text).to_string()
    }

    /// `json` with colours, and nothing else, added.
    pub fn paint_json(self, json: &str) -> String {
        let mut painted = String::with_capacity(2 * json.len());
        for token in Tokens::new(json) {
            let text = token.text(json);
            let is_name = || json[token.span.end..].trim_start().starts_with(':');
            let tone = match token.kind {
                TokenKind::String if is_name() => Tone::Name,
                TokenKind::String => Tone::String,
                TokenKind::Word if text == "null" => Tone::Faint,
                TokenKind::Number | TokenKind::Word => Tone::Number,
                _ if text == "-" => Tone::Number,
                _ => {
                    painted.push_str(text);
                    continue;
                }
            };
            painted.push_str(&self.paint(tone, text));
        }
        painted
    }
}

/// `text` with an escape in place of every control character but line feeds and tabs.
pub fn escape_controls(text: &str) -> Cow<'_, str> {
    let acts = |character: char| character.is_control() && !matches!(character, '\n' | '\t');
    if !text.contains(acts) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if acts(character) {
            push_escaped(character, &mut shown);
        } else {
            shown.push(character);
        }
    }
    Cow::Owned(shown)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_is_coloured_by_what_each_token_is() {
        let palette = Palette { coloured: true };
        let json = r##"{"a\":" : ["# /* b", -1.5E-7, null, true],"c":"\\"}"##;
        let painted = palette.paint_json(json);
        assert_eq!(console::strip_ansi_codes(&painted), json);
        for (tone, text) in [
            (Tone::Name, r#""a\":""#),
            (Tone::String, r##""# /* b""##),
            (Tone::Number, "1.5E-7"),
            (Tone::Faint, "null"),
            (Tone::String, r#""\\""#),
        ] {
            assert!(painted.contains(&palette.paint(tone, text)), "{text} in {painted}");
        }
    }

    #[test]
    fn control_characters_become_escapes() {
        assert_eq!(escape_controls("a\u{1b}[2J\u{9b}\r\n\tz"), "a\\u001B[2J\\u009B\\r\n\tz");
    }
}
