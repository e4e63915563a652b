//! Commands that are about a cluster. On a file they check and remember their arguments, so that
//! scripts which have them run unchanged.

use std::num::NonZeroU32;
use std::time::Duration;

use super::arguments::Arguments;
use crate::backend::{Acknowledgement, Durability, Policy, SyncPolicy};
use crate::endpoint::{Credentials, Endpoint};
use crate::engine::Options;
use crate::error::{Error, Result};
use crate::place::StoreLocation;
use crate::shell::words::Word;
use crate::shell::{Shell, expand_home};

/// What `help` says of the commands that mean nothing to either back end.
pub(in crate::shell) const NO_EFFECT: &str =
    "Accepted for scripts written for Oracle's shell; changes nothing.";

/// Keywords and their meanings.
type Choices<T> = [(&'static str, T); 3];

/// The consistency levels, each with whether it allows a stale read.
const CONSISTENCIES: Choices<bool> =
    [("ABSOLUTE", false), ("NONE_REQUIRED", true), ("NONE_REQUIRED_NO_MASTER", true)];
const SYNC_POLICIES: Choices<SyncPolicy> = [
    ("SYNC", SyncPolicy::Sync),
    ("NO_SYNC", SyncPolicy::NoSync),
    ("WRITE_NO_SYNC", SyncPolicy::WriteNoSync),
];
const ACK_POLICIES: Choices<Acknowledgement> = [
    ("ALL", Acknowledgement::All),
    ("NONE", Acknowledgement::None),
    ("SIMPLE_MAJORITY", Acknowledgement::Majority),
];
const DURABILITIES: Choices<SyncPolicy> = [
    ("COMMIT_SYNC", SyncPolicy::Sync),
    ("COMMIT_NO_SYNC", SyncPolicy::NoSync),
    ("COMMIT_WRITE_NO_SYNC", SyncPolicy::WriteNoSync),
];

/// Changes the policy, tells the back end, and returns it.
fn change(shell: &mut Shell, change: impl FnOnce(&mut Policy)) -> Policy {
    let policy = &mut shell.settings.cluster.policy;
    change(policy);
    let policy = *policy;
    let is_eventual = policy.is_eventual || has_sdk_default_consistency(shell);
    shell.database.set_policy(Policy { is_eventual, ..policy });
    policy
}

/// Under `--cloud`, a file prices reads as eventual, which is the SDKs' default, until the user
/// sets a consistency.
fn has_sdk_default_consistency(shell: &mut Shell) -> bool {
    shell.settings.cluster.consistency.is_none()
        && shell.database.options().cloud.is_some()
        && shell.database.as_file().is_ok()
}

pub(super) fn timeout(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let given = arguments.word().map(|word| arguments.parse::<NonZeroU32>(&word)).transpose()?;
    arguments.finish()?;
    let given = given.map(|millis| Duration::from_millis(millis.get().into()));
    let policy = change(shell, |policy| policy.timeout = given.unwrap_or(policy.timeout));
    let timeout = with_commas(policy.timeout.as_millis());
    shell.console.status(format_args!("Request timeout used: {timeout}ms"));
    Ok(())
}

pub(super) fn update_limit(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let given = arguments.word().map(|word| arguments.parse::<NonZeroU32>(&word)).transpose()?;
    arguments.finish()?;
    let given = given.map(|rows| rows.get().into());
    let policy = change(shell, |it| it.update_limit = given.unwrap_or(it.update_limit));
    let rows = with_commas(policy.update_limit.into());
    shell.console.status(format_args!("One UPDATE may change {rows} rows"));
    Ok(())
}

pub(super) fn consistency(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let given = if arguments.switch("-time") {
        let mut milliseconds = |flag| -> Result<u64> {
            arguments.required(flag).and_then(|word| arguments.parse(&word))
        };
        let (lag, timeout) = (milliseconds("-permissible-lag")?, milliseconds("-timeout")?);
        // The proxy cannot bound the lag, so use absolute consistency, which satisfies any bound.
        Some((format!("Consistency.Time[permissibleLag_ms={lag}, timeout_ms={timeout}]"), false))
    } else {
        named(&mut arguments, CONSISTENCIES)?.map(|(name, lags)| (name.to_owned(), lags))
    };
    arguments.finish()?;
    if let Some((name, is_eventual)) = given {
        shell.settings.cluster.consistency = Some(name);
        change(shell, |policy| policy.is_eventual = is_eventual);
    }
    let default = CONSISTENCIES[usize::from(has_sdk_default_consistency(shell))].0;
    let name = shell.settings.cluster.consistency.as_deref().unwrap_or(default);
    shell.console.status(format_args!("Read consistency policy: {name}"));
    Ok(())
}

pub(super) fn durability(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let given = match arguments.value("-master-sync")? {
        Some(master) => Some(durability_by_parts(&master, &mut arguments)?),
        None => named(&mut arguments, DURABILITIES)?.map(|(_, master)| Durability::commit(master)),
    };
    arguments.finish()?;
    let durability = change(shell, |it| it.durability = given.unwrap_or(it.durability)).durability;
    let name = match durability == Durability::commit(durability.master) {
        true => name_of(durability.master, DURABILITIES).to_owned(),
        false => format!(
            "Durability[MasterSync={}, ReplicaSync={}, ReplicaAck= {}]",
            name_of(durability.master, SYNC_POLICIES),
            name_of(durability.replica, SYNC_POLICIES),
            name_of(durability.acknowledgement, ACK_POLICIES)
        ),
    };
    shell.console.status(format_args!("Write durability policy: {name}"));
    Ok(())
}

fn durability_by_parts(master: &Word<'_>, arguments: &mut Arguments<'_>) -> Result<Durability> {
    let (replica, ack) =
        (arguments.required("-replica-sync")?, arguments.required("-replica-ack")?);
    Ok(Durability {
        master: one_of(master, SYNC_POLICIES, arguments)?.1,
        replica: one_of(&replica, SYNC_POLICIES, arguments)?.1,
        acknowledgement: one_of(&ack, ACK_POLICIES, arguments)?.1,
    })
}

pub(super) fn connect(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let (region, url) = (arguments.value("-region")?, arguments.value("-endpoint")?);
    let place = match (region, url, arguments.value("-file")?) {
        (Some(region), url, None) => StoreLocation::Cluster(
            Endpoint::of_region(&region.text, url.as_ref().map(|url| &*url.text))
                .map_err(|error| error.at(region.span))?,
        ),
        (None, Some(url), None) => {
            StoreLocation::Cluster(url.text.parse().map_err(|it: Error| it.at(url.span))?)
        }
        (None, None, Some(file)) => StoreLocation::File(expand_home(&file.text)),
        (None, None, None) => return connect_directly(shell, arguments),
        _ => return Err(arguments.usage_error("give -endpoint or -file, not both".to_owned())),
    };
    let mut path =
        |flag| Ok::<_, Error>(arguments.value(flag)?.map(|it| shell.input_path(&it.text)));
    let (password_file, ca_file) = (path("-password-file")?, path("-ca-file")?);
    let mut text = |flag| Ok::<_, Error>(arguments.value(flag)?.map(|word| word.text.into_owned()));
    let (user, profile, compartment) =
        (text("-username")?, text("-profile")?, text("-compartment")?);
    let is_cloud = arguments.switch("-cloud") || place.is_in_region();
    arguments.finish()?;
    shell.release_file()?;
    // The progress display would overwrite the password prompt.
    shell.console.progress.hide();
    let credentials = Credentials { user, password_file, ca_file, profile, compartment };
    let options = shell.database.options().clone();
    let options = Options { cloud: is_cloud.then(|| options.cloud.unwrap_or_default()), ..options };
    let mut store = place.open(&credentials, options, shell.canceller.clone())?;
    if let Ok(database) = store.as_file() {
        database.with_catalog(|catalog| catalog.realm())?;
    }
    store.set_namespace(shell.database.namespace());
    shell.database.variables().iter().for_each(|(name, value)| store.bind(name, value.clone()));
    if store.options().cloud.is_some() {
        shell.total_cost.get_or_insert_default();
    }
    shell.database = store;
    change(shell, |_| {});
    shell.set_location(&place);
    shell.console.status(format_args!("Connected to {place}"));
    Ok(())
}

/// The `connect` of Oracle's shell, which names a storage node and not a proxy.
fn connect_directly(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let store = arguments.required("-name")?;
    for flag in
        ["-host", "-port", "-timeout", "-consistency", "-durability", "-username", "-security"]
    {
        arguments.value(flag)?;
    }
    arguments.finish()?;
    shell.note(&format!(
        "not connecting to {}: the shell stays where it is; connect -endpoint URL reaches a proxy",
        store.text
    ))
}

/// `verbose`, `debug` and `hidden`, which toggle their `mode` if given no argument.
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

/// Takes the next word, if there is one, which must be among the `choices`.
fn named<T>(
    arguments: &mut Arguments<'_>,
    choices: Choices<T>,
) -> Result<Option<(&'static str, T)>> {
    arguments.word().map(|word| one_of(&word, choices, arguments)).transpose()
}

fn one_of<T>(
    word: &Word<'_>,
    choices: Choices<T>,
    arguments: &Arguments<'_>,
) -> Result<(&'static str, T)> {
    choices.into_iter().find(|(name, _)| word.is(name)).ok_or_else(|| arguments.invalid(word))
}

fn name_of<T: PartialEq>(meaning: T, choices: Choices<T>) -> &'static str {
    choices.into_iter().find(|(_, it)| *it == meaning).map_or("", |(name, _)| name)
}

fn with_commas(number: u128) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", with_commas(thousands), number % 1000),
    }
}
