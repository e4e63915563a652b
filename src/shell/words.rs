//! Cuts the line of a shell command into words.

use std::borrow::Cow;

use crate::error::Span;

/// One word of a command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Word<'a> {
    /// The word without its quotes.
    pub text: Cow<'a, str>,
    pub span: Span,
    pub quoted: bool,
}

impl Word<'_> {
    /// Whether this is `keyword`, in any letter case and without quotes.
    pub fn is(&self, keyword: &str) -> bool {
        !self.quoted && self.text.eq_ignore_ascii_case(keyword)
    }

    /// Whether this is a dash and a name.
    pub fn is_flag(&self) -> bool {
        !self.quoted
            && matches!(self.text.as_bytes(), [b'-', first, ..] if first.is_ascii_alphabetic())
    }
}

/// What ended a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LineEnd {
    /// The semicolon at this offset.
    Semicolon(usize),
    /// The line break at this offset.
    Break(usize),
    /// The end of the text.
    Text,
    /// The end of the text, inside the quote or bracket at this offset.
    Open(usize),
}

/// Adds the words of the line at `at` in `text` to `words`.
pub(super) fn read_line<'a>(text: &'a str, mut at: usize, words: &mut Vec<Word<'a>>) -> LineEnd {
    let bytes = text.as_bytes();
    loop {
        let start = at;
        match bytes[at..] {
            [] => return LineEnd::Text,
            [b';', ..] => return LineEnd::Semicolon(at),
            [b'\n' | b'\r', ..] => return LineEnd::Break(at),
            [b' ' | b'\t', ..] => at += 1,
            [b'\\', b'\n', ..] => at += 2,
            [b'#', ..] | [b'/', b'/', ..] | [b'-', b'-', b' ', ..] => {
                at += memchr::memchr2(b'\n', b'\r', &bytes[at..]).unwrap_or(bytes.len() - at);
            }
            [quote @ (b'"' | b'\''), ..] => {
                let Some(end) = quote_end(bytes, at) else { return LineEnd::Open(start) };
                at = end;
                let text = unescaped(&text[start + 1..end - 1], quote.into());
                words.push(Word { text, span: Span::new(start, end), quoted: true });
            }
            _ => {
                let Some(end) = bare_end(bytes, at) else { return LineEnd::Open(start) };
                at = end;
                let text = Cow::Borrowed(&text[start..end]);
                words.push(Word { text, span: Span::new(start, end), quoted: false });
            }
        }
    }
}

/// Just past the quote that closes the one at `start`.
fn quote_end(bytes: &[u8], start: usize) -> Option<usize> {
    let mut at = start + 1;
    loop {
        at += memchr::memchr2(bytes[start], b'\\', bytes.get(at..)?)?;
        if bytes[at] != b'\\' {
            return Some(at + 1);
        }
        at += 2;
    }
}

/// The end of a word without quotes. JSON at its start or after `=` runs to its own end.
fn bare_end(bytes: &[u8], start: usize) -> Option<usize> {
    let (mut at, mut depth) = (start, 0usize);
    loop {
        let in_json = depth > 0 || at == start || bytes[at - 1] == b'=';
        match bytes[at..] {
            [] => return (depth == 0).then_some(at),
            [b'"', ..] if in_json => at = quote_end(bytes, at)? - 1,
            [b'{' | b'[', ..] if in_json => depth += 1,
            [b'}' | b']', ..] if depth > 0 => depth -= 1,
            [b';', ..] => return Some(at),
            [b' ' | b'\t' | b'\n' | b'\r', ..] | [b'\\', b'\n', ..] if depth == 0 => {
                return Some(at);
            }
            _ => {}
        }
        at += 1;
    }
}

/// A backslash escapes the enclosing quote, another backslash or a line break. Any other backslash
/// stays, so that JSON keeps its own escapes.
fn unescaped(text: &str, quote: char) -> Cow<'_, str> {
    if !text.contains('\\') {
        return Cow::Borrowed(text);
    }
    let mut plain = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let is_escaped = |next: &char| character == '\\' && [quote, '\\', '\n'].contains(next);
        let escaped = characters.next_if(is_escaped).map(|it| if it == '\n' { ' ' } else { it });
        plain.push(escaped.unwrap_or(character));
    }
    Cow::Owned(plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(text: &str) -> (Vec<String>, LineEnd) {
        let mut words = Vec::new();
        let end = read_line(text, 0, &mut words);
        (words.into_iter().map(|word| word.text.into_owned()).collect(), end)
    }

    #[test]
    fn quotes_protect_blanks_and_semicolons() {
        let (words, end) = cut(r#"a 'b; \'c\n' "\"d\\" it's; e"#);
        assert_eq!(words, ["a", r"b; 'c\n", r#""d\"#, "it's"]);
        assert_eq!(end, LineEnd::Semicolon(25));
    }

    #[test]
    fn json_needs_no_quotes() {
        let (words, _) = cut("x=\"a b\" {\"a\": [1,\n \"}\"]} \\\n z # no; more\nnext");
        assert_eq!(words, ["x=\"a b\"", "{\"a\": [1,\n \"}\"]}", "z"]);
    }

    #[test]
    fn an_open_quote_is_reported() {
        assert_eq!(cut("a 'b\\").1, LineEnd::Open(2));
    }
}
