//! The user's own programs: the pager and the editor. Their variables hold shell commands.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use crate::error::{Error, Result};

/// Starts `$PAGER`, or `less`, on a pipe. An empty `$PAGER` asks for none.
pub(super) fn pager() -> Option<Child> {
    let mut command = match env::var_os("PAGER") {
        Some(line) if line.is_empty() => return None,
        Some(line) => shell_command(&line),
        None => Command::new("less"),
    };
    if env::var_os("LESS").is_none() {
        // As git does: quit if all fits, show colours, and leave the text on the screen.
        command.env("LESS", "FRX");
    }
    command.stdin(Stdio::piped()).spawn().ok()
}

/// `text` as the user leaves it in `$VISUAL`, `$EDITOR` or `vi`.
pub(super) fn edit(text: &str) -> Result<String> {
    let named = ["VISUAL", "EDITOR"].into_iter().filter_map(env::var_os).find(|it| !it.is_empty());
    let editor = named.unwrap_or_else(|| OsString::from("vi"));
    let run = || {
        let mut file = tempfile::Builder::new().prefix("nosqlsh-").suffix(".sql").tempfile()?;
        writeln!(file, "{text}")?;
        let mut line = editor.clone();
        line.push(r#" "$1""#);
        let status = shell_command(&line).arg("sh").arg(file.path()).status()?;
        if !status.success() {
            return Err(io::Error::other(format!("{} ended with {status}", editor.display())));
        }
        fs::read_to_string(file.path())
    };
    let edited = run().map_err(|error| Error::from(error).within("cannot edit"))?;
    Ok(edited.trim().replace("\r\n", "\n"))
}

fn shell_command(line: &OsStr) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(line);
    command
}
