//! `put`: writing one row from JSON.

use super::arguments::Arguments;
use crate::error::Result;
use crate::shell::Shell;
use crate::value::OwnedValue;

pub(super) fn put(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let table = arguments.required("-table")?;
    let json = arguments.value("-json")?;
    arguments.finish()?;
    let json = json.ok_or_else(|| arguments.missing("-json | -file"))?;
    let document = OwnedValue::from_json(&json.text).map_err(|it| it.moved_to(Some(json.span)))?;
    shell.join_group();
    let replaced =
        shell.database.put(&table.text, document.get()).map_err(|it| it.moved_to(None))?;
    let done =
        if replaced { "Put successful, row updated." } else { "Put successful, row inserted." };
    shell.console.status(done);
    Ok(())
}
