//! Stepping through the entries of a tree.
//!
//! Every entry that is read is verified against its checksum. That alone would miss an entry whose
//! key, or whose parent page, is damaged. So a search that misses its key also verifies the entries
//! on both sides of the gap, and a scan checks that its blocks are in order.

use std::ops::Range;
use std::rc::Rc;

use redb::AccessGuard;

use super::key_type::RedbBytes;
use super::tree::TreeState;
use crate::codec::Block;
use crate::error::Result;
use crate::spill::{Record, compare_keys};

type RedbCursor<'t> = redb::Cursor<'t, RedbBytes, RedbBytes>;
type Guards<'t> = (AccessGuard<'t, RedbBytes>, AccessGuard<'t, RedbBytes>);

/// A block that keeps its page pinned in memory.
pub(super) struct PinnedBlock<'t> {
    place: BlockHolder<'t>,
    tree: &'t TreeState,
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
            Ok(step()?.map(|(separator, bytes)| {
                let (_, stored) = (separator.value(), bytes.value());
                let count = if tree.is_plain { 1 } else { Block::new(stored).count() };
                Rc::new(PinnedBlock { place: BlockHolder::Page((separator, bytes)), tree, count })
            }))
        })
    }

    #[inline]
    pub fn separator(&self) -> &[u8] {
        match &self.place {
            BlockHolder::Page((separator, _)) => separator.value(),
            BlockHolder::Window(_) => &[],
        }
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        match &self.place {
            BlockHolder::Page((_, bytes)) => bytes.value(),
            BlockHolder::Window(bytes) => bytes,
        }
    }

    #[inline(always)]
    fn entry(&self, position: usize) -> Result<Record<'_>> {
        if self.tree.is_plain {
            return Ok(Record { key: self.separator(), payload: self.bytes() });
        }
        let entry = Block::new(self.bytes()).entry(position, self.tree.checksum);
        entry.ok_or_else(|| self.tree.bad_entry())
    }

    #[inline]
    fn search(&self, key: &[u8], low: usize) -> usize {
        match self.tree.is_plain {
            true => low.max(usize::from(self.separator() < key)),
            false => Block::new(self.bytes()).search(key, low),
        }
    }

    /// Turns `record`, one of its entries, into an entry that keeps the page pinned.
    #[inline]
    fn pin(self: &Rc<Self>, Record { key, payload }: Record<'_>) -> PinnedEntry<'t> {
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
            true => self.block.separator(),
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
    pub(super) limit: Option<&'t [u8]>,
}

impl<'t> Scan<'t> {
    /// A scan from just before `key`, where `cursor` must be positioned.
    #[inline]
    pub(super) fn new(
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
        let block = (!bytes.is_empty())
            .then(|| Rc::new(PinnedBlock { place: BlockHolder::Window(bytes), tree, count }));
        Scan { block, position: if backwards { count } else { 0 }, backwards, ..Scan::default() }
    }

    /// Verifies that the scan is positioned just before `key`. Returns the entry with that key, if
    /// any.
    #[inline]
    pub(super) fn verify_place(&mut self, key: &[u8]) -> Result<Option<PinnedEntry<'t>>> {
        if self.block.as_ref().is_some_and(|block| block.count == self.position) {
            self.next_block()?;
        }
        let Some((cursor, tree)) = &mut self.cursor else { return Ok(None) };
        let mut is_in_order = true;
        if let Some(block) = &self.block {
            let next = block.entry(self.position)?;
            match compare_keys(next.key, key) {
                order if order.is_eq() => return Ok(Some(block.pin(next))),
                order => is_in_order = order.is_gt(),
            }
        }
        let earlier;
        let (block, position) = match &self.block {
            Some(block) if self.position > 0 => (Some(block), self.position),
            _ => {
                earlier = PinnedBlock::read(tree, || cursor.peek_prev())?;
                (earlier.as_ref(), earlier.as_ref().map_or(0, |block| block.count))
            }
        };
        if let Some(block) = block {
            is_in_order &= compare_keys(block.entry(position - 1)?.key, key).is_lt();
        }
        if is_in_order { Ok(None) } else { Err(tree.damage("entries are out of order")) }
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
        check_order(std::mem::replace(&mut self.block, next).as_deref(), self.block.as_deref())
    }

    /// Moves to the end of the block before, if there is one.
    fn previous_block(&mut self) -> Result<()> {
        let Some((cursor, tree)) = &mut self.cursor else { return Ok(()) };
        let Some(previous) = PinnedBlock::read(tree, || cursor.prev())? else { return Ok(()) };
        self.position = previous.count;
        let later = self.block.replace(previous);
        check_order(self.block.as_deref(), later.as_deref())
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

/// Fails if the valid entries on either side of a block boundary are out of order.
fn check_order(earlier: Option<&PinnedBlock<'_>>, later: Option<&PinnedBlock<'_>>) -> Result<()> {
    let Some((earlier, later)) = earlier.zip(later) else { return Ok(()) };
    match (earlier.entry(earlier.count - 1), later.entry(0)) {
        (Ok(last), Ok(first)) if last.key >= first.key => {
            Err(later.tree.damage("entries are out of order"))
        }
        _ => Ok(()),
    }
}

impl<'t> Iterator for Scan<'t> {
    type Item = Result<PinnedEntry<'t>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.step().map(|found| found.map(|(block, entry)| block.pin(entry))).transpose()
    }
}
