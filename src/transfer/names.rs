//! From the names in a file to those of columns.

use foldhash::{HashMap, HashSet};

use crate::error::{Error, closest};
use crate::limits;
use crate::schema::{Table, quoting};
use crate::value::text::excerpt;

/// The most names that one message lists.
pub(super) const LISTED_NAMES: usize = 20;

/// Finds the columns of a table by name.
pub(super) struct ColumnNames {
    /// Names and comments as they are written.
    exact: HashMap<String, usize>,
    lower_case: HashMap<String, usize>,
    /// By [`letters`]. `None` stands for several columns.
    by_letters: HashMap<String, Option<usize>>,
}

impl ColumnNames {
    pub fn of(table: &Table) -> Self {
        let fields = || table.columns.iter().map(|column| &column.field).zip(0..);
        let comments = fields().filter_map(|(field, at)| Some((field.comment.clone()?, at)));
        let mut by_letters = HashMap::default();
        for (field, at) in fields() {
            by_letters.entry(letters(&field.name)).and_modify(|it| *it = None).or_insert(Some(at));
        }
        ColumnNames {
            exact: comments.chain(fields().map(|(field, at)| (field.name.clone(), at))).collect(),
            lower_case: fields().map(|(field, at)| (field.name.to_ascii_lowercase(), at)).collect(),
            by_letters,
        }
    }

    /// The column that has exactly this name, or this COMMENT, where `-create` keeps the original.
    pub fn exactly(&self, name: &str) -> Option<usize> {
        self.exact.get(name).copied()
    }

    /// As [`exactly`](Self::exactly), or else the column with this name in another case.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.exactly(name).or_else(|| self.lower_case.get(&name.to_ascii_lowercase()).copied())
    }

    /// The column that a heading stands for, and how loose the match is. It tries the name itself,
    /// then its letters and digits (`Mass (g)` is `mass_g`), then those before its unit.
    pub fn find_heading(&self, heading: &str) -> Option<(usize, u8)> {
        let by_letters = |text| *self.by_letters.get(&letters(text))?;
        let before_unit = || Some(heading.strip_suffix([')', ']'])?.rsplit_once(['(', '['])?.0);
        (self.find(heading).map(|it| (it, 0)))
            .or_else(|| Some((by_letters(heading)?, 1)))
            .or_else(|| Some((by_letters(before_unit()?)?, 2)))
    }
}

/// The letters and digits of `name` in lower-case ASCII.
fn letters(name: &str) -> String {
    let mut letters = deunicode::deunicode_with_tofu(name, "").to_ascii_lowercase();
    letters.retain(|it| it.is_ascii_alphanumeric());
    letters
}

/// `names` in quotes with commas between them, cut short if they are many.
pub(super) fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter().map(|name| format!("{:?}", excerpt(name.as_ref())));
    let list = names.by_ref().take(LISTED_NAMES).collect::<Vec<_>>().join(", ");
    if names.next().is_some() { list + " and more" } else { list }
}

/// The error for `names` that `table` has no columns for. `hint` serves unless one is a misspelling.
pub(super) fn unknown_columns(names: &[&str], table: &Table, hint: &str) -> Error {
    let noun = if names.len() == 1 { "column" } else { "columns" };
    let error = Error::invalid(format!("table {} has no {noun} {}", table.name, listed(names)));
    let known = || table.columns.iter().map(|column| column.field.name.as_str());
    let meant: Vec<_> =
        names.iter().take(LISTED_NAMES).filter_map(|name| closest(name, known())).collect();
    match meant.len() {
        0 => error.with_hint(hint),
        count if count == names.len() => {
            error.with_hint(format!("did you mean {}?", meant.join(", ")))
        }
        _ => error.with_hint(format!("did you mean {}? {hint}", meant.join(", "))),
    }
}

/// Gives out legal column names, no two of which differ only in case.
#[derive(Default)]
pub(super) struct Namer {
    taken: HashSet<String>,
    /// The last suffix of each name that was wanted more than once.
    suffixes: HashMap<String, usize>,
}

impl Namer {
    /// A column name for each of `names`. Names that are already legal are assigned first.
    pub fn name_all(&mut self, names: &[&str]) -> Vec<String> {
        let kept: Vec<_> = names.iter().map(|name| is_legal(name) && self.take(name)).collect();
        let name = |(name, is_kept): (&&str, bool)| match is_kept {
            true => (*name).to_owned(),
            false => self.name(name),
        };
        names.iter().zip(kept).map(name).collect()
    }

    /// A free name that is as close to `wanted` as the dialect allows.
    pub fn name(&mut self, wanted: &str) -> String {
        let ascii = deunicode::deunicode_with_tofu(wanted, "_");
        let words = ascii.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        let mut stem = words.collect::<Vec<_>>().join("_");
        match stem.bytes().next() {
            None => stem.push_str("column"),
            Some(b'0'..=b'9') => stem.insert(0, 'c'),
            Some(_) => {}
        }
        stem.truncate(limits::FIELD_NAME - "_65536".len());
        let mut name = if is_legal(&stem) { stem.clone() } else { format!("{stem}_") };
        while !self.take(&name) {
            let suffix = self.suffixes.entry(stem.to_ascii_lowercase()).or_insert(1);
            *suffix += 1;
            name = format!("{stem}_{suffix}");
        }
        name
    }

    /// Reserves `name`, and says whether it was free.
    pub fn take(&mut self, name: &str) -> bool {
        self.taken.insert(name.to_ascii_lowercase())
    }
}

/// Whether a column or the field of a record may have this name.
pub(super) fn is_legal(name: &str) -> bool {
    name.len() <= limits::FIELD_NAME && quoting::field_name(name) == name
}
