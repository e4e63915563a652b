//! Copying the undamaged parts of a damaged database.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::changes::{self, Changes};
use super::context::ExecContext;
use super::parallel::next_prefix;
use super::schema::row_name;
use super::verify::Verified;
use crate::codec::{self, Row, meta};
use crate::error::{ErrorKind, Result};
use crate::functions::CallContext;
use crate::plan::Trees;
use crate::schema::Table;
use crate::spill::{Batch, Record};
use crate::storage::{StorageTransaction, Tree};
use crate::value::{Arena, Arithmetic};

/// A block has fewer entries than this, so this many consecutive errors mean that a scan is stuck.
const MOST_ERRORS: usize = 1024;

/// Writes the sound parts of `source` to `copy`. `found` counts them, and lists the rest.
pub fn salvage(
    run: ExecContext<'_>,
    source: &mut StorageTransaction,
    copy: &mut StorageTransaction,
    found: &mut Verified,
) -> Result<()> {
    source.expect_damage();
    let (catalog, mut records) = (source.open_unchecked(meta::TREE)?, BTreeMap::new());
    let gaps = sound_entries(source.tree(catalog), run, &mut |record| {
        records.insert(String::from_utf8_lossy(record.key).into_owned(), record.payload.to_vec());
        Ok(())
    })?;
    for gap in gaps {
        let after = String::from_utf8_lossy(&gap);
        found.note(format_args!("the catalog: lost what follows the record {after:?}"));
    }
    if let Some(realm) = records.get(meta::REALM) {
        copy.put_realm(&meta::decode(realm)?)?;
    }
    copy.advance_version_past(source.last_version().unwrap_or(0))?;
    let mut strays = source.tree_names().unwrap_or_default();
    for (_, definition) in records.iter().filter(|(key, _)| key.starts_with(meta::TABLE)) {
        let trees = Trees::of(&Arc::new(meta::decode::<Table>(definition)?));
        let name = &trees.table.name;
        strays.retain(|stray| *stray != trees.names[0]);
        copy.add_table(&trees.table, run.budget)?;
        let identity = records.get(&[meta::IDENTITY, &name.key()].concat());
        copy.set_last_identity(name, identity.map(|it| meta::decode(it)).transpose()?)?;
        salvage_rows(&trees, run, source, copy, found)?;
    }
    for stray in strays.iter().filter(|name| name.starts_with("rows ")) {
        found
            .note(format_args!("{}: lost whole, with its definition", codec::describe_tree(stray)));
    }
    Ok(())
}

fn salvage_rows(
    trees: &Trees,
    run: ExecContext<'_>,
    source: &mut StorageTransaction,
    copy: &mut StorageTransaction,
    found: &mut Verified,
) -> Result<()> {
    let (table, name) = (&*trees.table, &trees.names[0]);
    let (mut changes, mut gaps, mut last_version) = (Changes::new(run.budget), Vec::new(), 0);
    let (mut arena, mut batch) = (Arena::new(), Batch::default());
    if let Some(rows) = unless_damaged(source.open_unchecked(name))? {
        gaps = sound_entries(source.tree(rows), run, &mut |entry| {
            arena.reset();
            batch.clear();
            // A stored row is copied whatever arithmetic it was written with.
            let context = CallContext { arithmetic: Arithmetic::ORACLE, ..run.context(&arena) };
            let row = Row::from(entry);
            // Only a format 1 row, which has no checksum, can be damaged and get this far.
            let indexed = changes::replace(table, None, Some(row), &context, &mut batch);
            let Ok(header) = indexed.and_then(|()| row.header()) else { return Ok(()) };
            last_version = header.version.max(last_version);
            changes.extend(&batch)
        })?;
    }
    changes.apply(trees, run, copy)?;
    copy.advance_version_past(last_version)?;
    for key in gaps {
        let place = match key.as_slice() {
            [] => "at its start".to_owned(),
            key => format!("after {}", row_name(table, Row { key, body: &[] }, &arena)),
        };
        found.note(format_args!("table {}: damage {place}", table.name));
    }
    let mut counts = Vec::new();
    for name in &trees.names {
        let id = copy.open(name)?;
        counts.push(copy.tree(id).count()?);
    }
    let kept = counts[0];
    let counted = source.open(name).and_then(|rows| source.tree(rows).count());
    let had = counted.or_else(|_| source.recorded_size(name).map(|(rows, _)| rows));
    if let Some(had) = had.ok().filter(|had| *had > kept) {
        found.note(format_args!("table {}: lost {} of {had} rows", table.name, had - kept));
    }
    found.tables += 1;
    found.rows += kept;
    found.index_entries += counts[1..].iter().sum::<u64>();
    Ok(())
}

/// Visits each sound entry that can be reached, some perhaps twice. Returns the last sound key
/// before each stretch of damage.
fn sound_entries(
    tree: Tree<'_>,
    run: ExecContext<'_>,
    visit: &mut dyn FnMut(Record<'_>) -> Result<()>,
) -> Result<Vec<Vec<u8>>> {
    let (mut gaps, mut reached, mut start) = (Vec::new(), Vec::new(), Some(Vec::new()));
    while let Some(from) = start {
        // Skipping an unreadable page may have skipped sound ones too, so scan back for them.
        sweep(tree, (&from, true), run, &mut |entry| match entry {
            Some(entry) if *entry.key <= *reached => Ok(false),
            entry => entry.map_or(Ok(()), &mut *visit).map(|()| true),
        })?;
        reached.clone_from(&from);
        sweep(tree, (&from, false), run, &mut |entry| {
            match entry {
                Some(entry) if *entry.key > *reached => entry.key.clone_into(&mut reached),
                None if gaps.last() != Some(&reached) => gaps.push(reached.clone()),
                _ => {}
            }
            entry.map_or(Ok(()), &mut *visit).map(|()| true)
        })?;
        start = next_readable(tree, &reached, run)?;
    }
    Ok(gaps)
}

/// The first sound key found by searching at growing distances past `key`.
fn next_readable(tree: Tree<'_>, key: &[u8], run: ExecContext<'_>) -> Result<Option<Vec<u8>>> {
    let nearby = (0..8 * key.len()).rev().filter_map(|bits| next_prefix(key, bits));
    let by_first_byte = (1..=u8::MAX).map(|byte| vec![byte]).filter(|probe| **probe > *key);
    for probe in nearby.chain(by_first_byte) {
        let mut first = None;
        sweep(tree, (&probe, false), run, &mut |entry| {
            first = entry.map(|entry| entry.key.to_vec()).filter(|first| **first > *key);
            Ok(false)
        })?;
        if first.is_some() {
            return Ok(first);
        }
    }
    Ok(None)
}

/// Gives `step` the entries from a key on, forwards or backwards, and `None` for each that is
/// damaged, for as long as it returns true.
fn sweep(
    tree: Tree<'_>,
    (from, backwards): (&[u8], bool),
    run: ExecContext<'_>,
    step: &mut dyn FnMut(Option<Record<'_>>) -> Result<bool>,
) -> Result<()> {
    let Some(entries) = unless_damaged(tree.scan_unverified_from(from, backwards))? else {
        return step(None).map(drop);
    };
    let mut errors = 0;
    for entry in entries {
        run.canceller.check()?;
        let entry = unless_damaged(entry)?;
        errors = if entry.is_some() { 0 } else { errors + 1 };
        let record = entry.as_ref().map(|it| Record { key: it.key(), payload: it.value() });
        if !step(record)? || errors > MOST_ERRORS {
            break;
        }
    }
    Ok(())
}

fn unless_damaged<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::Corrupt => Ok(None),
        other => other.map(Some),
    }
}
