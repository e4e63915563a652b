//! What the cells of each CSV column show: how they are spelt, and which type holds them all.

use std::sync::Arc;

use indexmap::IndexMap;

use super::cell::{ColumnStyle, Dialect, TRUTH_WORDS, nested, truth_word};
use super::layout::Layout;
use super::number::Evidence;
use super::scan::Cell;
use super::{DateOrder, DecimalMark, date, number};
use crate::error::{Error, Result};
use crate::schema::Table;
use crate::transfer::infer::{Numbers, is_key_name, needed_precision};
use crate::transfer::input::Input;
use crate::transfer::names::LISTED_NAMES;
use crate::transfer::pipeline::Pipeline;
use crate::transfer::reader::{Discard, Reader, Reading, Row, Sink};
use crate::transfer::source::SourceFile;
use crate::transfer::{Format, Import, Source};
use crate::value::text::excerpt;
use crate::value::{Arena, Encoder, Timestamp, Type, Value, decimal};

/// Digits that a DOUBLE always keeps.
const DOUBLE_DIGITS: usize = f64::DIGITS as usize;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Kind {
    /// No values so far.
    #[default]
    Unknown,
    Number,
    Time,
    /// The words of this pair in [`TRUTH_WORDS`], and whether each has occurred.
    Truth(usize, [bool; 2]),
    /// Arrays and objects.
    Json,
    /// One value that is none of those, and may be the only one.
    Word,
    Text,
}

/// What the cells of one column show.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Profile {
    kind: Kind,
    has_heading: bool,
    has_null_markers: bool,
    numbers: Numbers,
    marks: Evidence,
    /// A number would lose what makes a code of `01234`, `+4930123` or `12E3`.
    is_code: bool,
    has_fraction: bool,
    /// A number is grouped by spaces or points, as telephone numbers and addresses are too.
    has_doubtful_groups: bool,
    precision: u8,
    /// Whether a date must have the day first, and whether one must have the month first.
    orders: [bool; 2],
    has_ambiguous_dates: bool,
}

impl Profile {
    /// If `cell` makes text of a column of numbers or dates, it becomes the `stray`.
    #[inline]
    fn add(
        &mut self,
        cell: Cell<'_>,
        stray: &mut Option<String>,
        dialect: &Dialect,
        arena: &Arena,
    ) {
        if self.kind == Kind::Text || dialect.is_null(cell) {
            return;
        }
        let text = dialect.text(cell).trim();
        if text.is_empty() {
            return;
        }
        let is_named_null = dialect.null.as_deref() == Some(text);
        if !is_named_null && self.add_as(self.kind, text, dialect, arena) {
            return;
        }
        if dialect.is_marker(text) {
            self.has_null_markers = true;
            return;
        }
        let (before, truth) = (self.kind, truth_word(text).map(|it| Kind::Truth(it.0, [false; 2])));
        let mut kinds = [Kind::Number, Kind::Time, Kind::Json].into_iter().chain(truth);
        let is_typed = kinds.any(|kind| {
            self.kind = kind;
            self.add_as(kind, text, dialect, arena)
        });
        let is_measure = |kind| matches!(kind, Kind::Number | Kind::Time);
        match before {
            Kind::Unknown if is_typed => return,
            Kind::Word if is_typed && is_measure(self.kind) => {}
            Kind::Unknown | Kind::Number | Kind::Time => *stray = Some(excerpt(text)),
            _ => *stray = None,
        }
        self.kind = if before == Kind::Unknown { Kind::Word } else { Kind::Text };
    }

    /// Takes `text` in if it is of this kind.
    #[inline]
    fn add_as(&mut self, kind: Kind, text: &str, dialect: &Dialect, arena: &Arena) -> bool {
        match kind {
            Kind::Number => self.add_number(text, dialect.decimal, arena),
            Kind::Time => date::spelling(text).map(|it| self.add_time(it)).is_some(),
            Kind::Truth(pair, mut seen) => match truth_word(text) {
                Some((own, side)) if own == pair => {
                    seen[side] = true;
                    self.kind = Kind::Truth(pair, seen);
                    true
                }
                _ => false,
            },
            Kind::Json => text.starts_with(['{', '[']) && nested(text, arena).is_ok(),
            Kind::Unknown | Kind::Word | Kind::Text => false,
        }
    }

    #[inline]
    fn add_number(&mut self, text: &str, named: Option<DecimalMark>, arena: &Arena) -> bool {
        let spelling = match named {
            Some(mark) => {
                number::plain(text, mark, arena).map(|it| (number::Spelling::Neutral, it))
            }
            None => number::spelling(text, arena),
        };
        let Some((spelling, number)) = spelling else {
            // NaN is a null marker to an INTEGER column, so it need not widen one.
            let is_infinite = number::non_finite(text).is_some_and(|it| it != "NaN");
            is_infinite.then(|| self.numbers.add(Value::Double(f64::INFINITY)));
            return is_infinite;
        };
        self.marks.add(spelling, text, number);
        let unsigned = number.strip_prefix('-').unwrap_or(number).as_bytes();
        let is_plain = unsigned.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.'));
        let has_point = unsigned.contains(&b'.');
        self.is_code |= matches!(unsigned, [b'0', b'0'..=b'9', ..])
            || !is_plain && !has_point && !number[1..].contains(['+', '-']);
        if let number::Spelling::Ambiguous(_) = spelling {
            return true;
        }
        self.has_fraction |= has_point;
        self.has_doubtful_groups |= number.len() != text.len() && text.contains([' ', '.']);
        if is_plain && has_point && unsigned.len() <= DOUBLE_DIGITS + 1 {
            self.numbers.add(Value::Double(0.0));
            return true;
        }
        decimal::literal(number, |number| self.numbers.add(number)).is_ok()
    }

    fn add_time(&mut self, (spelling, time): (date::Spelling, Timestamp)) {
        self.precision = self.precision.max(needed_precision(time));
        match spelling {
            date::Spelling::Neutral => {}
            date::Spelling::Evident(order) => self.orders[order as usize] = true,
            date::Spelling::Ambiguous => self.has_ambiguous_dates = true,
        }
    }

    fn has_mark(&self, mark: DecimalMark) -> bool {
        self.kind == Kind::Number && self.marks.evident[mark as usize]
    }
}

/// The profile of each column, by the name of its field.
#[derive(Clone, Debug, Default)]
pub(in crate::transfer) struct Profiles {
    columns: IndexMap<String, Profile>,
    /// For a column that looked like numbers or dates, the cell that is neither.
    strays: IndexMap<String, String>,
    separator: u8,
    /// Whether any column has decimal points, and whether any has decimal commas.
    marks: [bool; 2],
}

impl Profiles {
    /// Surveys all the CSV files of `source`, which are for `table`.
    pub fn of_all(
        source: &Source,
        import: &Import,
        table: &Table,
        pipeline: &mut Pipeline<'_>,
    ) -> Result<Self> {
        let mut profiles = Profiles::default();
        for file in source.files.iter().filter(|file| file.format == Format::Csv) {
            profiles.add_file(file, import, Some(table), pipeline, &mut Discard, &mut Discard)?;
        }
        Ok(profiles)
    }

    /// Surveys `file`. The converter gets a document of the cells in each row that may be its key.
    pub fn add_file<S: Sink>(
        &mut self,
        file: &SourceFile,
        import: &Import,
        table: Option<&Table>,
        pipeline: &mut Pipeline<'_>,
        converter: &mut S::Converter,
        sink: &mut S,
    ) -> Result<()> {
        let (mut input, layout) = Layout::open(file, import, table)?;
        input.consume(layout.data_start);
        let mut profiler = self.profiler(&layout);
        pipeline.feed(&mut input, &mut profiler, converter, sink)?;
        self.update(profiler);
        Ok(())
    }

    /// Surveys the text at hand, in the columns whose `types` have several spellings.
    pub(super) fn of_start(input: &Input<'_>, layout: &Layout, types: &[Option<&Type>]) -> Self {
        let mut profiles = Profiles::default();
        let mut profiler = profiles.profiler(layout);
        for (profile, ty) in profiler.columns.iter_mut().zip(types) {
            profile.kind = match ty {
                Some(Type::Timestamp(_)) => Kind::Time,
                Some(ty) if ty.is_numeric() => Kind::Number,
                _ => Kind::Text,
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
        layout: &Layout,
        pipeline: &mut Pipeline<'_>,
    ) -> Result<()> {
        let mut profiler = self.profiler(layout);
        pipeline.feed(input, &mut profiler, &mut Discard, &mut Discard)?;
        self.update(profiler);
        Ok(())
    }

    fn profiler(&self, layout: &Layout) -> Profiler {
        let profile = |(field, heading): (&String, &String)| {
            let known = self.columns.get(field).copied().unwrap_or_default();
            Profile { has_heading: known.has_heading || !heading.is_empty(), ..known }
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
    pub(super) fn leave_doubt(&self, layout: &Layout) -> bool {
        let columns = || self.columns.values();
        columns().any(|column| column.marks.leaves_doubt())
            || layout.dialect.dates.is_none()
                && columns().any(|column| column.has_ambiguous_dates)
                && columns().all(|column| column.orders == [false; 2])
    }

    /// The order of the file's dates and the style of each column, if they are read as `types`.
    pub(super) fn spellings(
        &self,
        layout: &Layout,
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
        let style = |(column, ty): (Profile, &Option<&Type>)| {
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
        let column = self.columns.get(field)?;
        Some(match column.kind {
            Kind::Unknown if !column.has_heading && !column.has_null_markers => return None,
            Kind::Number => self.number_type(column).unwrap_or(Type::String),
            Kind::Time => Type::Timestamp(column.precision),
            // A column of nothing but F or NO more likely holds a sex or a country.
            Kind::Truth(pair, seen) if TRUTH_WORDS[pair][0] == "true" || seen == [true; 2] => {
                Type::Boolean
            }
            Kind::Json => Type::Json,
            _ => Type::String,
        })
    }

    fn number_type(&self, column: &Profile) -> Option<Type> {
        // Among decimal points, and parted by commas, "1,2" is a list.
        let is_list =
            column.has_mark(DecimalMark::Comma) && self.separator == b',' && self.marks[0];
        let is_address =
            column.has_doubtful_groups && !column.has_fraction && self.separator != b';';
        if column.is_code || is_list || is_address {
            return None;
        }
        let mut numbers = column.numbers;
        let is_whole = column.marks.looks_whole(self.marks[0]);
        let marks = column.marks.marks(is_whole, self.separator, self.marks[1]);
        for own in [DecimalMark::Point, DecimalMark::Comma] {
            let is_fraction = marks.ambiguous[own as usize].is_none_or(|mark| mark == own);
            if column.marks.ambiguous[own as usize] && is_fraction {
                numbers.add(Value::Double(0.0));
            }
        }
        numbers.ty()
    }

    /// A note for each column that would hold numbers or dates but for some cell.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let is_text =
            |field: &String| self.columns.get(field).is_some_and(|it| it.kind == Kind::Text);
        let strays = self.strays.iter().filter(move |(field, _)| is_text(field));
        strays.take(LISTED_NAMES).map(|(field, stray)| {
            let field = excerpt(field);
            format!(
                "{field:?} is text because of {stray:?}. If that stands for no value, add -null."
            )
        })
    }

    /// Whether some cell of `field` is NULL unless the field is read as text.
    pub fn has_null_markers(&self, field: &str) -> bool {
        self.columns.get(field).is_some_and(|column| column.has_null_markers)
    }
}

/// Reads a file into the profiles of its columns.
#[derive(Clone)]
struct Profiler {
    layout: Arc<Layout>,
    columns: Vec<Profile>,
    strays: Vec<Option<String>>,
    /// The columns that may be the key.
    keys: Vec<usize>,
}

impl Reader for Profiler {
    fn read(
        &mut self,
        text: &str,
        is_last: bool,
        mut accept: impl FnMut(Row<'_>) -> Result<()>,
    ) -> Result<Reading> {
        let Profiler { layout, columns, strays, keys } = self;
        let (arena, dialect, mut document) = (&Arena::new(), &layout.dialect, Encoder::default());
        layout.read_records(text, is_last, arena, &mut false, |cells| {
            if let (Some(first), Some(Kind::Number | Kind::Time)) =
                (cells.first(), columns.first().map(|column| column.kind))
                && first.is_label_of_totals()
            {
                return Err(Error::invalid("this looks like a row of totals")
                    .with_hint("remove it, or set it aside with -rejects FILE"));
            }
            for ((column, stray), cell) in columns.iter_mut().zip(strays.iter_mut()).zip(cells) {
                column.add(*cell, stray, dialect, arena);
            }
            let key = |at: &usize| {
                let cell = cells.get(*at).filter(|it| !it.is_blank() && !dialect.is_null(**it))?;
                let text = dialect.text(*cell).trim();
                Some((
                    layout.fields[*at].as_str(),
                    text.parse().map_or(Value::String(text), Value::Long),
                ))
            };
            document.clear();
            let record = document.begin_record();
            document.fill(record, keys.iter().filter_map(key));
            accept(Row::Document(document.view(), ""))
        })
    }

    fn likely_boundary(&self, text: &str) -> Option<usize> {
        self.layout.likely_boundary(text)
    }

    fn is_in_step_with(&self, other: &Self) -> bool {
        self.columns == other.columns
    }
}
