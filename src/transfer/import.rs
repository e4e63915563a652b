//! Loads a file into tables, all or nothing.

use std::io::Read;

use encoding_rs::{Encoding, UTF_8};

use super::Format;
use super::csv::{CsvOptions, CsvReader};
use super::input::Input;
use super::json::JsonReader;
use super::pipeline::Pipeline;
use crate::backend::Backend;
use crate::error::{Error, Result};
use crate::exec::{Load, TableLoad};
use crate::schema::TableName;

/// What to import, and how to read it.
#[derive(Clone, Debug, Default)]
pub struct Import {
    /// What messages call the file.
    pub name: String,
    /// The format of the file.
    pub format: Format,
    /// The table to load. A JSON file may name its own tables instead.
    pub table: Option<String>,
    /// The label of the file's encoding, such as `shift_jis`. Without one it is UTF-8, or what a
    /// byte order mark says.
    pub encoding: Option<String>,
    /// Whether to leave out the fields that the table lacks, which are otherwise an error.
    pub skip_unknown: bool,
    /// Whether the last of the rows with one key stays. Otherwise two that differ are an error.
    pub keep_last: bool,
    /// What a CSV file cannot show by itself.
    pub csv: CsvOptions,
}

/// What an import did.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Imported {
    /// The tables that got rows, in the order of the file.
    pub tables: Vec<ImportedTable>,
    /// What the user should know about how the file was read.
    pub notes: Vec<String>,
}

/// What an import did to one table.
#[derive(Clone, Debug, PartialEq)]
pub struct ImportedTable {
    /// The table.
    pub name: TableName,
    /// How many rows the file had for it.
    pub rows: u64,
    /// How many of those replaced a row of the table or an earlier row of the file.
    pub replaced: u64,
}

impl Import {
    /// Loads every row of `source`, or none. `progress` is told how many bytes were read so far.
    pub fn run(
        &self,
        database: &mut dyn Backend,
        source: &mut dyn Read,
        progress: &mut dyn FnMut(u64),
    ) -> Result<Imported> {
        if let Some(name) = &self.table {
            database.table(name)?;
        }
        let mut pipeline = Pipeline {
            input: Input::new(&self.name, source, self.encoding()?),
            threads: database.options().threads,
            skip_unknown: self.skip_unknown,
            canceller: database.canceller(),
            progress,
        };
        database.load(|load| match self.format {
            Format::Json => self.load_json(load, &mut pipeline),
            Format::Csv => self.load_csv(load, &mut pipeline),
        })
    }

    fn encoding(&self) -> Result<&'static Encoding> {
        let Some(label) = &self.encoding else { return Ok(UTF_8) };
        Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            Error::invalid(format!("there is no encoding called {label:?}"))
                .with_hint("some are utf-8, utf-16le, shift_jis, euc-jp, gbk and windows-1252")
        })
    }

    fn load_json(&self, load: &mut Load<'_>, pipeline: &mut Pipeline<'_>) -> Result<Imported> {
        let mut imported = Imported::default();
        let mut reader = JsonReader::default();
        let mut next_table = match &self.table {
            Some(name) => Some(name.clone()),
            None => pipeline.first_table(&mut reader)?,
        };
        while let Some(name) = next_table {
            let named_here = |error: Error| pipeline.input.locate(error.moved_to(None));
            let mut table = load.table(&name).map_err(named_here)?;
            next_table = pipeline.fill(&mut reader, &mut table)?;
            imported.finish(table, self.keep_last)?;
        }
        Ok(imported)
    }

    fn load_csv(&self, load: &mut Load<'_>, pipeline: &mut Pipeline<'_>) -> Result<Imported> {
        let name = self.table.as_ref().ok_or_else(|| {
            Error::invalid("a CSV file does not say which table it is for")
                .with_hint("add -table NAME")
        })?;
        let mut table = load.table(name)?;
        let definition = table.definition().clone();
        let (mut reader, notes) =
            CsvReader::start(&mut pipeline.input, &definition, self.csv, self.skip_unknown)?;
        pipeline.fill(&mut reader, &mut table)?;
        let mut imported = Imported { notes, ..Imported::default() };
        imported.finish(table, self.keep_last)?;
        Ok(imported)
    }
}

impl Imported {
    fn finish(&mut self, table: TableLoad<'_>, keep_last: bool) -> Result<()> {
        let name = table.definition().name.clone();
        let loaded = table.finish()?;
        if !keep_last && !loaded.conflicts.is_empty() {
            return Err(Error::invalid(format!("two different rows for {name} have the same key"))
                .with_hint("-keep-last keeps the last row with each key"));
        }
        if let Some(earlier) = self.tables.iter_mut().find(|it| it.name == name) {
            earlier.rows += loaded.rows;
            earlier.replaced += loaded.replaced;
        } else if loaded.rows > 0 {
            self.tables.push(ImportedTable { name, rows: loaded.rows, replaced: loaded.replaced });
        }
        Ok(())
    }
}
