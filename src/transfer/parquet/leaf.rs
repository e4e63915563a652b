//! One column of a Parquet file, read a batch of rows at a time.

use std::sync::{Arc, Mutex};

use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{
    BoolType, ByteArray, ByteArrayType, DataType, DoubleType, FixedLenByteArray,
    FixedLenByteArrayType, FloatType, Int32Type, Int64Type, Int96, Int96Type,
};
use parquet::file::metadata::ColumnChunkMetaData;

use super::logical::Physical;
use super::pages::{CheckedPages, PageProgress, PagedFile};
use super::{from_parquet, unreadable};
use crate::error::Result;
use crate::sync::lock;

/// About what an entry adds to a row, apart from the bytes of a string.
const ENTRY_BYTES: usize = 8;

/// Strings keep their page in memory, so a new page counts for a batch, with its size divided by
/// this.
const PAGE_DISCOUNT: usize = 16;

/// The entries that a column has for some rows.
#[derive(Default)]
pub(super) struct LeafBatch {
    /// Each is empty if all its levels are 0.
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    /// One of these has the values.
    booleans: Vec<bool>,
    integers: Vec<i32>,
    longs: Vec<i64>,
    times: Vec<Int96>,
    floats: Vec<f32>,
    doubles: Vec<f64>,
    strings: Vec<ByteArray>,
    fixed_strings: Vec<FixedLenByteArray>,
}

impl LeafBatch {
    pub fn clear(&mut self) {
        self.definitions.clear();
        self.repetitions.clear();
        self.booleans.clear();
        self.integers.clear();
        self.longs.clear();
        self.times.clear();
        self.floats.clear();
        self.doubles.clear();
        self.strings.clear();
        self.fixed_strings.clear();
    }

    pub fn cursor(&self) -> LeafCursor<'_> {
        let values = match self {
            _ if !self.booleans.is_empty() => Values::Boolean(&self.booleans),
            _ if !self.integers.is_empty() => Values::Integer(&self.integers),
            _ if !self.longs.is_empty() => Values::Long(&self.longs),
            _ if !self.times.is_empty() => Values::Time(&self.times),
            _ if !self.floats.is_empty() => Values::Float(&self.floats),
            _ if !self.doubles.is_empty() => Values::Double(&self.doubles),
            _ if !self.strings.is_empty() => Values::String(&self.strings),
            _ => Values::FixedString(&self.fixed_strings),
        };
        LeafCursor { batch: self, values, entry: 0, value: 0 }
    }
}

pub(super) struct LeafReader {
    reader: ColumnReader,
    progress: Arc<Mutex<PageProgress>>,
}

impl LeafReader {
    pub fn new(file: &Arc<PagedFile>, chunk: &ColumnChunkMetaData, rows: usize) -> Result<Self> {
        let (pages, column) = (CheckedPages::new(file, chunk, rows)?, chunk.column_descr_ptr());
        let progress = Arc::clone(&pages.progress);
        Ok(LeafReader { reader: get_column_reader(column, Box::new(pages)), progress })
    }

    /// How many rows it can read at once. Any new page is entered with a single row.
    pub fn safe_rows(&self) -> usize {
        let progress = lock(&self.progress);
        progress.unread_rows.min(progress.safe_rows).max(1)
    }

    /// Adds the next `rows` rows to `batch`, and returns about how many bytes they have.
    pub fn read(&mut self, rows: usize, batch: &mut LeafBatch) -> Result<usize> {
        fn read<T: DataType>(
            reader: &mut ColumnReaderImpl<T>,
            (rows, definitions, repetitions): (usize, &mut Vec<i16>, &mut Vec<i16>),
            values: &mut Vec<T::T>,
        ) -> parquet::errors::Result<(usize, usize, usize)> {
            reader.read_records(rows, Some(definitions), Some(repetitions), values)
        }
        let (strings, fixed_strings) = (batch.strings.len(), batch.fixed_strings.len());
        let levels = (rows, &mut batch.definitions, &mut batch.repetitions);
        let counts = match &mut self.reader {
            ColumnReader::BoolColumnReader(it) => read::<BoolType>(it, levels, &mut batch.booleans),
            ColumnReader::Int32ColumnReader(it) => {
                read::<Int32Type>(it, levels, &mut batch.integers)
            }
            ColumnReader::Int64ColumnReader(it) => read::<Int64Type>(it, levels, &mut batch.longs),
            ColumnReader::Int96ColumnReader(it) => read::<Int96Type>(it, levels, &mut batch.times),
            ColumnReader::FloatColumnReader(it) => read::<FloatType>(it, levels, &mut batch.floats),
            ColumnReader::DoubleColumnReader(it) => {
                read::<DoubleType>(it, levels, &mut batch.doubles)
            }
            ColumnReader::ByteArrayColumnReader(it) => {
                read::<ByteArrayType>(it, levels, &mut batch.strings)
            }
            ColumnReader::FixedLenByteArrayColumnReader(it) => {
                read::<FixedLenByteArrayType>(it, levels, &mut batch.fixed_strings)
            }
        };
        let (rows_read, _, entries) = counts.map_err(from_parquet)?;
        if rows_read != rows {
            return Err(unreadable("a column has too few rows"));
        }
        let mut progress = lock(&self.progress);
        progress.unread_rows = progress.unread_rows.saturating_sub(rows);
        progress.row_entries = 0;
        let page_bytes = std::mem::take(&mut progress.entered_bytes) / PAGE_DISCOUNT;
        let sizes = batch.strings[strings..].iter().map(ByteArray::len);
        let fixed_sizes = batch.fixed_strings[fixed_strings..].iter().map(|it| it.len());
        Ok(page_bytes + entries * ENTRY_BYTES + sizes.chain(fixed_sizes).sum::<usize>())
    }
}

#[derive(Clone, Copy)]
enum Values<'b> {
    Boolean(&'b [bool]),
    Integer(&'b [i32]),
    Long(&'b [i64]),
    Time(&'b [Int96]),
    Float(&'b [f32]),
    Double(&'b [f64]),
    String(&'b [ByteArray]),
    FixedString(&'b [FixedLenByteArray]),
}

/// A position in a [`LeafBatch`].
pub(super) struct LeafCursor<'b> {
    batch: &'b LeafBatch,
    values: Values<'b>,
    entry: usize,
    value: usize,
}

impl<'b> LeafCursor<'b> {
    /// The definition level of the next entry.
    #[inline]
    pub fn definition(&self) -> i16 {
        self.batch.definitions.get(self.entry).copied().unwrap_or(0)
    }

    /// The repetition level of the next entry, which is 0 after the last.
    #[inline]
    pub fn repetition(&self) -> i16 {
        self.batch.repetitions.get(self.entry).copied().unwrap_or(0)
    }

    /// Moves past an entry that has no value.
    #[inline]
    pub fn skip(&mut self) {
        self.entry += 1;
    }

    /// Moves past an entry that has a value. Only in a damaged file is that missing.
    #[inline(always)]
    pub fn take(&mut self) -> Option<Physical<'b>> {
        let at = self.value;
        (self.entry, self.value) = (self.entry + 1, at + 1);
        Some(match self.values {
            Values::Boolean(all) => Physical::Boolean(*all.get(at)?),
            Values::Integer(all) => Physical::Whole((*all.get(at)?).into()),
            Values::Long(all) => Physical::Whole(*all.get(at)?),
            Values::Time(all) => Physical::Int96(all.get(at)?.data().first_chunk()?),
            Values::Float(all) => Physical::Float(*all.get(at)?),
            Values::Double(all) => Physical::Double(*all.get(at)?),
            Values::String(all) => Physical::Bytes(all.get(at)?.data()),
            Values::FixedString(all) => Physical::Bytes(all.get(at)?.data()),
        })
    }
}
