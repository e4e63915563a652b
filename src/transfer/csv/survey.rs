//! A pass over CSV files that makes a [`ColumnProfile`] of each column.

use std::sync::Arc;

use indexmap::IndexMap;

use super::cell::{ColumnStyle, Dialect};
use super::layout::CsvLayout;
use super::profile::{ColumnKind, ColumnProfile};
use super::scan::CsvCell;
use super::{DateOrder, DecimalMark, number};
use crate::error::{Error, Result};
use crate::schema::Table;
use crate::transfer::infer::{is_key_name, misfit};
use crate::transfer::input::Input;
use crate::transfer::names::LISTED_NAMES;
use crate::transfer::pipeline::ImportPipeline;
use crate::transfer::reader::{FileRow, NullSink, ReadOutcome, RecordSink, RowReader};
use crate::transfer::source::SourceFile;
use crate::transfer::{FileFormat, Import, ImportSource};
use crate::value::text::excerpt;
use crate::value::{Arena, Encoder, Type, Value, decimal};

/// The profile of each column, by the name of its field.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::transfer) struct Profiles {
    columns: IndexMap<String, ColumnProfile>,
    /// For a column that looked like numbers or dates, the cell that is neither.
    strays: IndexMap<String, String>,
    separator: u8,
    /// Whether any column has decimal points, and whether any has decimal commas.
    marks: [bool; 2],
}

impl Profiles {
    /// Surveys all the CSV files of `source`, which are for `table`.
    pub fn of_all(
        source: &ImportSource,
        import: &Import,
        table: &Table,
        pipeline: &mut ImportPipeline<'_>,
    ) -> Result<Self> {
        let mut profiles = Profiles::default();
        for file in source.files.iter().filter(|file| file.format == FileFormat::Csv) {
            profiles.add_file(file, import, Some(table), pipeline, &mut NullSink, &mut NullSink)?;
        }
        Ok(profiles)
    }

    /// Surveys `file`. The converter gets a document of the cells in each row that may be its key.
    pub fn add_file<S: RecordSink>(
        &mut self,
        file: &SourceFile,
        import: &Import,
        table: Option<&Table>,
        pipeline: &mut ImportPipeline<'_>,
        converter: &mut S::Converter,
        sink: &mut S,
    ) -> Result<()> {
        let (mut input, layout) = CsvLayout::open(file, import, table)?;
        input.consume(layout.data_start);
        let mut profiler = self.profiler(&layout);
        pipeline.feed(&mut input, &mut profiler, converter, sink)?;
        self.update(profiler);
        Ok(())
    }

    /// Surveys the text at hand, in the columns whose `types` have several spellings.
    pub(super) fn of_start(input: &Input<'_>, layout: &CsvLayout, types: &[Option<&Type>]) -> Self {
        let mut profiles = Profiles::default();
        let mut profiler = profiles.profiler(layout);
        for (profile, ty) in profiler.columns.iter_mut().zip(types) {
            profile.kind = match ty {
                Some(Type::Timestamp(_)) => ColumnKind::Time,
                Some(ty) if ty.is_numeric() => ColumnKind::Number,
                _ => ColumnKind::Text,
            };
        }
        // Any mistake is reported when the rows are loaded.
        let _ = profiler.read(input.text(), input.is_complete(), |_| Ok(()));
        profiles.update(profiler);
        profiles
    }

    /// Surveys the rest of `input`, in the columns that [`of_start`](Self::of_start) chose.
    pub(super) fn add_rest(
        &mut self,
        input: &mut Input<'_>,
        layout: &CsvLayout,
        pipeline: &mut ImportPipeline<'_>,
    ) -> Result<()> {
        let mut profiler = self.profiler(layout);
        pipeline.feed(input, &mut profiler, &mut NullSink, &mut NullSink)?;
        self.update(profiler);
        Ok(())
    }

    /// The check that the rest of the input, from a file with this `layout` on, has these profiles.
    pub(super) fn check_for(&self, layout: &CsvLayout) -> Result<ProfileCheck> {
        let (profiler, mut with_file) = (self.profiler(layout), self.clone());
        with_file.update(profiler.clone());
        let check = ProfileCheck { expected: profiler.columns.clone(), profiler };
        if with_file == *self { Ok(check) } else { Err(misfit()) }
    }

    fn profiler(&self, layout: &CsvLayout) -> Profiler {
        let profile = |(field, heading): (&String, &String)| {
            let mut known = self.columns.get(field).copied().unwrap_or_default();
            known.has_heading |= !heading.is_empty();
            known
        };
        let keys = (0..layout.fields.len()).filter(|at| is_key_name(&layout.fields[*at]));
        Profiler {
            columns: layout.fields.iter().zip(&layout.headings).map(profile).collect(),
            strays: layout.fields.iter().map(|field| self.strays.get(field).cloned()).collect(),
            keys: keys.collect(),
            layout: Arc::new(layout.clone()),
        }
    }

    fn update(&mut self, Profiler { layout, columns, strays, .. }: Profiler) {
        for (field, stray) in layout.fields.iter().zip(strays) {
            match stray {
                Some(stray) => self.strays.insert(field.clone(), stray),
                None => self.strays.swap_remove(field),
            };
        }
        let named = layout.fields.iter().cloned().zip(columns).enumerate();
        self.columns.extend(named.filter(|(at, _)| !layout.skips(*at)).map(|(_, column)| column));
        self.separator = layout.dialect.syntax.separator;
        self.marks = [DecimalMark::Point, DecimalMark::Comma]
            .map(|mark| self.columns.values().any(|column| column.has_mark(mark)));
    }

    /// Whether more of the file might settle a number or a date that has two meanings so far.
    pub(super) fn leave_doubt(&self, layout: &CsvLayout) -> bool {
        let columns = || self.columns.values();
        columns().any(|column| column.marks.leaves_doubt())
            || layout.dialect.dates.is_none()
                && columns().any(|column| column.has_ambiguous_dates)
                && columns().all(|column| column.orders == [false; 2])
    }

    /// The order of the file's dates and the style of each column, if they are read as `types`.
    pub(super) fn spellings(
        &self,
        layout: &CsvLayout,
        types: &[Option<&Type>],
    ) -> (Option<DateOrder>, Vec<ColumnStyle>) {
        let profile = |field| self.columns.get(field).copied().unwrap_or_default();
        let columns = || layout.fields.iter().map(profile).zip(types);
        let dates = || columns().filter(|(_, ty)| matches!(ty, Some(Type::Timestamp(_))));
        let order = match [0, 1].map(|order| dates().any(|(column, _)| column.orders[order])) {
            [true, false] => Some(DateOrder::DayFirst),
            [false, true] => Some(DateOrder::MonthFirst),
            _ => None,
        };
        let has_commas = columns().any(|(column, ty)| {
            column.has_mark(DecimalMark::Comma) && ty.is_some_and(Type::is_numeric)
        });
        let style = |(column, ty): (ColumnProfile, &Option<&Type>)| {
            let is_whole = matches!(ty, Some(Type::Integer | Type::Long));
            let marks = column.marks.marks(is_whole, layout.dialect.syntax.separator, has_commas);
            ColumnStyle { marks, has_null_markers: false }
        };
        (order, columns().map(style).collect())
    }

    /// Each field with the type that holds all its cells.
    pub fn types(&self) -> impl Iterator<Item = (String, Type)> {
        self.columns.keys().filter_map(|field| Some((field.clone(), self.ty(field)?)))
    }

    /// The type that holds all the cells of `field`. `None` if it has neither heading nor values.
    pub fn ty(&self, field: &str) -> Option<Type> {
        self.columns.get(field)?.ty(self.separator, self.marks)
    }

    /// A note for each column that would hold numbers or dates but for some cell.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let is_text =
            |field: &String| self.columns.get(field).is_some_and(|it| it.kind == ColumnKind::Text);
        let strays = self.strays.iter().filter(move |(field, _)| is_text(field));
        strays.take(LISTED_NAMES).map(|(field, stray)| {
            let field = excerpt(field);
            let is_word = stray.starts_with('#') || !stray.contains(char::is_numeric);
            let advice = if is_word { " If that stands for no value, add -null." } else { "" };
            format!("{field:?} is text because of {stray:?}.{advice}")
        })
    }

    /// Whether some cell of `field` is NULL unless the field is read as text.
    pub fn has_null_markers(&self, field: &str) -> bool {
        self.columns.get(field).is_some_and(|column| column.has_null_markers)
    }
}

/// A value that is equal for two cells if they may be equal in their column.
fn key_value<'a>(text: &'a str, arena: &'a Arena) -> Value<'a> {
    // `01` makes text of its column, where it differs from `1`.
    let is_code = matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
    let number = number::spelling(text, arena).filter(|_| !is_code);
    let value = number.and_then(|(_, it)| decimal::literal(it, |it| it.copy_to(arena)).ok());
    value.unwrap_or(Value::String(text))
}

/// Whether `text` is the plainest way to write its [`key_value`].
#[inline]
fn has_one_spelling(text: &str, arena: &Arena) -> bool {
    let digits = text.strip_prefix('-').filter(|it| !it.starts_with('0')).unwrap_or(text);
    let is_word = || text.trim() == text && matches!(key_value(text, arena), Value::String(_));
    !text.is_empty() && (digits.bytes().all(|byte| byte.is_ascii_digit()) || is_word())
}

/// Goes on with a survey beside a load, to find a cell that would have changed its result.
#[derive(Clone)]
pub(super) struct ProfileCheck {
    profiler: Profiler,
    expected: Vec<ColumnProfile>,
}

impl ProfileCheck {
    #[inline]
    pub fn add(&mut self, cells: &[CsvCell<'_>], arena: &Arena) -> Result<()> {
        let Profiler { layout, columns, strays, keys } = &mut self.profiler;
        // A survey takes `1` and `1.0` for one key and the load may not, so they need the survey.
        if !keys
            .iter()
            .filter_map(|at| cells.get(*at))
            .all(|cell| has_one_spelling(cell.text, arena))
        {
            return Err(misfit());
        }
        add_record(cells, columns, strays, &layout.dialect, arena)
    }

    /// Fails if the records so far have changed a profile.
    pub fn confirm(&self) -> Result<()> {
        if self.profiler.columns == self.expected { Ok(()) } else { Err(misfit()) }
    }
}

#[inline]
fn add_record(
    cells: &[CsvCell<'_>],
    columns: &mut [ColumnProfile],
    strays: &mut [Option<String>],
    dialect: &Dialect,
    arena: &Arena,
) -> Result<()> {
    if let (Some(first), Some(ColumnKind::Number | ColumnKind::Time)) =
        (cells.first(), columns.first().map(|column| column.kind))
        && first.is_label_of_totals()
    {
        return Err(Error::invalid("this looks like a row of totals")
            .with_hint("remove it, or set it aside with -rejects FILE"));
    }
    for ((column, stray), cell) in columns.iter_mut().zip(strays).zip(cells) {
        column.add(*cell, stray, dialect, arena);
    }
    Ok(())
}

/// Reads a file into the profiles of its columns.
#[derive(Clone)]
struct Profiler {
    layout: Arc<CsvLayout>,
    columns: Vec<ColumnProfile>,
    strays: Vec<Option<String>>,
    /// The columns that may be the key.
    keys: Vec<usize>,
}

impl RowReader for Profiler {
    fn read(
        &mut self,
        text: &str,
        is_last: bool,
        mut accept: impl FnMut(FileRow<'_>) -> Result<()>,
    ) -> Result<ReadOutcome> {
        let Profiler { layout, columns, strays, keys } = self;
        let (arena, dialect, mut document) = (&Arena::new(), &layout.dialect, Encoder::default());
        layout.read_records(text, is_last, arena, &mut false, |cells| {
            add_record(cells, columns, strays, dialect, arena)?;
            let key = |at: &usize| {
                let cell = cells.get(*at).filter(|it| !it.is_blank() && !dialect.is_null(**it))?;
                let text = dialect.text(*cell).trim();
                Some((layout.fields[*at].as_str(), key_value(text, arena)))
            };
            document.clear();
            let record = document.begin_record();
            document.fill(record, keys.iter().filter_map(key));
            accept(FileRow::Document(document.view(), ""))
        })
    }

    fn likely_boundary(&self, text: &str) -> Option<usize> {
        self.layout.likely_boundary(text)
    }

    fn has_same_state(&self, other: &Self) -> bool {
        self.columns == other.columns
    }
}
