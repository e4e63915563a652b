//! What the cells of a CSV column show: how they are spelt, and which type holds them all.

use super::cell::{Dialect, TRUTH_WORDS, nested, truth_word};
use super::number::DecimalEvidence;
use super::scan::CsvCell;
use super::{DecimalMark, date, number};
use crate::transfer::infer::{NumberProfile, needed_precision};
use crate::value::text::excerpt;
use crate::value::{Arena, Timestamp, Type, Value, decimal};

/// Digits that a DOUBLE always keeps.
const DOUBLE_DIGITS: usize = f64::DIGITS as usize;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum ColumnKind {
    /// No values so far.
    #[default]
    Unknown,
    Number,
    Time,
    /// The words of this pair in [`TRUTH_WORDS`], and whether each has occurred.
    Truth(usize, [bool; 2]),
    /// Arrays and objects.
    Json,
    /// A single value of any other kind, which may be a stray cell.
    Word,
    Text,
}

/// What the cells of one column show.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct ColumnProfile {
    pub kind: ColumnKind,
    pub has_heading: bool,
    pub has_null_markers: bool,
    numbers: NumberProfile,
    pub marks: DecimalEvidence,
    /// A value such as `01234`, `+4930123` or `12E3` is a code, which would be altered as a number.
    is_code: bool,
    has_fraction: bool,
    /// A number is grouped by spaces or points, as telephone numbers and addresses are too.
    has_doubtful_groups: bool,
    precision: u8,
    /// Whether a date must have the day first, and whether one must have the month first.
    pub orders: [bool; 2],
    pub has_ambiguous_dates: bool,
}

impl ColumnProfile {
    /// If `cell` turns a column of numbers or dates into text, it is recorded as the `stray`.
    #[inline]
    pub fn add(
        &mut self,
        cell: CsvCell<'_>,
        stray: &mut Option<String>,
        dialect: &Dialect,
        arena: &Arena,
    ) {
        if self.kind == ColumnKind::Text || dialect.is_null(cell) {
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
        let (before, truth) =
            (self.kind, truth_word(text).map(|it| ColumnKind::Truth(it.0, [false; 2])));
        let mut kinds =
            [ColumnKind::Number, ColumnKind::Time, ColumnKind::Json].into_iter().chain(truth);
        let is_typed = kinds.any(|kind| {
            self.kind = kind;
            self.add_as(kind, text, dialect, arena)
        });
        let is_measure = |kind| matches!(kind, ColumnKind::Number | ColumnKind::Time);
        match before {
            ColumnKind::Unknown if is_typed => return,
            ColumnKind::Word if is_typed && is_measure(self.kind) => {}
            ColumnKind::Word if has_unit(text, arena) => {}
            ColumnKind::Unknown | ColumnKind::Number | ColumnKind::Time => {
                *stray = Some(excerpt(text))
            }
            _ => *stray = None,
        }
        self.kind = if before == ColumnKind::Unknown { ColumnKind::Word } else { ColumnKind::Text };
    }

    /// Adds `text` to the profile if it is of this kind.
    #[inline]
    fn add_as(&mut self, kind: ColumnKind, text: &str, dialect: &Dialect, arena: &Arena) -> bool {
        match kind {
            ColumnKind::Number => self.add_number(text, dialect.decimal, arena),
            ColumnKind::Time => date::spelling(text).map(|it| self.add_time(it)).is_some(),
            ColumnKind::Truth(pair, mut seen) => match truth_word(text) {
                Some((own, side)) if own == pair => {
                    seen[side] = true;
                    self.kind = ColumnKind::Truth(pair, seen);
                    true
                }
                _ => false,
            },
            ColumnKind::Json => text.starts_with(['{', '[']) && nested(text, arena).is_ok(),
            ColumnKind::Unknown | ColumnKind::Word | ColumnKind::Text => false,
        }
    }

    #[inline]
    fn add_number(&mut self, text: &str, named: Option<DecimalMark>, arena: &Arena) -> bool {
        let spelling = match named {
            Some(mark) => {
                number::plain(text, mark, arena).map(|it| (number::NumberSpelling::Neutral, it))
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
        if let number::NumberSpelling::Ambiguous(_) = spelling {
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

    fn add_time(&mut self, (spelling, time): (date::DateSpelling, Timestamp)) {
        self.precision = self.precision.max(needed_precision(time));
        match spelling {
            date::DateSpelling::Neutral => {}
            date::DateSpelling::Evident(order) => self.orders[order as usize] = true,
            date::DateSpelling::Ambiguous => self.has_ambiguous_dates = true,
        }
    }

    pub fn has_mark(&self, mark: DecimalMark) -> bool {
        self.kind == ColumnKind::Number && self.marks.evident[mark as usize]
    }

    /// The type that holds all the cells. `None` if there is neither a heading nor a value.
    /// `file_marks` says whether any column has decimal points, and whether any has decimal commas.
    pub fn ty(&self, separator: u8, file_marks: [bool; 2]) -> Option<Type> {
        Some(match self.kind {
            ColumnKind::Unknown if !self.has_heading && !self.has_null_markers => return None,
            ColumnKind::Number => self.number_type(separator, file_marks).unwrap_or(Type::String),
            ColumnKind::Time => Type::Timestamp(self.precision),
            // A column of nothing but F or NO more likely holds a sex or a country.
            ColumnKind::Truth(pair, seen)
                if TRUTH_WORDS[pair][0] == "true" || seen == [true; 2] =>
            {
                Type::Boolean
            }
            ColumnKind::Json => Type::Json,
            _ => Type::String,
        })
    }

    fn number_type(&self, separator: u8, file_marks: [bool; 2]) -> Option<Type> {
        // In a comma-separated file with decimal points, "1,2" is a list.
        let is_list = self.has_mark(DecimalMark::Comma) && separator == b',' && file_marks[0];
        let is_address = self.has_doubtful_groups && !self.has_fraction && separator != b';';
        if self.is_code || is_list || is_address {
            return None;
        }
        let mut numbers = self.numbers;
        let is_whole = self.marks.looks_whole(file_marks[0]);
        let marks = self.marks.marks(is_whole, separator, file_marks[1]);
        for own in [DecimalMark::Point, DecimalMark::Comma] {
            let is_fraction = marks.ambiguous[own as usize].is_none_or(|mark| mark == own);
            if self.marks.ambiguous[own as usize] && is_fraction {
                numbers.add(Value::Double(0.0));
            }
        }
        numbers.ty()
    }
}

/// Whether `text` is a number with the sign of a currency or a percentage.
fn has_unit(text: &str, arena: &Arena) -> bool {
    let number = text.trim_matches(['$', '€', '£', '¥', '%']);
    number.len() < text.len() && number::spelling(number.trim(), arena).is_some()
}
