//! The stored form of a row.
//!
//! | Part | Bytes |
//! |---|---|
//! | expiry, in hours since 1970; 0 never expires | varint |
//! | count of slots, times 2, plus 1 if offsets are wide | varint |
//! | where each slot but the first starts, from the start of the values | 1 each, or 4 if wide |
//! | the slots' [values](crate::value::encoding) | |
//! | 0, where a row that format 1 wrote has its version and not the next two parts | 1 |
//! | age times 2, plus 1 if metadata follows | varint |
//! | the size and the JSON text of the last write's metadata | varint, text |
//! | version | varint |
//! | time of writing, in milliseconds since 1970 | 6 |
//! | the [order](super::field_order) of its objects' fields, if a put noted one | the rest |
//!
//! Any column is reached in constant time. Key columns are not repeated here. A slot past the
//! count belongs to a column that was added later, and reads as its default. The version is the
//! number of the statement that wrote the row, so no key ever has the same version twice. The age
//! is 0 if the time of creation is unknown, and else 1 more than the zigzag form of the
//! milliseconds from creation to writing.

use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::schema::{Column, Place};
use crate::spill::Record;
use crate::value::encoding::{self, read_varint, write_varint};
use crate::value::{Arena, Type, Value, ordered};

const TIME_BYTES: usize = 6;
const WIDE: usize = 4;

/// No version starts with this byte, as the first is 1.
const HAS_AGE: u8 = 0;

/// What a row records beside its values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RowHeader<'a> {
    /// The hour since 1970 at which the row expires.
    pub expiry: Option<u32>,
    /// Changes with every write.
    pub version: u64,
    /// When it was written, in milliseconds since 1970.
    pub modified_at: i64,
    /// When the row was first inserted, in milliseconds since 1970. Format 1 did not record it.
    pub created_at: Option<i64>,
    /// The JSON text that came with its last write.
    pub metadata: Option<&'a str>,
}

impl RowHeader<'_> {
    /// The header of a row that is created `now`.
    #[inline]
    pub fn new(expiry: Option<u32>, version: u64, now: i64) -> Self {
        RowHeader { expiry, version, modified_at: now, created_at: Some(now), metadata: None }
    }

    /// This header with the creation time of `old`, the row that it replaces.
    #[inline]
    pub fn replacing(self, old: Option<Row<'_>>) -> Result<Self> {
        let created_at =
            old.map_or(Ok(self.created_at), |old| old.header().map(|it| it.created_at))?;
        Ok(RowHeader { created_at, ..self })
    }

    /// Appends the parts that follow the slots.
    #[inline]
    fn write(self, out: &mut Vec<u8>) {
        let age = self.created_at.map_or(0, |created_at| {
            let millis = self.modified_at.wrapping_sub(created_at);
            ((millis << 1 ^ millis >> 63) as u64).wrapping_add(1)
        });
        out.push(HAS_AGE);
        write_varint(age << 1 | u64::from(self.metadata.is_some()), out);
        if let Some(metadata) = self.metadata {
            write_varint(metadata.len() as u64, out);
            out.extend_from_slice(metadata.as_bytes());
        }
        write_varint(self.version, out);
        out.extend_from_slice(&self.modified_at.to_le_bytes()[..TIME_BYTES]);
    }
}

/// Appends an expiry, as rows and index entries start with it.
#[inline]
pub fn write_expiry(expiry: Option<u32>, out: &mut Vec<u8>) {
    write_varint(expiry.unwrap_or(0).into(), out);
}

/// The expiry that a row or an index entry starts with.
#[inline]
pub fn read_expiry(mut bytes: &[u8]) -> Option<u32> {
    read_varint(&mut bytes).filter(|hour| *hour > 0).map(|hour| hour as u32)
}

/// Appends a row with these values in its slots.
pub fn write_row(header: RowHeader<'_>, slots: &[Value<'_>], out: &mut Vec<u8>) -> Result<()> {
    write_expiry(header.expiry, out);
    let start = out.len();
    if !write_slots::<1>(slots, out) {
        out.truncate(start);
        write_slots::<WIDE>(slots, out);
    }
    if out.len() - start > limits::ROW_BYTES {
        let message = format!("the row is larger than {} MiB", limits::ROW_BYTES >> 20);
        return Err(Error::new(ErrorKind::Limit, message));
    }
    header.write(out);
    Ok(())
}

/// Returns false, and stops, if an offset does not fit `WIDTH` bytes.
#[inline]
fn write_slots<const WIDTH: usize>(slots: &[Value<'_>], out: &mut Vec<u8>) -> bool {
    write_varint(slots.len() as u64 * 2 + u64::from(WIDTH == WIDE), out);
    let offsets = out.len();
    let values = offsets + slots.len().saturating_sub(1) * WIDTH;
    out.resize(values, 0);
    for (slot, value) in slots.iter().enumerate() {
        if let Some(earlier) = slot.checked_sub(1) {
            let offset = (out.len() - values) as u64;
            if offset >> (8 * WIDTH) > 0 {
                return false;
            }
            out[offsets + earlier * WIDTH..][..WIDTH]
                .copy_from_slice(&offset.to_le_bytes()[..WIDTH]);
        }
        encoding::write(*value, out);
    }
    true
}

/// A borrowed view of a stored row.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    /// The primary key.
    pub key: &'a [u8],
    /// The rest.
    pub body: &'a [u8],
}

impl<'a> From<Record<'a>> for Row<'a> {
    fn from(entry: Record<'a>) -> Self {
        Row { key: entry.key, body: entry.payload }
    }
}

impl<'a> Row<'a> {
    /// The value of `column`.
    #[inline(always)]
    pub fn column(self, column: &'a Column, arena: &'a Arena) -> Result<Value<'a>> {
        match column.place {
            Place::Key(position) => self.key_value(position, &column.field.ty, arena),
            Place::Stored(slot) => {
                Ok(self.slot(slot)?.unwrap_or_else(|| column.field.default_value()))
            }
        }
    }

    /// The value at `position` in the key.
    #[inline(always)]
    pub fn key_value(self, position: usize, ty: &'a Type, arena: &'a Arena) -> Result<Value<'a>> {
        let mut key = self.key;
        let part = (0..=position).try_fold(key, |_, _| ordered::split(&mut key));
        part.and_then(|part| ordered::decode(part, ty, arena)).ok_or_else(damaged)
    }

    /// The value in `slot`, or `None` if the row was written before there was such a slot.
    #[inline(always)]
    pub fn slot(self, slot: usize) -> Result<Option<Value<'a>>> {
        let (count, mut rest) = self.starting_at(slot).ok_or_else(damaged)?;
        if slot >= count {
            return Ok(None);
        }
        encoding::read(&mut rest).map(Some).ok_or_else(damaged)
    }

    /// The encoding of the value in `slot`, if the row has such a slot.
    #[inline]
    pub fn encoded_slot(self, slot: usize) -> Option<&'a [u8]> {
        let (_, rest) = self.starting_at(slot).filter(|(count, _)| slot < *count)?;
        encoding::first_encoded(rest)
    }

    /// The number of slots, and the bytes from `slot` on. A `slot` past the end stands for the last
    /// one.
    #[inline(always)]
    fn starting_at(self, slot: usize) -> Option<(usize, &'a [u8])> {
        let mut rest = self.body;
        read_varint(&mut rest)?;
        let layout = read_varint(&mut rest)? as usize;
        let (count, is_wide) = (layout / 2, layout % 2 == 1);
        let last = count.saturating_sub(1);
        let offsets = rest.split_off(..if is_wide { last.checked_mul(WIDE)? } else { last })?;
        let offset = match slot.min(last).checked_sub(1) {
            None => 0,
            Some(at) if is_wide => {
                u32::from_le_bytes(*offsets[at * WIDE..].first_chunk()?) as usize
            }
            Some(at) => offsets[at].into(),
        };
        Some((count, rest.get(offset..)?))
    }

    /// What the row records beside its values.
    pub fn header(self) -> Result<RowHeader<'a>> {
        self.trailer().map(|(header, _)| header)
    }

    /// The [header](Self::header), and the notes of [`field_order`](super::field_order).
    pub fn trailer(self) -> Result<(RowHeader<'a>, &'a [u8])> {
        let read = || {
            let mut rest = self.after_slots()?;
            let mut age = 0;
            if rest.first() == Some(&HAS_AGE) {
                rest.split_off_first();
                age = read_varint(&mut rest)?;
            }
            let mut metadata = None;
            if age & 1 == 1 {
                let size = read_varint(&mut rest)? as usize;
                metadata = Some(str::from_utf8(rest.split_off(..size)?).ok()?);
            }
            let version = read_varint(&mut rest)?;
            let (time, notes) = rest.split_first_chunk::<TIME_BYTES>()?;
            let mut shifted = [0; 8];
            shifted[8 - TIME_BYTES..].copy_from_slice(time);
            let modified_at = i64::from_le_bytes(shifted) >> (8 * (8 - TIME_BYTES));
            let millis = (age >> 1).checked_sub(1).map(|it| (it >> 1) as i64 ^ -((it & 1) as i64));
            let created_at = millis.map(|millis| modified_at.wrapping_sub(millis));
            let expiry = read_expiry(self.body);
            Some((RowHeader { expiry, version, modified_at, created_at, metadata }, notes))
        };
        read().ok_or_else(damaged)
    }

    fn after_slots(self) -> Option<&'a [u8]> {
        let (count, rest) = self.starting_at(usize::MAX)?;
        rest.get(if count > 0 { encoding::first_encoded(rest)?.len() } else { 0 }..)
    }

    /// Appends the row's body with its creation time replaced.
    pub fn write_created_at(self, created_at: Option<i64>, out: &mut Vec<u8>) -> Result<()> {
        let ((header, notes), rest) = (self.trailer()?, self.after_slots().ok_or_else(damaged)?);
        out.extend_from_slice(&self.body[..self.body.len() - rest.len()]);
        RowHeader { created_at, ..header }.write(out);
        out.extend_from_slice(notes);
        Ok(())
    }
}

/// The error for corrupt bytes.
#[cold]
pub fn damaged() -> Error {
    Error::new(ErrorKind::Corrupt, "a stored row is damaged")
        .with_hint("verify the database to see what is affected")
        .with_shell_hint("run verify to see what is affected")
}
