//! The `limits` command: the throughput and storage of tables in Oracle's cloud.

use std::num::NonZeroU32;

use super::arguments::Arguments;
use crate::cloud::check_limits;
use crate::error::Result;
use crate::schema::{Capacity, TableLimits, TableName};
use crate::shell::Shell;

pub(super) fn limits(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let wanted = wanted(&mut arguments)?;
    let name = arguments.word();
    arguments.finish()?;
    if shell.database.options().cloud.is_none() {
        return shell.note("limits have no effect without --cloud or --region");
    }
    let (subject, limits) = match name {
        Some(name) => {
            let name =
                shell.database.table(&name.text).map_err(|it| it.at(name.span))?.name.clone();
            wanted.map_or(Ok(()), |limits| shell.database.set_limits(&name, limits))?;
            let root = shell.database.table(&name.root().to_string())?;
            (root.name.to_string(), root.cloud.limits)
        }
        None => {
            if let Some(limits) = wanted {
                check_limits(&TableName::new(None, ""), limits)?;
                shell.database.set_new_table_limits(limits);
            }
            let cloud = shell.database.options().cloud.as_ref();
            ("new tables".to_owned(), cloud.and_then(|cloud| cloud.new_tables.limits))
        }
    };
    let line =
        format!("Limits of {subject}: {}", limits.map_or("none".into(), |it| it.to_string()));
    if wanted.is_some() {
        shell.console.status(line)
    } else {
        shell.console.result(&line)
    }
    Ok(())
}

/// The limits that the flags give, all or none.
fn wanted(arguments: &mut Arguments<'_>) -> Result<Option<TableLimits>> {
    let is_on_demand = arguments.switch("-on-demand");
    let mut number = |flag| arguments.number::<NonZeroU32>(flag).map(|it| it.map(u32::from));
    let (read, write, storage) = (number("-read")?, number("-write")?, number("-storage")?);
    let (capacity, storage_gb) = match (is_on_demand, read, write, storage) {
        (false, None, None, None) => return Ok(None),
        (true, None, None, Some(gb)) => (Capacity::OnDemand, gb),
        (false, Some(read_units), Some(write_units), Some(gb)) => {
            (Capacity::Provisioned { read_units, write_units }, gb)
        }
        _ => {
            let rule = "give -storage, and either -read and -write or -on-demand";
            return Err(arguments.usage_error(rule.to_owned()));
        }
    };
    Ok(Some(TableLimits { capacity, storage_gb }))
}
