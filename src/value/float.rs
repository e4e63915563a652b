//! FLOAT and DOUBLE as text, laid out as Java does: `1.0`, `0.001`, `1.0E-4`, `1.0E7`.

/// `f32` or `f64`.
pub(crate) trait Float: zmij::Float + Into<f64> + Copy {}

impl Float for f32 {}
impl Float for f64 {}

/// Appends `number`.
#[inline]
pub(crate) fn write(number: impl Float, out: &mut Vec<u8>) {
    let wide: f64 = number.into();
    if wide == 0.0 || (1e-3..1e7).contains(&wide.abs()) {
        out.extend_from_slice(zmij::Buffer::new().format_finite(number).as_bytes());
    } else if wide.is_nan() {
        out.extend_from_slice(b"NaN");
    } else {
        if wide < 0.0 {
            out.push(b'-');
        }
        if wide.is_infinite() {
            return out.extend_from_slice(b"Infinity");
        }
        with_digits(number, |digits, exponent| {
            let (first, rest) = digits.split_at(1);
            let rest = if rest.is_empty() { b"0" } else { rest };
            for part in [first, b".", rest, b"E", itoa::Buffer::new().format(exponent).as_bytes()] {
                out.extend_from_slice(part);
            }
        });
    }
}

/// Passes the digits that print a finite `number`, and the first one's power of ten, to `then`.
pub(crate) fn with_digits<T>(number: impl Float, then: impl FnOnce(&[u8], i32) -> T) -> T {
    let mut buffer = zmij::Buffer::new();
    let mut text = buffer.format_finite(number);
    // Java prints at least two digits, and picks the nearest pair. That differs from the shortest
    // text only for the tiniest numbers, such as 4.9E-324.
    let two_digits;
    let wide: f64 = number.into();
    if wide.abs() < 1e-42 && !text.contains('.') {
        two_digits = format!("{wide:.1e}");
        text = &two_digits;
    }
    let (mantissa, power) = text.trim_start_matches('-').split_once('e').unwrap_or((text, "0"));
    let mantissa = mantissa.trim_start_matches('-');
    let point = mantissa.find('.').unwrap_or(mantissa.len());
    let all = mantissa.bytes().filter(u8::is_ascii_digit);
    let zeros = all.clone().take_while(|digit| *digit == b'0').count();
    let mut digits = [b'0'; 24];
    digits.iter_mut().zip(all.skip(zeros)).for_each(|(slot, digit)| *slot = digit);
    let count = digits.iter().rposition(|digit| *digit != b'0').unwrap_or(0) + 1;
    then(&digits[..count], power.parse().unwrap_or(0) + point as i32 - zeros as i32 - 1)
}

/// Reads what Java's `parseDouble` reads, apart from hexadecimal.
pub(crate) fn parse<F: std::str::FromStr>(text: &str) -> Option<F> {
    let text = text.trim_matches(|letter| letter <= ' ');
    if matches!(text.trim_start_matches(['-', '+']), "NaN" | "Infinity") {
        return text.parse().ok();
    }
    let text = text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text);
    text.ends_with(|last: char| last.is_ascii_digit() || last == '.').then(|| text.parse().ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(number: impl Float) -> String {
        let mut out = Vec::new();
        write(number, &mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn the_layout_is_javas() {
        let doubles = "0.0 -0.0 0.001 1.0E-4 -1.25E-5 9999999.0 1.0E7 1.23456789125E8 4.9E-324 \
                       1.0E-100 1.7976931348623157E308 NaN -Infinity";
        for expected in doubles.split(' ') {
            assert_eq!(text(parse::<f64>(expected).unwrap()), expected);
        }
        for expected in ["0.1", "0.001", "1.6777216E7", "1.4E-45", "3.4028235E38"] {
            assert_eq!(text(parse::<f32>(expected).unwrap()), expected);
        }
    }

    #[test]
    fn only_javas_spellings_are_read() {
        assert_eq!(parse(" 1.5f "), Some(1.5));
        for text in ["inf", "nan", "infinity", "", "1,5"] {
            assert_eq!(parse::<f64>(text), None);
        }
    }
}
