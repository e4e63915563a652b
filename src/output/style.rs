//! Colour, and text that is safe to show on a terminal.

use std::borrow::Cow;

use console::Style;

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
            Tone::String => style.green(),
            Tone::Number => style.yellow(),
            Tone::Variable => style.magenta(),
        };
        style.apply_to(text).to_string()
    }
}

/// `text` with an escape in place of every control character but line feeds and tabs.
pub fn harmless(text: &str) -> Cow<'_, str> {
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
    fn control_characters_become_escapes() {
        assert_eq!(harmless("a\u{1b}[2J\u{9b}\r\n\tz"), "a\\u001B[2J\\u009B\\r\n\tz");
    }
}
