//! Offsets from UTC as text, such as `+09:00`. Their value is in seconds ahead of UTC.

const LARGEST: i32 = 18 * 3600;

/// Takes `±h`, `±hh`, `±hh:mm` or `±hh:mm:ss`, with or without colons, from the front of `text`.
pub fn take(text: &mut &str) -> Option<i32> {
    let mut rest = text.strip_prefix(['+', '-'])?;
    let mut seconds = 0;
    for unit in [3600, 60, 1] {
        let part = if unit == 3600 { rest } else { rest.strip_prefix(':').unwrap_or(rest) };
        let size = part.bytes().take(2).take_while(u8::is_ascii_digit).count();
        if size < 2 && unit != 3600 {
            break;
        }
        seconds += unit * part[..size].parse().ok().filter(|amount: &i32| *amount < 60)?;
        rest = &part[size..];
    }
    if seconds > LARGEST {
        return None;
    }
    let sign = if text.starts_with('-') { -1 } else { 1 };
    *text = rest;
    Some(sign * seconds)
}

/// The offset that all of `text` is, in any spelling that [`take`] reads.
pub fn parse(mut text: &str) -> Option<i32> {
    take(&mut text).filter(|_| text.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_are_read_or_refused() {
        let offsets = ["+9", "-05", "+0530", "-03:30", "+00:00:15", "+18:00"].map(parse);
        assert_eq!(offsets, [32_400, -18_000, 19_800, -12_600, 15, 64_800].map(Some));
        for text in ["", "+", "05:30", "+053", "+05:", "+05:::30", "+05:60", "+18:01", "+é"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
