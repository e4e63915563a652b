//! Text that arrives in pieces, as scripts and imported files do: its decoding, and its line count.

use encoding_rs::{Decoder, DecoderResult, Encoding};

/// The bytes are not text in the decoder's encoding.
#[derive(Debug, PartialEq)]
pub(crate) struct Malformed;

/// Decodes strictly: no byte is replaced or dropped.
pub(crate) struct TextDecoder {
    decoder: Decoder,
    has_begun: bool,
}

impl TextDecoder {
    /// A decoder of `encoding`, unless the text starts with the byte order mark of another.
    pub fn new(encoding: &'static Encoding) -> Self {
        TextDecoder { decoder: encoding.new_decoder(), has_begun: false }
    }

    pub fn encoding_name(&self) -> &'static str {
        self.decoder.encoding().name()
    }

    /// Appends the text of `bytes`, or as much as precedes a malformed sequence.
    pub fn decode(
        &mut self,
        mut bytes: &[u8],
        is_last: bool,
        text: &mut String,
    ) -> Result<(), Malformed> {
        let start = text.len();
        let decoded = loop {
            text.reserve(bytes.len() + 16);
            match self.decoder.decode_to_string_without_replacement(bytes, text, is_last) {
                (DecoderResult::InputEmpty, _) => break Ok(()),
                (DecoderResult::OutputFull, used) => bytes = &bytes[used..],
                (DecoderResult::Malformed(..), _) => break Err(Malformed),
            }
        };
        // UTF-16 without a byte order mark can pass for UTF-8 that is full of NULs.
        if !self.has_begun && text[start..].bytes().take(2).any(|byte| byte == 0) {
            text.truncate(start);
            return Err(Malformed);
        }
        self.has_begun |= text.len() > start;
        decoded
    }
}

/// How much text lies before a place. A line ends with LF, CR or both.
#[derive(Clone, Copy, Default)]
pub(crate) struct TextPosition {
    pub lines: u64,
    /// Characters since the last line ended.
    pub characters: u64,
    follows_cr: bool,
}

impl TextPosition {
    /// Moves past `text`.
    pub fn advance(&mut self, text: &str) {
        let bytes = text.as_bytes();
        let Some(&last) = bytes.last() else { return };
        let lone_returns =
            memchr::memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n'));
        let counted_already = self.follows_cr && text.starts_with('\n');
        let ends = memchr::memchr_iter(b'\n', bytes).count() + lone_returns.count();
        self.lines += (ends - usize::from(counted_already)) as u64;
        self.follows_cr = last == b'\r';
        self.characters = match memchr::memrchr2(b'\n', b'\r', bytes) {
            Some(end) => text[end + 1..].chars().count() as u64,
            None => self.characters + text.chars().count() as u64,
        };
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::UTF_8;

    use super::*;

    fn decoded(pieces: [&[u8]; 2]) -> (String, Result<(), Malformed>) {
        let (mut decoder, mut text) = (TextDecoder::new(UTF_8), String::new());
        let result = decoder.decode(pieces[0], false, &mut text);
        let result = result.and_then(|()| decoder.decode(pieces[1], true, &mut text));
        (text, result)
    }

    #[test]
    fn text_is_decoded_alike_wherever_its_bytes_are_cut() {
        let text = "東京".repeat(20);
        let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.clone().into_bytes(), utf16] {
            for cut in 0..=bytes.len() {
                assert_eq!(decoded(bytes.split_at(cut).into()), (text.clone(), Ok(())), "{cut}");
            }
        }
    }

    #[test]
    fn text_in_another_encoding_is_refused() {
        assert_eq!(decoded([b"caf\xe9", b"!"]), ("caf".into(), Err(Malformed)));
        assert_eq!(decoded([b"a\0b\0", b""]), (String::new(), Err(Malformed)));
    }

    #[test]
    fn lines_are_counted_alike_wherever_the_text_is_cut() {
        let text = "a\r\nb\rc\n\r\n\rxy";
        for cut in 0..=text.len() {
            let mut position = TextPosition::default();
            position.advance(&text[..cut]);
            position.advance(&text[cut..]);
            assert_eq!((position.lines, position.characters), (5, 2), "{cut}");
        }
    }
}
