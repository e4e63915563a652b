//! The pages of a column, each checked against the memory limit before it is decoded.

use std::fs::File;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use parquet::basic::{Compression, Encoding, Type as PhysicalType};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::data_type::{ByteArray, Int96};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

use super::{codec, unreadable};
use crate::error::{Error, ErrorKind, Result};
use crate::sync::lock;
use crate::value::encoding::read_varint;

/// The most that the rows of one column may take if several are decoded at once.
const STEP_BYTES: usize = 8 << 20;

/// A file, and the bytes that the current pages of all its columns may take together.
pub(super) struct PagedFile {
    file: File,
    pub limit: usize,
    held: AtomicUsize,
}

impl PagedFile {
    pub fn new(file: File, limit: usize) -> Self {
        PagedFile { file, limit, held: AtomicUsize::new(0) }
    }

    pub fn too_large(&self, what: &str) -> Error {
        Error::new(
            ErrorKind::Limit,
            format!("{what} would take more than {} MiB", self.limit >> 20),
        )
        .with_hint("they may take half of --memory")
    }

    fn pages_too_large(&self) -> Error {
        self.too_large("the pages that hold one row")
    }
}

impl Length for PagedFile {
    fn len(&self) -> u64 {
        self.file.len()
    }
}

impl ChunkReader for PagedFile {
    type T = <File as ChunkReader>::T;

    fn get_read(&self, start: u64) -> ParquetResult<Self::T> {
        self.file.get_read(start)
    }

    fn get_bytes(&self, start: u64, length: usize) -> ParquetResult<Bytes> {
        if length > self.limit {
            return Err(ParquetError::External(self.pages_too_large().into()));
        }
        self.file.get_bytes(start, length)
    }
}

/// What the last page tells the reader of their column.
#[derive(Default)]
pub(super) struct PageProgress {
    /// Rows that are sure to end in the last page, and were not yet read.
    pub unread_rows: usize,
    /// How many rows of the last page are sure to take little memory together.
    pub safe_rows: usize,
    /// A bound on the entries that new pages have added to the row that is being read.
    pub row_entries: usize,
    /// The size of the pages that this read has entered.
    pub entered_bytes: usize,
}

pub(super) struct CheckedPages {
    file: Arc<PagedFile>,
    /// It is told that the pages are not compressed, so it gives them as they are stored.
    stored: SerializedPageReader<PagedFile>,
    codec: Compression,
    /// Bits in a repetition level.
    level_bits: usize,
    /// What a decoded entry takes, apart from the bytes of a string.
    entry_bytes: usize,
    /// This column's share of what the file holds.
    dictionary_bytes: usize,
    page_bytes: usize,
    pub progress: Arc<Mutex<PageProgress>>,
}

impl CheckedPages {
    pub fn new(file: &Arc<PagedFile>, chunk: &ColumnChunkMetaData, rows: usize) -> Result<Self> {
        let as_stored = chunk.clone().into_builder().set_compression(Compression::UNCOMPRESSED);
        let stored = as_stored
            .build()
            .and_then(|chunk| SerializedPageReader::new(Arc::clone(file), &chunk, rows, None));
        let value_bytes = match chunk.column_type() {
            PhysicalType::BYTE_ARRAY | PhysicalType::FIXED_LEN_BYTE_ARRAY => size_of::<ByteArray>(),
            _ => size_of::<Int96>(),
        };
        let most_repeated = chunk.column_descr().max_rep_level();
        Ok(CheckedPages {
            file: Arc::clone(file),
            stored: stored.map_err(unreadable)?,
            codec: chunk.compression(),
            level_bits: most_repeated.checked_ilog2().map_or(0, |bit| bit as usize + 1),
            entry_bytes: value_bytes + 2 * size_of::<i16>(),
            dictionary_bytes: 0,
            page_bytes: 0,
            progress: Arc::default(),
        })
    }

    /// Decompresses `page`, which takes the place of the last one.
    fn admit(&mut self, mut page: Page) -> Result<Page> {
        let count = page.num_values() as usize;
        // Some decoders first make a table of all the values, or of their sizes.
        let table_bytes = count.saturating_mul(match page.encoding() {
            _ if page.is_dictionary_page() => self.entry_bytes,
            Encoding::DELTA_BYTE_ARRAY | Encoding::DELTA_LENGTH_BYTE_ARRAY => 2 * size_of::<i32>(),
            _ => 0,
        });
        self.file.held.fetch_sub(std::mem::take(&mut self.page_bytes), Relaxed);
        let room = self.file.limit.saturating_sub(self.file.held.load(Relaxed));
        match room.checked_sub(table_bytes) {
            Some(room) if decompress(&mut page, self.codec, room)? => {}
            _ => return Err(self.file.pages_too_large()),
        }
        let bytes = table_bytes + page.buffer().len();
        self.file.held.fetch_add(bytes, Relaxed);
        if page.is_dictionary_page() {
            self.dictionary_bytes += bytes;
            return Ok(page);
        }
        self.page_bytes = bytes;
        self.note_rows(&page).map(|()| page)
    }

    fn note_rows(&self, page: &Page) -> Result<()> {
        let (count, mut progress) = (page.num_values() as usize, lock(&self.progress));
        let (rows, longest) = match repetition_levels(page) {
            _ if self.level_bits == 0 => (count, 1),
            Some(levels) => count_rows(levels, self.level_bits, count),
            None => (0, count),
        };
        // A value that shares a prefix with the one before it may be as large as the page.
        let shares_prefixes = page.encoding() == Encoding::DELTA_BYTE_ARRAY;
        let entry_bytes = self.entry_bytes + if shares_prefixes { page.buffer().len() } else { 0 };
        progress.entered_bytes += self.page_bytes;
        progress.unread_rows = rows;
        progress.safe_rows = STEP_BYTES / entry_bytes.saturating_mul(longest.max(1));
        progress.row_entries += longest;
        if progress.row_entries > self.file.limit / self.entry_bytes {
            return Err(self.file.too_large("the values of one row"));
        }
        Ok(())
    }
}

impl Drop for CheckedPages {
    fn drop(&mut self) {
        self.file.held.fetch_sub(self.dictionary_bytes + self.page_bytes, Relaxed);
    }
}

/// Returns false if the page has more than `limit` bytes.
fn decompress(page: &mut Page, codec: Compression, limit: usize) -> Result<bool> {
    let (stored, levels_size) = match page {
        _ if codec == Compression::UNCOMPRESSED => return Ok(page.buffer().len() <= limit),
        Page::DataPageV2 { buf, is_compressed: false, .. } => return Ok(buf.len() <= limit),
        Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. } => {
            (buf, *def_levels_byte_len as usize + *rep_levels_byte_len as usize)
        }
        Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. } => (buf, 0),
    };
    let (levels, values) =
        stored.split_at_checked(levels_size).ok_or_else(|| unreadable("a page is too short"))?;
    let mut bytes = levels.to_vec();
    let fits = codec::decompress(codec, values, limit.saturating_sub(levels_size), &mut bytes)?;
    *stored = bytes.into();
    Ok(fits)
}

/// The repetition levels of `page`, if they are in the usual mix of runs and packed bits.
fn repetition_levels(page: &Page) -> Option<&[u8]> {
    match page {
        Page::DataPage { buf, rep_level_encoding: Encoding::RLE, .. } => {
            let (size, rest) = buf.split_first_chunk()?;
            rest.get(..u32::from_le_bytes(*size) as usize)
        }
        Page::DataPageV2 { buf, rep_levels_byte_len: size, .. } => buf.get(..*size as usize),
        _ => None,
    }
}

/// How many rows surely end among `total` levels, and the most entries that one has. A row starts
/// at each level of 0.
fn count_rows(mut levels: &[u8], bits: usize, mut total: usize) -> (usize, usize) {
    let (mut starts, mut longest, mut entries) = (0_usize, 0, 0);
    let mut add = |is_zero: bool, count: usize| {
        let count = count.min(total);
        total -= count;
        starts += if is_zero { count } else { 0 };
        entries = if is_zero && count > 0 { 1 } else { entries + count };
        longest = longest.max(entries);
    };
    while let Some(header) = read_varint(&mut levels) {
        let (count, is_packed) = ((header >> 1) as usize, header & 1 == 1);
        let size = if is_packed { count.saturating_mul(bits) } else { bits.div_ceil(8) };
        let run = levels.split_off(..size.min(levels.len())).unwrap_or_default();
        let is_zero = |at: usize| (at..at + bits).all(|bit| run[bit / 8] >> (bit % 8) & 1 == 0);
        match is_packed {
            true => (0..8 * run.len() / bits).for_each(|level| add(is_zero(level * bits), 1)),
            false => add(run.iter().all(|byte| *byte == 0), count),
        }
    }
    (starts.saturating_sub(1), longest)
}

impl PageReader for CheckedPages {
    fn get_next_page(&mut self) -> ParquetResult<Option<Page>> {
        let page = self.stored.get_next_page()?.map(|page| self.admit(page));
        page.transpose().map_err(|error| ParquetError::External(error.into()))
    }

    fn peek_next_page(&mut self) -> ParquetResult<Option<PageMetadata>> {
        self.stored.peek_next_page()
    }

    fn skip_next_page(&mut self) -> ParquetResult<()> {
        self.stored.skip_next_page()
    }
}

impl Iterator for CheckedPages {
    type Item = ParquetResult<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_goes_on_through_runs_and_packed_bits() {
        // Three 0s, the bits 0 1 1 0 1 1 1 1, twenty 1s, and a 0.
        let levels = [3 << 1, 0, 1 << 1 | 1, 0b1111_0110, 20 << 1, 1, 1 << 1, 0];
        assert_eq!(count_rows(&levels, 1, 32), (5, 25));
        assert_eq!(count_rows(&levels, 1, 6), (3, 3));
    }
}
