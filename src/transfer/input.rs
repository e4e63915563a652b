//! The text of a file, decoded block by block, and the line that reading has reached.

use std::fs::File;
use std::io::{Read, Seek};

use encoding_rs::{Encoding, UTF_8};

use super::format::decompressed;
use super::reader::FilePlace;
use super::source::SourceFile;
use super::{Compression, Import};
use crate::decoding::{Malformed, TextDecoder, TextPosition};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;

/// Bytes read at a time. A block and the rows made from it fit in a core's cache.
const BLOCK_BYTES: usize = 128 << 10;

/// A buffer of decoded text that is not yet consumed.
pub(super) struct Input<'a> {
    file: &'a SourceFile,
    /// Shares its position with the handle that `source` reads.
    handle: File,
    source: Box<dyn Read>,
    compression: Option<Compression>,
    decoder: TextDecoder,
    block: Vec<u8>,
    text: String,
    /// Where the unused part of `text` starts.
    start: usize,
    position: TextPosition,
    /// Why no more text will come. A failure is held here until the text before it is consumed, so
    /// the first mistake in a file is the one reported, whatever the read-ahead.
    end: Option<Result<()>>,
}

impl<'a> Input<'a> {
    /// Reads the first block. A byte order mark overrides the encoding of `import`.
    pub fn open(file: &'a SourceFile, import: &Import) -> Result<Self> {
        let encoding = encoding(import.encoding.as_deref().filter(|_| !file.is_sheet()))?;
        let handle = file.open()?;
        let (source, compression) =
            decompressed(handle.try_clone()?).map_err(|error| error.within(&file.name))?;
        let mut input = Input {
            file,
            handle,
            source,
            compression,
            decoder: TextDecoder::new(encoding),
            block: Vec::new(),
            text: String::new(),
            start: 0,
            position: TextPosition::default(),
            end: None,
        };
        input.read_block();
        Ok(input)
    }

    /// The text that is not yet used.
    pub fn text(&self) -> &str {
        &self.text[self.start..]
    }

    /// Whether [`text`](Self::text) reaches to the end of the file.
    pub fn is_complete(&self) -> bool {
        matches!(self.end, Some(Ok(())))
    }

    /// Whether reading on can add text.
    pub fn has_more(&self) -> bool {
        self.end.is_none()
    }

    /// How many bytes of the import's files were read.
    pub fn progress(&mut self) -> u64 {
        self.file.offset + self.handle.stream_position().unwrap_or(0)
    }

    /// Marks the first `size` bytes of the text as used.
    pub fn consume(&mut self, size: usize) {
        self.position.advance(&self.text[self.start..][..size]);
        self.start += size;
    }

    /// Fails if something other than the end of the file has stopped the reading.
    pub fn check(&self) -> Result<()> {
        match &self.end {
            Some(Err(error)) => Err(self.locate_at(self.text().len(), error.clone())),
            _ => Ok(()),
        }
    }

    /// Adds text, because what is there is less than a record. It at least doubles, so a long
    /// record is scanned a bounded number of times per byte.
    pub fn read_more(&mut self) -> Result<()> {
        self.check()?;
        let size = self.text().len();
        if size > limits::RECORD_BYTES {
            let rule = format!("a record may be at most {} MiB long", limits::RECORD_BYTES >> 20);
            let error = Error::new(ErrorKind::Limit, rule)
                .with_hint("a closing quote or bracket may be missing");
            return Err(self.locate(error));
        }
        let wanted = (2 * size).min(limits::RECORD_BYTES);
        while self.has_more() && self.text().len() <= wanted {
            self.read_block();
        }
        Ok(())
    }

    /// Moves the first `size` bytes of the text into `chunk` and reads on. Chunks must be returned
    /// in order, to [`pass`](Self::pass) or [`put_back`](Self::put_back).
    pub fn lend(&mut self, size: usize, chunk: &mut String) {
        self.forget_used_text();
        chunk.clear();
        chunk.push_str(&self.text[size..]);
        self.text.truncate(size);
        std::mem::swap(&mut self.text, chunk);
        self.read_block();
    }

    /// Marks a lent chunk as used.
    pub fn pass(&mut self, chunk: &str) {
        self.position.advance(chunk);
    }

    /// Takes back, unused, all the text that is still lent.
    pub fn put_back(&mut self, lent: &str) {
        self.text.insert_str(self.start, lent);
    }

    /// Names the file and the line in an error whose span, if any, counts bytes of the text.
    pub fn locate(&self, error: Error) -> Error {
        self.locate_at(error.span().map_or(0, |span| span.start), error)
    }

    fn locate_at(&self, offset: usize, error: Error) -> Error {
        error.moved_to(None).within(self.place(offset))
    }

    /// Where the byte at `offset` of the text lies in the file.
    pub fn place(&self, offset: usize) -> FilePlace<'a> {
        let mut position = self.position;
        position.advance(&self.text()[..self.text().floor_char_boundary(offset)]);
        let (number, character) = (position.lines + 1, position.characters + 1);
        match self.file.is_sheet() {
            true => FilePlace { file: &self.file.name, unit: "row", number, character: 1 },
            false => FilePlace { file: &self.file.name, unit: "line", number, character },
        }
    }

    fn forget_used_text(&mut self) {
        self.text.drain(..std::mem::take(&mut self.start));
    }

    fn read_block(&mut self) {
        self.forget_used_text();
        self.block.clear();
        self.block.reserve(BLOCK_BYTES);
        let mut source = self.source.by_ref().take(BLOCK_BYTES as u64);
        if let Err(error) = source.read_to_end(&mut self.block) {
            self.end = Some(Err(match self.compression {
                Some(Compression::Gzip) => Error::from(error).within("cannot decompress the gzip"),
                Some(Compression::Zstd) => Error::from(error).within("cannot decompress the zstd"),
                None => error.into(),
            }));
            return;
        }
        let is_last = self.block.len() < BLOCK_BYTES;
        self.end = match self.decoder.decode(&self.block, is_last, &mut self.text) {
            Ok(()) => is_last.then_some(Ok(())),
            Err(Malformed) => Some(Err(self.undecodable())),
        };
    }

    fn undecodable(&self) -> Error {
        Error::invalid(format!("the file is not {} text", self.decoder.encoding_name()))
            .with_hint("name its encoding, as in -encoding shift_jis, windows-1252 or utf-16le")
    }
}

fn encoding(label: Option<&str>) -> Result<&'static Encoding> {
    let Some(label) = label else { return Ok(UTF_8) };
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Error::invalid(format!("there is no encoding called {label:?}"))
            .with_hint("some are utf-8, utf-16le, shift_jis, euc-jp, gbk and windows-1252")
    })
}
