//! The entries of a tree, packed into blocks. Each block is one redb value of about a page, because
//! a step of a redb cursor costs far more than a step within a block.
//!
//! | Part | Bytes |
//! |---|---|
//! | [`Fences`]: a checksum, the size of the low fence, the low fence | 4, varint, any |
//! | count of entries, at least 1 | 2 |
//! | where each entry but the first starts, from the start of the first | 2 each |
//! | for each entry, in the order of the keys: the key's size, the key, the value, a checksum | varint, any, any, 4 |
//!
//! Each entry has its own checksum, so a lookup verifies only what it reads, and a change
//! recomputes only one. redb does not verify its own checksums on reads.

use std::ops::Range;

use rapidhash::v3::{DEFAULT_RAPID_SECRETS, rapidhash_v3, rapidhash_v3_inline};

use crate::spill::{Record, compare_keys};
use crate::value::encoding::{read_sized, write_sized};
use crate::value::ordered::AFTER_ALL;

/// The most bytes for a block and its two fences: a redb page less its header, the checksum of the
/// fences and the size of the low one.
const BLOCK_BYTES: usize = 4096 - 12 - CHECKSUM_BYTES - 2;

/// Free bytes that a new block keeps for each entry. A row grows a little with its first update,
/// and that should seldom split its block.
const SPARE_BYTES: usize = 1;

const OFFSET_BYTES: usize = 2;
const CHECKSUM_BYTES: usize = 4;

/// Computes the checksums of one tree. They are seeded with its name, so an entry fails in any
/// other tree.
#[derive(Clone, Copy, Debug)]
pub struct Checksum(u64);

impl Checksum {
    /// The checksum of the tree with this name.
    pub fn of_tree(name: &str) -> Self {
        Checksum(rapidhash_v3(name.as_bytes()))
    }

    #[inline(always)]
    fn of(self, entry: &[u8]) -> [u8; CHECKSUM_BYTES] {
        (self.including(entry).0 as u32).to_le_bytes()
    }

    #[inline(always)]
    fn including(self, bytes: &[u8]) -> Self {
        Checksum(self.0 ^ rapidhash_v3_inline::<true, false, false>(bytes, &DEFAULT_RAPID_SECRETS))
    }
}

/// The keys that belong in a block: those above `low`, up to and including `high`.
///
/// One block's high fence is the next one's low fence, and together they cover all keys. So a block
/// proves that a key is absent, even if a damaged page has led the search to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fences<'f> {
    /// Stored before the block.
    pub low: &'f [u8],
    /// The block's key in redb.
    pub high: &'f [u8],
}

impl<'f> Fences<'f> {
    /// The fences of a tree's only block.
    pub const ALL: Fences<'static> = Fences { low: &[], high: &[AFTER_ALL] };

    /// Splits redb's value for the key `high` into the fences, if they are sound, and the block.
    #[inline]
    pub fn read(high: &'f [u8], stored: &'f [u8], checksum: Checksum) -> (Option<Self>, &'f [u8]) {
        let Some((stored_checksum, mut block)) = stored.split_first_chunk() else {
            return (None, &[]);
        };
        let low = read_sized(&mut block);
        let low = low.filter(|low| checksum.including(low).of(high) == *stored_checksum);
        (low.map(|low| Fences { low, high }), block)
    }

    /// Appends what is stored before the block.
    pub fn write(self, checksum: Checksum, out: &mut Vec<u8>) {
        out.extend_from_slice(&checksum.including(self.low).of(self.high));
        write_sized(self.low, out);
    }

    /// Whether `key` belongs in the block.
    #[inline]
    pub fn contain(self, key: &[u8]) -> bool {
        (compare_keys(self.low, key).is_lt() || self.low.is_empty())
            && compare_keys(key, self.high).is_le()
    }
}

/// A borrowed view of a block. Any bytes are accepted: damage shows as a checksum mismatch.
#[derive(Clone, Copy, Debug)]
pub struct Block<'b> {
    starts: &'b [[u8; OFFSET_BYTES]],
    entries: &'b [u8],
}

impl<'b> Block<'b> {
    /// The block that is stored as `bytes`.
    #[inline(always)]
    pub fn new(bytes: &'b [u8]) -> Self {
        let split = bytes.split_first_chunk().and_then(|(count, rest)| {
            rest.split_at_checked(
                usize::from(u16::from_le_bytes(*count).checked_sub(1)?) * OFFSET_BYTES,
            )
        });
        let (starts, entries) = split.unwrap_or_default();
        Block { starts: starts.as_chunks().0, entries }
    }

    /// The number of its entries.
    #[inline(always)]
    pub fn count(self) -> usize {
        self.starts.len() + 1
    }

    /// Where an entry starts, or for [`count`](Self::count), where the last one ends.
    #[inline(always)]
    fn start(self, position: usize) -> usize {
        let Some(earlier) = position.checked_sub(1) else { return 0 };
        self.starts.get(earlier).map_or(self.entries.len(), |it| u16::from_le_bytes(*it).into())
    }

    /// The entry at `position`, if its checksum matches.
    #[inline(always)]
    pub fn entry(self, position: usize, checksum: Checksum) -> Option<Record<'b>> {
        let stored = self.entries.get(self.start(position)..self.start(position + 1))?;
        read_entry(stored, checksum)
    }

    /// The first position from `low` on whose key is not less than `key`. Nothing is verified.
    #[inline]
    pub fn search(self, key: &[u8], mut low: usize) -> usize {
        let mut high = self.count();
        while low < high {
            let middle = low.midpoint(high);
            let mut entry = self.entries.get(self.start(middle)..).unwrap_or_default();
            let is_less = compare_keys(read_sized(&mut entry).unwrap_or_default(), key).is_lt();
            (low, high) = if is_less { (middle + 1, high) } else { (low, middle) };
        }
        low
    }
}

#[inline(always)]
fn read_entry(stored: &[u8], checksum: Checksum) -> Option<Record<'_>> {
    let (mut payload, stored_checksum) = stored.split_last_chunk()?;
    if *stored_checksum != checksum.of(payload) {
        return None;
    }
    Some(Record { key: read_sized(&mut payload)?, payload })
}

/// Gathers entries in the order of their keys, and cuts them into blocks.
#[derive(Debug, Default)]
pub struct BlockBuilder {
    starts: Vec<usize>,
    entries: Vec<u8>,
}

impl BlockBuilder {
    /// Removes all entries.
    pub fn clear(&mut self) {
        self.starts.clear();
        self.entries.clear();
    }

    /// Adds a new entry.
    #[inline]
    pub fn push(&mut self, Record { key, payload }: Record<'_>, checksum: Checksum) {
        let start = self.entries.len();
        self.starts.push(start);
        write_sized(key, &mut self.entries);
        self.entries.extend_from_slice(payload);
        let checksum = checksum.of(&self.entries[start..]);
        self.entries.extend_from_slice(&checksum);
    }

    /// Copies entries of `block` with their existing checksums. Fails if their offsets are damaged.
    #[inline]
    pub fn copy(&mut self, block: Block<'_>, positions: Range<usize>) -> Option<()> {
        let bytes = block.start(positions.start)..block.start(positions.end);
        let shift = self.entries.len().wrapping_sub(bytes.start);
        let first = self.starts.len();
        self.entries.extend_from_slice(block.entries.get(bytes)?);
        self.starts.extend(positions.map(|position| block.start(position).wrapping_add(shift)));
        let starts = &self.starts[first..];
        (starts.is_sorted() && starts.last().is_none_or(|last| *last <= self.entries.len()))
            .then_some(())
    }

    fn start(&self, position: usize) -> usize {
        self.starts.get(position).copied().unwrap_or(self.entries.len())
    }

    fn size(&self, positions: Range<usize>) -> usize {
        positions.len() * OFFSET_BYTES + self.start(positions.end) - self.start(positions.start)
    }

    /// The bytes that all its entries take in blocks.
    pub fn bytes(&self) -> usize {
        self.size(0..self.starts.len())
    }

    /// Whether the entries fit one block with these `fences`, and fill at least a quarter of it.
    pub fn suit_one_block(&self, fences: Fences<'_>) -> bool {
        (BLOCK_BYTES / 4..=BLOCK_BYTES)
            .contains(&(self.bytes() + fences.low.len() + fences.high.len()))
    }

    /// The entry at `position`, if its checksum matches.
    pub fn entry(&self, position: usize, checksum: Checksum) -> Option<Record<'_>> {
        read_entry(self.entries.get(self.start(position)..self.start(position + 1))?, checksum)
    }

    /// The positions at which to end blocks, which together lie within `fences`. The last key before
    /// a cut becomes the fence there. Blocks are of even size unless `full` is set.
    pub fn cuts(&self, fences: Fences<'_>, full: bool) -> Vec<usize> {
        let count = self.starts.len();
        let fence_at = |cut: usize| match cut {
            0 => fences.low,
            _ if cut == count => fences.high,
            _ => read_sized(&mut &self.entries[self.start(cut - 1)..]).unwrap_or_default(),
        };
        let fits = |start: usize, end: usize, spare: usize| {
            let fence_bytes = fence_at(start).len() + fence_at(end).len();
            self.size(start..end) + fence_bytes + spare * (end - start) <= BLOCK_BYTES
        };
        if count == 0 || fits(0, count, 0) {
            return Vec::from_iter((count > 0).then_some(count));
        }
        let total = self.size(0..count) + SPARE_BYTES * count;
        let enough = if full { BLOCK_BYTES } else { total / total.div_ceil(BLOCK_BYTES).max(2) };
        let (mut cuts, mut start) = (Vec::new(), 0);
        while start < count {
            let limit = self.start(start) + enough;
            let most = self.starts[start..].partition_point(|it| *it < limit);
            let mut ends = (start + 2..=start + most).rev();
            start = ends.find(|end| fits(start, *end, SPARE_BYTES)).unwrap_or(start + 1);
            cuts.push(start);
        }
        cuts
    }

    /// Writes all entries to `out` as one block, or nothing if there are none. Returns false if
    /// they do not fit.
    pub fn write_all(&self, out: &mut Vec<u8>) -> bool {
        let fits = u16::try_from(self.entries.len()).is_ok();
        out.clear();
        if fits && !self.starts.is_empty() {
            self.write(0..self.starts.len(), out);
        }
        fits
    }

    /// Appends the entries at `positions` to `out` as one block.
    pub fn write(&self, positions: Range<usize>, out: &mut Vec<u8>) {
        let bytes = self.start(positions.start)..self.start(positions.end);
        out.extend_from_slice(&(positions.len() as u16).to_le_bytes());
        let later = &self.starts[positions.start + 1..positions.end];
        out.extend(later.iter().flat_map(|start| ((start - bytes.start) as u16).to_le_bytes()));
        out.extend_from_slice(&self.entries[bytes]);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn entries_come_back_in_blocks_that_fit_a_page(
            sizes in prop::collection::vec(prop_oneof![40 => 1..300_usize, 1 => 1..70_000_usize], 1..200),
            full: bool,
        ) {
            let (checksum, mut builder, mut bytes) = (Checksum::of_tree("t"), BlockBuilder::default(), Vec::new());
            let entries = Vec::from_iter(sizes.iter().zip(0_u16..).map(|(size, at)| (at.to_be_bytes(), vec![7; *size])));
            entries.iter().for_each(|(key, payload)| builder.push(Record { key, payload }, checksum));
            let mut start = 0;
            for end in builder.cuts(Fences::ALL, full) {
                bytes.clear();
                builder.write(start..end, &mut bytes);
                let block = Block::new(&bytes);
                prop_assert!(block.count() == end - start && (block.count() == 1 || bytes.len() < BLOCK_BYTES));
                for (position, (key, payload)) in entries[start..end].iter().enumerate() {
                    prop_assert_eq!(block.search(key, 0), position);
                    prop_assert_eq!(block.entry(position, checksum), Some(Record { key, payload }));
                    prop_assert_eq!(block.entry(position, Checksum::of_tree("u")), None);
                }
                start = end;
            }
            prop_assert_eq!(start, entries.len());
        }

        #[test]
        fn any_flipped_bit_shows_in_the_fences(low in "[a-m]{0,9}", high in "[n-z]{1,9}", bit: prop::sample::Index) {
            let (fences, checksum) = (Fences { low: low.as_bytes(), high: high.as_bytes() }, Checksum::of_tree("t"));
            let mut bytes = fences.high.to_vec();
            fences.write(checksum, &mut bytes);
            let bit = bit.index(8 * bytes.len());
            bytes.extend(b"block");
            let (key, value) = bytes.split_at(high.len());
            prop_assert_eq!(Fences::read(key, value, checksum), (Some(fences), &b"block"[..]));
            bytes[bit / 8] ^= 1 << (bit % 8);
            let (key, value) = bytes.split_at(high.len());
            prop_assert_eq!(Fences::read(key, value, checksum).0, None);
        }

        #[test]
        fn any_bytes_can_be_searched_and_copied(count in 0..9_u8, mut bytes in prop::collection::vec(0..24_u8, 2..60)) {
            bytes[..2].copy_from_slice(&[count, 0]);
            let (block, mut builder) = (Block::new(&bytes), BlockBuilder::default());
            prop_assert_eq!(block.entry(block.search(b"k", 0), Checksum::of_tree("t")), None);
            if builder.copy(block, 0..block.count()).is_some() {
                builder.write(0..block.count(), &mut Vec::new());
            }
        }
    }
}
