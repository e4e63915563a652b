//! The user's own programs: the pager and the editor. Their variables hold shell commands.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use crate::error::{Error, Result};

/// Starts `$PAGER`, or `less`, on a pipe. An empty `$PAGER` asks for none.
pub(super) fn pager() -> Option<Child> {
    let mut command = match env::var_os("PAGER") {
        Some(line) if line.is_empty() => return None,
        Some(line) => shell_command(&line, None),
        None => Command::new("less"),
    };
    if env::var_os("LESS").is_none() {
        // As git does: quit if all fits, show colours, and leave the text on the screen.
        command.env("LESS", "FRX");
    }
    command.stdin(Stdio::piped()).spawn().ok()
}

/// `text` as the user leaves it in `$VISUAL`, `$EDITOR` or the system's editor.
pub(super) fn edit(text: &str) -> Result<String> {
    let named = ["VISUAL", "EDITOR"].into_iter().filter_map(env::var_os).find(|it| !it.is_empty());
    let editor =
        named.unwrap_or_else(|| OsString::from(if cfg!(windows) { "notepad" } else { "vi" }));
    let run = || {
        let mut file = tempfile::Builder::new().prefix("nosqlsh-").suffix(".sql").tempfile()?;
        writeln!(file, "{text}")?;
        // Closed first, since Windows lets no editor save a file that is open.
        let path = file.into_temp_path();
        let status = shell_command(&editor, Some(&path)).status()?;
        if !status.success() {
            return Err(io::Error::other(format!("{} ended with {status}", editor.display())));
        }
        fs::read_to_string(&path)
    };
    let edited = run().map_err(|error| Error::from(error).within("cannot edit"))?;
    Ok(edited.trim().replace("\r\n", "\n"))
}

/// Has the system's shell run `line`, with `file` as a further argument.
#[cfg(unix)]
fn shell_command(line: &OsStr, file: Option<&Path>) -> Command {
    let mut line = line.to_owned();
    if file.is_some() {
        line.push(r#" "$1""#);
    }
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(line).arg("sh").args(file);
    command
}

#[cfg(windows)]
fn shell_command(line: &OsStr, file: Option<&Path>) -> Command {
    use std::os::windows::process::CommandExt;

    let file = file.map(|file| format!(r#" "{}""#, file.display())).unwrap_or_default();
    let mut command = Command::new("cmd");
    // With /S, cmd takes off the outer quotes and keeps all others.
    command.raw_arg(format!(r#"/S /C "{}{file}""#, line.display()));
    command
}
