//! A transaction and the trees that it has open.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use foldhash::HashMap;
use redb::{ReadTransaction, TableDefinition, TableError, WriteTransaction};

use super::deferred::{self, Deferred, DeferredValues};
use super::disk::Disk;
use super::format::FORMAT_TABLE;
use super::key_type::RedbBytes;
use super::panics::catch_panic;
use super::savepoint::Savepoint;
use super::store::Lease;
use super::tree::{ALL_KEYS, RedbTree, Tree, TreeState};
use super::tree_writer::{TreeWriter, WriteBuffers};
use super::window::WindowState;
use super::{AccessMode, AccessPattern, FormatVersion, Wait, damaged, failed};
use crate::cancel::Canceller;
use crate::codec::meta;
use crate::error::{Error, ErrorKind, Result};
use crate::schema::{Table, TableName};
use crate::spill::{Budget, Record};

type WritableTrees<'t> = Vec<Option<redb::Table<'t, RedbBytes, RedbBytes>>>;

self_cell::self_cell! {
    /// Trees borrow from their transaction, and stay open with it from one statement to the next.
    struct OpenWriteTransaction {
        owner: WriteTransaction,
        #[covariant]
        dependent: WritableTrees,
    }
}

/// The redb transaction and its trees, indexed by [`TreeId`]. `None` is a tree that does not exist.
#[derive(Default)]
enum RedbTransaction {
    #[default]
    Empty,
    Read(ReadTransaction, Vec<Option<redb::ReadOnlyTable<RedbBytes, RedbBytes>>>),
    Write(OpenWriteTransaction),
}

/// Identifies a tree that a [`StorageTransaction`] has opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TreeId(pub(super) usize);

/// The tree that every transaction opens first.
pub(super) const META: TreeId = TreeId(0);

/// A consistent view of the database, and perhaps changes to it. Dropping it undoes them.
pub struct StorageTransaction {
    inner: RedbTransaction,
    /// The format that the file had when it began.
    format: FormatVersion,
    pub(super) ids: HashMap<String, TreeId>,
    pub(super) trees: Vec<TreeState>,
    deferred_memory: usize,
    deferred_values: DeferredValues,
    /// The innermost comes last.
    pub(super) savepoints: Vec<Savepoint>,
    pub(super) buffers: WriteBuffers,
    writes: u64,
    /// Why deferred changes were lost, after which it must not be committed.
    failure: Option<Error>,
    /// The last row version, once this transaction has allocated one.
    version: Option<u64>,
    /// The last committed row version, read on first use.
    pub(super) base_version: Option<u64>,
    pub(super) schema_version: u64,
    /// The table definitions that were decoded, by key.
    pub(super) tables: RefCell<HashMap<String, Arc<Table>>>,
    /// Upper bounds on tables' earliest expiries. Cleared when the catalog changes.
    pub(super) expiries: HashMap<TableName, u32>,
    lease: Lease,
}

pub(super) fn definition(name: &str) -> TableDefinition<'_, RedbBytes, RedbBytes> {
    TableDefinition::new(name)
}

impl StorageTransaction {
    fn new(inner: RedbTransaction, format: FormatVersion, lease: Lease) -> Result<Self> {
        let (ids, trees, deferred_values, savepoints, buffers, tables) = Default::default();
        let mut transaction = StorageTransaction {
            inner,
            format,
            ids,
            trees,
            deferred_memory: 0,
            deferred_values,
            savepoints,
            buffers,
            writes: 0,
            failure: None,
            version: None,
            base_version: None,
            schema_version: 0,
            tables,
            expiries: HashMap::default(),
            lease,
        };
        transaction.open_for_keys(meta::TREE)?;
        let recorded = match format {
            FormatVersion::Blank => Some(0),
            FormatVersion::Version1 => None,
            FormatVersion::Current => match transaction.meta(meta::SCHEMA) {
                Err(error) if error.kind() == ErrorKind::Corrupt => None,
                // Every commit writes it. Going on would show an empty database.
                read => Some(read?.ok_or_else(|| damaged("its catalog is missing"))?),
            },
        };
        // If the record is damaged, no cached plan outlives the transaction.
        transaction.schema_version =
            recorded.unwrap_or_else(|| uuid::Uuid::new_v4().as_u64_pair().1);
        let (cached_version, tables) = std::mem::take(&mut transaction.lease.handle.tables);
        if cached_version == transaction.schema_version {
            transaction.tables = tables.into();
        }
        Ok(transaction)
    }

    pub(super) fn read(snapshot: Option<ReadTransaction>, lease: Lease) -> Result<Self> {
        let format = snapshot.as_ref().map_or(Ok(FormatVersion::Blank), FormatVersion::of)?;
        StorageTransaction::new(
            snapshot.map_or(RedbTransaction::Empty, |it| RedbTransaction::Read(it, Vec::new())),
            format,
            lease,
        )
    }

    /// Begins a write. A blank or old file is upgraded to the current format as its first change.
    pub(super) fn write(
        mut inner: WriteTransaction,
        lease: Lease,
        canceller: &Canceller,
    ) -> Result<Self> {
        inner.set_quick_repair(lease.handle.file.is_some());
        // Nobody else can commit now, so this is what the transaction starts from.
        let snapshot = lease.handle.begin_read()?.ok_or_else(not_writable)?;
        let format = FormatVersion::of(&snapshot)?;
        if format != FormatVersion::Current {
            if lease.handle.is_shared && lease.handle.file.is_some() {
                return Err(damaged("its format version has changed while it was open"));
            }
            FormatVersion::record_current(&inner)?;
        }
        drop(snapshot);
        let mut transaction = StorageTransaction::new(
            RedbTransaction::Write(OpenWriteTransaction::new(inner, |_| Vec::new())),
            format,
            lease,
        )?;
        transaction.writes = u64::from(format != FormatVersion::Current);
        if format == FormatVersion::Version1 {
            transaction.rewrite(canceller)?;
        }
        Ok(transaction)
    }

    /// Rewrites the committed contents of all trees, in the current format and in full blocks.
    pub(super) fn rewrite(&mut self, canceller: &Canceller) -> Result<()> {
        let mut old =
            StorageTransaction::read(self.lease.handle.begin_read()?, self.lease.without_handle())?;
        self.clear()?;
        old.copy_to(self, canceller)
    }

    /// The format that the file had when the transaction began. A write makes it the current one.
    pub fn format(&self) -> FormatVersion {
        self.format
    }

    /// Whether it blocks other processes: a writer blocks readers, and a reader blocks writers.
    /// This happens in a file that is not of the current format, or that needs recovery on a
    /// read-only disk.
    pub fn locks_file(&self) -> bool {
        self.lease.handle.file.is_some() && !self.lease.handle.is_shared
    }

    /// Differs between any two schemas.
    #[inline]
    pub fn schema_version(&self) -> u64 {
        self.schema_version
    }

    /// A second snapshot of the same commit, with its own page cache. `None` if this transaction
    /// has written, if it locks the file, or if there is a newer commit.
    pub fn clone_snapshot(&self, pattern: AccessPattern) -> Result<Option<StorageTransaction>> {
        if self.writes > 0 || self.locks_file() {
            return Ok(None);
        }
        let wait = Wait { timeout: Duration::ZERO, canceller: Canceller::default() };
        let Ok(twin) = self.lease.store.begin_read(pattern, &wait) else { return Ok(None) };
        let is_same = twin.meta::<u64>(meta::VERSION)? == self.meta(meta::VERSION)?
            && twin.schema_version == self.schema_version;
        Ok(is_same.then_some(twin))
    }

    /// The error that has made the transaction unusable, if any.
    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref().or(self.lease.failure())
    }

    /// Makes the next transaction reopen the file, as it must after a panic in redb.
    pub fn discard_handle(&mut self) {
        self.lease.handle.is_shared = false;
    }

    /// Lets a snapshot continue past pages that are missing from the file.
    pub fn expect_damage(&mut self) {
        if self.access() == AccessMode::Read {
            self.lease.handle.disk().into_iter().for_each(Disk::pad_with_zeros);
            self.discard_handle();
        }
    }

    /// The names of all trees in the file but the catalog.
    pub fn tree_names(&self) -> Result<Vec<String>> {
        let name = |tree: redb::UntypedTableHandle| redb::TableHandle::name(&tree).to_owned();
        let mut names: Vec<_> = catch_panic(|| {
            Ok(match &self.inner {
                RedbTransaction::Empty => Vec::new(),
                RedbTransaction::Read(inner, _) => {
                    inner.list_tables().map_err(failed)?.map(name).collect()
                }
                RedbTransaction::Write(writing) => {
                    writing.borrow_owner().list_tables().map_err(failed)?.map(name).collect()
                }
            })
        })?;
        names.retain(|name| name != FORMAT_TABLE && name != meta::TREE);
        Ok(names)
    }

    /// What the transaction may do.
    #[inline]
    pub fn access(&self) -> AccessMode {
        if matches!(self.inner, RedbTransaction::Write(_)) {
            AccessMode::Write
        } else {
            AccessMode::Read
        }
    }

    /// Counts the changes begun so far.
    #[inline]
    pub fn writes(&self) -> u64 {
        self.writes
    }

    /// Opens a tree, unless it is open. One that does not exist is empty.
    pub fn open(&mut self, name: &str) -> Result<TreeId> {
        let id = self.open_for_keys(name)?;
        self.apply_deferred(id, ALL_KEYS).map(|()| id)
    }

    /// As [`open`](Self::open), but leaves deferred changes unapplied. Use the tree only for
    /// [`Tree::get`], [`defer`](Self::defer) and ranges passed to
    /// [`apply_deferred`](Self::apply_deferred).
    #[inline]
    pub fn open_for_keys(&mut self, name: &str) -> Result<TreeId> {
        match self.ids.get(name) {
            Some(id) if self.trees[id.0].is_checked => Ok(*id),
            _ => self.open_and_check(name),
        }
    }

    /// Opens a tree and compares its block count with the catalog's, as our checksums do not cover
    /// redb's record of the tree.
    fn open_and_check(&mut self, name: &str) -> Result<TreeId> {
        let id = self.open_unchecked(name)?;
        if id != META && self.trees[id.0].count.is_none() {
            let blocks = self.tree(id).count_blocks()?;
            let recorded = if self.trees[id.0].is_plain {
                (blocks, blocks)
            } else {
                self.recorded_size(name)?
            };
            if blocks != recorded.1 {
                return Err(self.trees[id.0]
                    .damage(&format!("{blocks} blocks were found of {}", recorded.1)));
            }
            self.trees[id.0].count = Some(recorded.0);
        }
        self.trees[id.0].is_checked = true;
        Ok(id)
    }

    /// How many entries and blocks the last commit left in a tree.
    pub fn recorded_size(&self, name: &str) -> Result<(u64, u64)> {
        Ok(self.meta(&[meta::COUNT, name].concat())?.unwrap_or_default())
    }

    /// As [`open_for_keys`](Self::open_for_keys), even if the tree has lost entries.
    pub fn open_unchecked(&mut self, name: &str) -> Result<TreeId> {
        let id = self.id_of(name);
        catch_panic(|| match &mut self.inner {
            RedbTransaction::Empty => Ok(()),
            RedbTransaction::Read(inner, trees) => {
                trees.resize_with(self.trees.len(), || None);
                let is_old_catalog = id == META && self.format == FormatVersion::Version1;
                match inner.open_table(definition(if is_old_catalog { FORMAT_TABLE } else { name }))
                {
                    Err(TableError::TableDoesNotExist(_)) => {}
                    opened => trees[id.0] = Some(opened.map_err(failed)?),
                }
                Ok(())
            }
            RedbTransaction::Write(writing) => writing.with_dependent_mut(|inner, trees| {
                trees.resize_with(self.trees.len(), || None);
                if trees[id.0].is_none() {
                    trees[id.0] = Some(inner.open_table(definition(name)).map_err(failed)?);
                }
                Ok(())
            }),
        })?;
        Ok(id)
    }

    fn id_of(&mut self, name: &str) -> TreeId {
        let is_plain = self.format == FormatVersion::Version1 && self.access() == AccessMode::Read;
        *self.ids.entry(name.to_owned()).or_insert_with(|| {
            self.trees.push(TreeState::new(name, is_plain));
            TreeId(self.trees.len() - 1)
        })
    }

    /// A tree to read.
    #[inline]
    pub fn tree(&self, id: TreeId) -> Tree<'_> {
        let redb = match &self.inner {
            RedbTransaction::Empty => None,
            RedbTransaction::Read(_, trees) => {
                trees.get(id.0).and_then(Option::as_ref).map(RedbTree::ReadOnly)
            }
            RedbTransaction::Write(writing) => writing
                .borrow_dependent()
                .get(id.0)
                .and_then(Option::as_ref)
                .map(RedbTree::Writable),
        };
        Tree { redb, state: &self.trees[id.0], deferred_values: &self.deferred_values }
    }

    /// Buffers one change; an empty payload is a removal. It is applied at the latest when the
    /// whole tree is needed, or when the buffer outgrows `budget`.
    #[inline]
    pub fn defer(&mut self, id: TreeId, change: Record<'_>, budget: &Budget) -> Result<()> {
        if self.access() != AccessMode::Write {
            return Err(not_writable());
        }
        self.writes += 1;
        self.trees[id.0].window.state = WindowState::Unused;
        let (deferred, values) = (&mut self.trees[id.0].deferred, &mut self.deferred_values);
        if self.deferred_memory == 0 {
            values.clear();
        }
        let before = deferred.memory();
        deferred.push(change, values, budget);
        self.deferred_memory += deferred.memory() - before;
        let has_room = deferred::make_room(self.deferred_memory, values, budget);
        if has_room { Ok(()) } else { self.apply_all_deferred() }
    }

    pub(super) fn apply_all_deferred(&mut self) -> Result<()> {
        (0..self.trees.len()).try_for_each(|id| self.apply_deferred(TreeId(id), ALL_KEYS))
    }

    /// Applies a tree's deferred changes in `start..end`.
    #[inline]
    pub fn apply_deferred(&mut self, id: TreeId, (start, end): (&[u8], &[u8])) -> Result<()> {
        if !self.trees[id.0].deferred.has_any(start, end) {
            return Ok(());
        }
        let (writes, mut values) = (self.writes, std::mem::take(&mut self.deferred_values));
        let mut deferred = self.take_deferred(id);
        let applied = self.change(id, |tree| deferred.apply((start, end), &mut values, tree));
        self.deferred_memory += deferred.memory();
        (self.trees[id.0].deferred, self.deferred_values) = (deferred, values);
        // The changes were counted when deferred, so count this only if it fails.
        applied
            .map(|()| self.writes = writes)
            .inspect_err(|error| self.failure = Some(error.clone()))
    }

    pub(super) fn take_deferred(&mut self, id: TreeId) -> Deferred {
        self.trees[id.0].window.state = WindowState::Unused;
        let deferred = std::mem::take(&mut self.trees[id.0].deferred);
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
        self.change_stored(id, change)
    }

    /// Sets the value at `key` at once, or removes the entry if `value` is empty.
    pub(super) fn set(&mut self, id: TreeId, key: &[u8], value: &[u8]) -> Result<()> {
        self.apply_deferred(id, (key, &[key, &[0]].concat()))?;
        let change = [Record { key, payload: value }];
        self.change_stored(id, |tree| tree.apply(change.into_iter(), |_| Ok(())))
    }

    /// Changes a tree, and leaves its deferred changes for later.
    #[inline]
    fn change_stored<T>(
        &mut self,
        id: TreeId,
        change: impl FnOnce(&mut TreeWriter<'_, '_>) -> Result<T>,
    ) -> Result<T> {
        self.note_change(id);
        let RedbTransaction::Write(writing) = &mut self.inner else { return Err(not_writable()) };
        self.writes += 1;
        let (state, buffers, savepoints) =
            (&mut self.trees[id.0], &mut self.buffers, &mut self.savepoints);
        writing.with_dependent_mut(|_, trees| {
            let redb = trees.get_mut(id.0).and_then(Option::as_mut).ok_or_else(not_writable)?;
            change(&mut TreeWriter { redb, id, state, buffers, savepoints })
        })
    }

    /// Deletes a tree with all that it holds.
    pub fn delete_tree(&mut self, name: &str) -> Result<()> {
        let id = self.id_of(name);
        drop(self.take_deferred(id));
        self.writes += 1;
        if !self.savepoints.is_empty() {
            self.open_unchecked(name)?;
            // This adds each block to the undo log.
            self.change(id, |tree| tree.remove_between(&[], &[u8::MAX; 2]))?;
        }
        self.note_change(id);
        let state = &mut self.trees[id.0];
        (state.is_checked, state.count) = (false, (id != META).then_some(0));
        let RedbTransaction::Write(writing) = &mut self.inner else { return Err(not_writable()) };
        catch_panic(|| {
            writing.with_dependent_mut(|inner, trees| {
                drop(trees.get_mut(id.0).and_then(Option::take));
                inner.delete_table(definition(name)).map(drop).map_err(failed)
            })
        })
    }

    /// The last row version that was allocated. Every commit raises it.
    pub fn last_version(&self) -> Result<u64> {
        self.version.map_or_else(|| Ok(self.meta(meta::VERSION)?.unwrap_or(0)), Ok)
    }

    /// Allocates a new row version.
    pub fn next_version(&mut self) -> Result<u64> {
        let last = self.last_version()?;
        Ok(*self.version.insert(last.saturating_add(1)))
    }

    /// What [`last_version`](Self::last_version) will be once it is committed.
    pub fn version_at_commit(&mut self) -> Result<u64> {
        self.version.map_or_else(|| self.next_version(), Ok)
    }

    /// Makes later row versions greater than `version`.
    pub fn advance_version_past(&mut self, version: u64) -> Result<()> {
        self.version = Some(self.last_version()?.max(version));
        Ok(())
    }

    /// Ends the transaction. When it returns, the changes are on disk. An error is
    /// [`Unconfirmed`](ErrorKind::Unconfirmed) if they may be there all the same.
    pub fn commit(mut self) -> Result<()> {
        if self.writes == 0 {
            return Ok(());
        }
        let committed = self.write_bookkeeping().and_then(|()| self.commit_in_redb());
        let Err(error) = committed else { return Ok(()) };
        // With an exclusive handle, the next open recovers the file and resolves the doubt.
        let is_in_doubt = error.kind() == ErrorKind::Unconfirmed && !self.locks_file();
        let store = Arc::clone(&self.lease.store);
        store.is_in_doubt.fetch_or(is_in_doubt, Ordering::Relaxed);
        self.discard_handle();
        drop(self);
        store.resolve_doubt();
        Err(store.name_file(error))
    }

    fn write_bookkeeping(&mut self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)?;
        self.savepoints.clear();
        self.apply_all_deferred()?;
        let mut records = Vec::new();
        for id in (1..self.trees.len()).map(TreeId) {
            if let TreeState { is_changed: true, count: Some(count), ref name, .. } =
                self.trees[id.0]
            {
                let (key, blocks) = ([meta::COUNT, name].concat(), self.tree(id).count_blocks()?);
                records.push((
                    key,
                    if blocks > 0 { meta::encode(&(count, blocks))? } else { Vec::new() },
                ));
            }
        }
        let version = self.version_at_commit()?;
        records.push((meta::SCHEMA.to_owned(), meta::encode(&self.schema_version)?));
        records.push((meta::VERSION.to_owned(), meta::encode(&version)?));
        records.sort_unstable();
        let changes = records.iter().map(|(key, payload)| Record { key: key.as_bytes(), payload });
        self.change(META, |tree| tree.apply(changes, |_| Ok(())))
    }

    fn commit_in_redb(&mut self) -> Result<()> {
        let RedbTransaction::Write(writing) = std::mem::take(&mut self.inner) else {
            return Ok(());
        };
        let syncs = || self.lease.handle.disk().map(|disk| disk.raw.syncs.load(Ordering::Relaxed));
        let before = syncs();
        catch_panic(|| writing.into_owner().commit().map_err(failed)).map_err(|error| {
            // A two-phase commit takes effect only after a sync.
            if syncs() == before {
                return error;
            }
            let hint = "the commit is on disk whole or not at all: look before you repeat it";
            Error::new(ErrorKind::Unconfirmed, error.message()).with_hint(hint)
        })
    }
}

impl Drop for StorageTransaction {
    fn drop(&mut self) {
        let ended = catch_panic(|| {
            self.inner = RedbTransaction::Empty;
            Ok(())
        });
        self.lease.handle.is_shared &= ended.is_ok();
        self.lease.handle.tables = (self.schema_version, self.tables.take());
    }
}

pub(super) fn not_writable() -> Error {
    Error::new(ErrorKind::Io, "the database is not open for writing")
}
