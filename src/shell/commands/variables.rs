//! The values of bind variables, from `var` and from `--var`.

use super::arguments::Arguments;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::shell::Shell;
use crate::value::{OwnedValue, Value};

/// Reads `NAME=VALUE`, where the value is JSON, or `NULL` for SQL NULL.
pub fn parse_binding(text: &str) -> Result<(String, OwnedValue)> {
    let (name, value) =
        text.split_once('=').ok_or_else(|| Error::invalid("expected NAME=VALUE"))?;
    let name = bare(name.trim());
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return Err(Error::invalid("the name of a variable has only letters, digits and _"));
    }
    let value = match value.trim() {
        "NULL" => Value::Null.into(),
        json => OwnedValue::from_json(json).map_err(|error| {
            let context =
                format!("the value of {name} must be JSON, such as 7 or \"text\" with its quotes");
            error.moved_to(None).within(context)
        })?,
    };
    Ok((name.to_owned(), value))
}

pub(super) fn var(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let (text, _) = arguments.rest();
    if let Some((name, more)) = text.split_once('=')
        && let Some(name) = name.trim_end().strip_suffix('+')
    {
        let (name, more) = parse_binding(&format!("{name}={more}"))?;
        let old = shell.database.variables().get(&name).and_then(|old| old.get().as_str());
        let Some((old, more)) = old.zip(more.get().as_str()) else {
            return Err(Error::invalid("+= appends a string to a variable that holds one"));
        };
        if old.len() + more.len() > limits::RECORD_BYTES {
            let rule = format!("a variable may be at most {} MiB long", limits::RECORD_BYTES >> 20);
            return Err(Error::new(ErrorKind::Limit, rule));
        }
        let joined = Value::String(&[old, more].concat()).into();
        shell.database.bind(&name, joined);
        return Ok(());
    }
    if text.contains('=') {
        let (name, value) = parse_binding(text)?;
        shell.console.status(assignment(&name, &value));
        shell.database.bind(&name, value);
        return Ok(());
    }
    let unset = arguments.value("-unset")?;
    let chosen = unset.clone().or_else(|| arguments.word());
    arguments.finish()?;
    let is_chosen = |name: &str| chosen.as_ref().is_none_or(|word| bare(&word.text) == bare(name));
    let variables = shell.database.variables().iter().filter(|(name, _)| is_chosen(name));
    let lines: Vec<_> = variables.map(|(name, value)| assignment(name, value)).collect();
    match (&chosen, unset) {
        (Some(name), _) if lines.is_empty() => {
            return Err(Error::invalid(format!("${} is not set", bare(&name.text))).at(name.span));
        }
        (_, Some(name)) => shell.database.unbind(&name.text),
        _ if lines.is_empty() => shell.console.status("No variables are set"),
        _ => shell.console.result(&lines.join("\n")),
    }
    Ok(())
}

fn bare(name: &str) -> &str {
    name.strip_prefix('$').unwrap_or(name)
}

fn assignment(name: &str, value: &OwnedValue) -> String {
    match value.get() {
        Value::Null => format!("${} = NULL", bare(name)),
        value => format!("${} = {value}", bare(name)),
    }
}
