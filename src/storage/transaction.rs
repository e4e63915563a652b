//! A transaction and the trees that it has open.

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::HashMap;
use redb::{ReadTransaction, TableDefinition, TableError, WriteTransaction};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::deferred::{self, Deferred, Values};
use super::tree::{ALL_KEYS, Bytes, Tree, TreeWriter};
use super::{Access, failed, not_ours};
use crate::codec::{FORMAT_VERSION, meta};
use crate::error::{Error, ErrorKind, Result};
use crate::schema::Table;
use crate::spill::{Budget, Record};

type WritableTrees<'t> = Vec<Option<redb::Table<'t, Bytes, Bytes>>>;

self_cell::self_cell! {
    /// Trees borrow from their transaction, and stay open with it from one statement to the next.
    struct Writing {
        owner: WriteTransaction,
        #[covariant]
        dependent: WritableTrees,
    }
}

enum Mode {
    Empty,
    Read(ReadTransaction, Vec<Option<redb::ReadOnlyTable<Bytes, Bytes>>>),
    Write(Writing),
}

/// Stands for a tree that a [`Transaction`] has opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TreeId(usize);

/// The tree that every transaction opens first.
const META: TreeId = TreeId(0);

/// A consistent view of the database, and perhaps changes to it. Dropping it undoes them.
pub struct Transaction {
    mode: Mode,
    ids: HashMap<String, TreeId>,
    /// By tree, one for each that was opened.
    deferred: Vec<Deferred>,
    deferred_memory: usize,
    deferred_values: Values,
    writes: u64,
    /// The last row version, once one was given out here.
    version: Option<u64>,
    /// The table definitions that were decoded, by key.
    pub(super) tables: RefCell<HashMap<String, Arc<Table>>>,
}

fn definition(name: &str) -> TableDefinition<'_, Bytes, Bytes> {
    TableDefinition::new(name)
}

impl Transaction {
    fn new(mode: Mode) -> Self {
        let (ids, deferred, deferred_values, tables) = Default::default();
        Transaction {
            mode,
            ids,
            deferred,
            deferred_memory: 0,
            deferred_values,
            writes: 0,
            version: None,
            tables,
        }
    }

    pub(super) fn empty() -> Self {
        Transaction::new(Mode::Empty)
    }

    pub(super) fn read(inner: ReadTransaction) -> Result<Self> {
        let mut transaction = Transaction::new(Mode::Read(inner, Vec::new()));
        transaction.check_format()?;
        Ok(transaction)
    }

    pub(super) fn write(inner: WriteTransaction) -> Result<Self> {
        let mut transaction = Transaction::new(Mode::Write(Writing::new(inner, |_| Vec::new())));
        if !transaction.check_format()? {
            transaction.set_meta(meta::FORMAT, &FORMAT_VERSION)?;
            transaction.writes = 0;
        }
        Ok(transaction)
    }

    /// Refuses a file that we cannot read. Returns false if it is still blank.
    fn check_format(&mut self) -> Result<bool> {
        self.open(meta::TREE)?;
        match self.meta::<u64>(meta::FORMAT)? {
            Some(FORMAT_VERSION) => Ok(true),
            Some(other) => Err(Error::new(
                ErrorKind::Corrupt,
                format!(
                    "the file has format version {other}, and this nosqlsh reads {FORMAT_VERSION}"
                ),
            )
            .with_hint("open it with a newer nosqlsh")),
            None if self.holds_nothing()? => Ok(false),
            None => Err(not_ours()),
        }
    }

    fn holds_nothing(&self) -> Result<bool> {
        // A file is read before it is opened for writing, so only reading need look for these.
        let has_multimaps = match &self.mode {
            Mode::Read(inner, _) => inner.list_multimap_tables().map_err(failed)?.next().is_some(),
            Mode::Empty | Mode::Write(_) => false,
        };
        Ok(!has_multimaps
            && self.meta_tree().count()? == 0
            && self.tree_names()?.iter().all(|name| name == meta::TREE))
    }

    /// Whether nothing was ever committed to the file.
    pub(super) fn is_blank(&self) -> Result<bool> {
        Ok(self.meta_tree().count()? == 0)
    }

    /// The names of all trees in the file.
    pub fn tree_names(&self) -> Result<Vec<String>> {
        let name = |tree: redb::UntypedTableHandle| redb::TableHandle::name(&tree).to_owned();
        Ok(match &self.mode {
            Mode::Empty => Vec::new(),
            Mode::Read(inner, _) => inner.list_tables().map_err(failed)?.map(name).collect(),
            Mode::Write(writing) => {
                writing.borrow_owner().list_tables().map_err(failed)?.map(name).collect()
            }
        })
    }

    /// What the transaction may do.
    pub fn access(&self) -> Access {
        if matches!(self.mode, Mode::Write(_)) { Access::Write } else { Access::Read }
    }

    /// Counts the changes begun so far.
    pub fn writes(&self) -> u64 {
        self.writes
    }

    /// Opens a tree, unless it is open. One that does not exist is empty.
    pub fn open(&mut self, name: &str) -> Result<TreeId> {
        let id = self.open_for_keys(name)?;
        self.apply_deferred(id, ALL_KEYS).map(|()| id)
    }

    /// As [`open`](Self::open), but only for [`Tree::get`], [`defer`](Self::defer) and the ranges
    /// that [`apply_deferred`](Self::apply_deferred) was given, so that other changes can go on waiting.
    #[inline]
    pub fn open_for_keys(&mut self, name: &str) -> Result<TreeId> {
        if let Some(id) = self.ids.get(name) {
            return Ok(*id);
        }
        match &mut self.mode {
            Mode::Empty => {}
            Mode::Read(inner, trees) => trees.push(match inner.open_table(definition(name)) {
                Err(TableError::TableDoesNotExist(_)) => None,
                opened => Some(opened.map_err(failed)?),
            }),
            Mode::Write(writing) => writing.with_dependent_mut(|inner, trees| {
                inner
                    .open_table(definition(name))
                    .map(|tree| trees.push(Some(tree)))
                    .map_err(failed)
            })?,
        }
        let id = TreeId(self.deferred.len());
        self.deferred.push(Deferred::default());
        self.ids.insert(name.to_owned(), id);
        Ok(id)
    }

    /// A tree to read.
    #[inline]
    pub fn tree(&self, id: TreeId) -> Tree<'_> {
        let tree = match &self.mode {
            Mode::Empty => None,
            Mode::Read(_, trees) => trees.get(id.0).and_then(Option::as_ref).map(Tree::read_only),
            Mode::Write(writing) => {
                writing.borrow_dependent().get(id.0).and_then(Option::as_ref).map(Tree::writable)
            }
        };
        let deferred = self.deferred.get(id.0).filter(|it| it.memory() > 0);
        tree.unwrap_or_default().with_deferred(deferred.map(|it| (it, &self.deferred_values)))
    }

    /// Makes one change, where an empty payload is a removal. It may wait until the tree is needed
    /// whole, or such changes outgrow `budget`.
    #[inline]
    pub fn defer(&mut self, id: TreeId, change: Record<'_>, budget: &Budget) -> Result<()> {
        self.writing()?;
        let (deferred, values) =
            (self.deferred.get_mut(id.0).ok_or_else(not_writable)?, &mut self.deferred_values);
        if self.deferred_memory == 0 {
            values.clear();
        }
        let before = deferred.memory();
        deferred.push(change, values, budget);
        self.deferred_memory += deferred.memory() - before;
        let has_room = deferred::make_room(self.deferred_memory, values, budget);
        if has_room { Ok(()) } else { self.apply_all_deferred() }
    }

    fn apply_all_deferred(&mut self) -> Result<()> {
        (0..self.deferred.len()).try_for_each(|id| self.apply_deferred(TreeId(id), ALL_KEYS))
    }

    /// Makes the changes that wait for the keys of a tree from one up to but not including another.
    #[inline]
    pub fn apply_deferred(&mut self, id: TreeId, (start, end): (&[u8], &[u8])) -> Result<()> {
        if !self.deferred.get(id.0).is_some_and(|deferred| deferred.has_any(start, end)) {
            return Ok(());
        }
        let (writes, mut values) = (self.writes, std::mem::take(&mut self.deferred_values));
        let mut deferred = self.take_deferred(id);
        let applied = self.change(id, |tree| deferred.apply((start, end), &mut values, tree));
        self.deferred_memory += deferred.memory();
        (self.deferred[id.0], self.deferred_values) = (deferred, values);
        // They were counted when they were deferred. Only a failure here is news.
        applied.map(|()| self.writes = writes)
    }

    fn take_deferred(&mut self, id: TreeId) -> Deferred {
        let deferred = self.deferred.get_mut(id.0).map(std::mem::take).unwrap_or_default();
        self.deferred_memory -= deferred.memory();
        deferred
    }

    /// Changes a tree.
    #[inline]
    pub fn change<T>(
        &mut self,
        id: TreeId,
        change: impl FnOnce(&mut TreeWriter<'_, '_>) -> Result<T>,
    ) -> Result<T> {
        self.apply_deferred(id, ALL_KEYS)?;
        self.writing()?.with_dependent_mut(|_, trees| {
            let tree = trees.get_mut(id.0).and_then(Option::as_mut).ok_or_else(not_writable)?;
            change(&mut TreeWriter(tree))
        })
    }

    /// Deletes a tree with all that it holds.
    pub fn delete_tree(&mut self, name: &str) -> Result<()> {
        let id = self.ids.remove(name);
        drop(id.map(|id| self.take_deferred(id)));
        self.writing()?.with_dependent_mut(|inner, trees| {
            drop(id.and_then(|id| trees.get_mut(id.0)?.take()));
            inner.delete_table(definition(name)).map(drop).map_err(failed)
        })
    }

    #[inline]
    fn writing(&mut self) -> Result<&mut Writing> {
        let Mode::Write(writing) = &mut self.mode else { return Err(not_writable()) };
        self.writes += 1;
        Ok(writing)
    }

    /// The tree that [`meta`] describes.
    pub(super) fn meta_tree(&self) -> Tree<'_> {
        self.tree(META)
    }

    /// A record of the [`meta`] tree.
    pub(super) fn meta<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        self.meta_tree().get(key.as_bytes())?.map(|found| meta::decode(found.bytes())).transpose()
    }

    pub(super) fn set_meta(&mut self, key: &str, record: &impl Serialize) -> Result<()> {
        let bytes = meta::encode(record)?;
        self.change(META, |tree| tree.insert(key.as_bytes(), &bytes).map(drop))
    }

    /// As [`set_meta`](Self::set_meta), for a record that no scan reads.
    pub(super) fn defer_meta(
        &mut self,
        key: &str,
        record: &impl Serialize,
        budget: &Budget,
    ) -> Result<()> {
        self.defer(META, Record { key: key.as_bytes(), payload: &meta::encode(record)? }, budget)
    }

    pub(super) fn remove_meta(&mut self, key: &str) -> Result<()> {
        self.change(META, |tree| tree.remove(key.as_bytes()))
    }

    /// The last row version that was given out.
    pub fn last_version(&self) -> Result<u64> {
        self.version.map_or_else(|| Ok(self.meta(meta::VERSION)?.unwrap_or(0)), Ok)
    }

    /// A row version that this database has never given out.
    pub fn next_version(&mut self) -> Result<u64> {
        let last = self.last_version()?;
        Ok(*self.version.insert(last.saturating_add(1)))
    }

    /// Ends the transaction. When it returns, the changes are on disk.
    pub fn commit(mut self) -> Result<()> {
        if self.writes == 0 {
            return Ok(());
        }
        self.apply_all_deferred()?;
        if let Some(version) = self.version {
            self.set_meta(meta::VERSION, &version)?;
        }
        match self.mode {
            Mode::Write(writing) => writing.into_owner().commit().map_err(failed),
            Mode::Empty | Mode::Read(..) => Ok(()),
        }
    }
}

fn not_writable() -> Error {
    Error::new(ErrorKind::Io, "the database is not open for writing")
}
