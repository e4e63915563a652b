//! Time zones and offsets, named as Java names them.

use std::rc::Rc;

use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use crate::error::{Error, Result};
use crate::functions::memo::Memo;
use crate::value::text::excerpt;
use crate::value::timestamp::write_padded;
use crate::value::utc_offset;

/// A region such as `Asia/Tokyo`, or a fixed offset such as `Z`, `+09:00` or `GMT+9`.
pub(super) struct Zone {
    pub(super) id: String,
    rules: TimeZone,
    names: Option<ZoneNames>,
    /// What it is called if it has no names.
    fallback_name: String,
}

/// The English names of a zone.
#[derive(Clone, Copy)]
struct ZoneNames {
    standard: &'static str,
    daylight: &'static str,
    generic: &'static str,
    /// The ids of the zones that have these names, separated by spaces.
    zones: &'static str,
}

fn all_names() -> impl Iterator<Item = ZoneNames> {
    include_str!("zone_names.txt").lines().filter(|line| !line.starts_with('#')).filter_map(
        |line| {
            let mut parts = line.split('|');
            let mut next = || parts.next();
            Some(ZoneNames {
                standard: next()?,
                daylight: next()?,
                generic: next()?,
                zones: next()?,
            })
        },
    )
}

impl Zone {
    pub(super) fn find(id: &str) -> Result<Rc<Zone>> {
        thread_local!(static ZONES: Memo<Zone> = const { Memo::new() });
        let unknown = || {
            Error::invalid(format!("{:?} is not a time zone", excerpt(id)))
                .with_hint("name a region such as America/New_York, or an offset such as +05:30")
        };
        ZONES.with(|memo| memo.get(id.as_bytes(), || Zone::load(id).ok_or_else(unknown)))
    }

    fn load(id: &str) -> Option<Zone> {
        let (id, rules) = match split_fixed(id) {
            Some((prefix, offset, "")) => {
                let mut id = prefix.as_bytes().to_vec();
                write_offset(offset, 5, if prefix.is_empty() { "Z" } else { "" }, &mut id);
                (String::from_utf8(id).ok()?, TimeZone::fixed(Offset::from_seconds(offset).ok()?))
            }
            // The time zone database has these, but Java does not.
            _ if matches!(id, "EST" | "MST" | "HST" | "ROC" | "Factory") => return None,
            _ => (id.to_owned(), TimeZone::get(id).ok().filter(|it| it.iana_name() == Some(id))?),
        };
        let names = all_names().find(|names| names.zones.split(' ').any(|zone| zone == id));
        let mut fallback_name = id.clone().into_bytes();
        if id.starts_with("Etc/GMT") {
            fallback_name = b"GMT".to_vec();
            write_offset(rules.to_offset(instant(0)).seconds(), 3, "", &mut fallback_name);
        }
        Some(Zone { id, rules, names, fallback_name: String::from_utf8(fallback_name).ok()? })
    }

    /// Takes a zone's id, or with `by_name` also its English name, from the front of `text`.
    pub(super) fn take(text: &mut &str, by_name: bool) -> Option<Rc<Zone>> {
        let id_size = match split_fixed(text) {
            Some((_, _, rest)) if !rest.starts_with(char::is_alphabetic) => text.len() - rest.len(),
            _ => text
                .bytes()
                .take_while(|it| it.is_ascii_alphanumeric() || b"/_+-".contains(it))
                .count(),
        };
        let named = || {
            let names = all_names()
                .flat_map(|it| [it.standard, it.daylight, it.generic].map(|name| (name, it)));
            let (name, names) = names
                .filter(|(name, _)| text.starts_with(name))
                .min_by_key(|(name, _)| std::cmp::Reverse(name.len()))?;
            Some((name.len(), names.zones.split(' ').next()?))
        };
        // A name has spaces, and its first word may be an id too, as in "Japan Standard Time".
        let may_be_name = by_name && text[id_size..].starts_with([' ', '.']);
        let (size, id) = may_be_name.then(named).flatten().unwrap_or((id_size, &text[..id_size]));
        *text = &text[size..];
        Zone::find(id).ok()
    }

    /// Seconds ahead of UTC at that moment.
    pub(super) fn offset_at(&self, seconds: i64) -> i32 {
        self.rules.to_offset(instant(seconds)).seconds()
    }

    /// Seconds ahead of UTC at the local time `local`. In a gap or an overlap, the earlier offset
    /// applies.
    pub(super) fn offset_for(&self, local: DateTime) -> i32 {
        match self.rules.to_ambiguous_timestamp(local).offset() {
            AmbiguousOffset::Unambiguous { offset: before }
            | AmbiguousOffset::Gap { before, .. }
            | AmbiguousOffset::Fold { before, .. } => before.seconds(),
        }
    }

    /// A name such as `Eastern Standard Time`.
    pub(super) fn name_at(&self, seconds: i64) -> &str {
        let is_daylight = self.rules.to_offset_info(instant(seconds)).dst().is_dst();
        self.names.map_or(&self.fallback_name, |names| {
            if is_daylight { names.daylight } else { names.standard }
        })
    }

    /// A name such as `Eastern Time`.
    pub(super) fn generic_name(&self) -> &str {
        self.names.map_or(&self.fallback_name, |names| names.generic)
    }
}

fn instant(seconds: i64) -> jiff::Timestamp {
    jiff::Timestamp::from_second(seconds).unwrap_or(jiff::Timestamp::MAX)
}

/// Splits a fixed zone off the front of `text`: its prefix, its offset and the rest.
fn split_fixed(text: &str) -> Option<(&str, i32, &str)> {
    let prefix = ["UTC", "GMT", "UT"].into_iter().find(|it| text.starts_with(it)).unwrap_or("");
    let mut rest = &text[prefix.len()..];
    if prefix.is_empty() && rest.starts_with('Z') {
        return Some((prefix, 0, &rest[1..]));
    }
    let offset = utc_offset::take(&mut rest).or((!prefix.is_empty()).then_some(0))?;
    Some((prefix, offset, rest))
}

/// Appends an offset as the pattern letter `X`, repeated `letters` times, does, but with `zero` for
/// UTC.
pub(super) fn write_offset(offset: i32, letters: usize, zero: &str, out: &mut Vec<u8>) {
    if offset == 0 {
        return out.extend_from_slice(zero.as_bytes());
    }
    let size = u64::from(offset.unsigned_abs());
    let (minutes, seconds) = (size / 60 % 60, size % 60);
    out.push(if offset < 0 { b'-' } else { b'+' });
    write_padded(size / 3600, 2, out);
    for (part, is_shown) in
        [(minutes, letters > 1 || minutes > 0), (seconds, letters > 3 && seconds > 0)]
    {
        if is_shown {
            out.extend_from_slice(if matches!(letters, 3 | 5) { b":" } else { b"" });
            write_padded(part, 2, out);
        }
    }
}
