//! A tokenizer that accepts any text and allocates nothing.
//!
//! It cuts valid statements where the grammar does. Its tokens cover the text without gaps and
//! never split a character.

use crate::error::Span;

/// The sort of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenKind {
    /// Blanks and line ends, or a backslash that ends a line.
    Whitespace,
    /// `/* ... */`, or `//` or `#` up to the end of the line.
    Comment,
    /// `/*+ ... */`
    Hint,
    /// A string with its quotes, single or double.
    String,
    /// A quote that is never closed, and the rest of the text.
    UnterminatedString,
    /// A `/*` that is never closed, and the rest of the text.
    UnterminatedComment,
    /// A number, without its sign.
    Number,
    /// A keyword or a name, even a malformed one such as `9lives` or `_id`.
    Word,
    /// `$name`, `$` or `?`.
    Variable,
    /// An operator or any other character. `<=`, `>=`, `!=` and `||` are one token each, and a
    /// comparison includes its `any`.
    Punctuation,
}

/// A piece of text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    /// Its sort.
    pub kind: TokenKind,
    /// Where it stands.
    pub span: Span,
}

impl Token {
    /// The token's part of the text that was scanned.
    #[inline]
    pub fn text(self, source: &str) -> &str {
        source.get(self.span.start..self.span.end).unwrap_or_default()
    }

    /// Whether the parser skips it.
    #[inline]
    pub fn is_trivia(self) -> bool {
        matches!(self.kind, TokenKind::Whitespace | TokenKind::Comment)
    }
}

/// The tokens of a text, in order.
#[derive(Clone, Debug)]
pub struct Tokens<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Tokens<'a> {
    /// The tokens of `text`.
    pub fn new(text: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Tokens::starting_at(text, 0)
    }

    /// The tokens of `text` from `offset` on. Their spans count from the start of `text`.
    pub fn starting_at(text: &'a (impl AsRef<[u8]> + ?Sized), offset: usize) -> Self {
        Tokens { bytes: text.as_ref(), at: offset }
    }

    /// Leaves out whitespace and comments.
    pub fn significant(self) -> impl Iterator<Item = Token> + Clone + 'a {
        self.filter(|token| !token.is_trivia())
    }
}

impl Iterator for Tokens<'_> {
    type Item = Token;

    #[inline]
    fn next(&mut self) -> Option<Token> {
        let start = self.at;
        let (kind, length) = first_token(self.bytes.get(start..)?)?;
        self.at += length;
        Some(Token { kind, span: Span::new(start, self.at) })
    }
}

#[inline]
fn first_token(bytes: &[u8]) -> Option<(TokenKind, usize)> {
    use TokenKind::*;
    Some(match *bytes {
        [] => return None,
        [b' ' | b'\t' | b'\r' | b'\n', ..] => (Whitespace, run_end(bytes, 1, is_blank)),
        [quote @ (b'"' | b'\''), ..] => match string_end(bytes, 1, quote) {
            Ok(end) => (String, end),
            Err(_) => (UnterminatedString, bytes.len()),
        },
        [b'S', b'Y', b'S', b'$', ..] => (Word, run_end(bytes, 4, is_word_byte)),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => (Word, run_end(bytes, 1, is_word_byte)),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number(bytes),
        [b'$', b'a'..=b'z' | b'A'..=b'Z', ..] => (Variable, run_end(bytes, 2, is_word_byte)),
        [b'$' | b'?', ..] => (Variable, 1),
        [b'/', b'*', ..] => match block_comment_end(bytes, 2) {
            Some(end) if bytes.get(2) == Some(&b'+') => (Hint, end),
            Some(end) => (Comment, end),
            None => (UnterminatedComment, bytes.len()),
        },
        [b'/', b'/', ..] | [b'#', ..] => (Comment, line_end(bytes, 1).unwrap_or(bytes.len())),
        [b'\\', b'\n', ..] | [b'\\', b'\r', b'\n', ..] => (Whitespace, run_end(bytes, 1, is_blank)),
        [b'<' | b'>' | b'!', b'=', ..] => (Punctuation, comparison_end(bytes, 2)),
        [b'<' | b'>' | b'=', ..] => (Punctuation, comparison_end(bytes, 1)),
        [b'|', b'|', ..] => (Punctuation, 2),
        [0..0x80, ..] => (Punctuation, 1),
        [_, ..] => (Punctuation, run_end(bytes, 1, |byte| (0x80..0xc0).contains(&byte))),
    })
}

pub(super) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

#[inline]
fn run_end(bytes: &[u8], mut at: usize, belongs: impl Fn(u8) -> bool) -> usize {
    while bytes.get(at).is_some_and(|&byte| belongs(byte)) {
        at += 1;
    }
    at
}

/// The offset past the closing quote, or else `Err` with the offset to resume from when more text
/// arrives.
#[inline]
pub(super) fn string_end(bytes: &[u8], mut at: usize, quote: u8) -> Result<usize, usize> {
    loop {
        at = run_end(bytes, at, |byte| byte != quote && byte != b'\\');
        match bytes.get(at) {
            Some(b'\\') => at += 2,
            Some(_) => return Ok(at + 1),
            None => return Err(at),
        }
    }
}

/// Just past the next `*/`.
pub(super) fn block_comment_end(bytes: &[u8], from: usize) -> Option<usize> {
    memchr::memmem::find(bytes.get(from..)?, b"*/").map(|offset| from + offset + 2)
}

pub(super) fn line_end(bytes: &[u8], from: usize) -> Option<usize> {
    memchr::memchr2(b'\n', b'\r', bytes.get(from..)?).map(|offset| from + offset)
}

fn comparison_end(bytes: &[u8], operator_end: usize) -> usize {
    let is_any = bytes.get(operator_end..operator_end + 3).is_some_and(|word| {
        word.eq_ignore_ascii_case(b"any")
            && !bytes.get(operator_end + 3).is_some_and(|&byte| is_word_byte(byte))
    });
    if is_any { operator_end + 3 } else { operator_end }
}

fn number(bytes: &[u8]) -> (TokenKind, usize) {
    let digits_end = |from| run_end(bytes, from, |byte| byte.is_ascii_digit());
    let mut end = digits_end(0);
    if let [b'.', b'0'..=b'9', ..] = bytes[end..] {
        end = digits_end(end + 1);
    }
    if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] =
        bytes[end..]
    {
        end = digits_end(end + 2);
    }
    if let [b'n' | b'N', ..] = bytes[end..] {
        end += 1;
    }
    match run_end(bytes, end, is_word_byte) {
        word_end if word_end > end => (TokenKind::Word, word_end),
        _ => (TokenKind::Number, end),
    }
}
