//! `regex_like`. Oracle allows a small part of Java's patterns: `.`, `*`, escapes and `\Q...\E`.

use std::rc::Rc;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::memo::Memo;
use super::parameter::{FALSE, Parameter, ParameterKind, string};
use super::{Argument, Function};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::value::{Type, Value, encoding, scratch};

const SOURCE: Parameter = Parameter::exactly_one(ParameterKind::String);

pub(super) static FUNCTIONS: &[Function] = &[Function::scalar(
    "regex_like(text, pattern [, flags])",
    &[Parameter::new(ParameterKind::Text, FALSE, FALSE), SOURCE, SOURCE.optional()],
    check_constants,
    |values, _| {
        let [text, pattern, flags] = values.map(string);
        matches(text, pattern, flags).map(Value::Boolean)
    },
)
.help("Whether the whole text matches: . is any character, and * repeats the one before it.")
.example("regex_like('Database', 'data.*', 'i')", "true")];

fn check_constants(arguments: &[Argument<'_>]) -> Result<Type> {
    let constant =
        |argument: &Argument<'_>| argument.constant.and_then(Value::as_str).map(str::to_owned);
    let flags = arguments.get(2).map_or(Some(String::new()), constant);
    if let Some((argument, flags)) = arguments.get(1).zip(flags)
        && let Some(pattern) = constant(argument)
    {
        compiled(&pattern, &flags).map_err(|error| error.at(argument.span))?;
    }
    Ok(Type::Boolean)
}

fn matches(text: &str, pattern: &str, flags: &str) -> Result<bool> {
    let regex = compiled(pattern, flags)?;
    let composed = flags.contains('c').then(|| text.nfc().collect::<String>());
    Ok(regex.is_match(composed.as_deref().unwrap_or(text)))
}

fn compiled(pattern: &str, flags: &str) -> Result<Rc<Regex>> {
    thread_local!(static COMPILED: Memo<Regex> = const { Memo::new() });
    scratch::with_bytes(|source| {
        encoding::write_sized(flags.as_bytes(), source);
        source.extend_from_slice(pattern.as_bytes());
        COMPILED.with(|memo| memo.get(source, || compile(pattern, flags)))
    })
}

fn compile(pattern: &str, flags: &str) -> Result<Regex> {
    if let Some(flag) = flags.chars().find(|it| !"dixlsucU".contains(*it) && !it.is_whitespace()) {
        return Err(Error::invalid(format!("{flag:?} is not a flag"))
            .with_hint("the flags are i, u, U, s, d, x, l and c"));
    }
    if pattern.encode_utf16().count() > limits::PATTERN {
        let rule = format!("a pattern may have at most {} characters", limits::PATTERN);
        return Err(Error::new(ErrorKind::Limit, rule));
    }
    // Oracle refuses the same patterns whether or not they are to be taken literally.
    let mut atoms = scan(pattern, flags.contains('x'))?;
    if flags.contains('l') {
        atoms = pattern.chars().map(Atom::Literal).collect();
    }
    if flags.contains('c') {
        atoms = compose(&atoms);
    }
    Regex::new(&translate(&atoms, flags)?).map_err(|error| Error::invalid(error.to_string()))
}

#[derive(Clone, Copy, PartialEq)]
enum Atom {
    Literal(char),
    Any,
    Repeat,
    /// Matches no text, such as half of a surrogate pair.
    Impossible,
}

/// Puts each run of literals in Unicode's composed form, so that equivalent text matches.
fn compose(atoms: &[Atom]) -> Vec<Atom> {
    let literal = |atom: &Atom| if let Atom::Literal(it) = atom { Some(*it) } else { None };
    let mut composed = Vec::new();
    for run in atoms.chunk_by(|a, b| literal(a).is_some() == literal(b).is_some()) {
        composed.extend(run.iter().filter_map(literal).nfc().map(Atom::Literal));
        composed.extend(run.iter().filter(|atom| literal(atom).is_none()));
    }
    composed
}

fn translate(atoms: &[Atom], flags: &str) -> Result<String> {
    let ignores_case = flags.contains('i');
    let is_unicode = flags.contains(['u', 'U']);
    let mut regex = String::from(if ignores_case && is_unicode { r"(?i)\A" } else { r"\A" });
    let mut previous = Atom::Repeat;
    for &atom in atoms {
        regex += &match atom {
            Atom::Repeat if previous == Atom::Repeat => {
                return Err(Error::invalid("a * in the pattern has nothing to repeat")
                    .with_hint("write .* for any text"));
            }
            Atom::Repeat => "*".to_owned(),
            Atom::Any if flags.contains('s') => "(?s:.)".to_owned(),
            Atom::Any if flags.contains('d') => ".".to_owned(),
            Atom::Any => r"[^\n\r\x{85}\x{2028}\x{2029}]".to_owned(),
            Atom::Impossible => "[a&&b]".to_owned(),
            Atom::Literal(letter) if ignores_case && letter.is_ascii_alphabetic() => {
                format!("[{}{}]", letter.to_ascii_lowercase(), letter.to_ascii_uppercase())
            }
            Atom::Literal(character) => format!(r"\x{{{:x}}}", u32::from(character)),
        };
        previous = atom;
    }
    Ok(regex + r"\z")
}

fn take(rest: &mut &str) -> Option<char> {
    let mut characters = rest.chars();
    let first = characters.next();
    *rest = characters.as_str();
    first
}

fn scan(mut rest: &str, allows_comments: bool) -> Result<Vec<Atom>> {
    let mut atoms = Vec::new();
    while let Some(character) = take(&mut rest) {
        match character {
            '.' => atoms.push(Atom::Any),
            '*' => atoms.push(Atom::Repeat),
            '\\' if rest.starts_with('Q') => {
                let (quoted, after) = rest[1..].split_once(r"\E").unwrap_or((&rest[1..], ""));
                atoms.extend(quoted.chars().map(Atom::Literal));
                rest = after;
            }
            '\\' => atoms.push(escape(&mut rest)?),
            '^' | '$' | '[' | ']' | '{' | '}' | '+' | '?' | '|' | '(' | ')' => {
                return Err(Error::invalid(format!("a pattern cannot use {character:?}"))
                    .with_hint(format!(
                        r"only . and * are operators; write \\{character} for the character"
                    )));
            }
            ' ' | '\t'..='\r' if allows_comments => {}
            '#' if allows_comments => rest = rest.split_once(['\n', '\r']).map_or("", |it| it.1),
            _ => atoms.push(Atom::Literal(character)),
        }
    }
    Ok(atoms)
}

/// Reads what follows a backslash.
fn escape(rest: &mut &str) -> Result<Atom> {
    let letter = take(rest).ok_or_else(|| Error::invalid("the pattern ends in a backslash"))?;
    let code = match letter {
        't' => Some(0x09),
        'n' => Some(0x0a),
        'r' => Some(0x0d),
        'f' => Some(0x0c),
        'a' => Some(0x07),
        'e' => Some(0x1b),
        'c' => take(rest).map(|control| u32::from(control) ^ 0x40),
        'x' => match rest.strip_prefix('{').and_then(|inner| inner.split_once('}')) {
            Some((digits, after)) => {
                *rest = after;
                u32::from_str_radix(digits, 16).ok().filter(|code| *code <= char::MAX.into())
            }
            None => take_digits(rest, 2, 16),
        },
        'u' => take_utf16(rest),
        '0' => {
            let most = if rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 };
            let count = rest.chars().take(most).take_while(|digit| digit.is_digit(8)).count();
            take_digits(rest, count, 8)
        }
        // A backreference never matches, as there are no groups.
        '1'..='9' => return Ok(Atom::Impossible),
        _ if letter.is_alphabetic() => {
            return Err(Error::invalid(format!(r"a pattern cannot use \{letter}"))
                .with_hint("only . and * are operators"));
        }
        _ => Some(letter.into()),
    };
    let code = code.ok_or_else(|| Error::invalid(format!(r"the escape \{letter} is malformed")))?;
    Ok(char::from_u32(code).map_or(Atom::Impossible, Atom::Literal))
}

fn take_digits(rest: &mut &str, count: usize, radix: u32) -> Option<u32> {
    let (digits, after) = rest.split_at_checked(count)?;
    *rest = after;
    u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
}

/// Reads `hhhh`, and a second `\uhhhh` if the two make a surrogate pair.
fn take_utf16(rest: &mut &str) -> Option<u32> {
    let first = take_digits(rest, 4, 16)?;
    if let Some(mut after) = rest.strip_prefix(r"\u")
        && let (0xd800..0xdc00, Some(second @ 0xdc00..0xe000)) =
            (first, take_digits(&mut after, 4, 16))
    {
        *rest = after;
        return Some(0x10000 + ((first - 0xd800) << 10) + second - 0xdc00);
    }
    Some(first)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_in_java() {
        for (pattern, flags, text, expected) in [
            ("b", "", "abc", false),
            ("ab*c", "", "ac", true),
            ("a.c", "", "a\rc", false),
            ("a.c", "d", "a\rc", true),
            ("a.c", "s", "a\nc", true),
            ("aé", "i", "AÉ", false),
            ("aé", "iu", "AÉ", true),
            (r"\Q(a.)\E\$", "", "(a.)$", true),
            (r"\x41\x{42}\u0043\0104\cJ\ud83c\udf63", "", "ABCD\n🍣", true),
            ("a b # comment", "x", "ab", true),
            ("é.", "c", "e\u{301}!", true),
            (r".e\u0301", "c", "!é", true),
            ("*.", "l", "*.", true),
            (r"a\1", "", "a", false),
        ] {
            assert_eq!(matches(text, pattern, flags), Ok(expected), "{pattern}");
        }
    }

    #[test]
    fn other_operators_are_refused() {
        for pattern in
            ["a+", "[a]", "^a", "a|b", r"\d", "*a", "a**", "\\", r"\x4", &"a".repeat(513)]
        {
            assert!(compile(pattern, "").is_err(), "{pattern}");
        }
        assert!(compile("a", "m").is_err());
    }
}
