//! From one version of a table to the next.

use std::borrow::Cow;

use super::fields::FieldChanges;
use super::{Diff, MigrationStep};
use crate::describe::ddl;
use crate::schema::{Generator, Identity, Index, Realm, Table, Ttl, TtlUnit};

/// The reasons why ALTER TABLE cannot turn `old` into `new`.
pub(super) fn obstacles(old: &Table, new: &Table) -> Vec<String> {
    let mut obstacles = FieldChanges::between(old, new).obstacles;
    let (was, is) = (ddl::key(old), ddl::key(new));
    if !was.eq_ignore_ascii_case(&is) {
        obstacles.push(format!("{was} becomes {is}"));
    }
    for (kind, was, is) in [
        ("JSON collection", old.json_collection, new.json_collection),
        ("multi-region table", old.regions.is_some(), new.regions.is_some()),
    ] {
        let verb = if is { "becomes" } else { "stops being" };
        obstacles.extend((was != is).then(|| format!("it {verb} a {kind}")));
    }
    let covers =
        |a: &Table, b: &Table| b.json_counters.iter().all(|it| a.json_counters.contains(it));
    if old.json_collection && new.json_collection && !(covers(old, new) && covers(new, old)) {
        obstacles.push("its counters change".to_owned());
    }
    obstacles
}

/// Adds the statements that turn `old` into `new`. There must be no [`obstacles`].
pub(super) fn alter(old: &Table, new: &Table, realm: &Realm, diff: &mut Diff) {
    let fields = FieldChanges::between(old, new);
    let name = ddl::table_name(&new.name);
    let alter = |change: String| format!("ALTER TABLE {name} {change}");
    let drop = |path: &String| {
        let renamed = fields.renamed.get(path).map(|is| {
            format!("{path} looks renamed to {is}. No ALTER renames: add {is} and copy the values first.")
        });
        let (statement, data) =
            (format!("(DROP {path})"), format!("{path} in every row of {name}"));
        MigrationStep {
            remarks: renamed.into_iter().collect(),
            ..MigrationStep::losing(alter(statement), data)
        }
    };
    let mut details = fields.details.clone();
    details.extend((old.comment != new.comment).then(|| "its COMMENT changes".to_owned()));
    let (new, kept_start) = with_start_kept(old, new);
    let new = &*new;
    details.extend(kept_start);
    diff.remaining.extend(details.iter().map(|detail| format!("in {name}, {detail}")));

    diff.run(missing_from(new, old).map(|index| format!("DROP INDEX {} ON {name}", index.name)));
    // A table can have only one generated column, so drop the old one before adding the new one.
    diff.steps.extend(fields.dropped_columns.iter().map(drop));
    let (release, assign) = identity(old, new);
    diff.run(release.map(alter));
    diff.run(fields.added.iter().map(|definition| alter(format!("(ADD {definition})"))));
    // A record must never be empty, so its new fields come before the old ones go.
    diff.steps.extend(fields.dropped_fields.iter().map(drop));
    diff.steps.extend(assign);
    diff.run(settings(old, new, realm).map(alter));
    diff.run(missing_from(old, new).map(|index| ddl::create_index(new, index)));
}

/// `new` with the START WITH of `old` if that is further along, as after a copy or a dump.
/// Restarting earlier would generate keys that rows already have.
fn with_start_kept<'t>(old: &Table, new: &'t Table) -> (Cow<'t, Table>, Option<String>) {
    let kept = || {
        let (column, wanted) = new.identity()?;
        let name = &column.field.name;
        let start = old.column(name)?.identity()?.start;
        let is_ahead =
            wanted.increment != 0 && start.cmp(&wanted.start) == wanted.increment.cmp(&0);
        let is_within =
            wanted.min.is_none_or(|it| it <= start) && wanted.max.is_none_or(|it| start <= it);
        if !is_ahead || !is_within {
            return None;
        }
        let mut table = new.clone();
        let identity = Identity { start, ..wanted.clone() };
        table.columns[new.column_position(name)?].generator = Some(Generator::Identity(identity));
        let detail = format!(
            "the START WITH of {name} goes back from {start} to {} (a restart would repeat values)",
            wanted.start
        );
        Some((Cow::Owned(table), Some(detail)))
    };
    kept().unwrap_or((Cow::Borrowed(new), None))
}

/// The indexes of `other` that `table` does not have in the same form.
fn missing_from<'t>(table: &'t Table, other: &'t Table) -> impl Iterator<Item = &'t Index> {
    other.indexes.iter().filter(|index| table.index(&index.name) != Some(index))
}

/// The change that frees the old IDENTITY column, and the statement that sets up the new one.
fn identity(old: &Table, new: &Table) -> (Option<String>, Option<MigrationStep>) {
    let surviving = old.identity().filter(|(column, _)| new.column(&column.field.name).is_some());
    let release =
        surviving.map(|(column, _)| format!("(MODIFY {} DROP IDENTITY)", column.field.name));
    let Some((column, wanted)) = new.identity() else { return (release, None) };
    let name = &column.field.name;
    let afresh = MigrationStep {
        remarks: vec![format!("{name} starts with {}: mind the values it holds.", wanted.start)],
        ..MigrationStep::new(ddl::set_identity(new, column, wanted))
    };
    match old.column(name).map(|was| was.identity()) {
        // The column's ADD clause already declares the IDENTITY.
        None if column.field.default.is_none() => (release, None),
        Some(Some(had)) if had.options() == wanted.options() => (None, None),
        Some(Some(had)) if can_modify_without_restart(had, wanted) => {
            let cycle = if wanted.cycle { "CYCLE" } else { "NO CYCLE" };
            let clause = format!("{} ({} {cycle})", wanted.when, wanted.stepping());
            let table = ddl::table_name(&new.name);
            (
                None,
                Some(MigrationStep::new(format!("ALTER TABLE {table} (MODIFY {name} {clause})"))),
            )
        }
        _ => (release, Some(afresh)),
    }
}

/// Whether MODIFY can set these options without restarting the sequence. It cannot remove a bound,
/// and accepts INCREMENT BY 0 only with START WITH.
fn can_modify_without_restart(had: &Identity, wanted: &Identity) -> bool {
    had.start == wanted.start
        && wanted.increment != 0
        && (had.min.is_none() || wanted.min.is_some())
        && (had.max.is_none() || wanted.max.is_some())
}

/// The changes of TTL, before images and regions.
fn settings(old: &Table, new: &Table, realm: &Realm) -> impl Iterator<Item = String> {
    let never = Ttl { count: 0, unit: TtlUnit::Days };
    let lifetime = |table: &Table| table.ttl.filter(|ttl| ttl.count > 0).unwrap_or(never);
    let ttl = (lifetime(old) != lifetime(new)).then(|| format!("USING TTL {}", lifetime(new)));
    let before_image = (old.before_image != new.before_image).then(|| match new.before_image {
        Some(ttl) => format!("ENABLE BEFORE IMAGE USING TTL {ttl}"),
        None => "DISABLE BEFORE IMAGE".to_owned(),
    });
    let regions = |verb: &str, from: &Table, without: &Table| {
        let is_news = |name: &&String| {
            let mut others = without.regions.iter().flatten();
            !realm.is_local_region(name) && !others.any(|other| other.eq_ignore_ascii_case(name))
        };
        let names: Vec<_> = from.regions.iter().flatten().filter(is_news).cloned().collect();
        (new.inherited == 0 && !names.is_empty())
            .then(|| format!("{verb} REGIONS {}", names.join(", ")))
    };
    [ttl, before_image, regions("ADD", new, old), regions("DROP", old, new)].into_iter().flatten()
}
