//! Stepping through the entries of a tree.
//!
//! Every entry that is read is verified against its checksum. That alone would miss an entry whose
//! key, or whose parent page, is damaged. So a search also verifies the block's [`Fences`] and, if
//! it misses, the entries on both sides of the gap. A scan verifies that each block adjoins the one
//! before.

use std::ops::Range;
use std::rc::Rc;

use redb::AccessGuard;

use super::key_type::RedbBytes;
use super::tree::TreeState;
use crate::codec::{Block, Fences};
use crate::error::Result;
use crate::spill::{Record, compare_keys};

pub(super) type RedbCursor<'t> = redb::Cursor<'t, RedbBytes, RedbBytes>;
type Guards<'t> = (AccessGuard<'t, RedbBytes>, AccessGuard<'t, RedbBytes>);

/// A block that keeps its page pinned in memory.
pub(super) struct PinnedBlock<'t> {
    holder: BlockHolder<'t>,
    tree: &'t TreeState,
    /// The size of the header, which ends with the low fence.
    header_size: usize,
    /// The size of the low fence; `None` if the fences are damaged.
    low_size: Option<usize>,
    count: usize,
}

enum BlockHolder<'t> {
    Page(Guards<'t>),
    Window(&'t [u8]),
}

impl<'t> PinnedBlock<'t> {
    /// The block that `step` finds. Its bytes are touched here, where a panic is caught.
    #[inline]
    pub fn read(
        tree: &'t TreeState,
        step: impl FnOnce() -> Result<Option<Guards<'t>>, redb::StorageError>,
    ) -> Result<Option<Rc<Self>>> {
        tree.call_redb(|| {
            Ok(step()?.map(|guards| {
                let (high, stored) = (guards.0.value(), guards.1.value());
                let (header_size, low_size, count) = if tree.is_plain {
                    (0, Some(0), 1)
                } else {
                    let (fences, block) = Fences::read(high, stored, tree.checksum);
                    let low_size = fences.map(|fences| fences.low.len());
                    (stored.len() - block.len(), low_size, Block::new(block).count())
                };
                let holder = BlockHolder::Page(guards);
                Rc::new(PinnedBlock { holder, tree, header_size, low_size, count })
            }))
        })
    }

    /// The block that `key` belongs in, where `cursor` is positioned. Only an empty tree has none.
    #[inline]
    pub fn find(
        tree: &'t TreeState,
        cursor: &mut RedbCursor<'t>,
        key: &[u8],
    ) -> Result<Option<Rc<Self>>> {
        let block = PinnedBlock::read(tree, || cursor.peek_next())?;
        match &block {
            Some(block) if block.fences()?.contain(key) => {}
            Some(_) => return Err(tree.misplaced_block()),
            None => {
                let last = PinnedBlock::read(tree, || cursor.peek_prev())?;
                check_adjacent(tree, last.as_deref(), None)?;
            }
        }
        Ok(block)
    }

    /// Its key and value in redb.
    #[inline(always)]
    pub fn stored(&self) -> (&[u8], &[u8]) {
        match &self.holder {
            BlockHolder::Page((high, value)) => (high.value(), value.value()),
            BlockHolder::Window(bytes) => (&[], bytes),
        }
    }

    #[inline]
    pub fn fences(&self) -> Result<Fences<'_>> {
        let size = self.low_size.ok_or_else(|| self.tree.damage("a block fails its checksum"))?;
        let (high, value) = self.stored();
        Ok(Fences { low: &value[self.header_size - size..self.header_size], high })
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        let value = match &self.holder {
            BlockHolder::Page((_, value)) => value.value(),
            BlockHolder::Window(bytes) => bytes,
        };
        value.get(self.header_size..).unwrap_or_default()
    }

    #[inline(always)]
    fn entry(&self, position: usize) -> Result<Record<'_>> {
        if self.tree.is_plain {
            return Ok(Record { key: self.stored().0, payload: self.bytes() });
        }
        let entry = Block::new(self.bytes()).entry(position, self.tree.checksum);
        entry.ok_or_else(|| self.tree.bad_entry())
    }

    #[inline]
    fn search(&self, key: &[u8], low: usize) -> usize {
        match self.tree.is_plain {
            true => low.max(usize::from(self.stored().0 < key)),
            false => Block::new(self.bytes()).search(key, low),
        }
    }

    /// The position of the first entry from `key` on, and that entry if it has this key.
    #[inline]
    pub fn locate(&self, key: &[u8]) -> Result<(usize, Option<Record<'_>>)> {
        let position = self.search(key, 0);
        let next = (position < self.count).then(|| self.entry(position)).transpose()?;
        let found = next.filter(|next| compare_keys(next.key, key).is_eq());
        if found.is_none() && position > 0 {
            self.entry(position - 1)?;
        }
        Ok((position, found))
    }

    /// Turns `record`, one of its entries, into an entry that keeps the page pinned.
    #[inline]
    pub fn pin(self: &Rc<Self>, Record { key, payload }: Record<'_>) -> PinnedEntry<'t> {
        let start = payload.as_ptr().addr() - self.bytes().as_ptr().addr();
        PinnedEntry {
            block: Rc::clone(self),
            key_size: key.len(),
            value: start..start + payload.len(),
        }
    }
}

/// A key and its value, borrowed from their pinned page.
pub struct PinnedEntry<'t> {
    block: Rc<PinnedBlock<'t>>,
    key_size: usize,
    value: Range<usize>,
}

impl PinnedEntry<'_> {
    /// The key.
    #[inline]
    pub fn key(&self) -> &[u8] {
        match self.block.tree.is_plain {
            true => self.block.stored().0,
            false => &self.block.bytes()[self.value.start - self.key_size..self.value.start],
        }
    }

    /// The value.
    #[inline]
    pub fn value(&self) -> &[u8] {
        &self.block.bytes()[self.value.clone()]
    }
}

/// The entries of a range, in one direction.
#[derive(Default)]
pub struct Scan<'t> {
    /// Positioned just before `block`.
    cursor: Option<(RedbCursor<'t>, &'t TreeState)>,
    /// `None` after the last.
    block: Option<Rc<PinnedBlock<'t>>>,
    /// The number of the block's entries that precede the scan's position.
    position: usize,
    backwards: bool,
    /// The key at which the scan stops.
    limit: Option<&'t [u8]>,
}

impl<'t> Scan<'t> {
    /// A scan from just before `key`, where `cursor` must be positioned, to `limit`.
    #[inline]
    pub(super) fn new(
        mut cursor: RedbCursor<'t>,
        tree: &'t TreeState,
        key: &[u8],
        backwards: bool,
        limit: Option<&'t [u8]>,
    ) -> Result<Self> {
        let block = PinnedBlock::find(tree, &mut cursor, key)?;
        let position = block.as_ref().map_or(Ok((0, None)), |block| block.locate(key))?.0;
        Ok(Scan { cursor: Some((cursor, tree)), block, position, backwards, limit })
    }

    /// As [`new`](Self::new), without a limit, and without verifying the starting position.
    pub(super) fn unverified(
        mut cursor: RedbCursor<'t>,
        tree: &'t TreeState,
        key: &[u8],
        backwards: bool,
    ) -> Result<Self> {
        let block = PinnedBlock::read(tree, || cursor.peek_next())?;
        let position = block.as_ref().map_or(0, |block| block.search(key, 0));
        Ok(Scan { cursor: Some((cursor, tree)), block, position, backwards, limit: None })
    }

    /// A scan of all of the tree's window.
    #[inline]
    pub(super) fn of_window(tree: &'t TreeState, backwards: bool) -> Self {
        let (bytes, count) = (tree.window.block.as_slice(), Block::new(&tree.window.block).count());
        let holder = BlockHolder::Window(bytes);
        let block = (!bytes.is_empty())
            .then(|| Rc::new(PinnedBlock { holder, tree, header_size: 0, low_size: None, count }));
        Scan { block, position: if backwards { count } else { 0 }, backwards, ..Scan::default() }
    }

    /// Moves forwards to just before `key`, if that is within the current block. `key` must not be
    /// behind the scan.
    #[inline]
    pub(super) fn skip_within_block(&mut self, key: &[u8]) -> Result<bool> {
        let Some(block) = &self.block else { return Ok(true) };
        let position = block.search(key, self.position);
        if position > self.position && position < block.count {
            // The entry after the gap is verified when it is read.
            block.entry(position - 1)?;
        }
        let is_within = position < block.count;
        self.position = if is_within { position } else { self.position };
        Ok(is_within)
    }

    /// Moves to the start of the next block.
    fn next_block(&mut self) -> Result<()> {
        let Some((cursor, tree)) = &mut self.cursor else {
            self.block = None;
            return Ok(());
        };
        let next = PinnedBlock::read(tree, || cursor.next().and_then(|_| cursor.peek_next()))?;
        self.position = 0;
        let earlier = std::mem::replace(&mut self.block, next);
        check_adjacent(tree, earlier.as_deref(), self.block.as_deref())
    }

    /// Moves to the end of the block before, if there is one.
    fn previous_block(&mut self) -> Result<()> {
        let Some((cursor, tree)) = &mut self.cursor else { return Ok(()) };
        let Some(previous) = PinnedBlock::read(tree, || cursor.prev())? else {
            return check_adjacent(tree, None, self.block.as_deref());
        };
        self.position = previous.count;
        let later = self.block.replace(previous);
        check_adjacent(tree, self.block.as_deref(), later.as_deref())
    }

    /// Steps over the next entry of the range, and returns it with its block.
    #[inline(always)]
    fn step(&mut self) -> Result<Option<(&Rc<PinnedBlock<'t>>, Record<'_>)>> {
        if self.backwards && self.position == 0 {
            self.previous_block()?;
        } else if !self.backwards && self.block.as_ref().is_some_and(|it| it.count == self.position)
        {
            self.next_block()?;
        }
        let Some(block) = &self.block else { return Ok(None) };
        let position =
            if self.backwards { self.position.checked_sub(1) } else { Some(self.position) };
        let Some(position) = position else { return Ok(None) };
        self.position = position + usize::from(!self.backwards);
        let entry = block.entry(position)?;
        let is_inside =
            self.limit.is_none_or(|it| compare_keys(entry.key, it).is_lt() != self.backwards);
        Ok(is_inside.then_some((block, entry)))
    }

    /// Gives the next entry to `visit`, if there is one, which is faster than [`next`](Self::next).
    #[inline(always)]
    pub fn visit_next<T>(&mut self, visit: impl FnOnce(Record<'_>) -> T) -> Result<Option<T>> {
        Ok(self.step()?.map(|(_, entry)| visit(entry)))
    }
}

/// Fails if a block is missing between these two. `None` is an end of the tree.
fn check_adjacent(
    tree: &TreeState,
    earlier: Option<&PinnedBlock<'_>>,
    later: Option<&PinnedBlock<'_>>,
) -> Result<()> {
    let is_adjacent = match (earlier, later) {
        _ if tree.is_plain => true,
        (None, None) => tree.count.is_none_or(|count| count == 0),
        (None, Some(first)) => first.fences()?.low == Fences::ALL.low,
        (Some(last), None) => last.fences()?.high == Fences::ALL.high,
        (Some(earlier), Some(later)) => earlier.fences()?.high == later.fences()?.low,
    };
    if is_adjacent { Ok(()) } else { Err(tree.misplaced_block()) }
}

impl<'t> Iterator for Scan<'t> {
    type Item = Result<PinnedEntry<'t>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.step().map(|found| found.map(|(block, entry)| block.pin(entry))).transpose()
    }
}
