//! Commands of Oracle's shell that mean nothing to a file. They check and remember their
//! arguments, so that scripts which have them run unchanged.

use std::collections::BTreeSet;
use std::num::NonZeroU32;

use super::Arguments;
use crate::error::Result;
use crate::shell::Shell;
use crate::shell::words::Word;

/// What `help` says of each of these commands.
pub(in crate::shell) const NO_EFFECT: &str =
    "Accepted for scripts written for Oracle's shell; changes nothing.";

const CONSISTENCIES: [&str; 3] = ["ABSOLUTE", "NONE_REQUIRED", "NONE_REQUIRED_NO_MASTER"];
const SYNC_POLICIES: [&str; 3] = ["SYNC", "NO_SYNC", "WRITE_NO_SYNC"];
const ACK_POLICIES: [&str; 3] = ["ALL", "NONE", "SIMPLE_MAJORITY"];

const DURABILITIES: [&str; 3] = ["COMMIT_SYNC", "COMMIT_NO_SYNC", "COMMIT_WRITE_NO_SYNC"];

#[derive(Default)]
pub(super) struct Settings {
    timeout_ms: Option<NonZeroU32>,
    consistency: Option<String>,
    durability: Option<String>,
    switched_on: BTreeSet<&'static str>,
}

pub(super) fn timeout(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let given = arguments.word().map(|word| arguments.parse(&word)).transpose()?;
    arguments.finish()?;
    let setting = &mut shell.settings.cluster.timeout_ms;
    *setting = given.or(*setting);
    let timeout = with_commas(setting.map_or(5000, NonZeroU32::get));
    shell.console.status(format_args!("Request timeout used: {timeout}ms"));
    Ok(())
}

pub(super) fn consistency(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let given = if arguments.switch("-time") {
        let mut milliseconds = |flag| -> Result<u64> {
            arguments.required(flag).and_then(|word| arguments.parse(&word))
        };
        let (lag, timeout) = (milliseconds("-permissible-lag")?, milliseconds("-timeout")?);
        Some(format!("Consistency.Time[permissibleLag_ms={lag}, timeout_ms={timeout}]"))
    } else {
        named(&mut arguments, CONSISTENCIES)?
    };
    arguments.finish()?;
    let setting = &mut shell.settings.cluster.consistency;
    *setting = given.or(setting.take());
    let name = setting.as_deref().unwrap_or(CONSISTENCIES[0]);
    shell.console.status(format_args!("Read consistency policy: {name}"));
    Ok(())
}

pub(super) fn durability(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let given = match arguments.value("-master-sync")? {
        Some(master) => Some(durability_by_parts(&master, &mut arguments)?),
        None => named(&mut arguments, DURABILITIES)?,
    };
    arguments.finish()?;
    let setting = &mut shell.settings.cluster.durability;
    *setting = given.or(setting.take());
    let name = setting.as_deref().unwrap_or(DURABILITIES[0]);
    shell.console.status(format_args!("Write durability policy: {name}"));
    Ok(())
}

fn durability_by_parts(master: &Word<'_>, arguments: &mut Arguments<'_>) -> Result<String> {
    let (replica, ack) =
        (arguments.required("-replica-sync")?, arguments.required("-replica-ack")?);
    let master = one_of(master, SYNC_POLICIES, arguments)?;
    let replica = one_of(&replica, SYNC_POLICIES, arguments)?;
    Ok(match (replica, one_of(&ack, ACK_POLICIES, arguments)?) {
        ("NO_SYNC", "SIMPLE_MAJORITY") => format!("COMMIT_{master}"),
        (_, ack) => {
            format!("Durability[MasterSync={master}, ReplicaSync={replica}, ReplicaAck= {ack}]")
        }
    })
}

pub(super) fn connect(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let store = arguments.required("-name")?;
    for flag in
        ["-host", "-port", "-timeout", "-consistency", "-durability", "-username", "-security"]
    {
        arguments.value(flag)?;
    }
    arguments.finish()?;
    shell.note(&format!("not connecting to {}: the shell stays on its own database", store.text))
}

/// `verbose`, `debug` and `hidden`, which turn their `mode` over if they are given no argument.
pub(super) fn toggle(
    shell: &mut Shell,
    mut arguments: Arguments<'_>,
    mode: &'static str,
) -> Result<()> {
    let switched_on = &mut shell.settings.cluster.switched_on;
    let on = arguments.on_or_off().unwrap_or(!switched_on.contains(mode));
    arguments.finish()?;
    if on {
        switched_on.insert(mode);
    } else {
        switched_on.remove(mode);
    }
    shell.console.status(format_args!("{mode} mode is now {}", if on { "on" } else { "off" }));
    Ok(())
}

/// Takes the next word, if there is one, which must be among `names`.
fn named(arguments: &mut Arguments<'_>, names: [&'static str; 3]) -> Result<Option<String>> {
    arguments.word().map(|word| one_of(&word, names, arguments).map(str::to_owned)).transpose()
}

fn one_of(
    word: &Word<'_>,
    names: [&'static str; 3],
    arguments: &Arguments<'_>,
) -> Result<&'static str> {
    names.into_iter().find(|name| word.is(name)).ok_or_else(|| arguments.invalid(word))
}

fn with_commas(number: u32) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", with_commas(thousands), number % 1000),
    }
}
