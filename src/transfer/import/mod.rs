//! Loads files into tables, all or nothing.

mod conflicts;
mod feed;
mod loader;
mod rejects;

use std::io::Write;

use super::csv::{CsvOptions, Profiles};
use super::infer::names_own_table;
use super::pipeline::ImportPipeline;
use super::{FileFormat, ImportSource, NewTable, Proposal};
use crate::backend::Backend;
use crate::error::Result;
use crate::exec::{Load, Loaded};
use crate::schema::TableName;
use conflicts::Conflicts;
use feed::FileFeeder;
use loader::{Loader, TableSink};
use rejects::Rejects;

pub(super) use loader::{METADATA, migrator_expiry};

/// What to import, and how to read it.
#[derive(Clone, Debug, Default)]
pub struct Import {
    /// The format of the files, if it is not to be told from each.
    pub format: Option<FileFormat>,
    /// The table to load. A JSON file may name its own tables instead.
    pub table: Option<String>,
    /// What the user asks of the table, if it is to be created.
    pub create: Option<NewTable>,
    /// The label of the encoding, such as `shift_jis`. Without one it is UTF-8, or what a byte
    /// order mark says.
    pub encoding: Option<String>,
    /// Whether to leave out the fields that the table lacks, which are otherwise an error.
    pub skip_unknown: bool,
    /// Whether the last of the rows with one key stays. Otherwise two that differ are an error.
    pub keep_last: bool,
    /// Whether bad rows are set aside, rather than stop the import.
    pub tolerates_bad_rows: bool,
    /// The names that lead to the array of rows in a JSON document, with dots between them.
    pub path: Option<String>,
    /// The sheet of a workbook. Without one it is the first.
    pub sheet: Option<String>,
    /// The options for CSV, which override what is detected.
    pub csv: CsvOptions,
}

/// What an import did.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Imported {
    /// The tables that got rows, in the order of the file.
    pub tables: Vec<ImportedTable>,
    /// How many bad rows were set aside.
    pub rejected: u64,
    /// What the user should know about how the files were read.
    pub notes: Vec<String>,
}

/// What an import did to one table.
#[derive(Clone, Debug, PartialEq)]
pub struct ImportedTable {
    /// The table.
    pub name: TableName,
    /// How many rows were written to it.
    pub rows: u64,
    /// How many of those replaced a row of the table or an earlier row of the file.
    pub replaced: u64,
}

impl Import {
    /// Loads every row of `source`, or none. With a `proposal`, it first creates that table.
    ///
    /// Bad rows that are tolerated go to `rejects`, as a line of JSON each. `progress` is told how
    /// many bytes the present pass has read.
    pub fn run(
        &self,
        database: &mut dyn Backend,
        source: &ImportSource,
        proposal: Option<&Proposal>,
        rejects: &mut dyn Write,
        progress: &mut dyn FnMut(u64),
    ) -> Result<Imported> {
        let mut pipeline = ImportPipeline::new(database, progress);
        // A row that does not fit a guessed table may well be good.
        let is_guess = proposal.is_some_and(|it| it.unconfirmed.is_some());
        let mut rejects = Rejects::new((self.tolerates_bad_rows && !is_guess).then_some(rejects));
        let now = database.options().clock.now_millis();
        let table = self.table.as_ref().filter(|_| proposal.is_none());
        let surveyed = match table.map(|name| database.table(name)).transpose()? {
            Some(table) if table.json_collection => {
                Some(Profiles::of_all(source, self, &table, &mut pipeline)?)
            }
            _ => None,
        };
        let profiles = proposal.map(|it| &it.profiles).or(surveyed.as_ref());
        let job = ImportContext { import: self, source, profiles, proposal, now };
        let mut load = |database: &mut dyn Backend| {
            database.load(|load| job.load(load, &mut pipeline, &mut rejects))
        };
        match proposal {
            Some(proposal) => proposal.create(database, load),
            None => load(database),
        }
    }
}

/// What stays the same in all the passes of a load.
#[derive(Clone, Copy)]
struct ImportContext<'j> {
    import: &'j Import,
    source: &'j ImportSource,
    /// What a survey of all the CSV files found, if there was one.
    profiles: Option<&'j Profiles>,
    proposal: Option<&'j Proposal>,
    /// Milliseconds since 1970.
    now: i64,
}

impl ImportContext<'_> {
    fn load(
        self,
        load: &mut Load<'_>,
        pipeline: &mut ImportPipeline<'_>,
        rejects: &mut Rejects<'_>,
    ) -> Result<Imported> {
        let mut imported = Imported { notes: self.source.notes.clone(), ..Imported::default() };
        let mut conflicts = Conflicts::default();
        let mut feed = FileFeeder::new(self);
        feed.each_table(load, pipeline, |feed, table, pipeline| {
            let (definition, mut loader) = (table.definition().clone(), Loader::new(self, &table));
            let mut sink = TableSink { table, rejects };
            let next_table = feed.fill(Some(&definition), pipeline, &mut loader, &mut sink)?;
            if next_table.is_some() && self.proposal.is_some() {
                return Err(names_own_table());
            }
            let Loaded { rows, replaced, conflicts: keys } = sink.table.finish()?;
            if !self.import.keep_last {
                conflicts.add(&definition.name, keys);
            }
            imported.count(&definition.name, rows, replaced);
            imported.notes.extend(loader.notes());
            Ok(next_table)
        })?;
        if let Some(proposal) = self.proposal {
            proposal.check(&imported)?;
        }
        imported.notes.append(&mut feed.notes);
        imported.notes.extend(self.profiles.into_iter().flat_map(Profiles::notes));
        for (name, rejected) in conflicts.resolve(self, load, pipeline, rejects)? {
            for table in imported.tables.iter_mut().filter(|table| table.name == name) {
                table.rows = table.rows.saturating_sub(rejected);
                table.replaced = table.replaced.saturating_sub(rejected);
            }
        }
        imported.rejected = rejects.finish()?;
        imported.notes = indexmap::IndexSet::<_>::from_iter(imported.notes).into_iter().collect();
        Ok(imported)
    }
}

impl Imported {
    fn count(&mut self, name: &TableName, rows: u64, replaced: u64) {
        if let Some(earlier) = self.tables.iter_mut().find(|it| it.name == *name) {
            earlier.rows += rows;
            earlier.replaced += replaced;
        } else if rows > 0 {
            self.tables.push(ImportedTable { name: name.clone(), rows, replaced });
        }
    }
}
