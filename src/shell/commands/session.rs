//! Commands about the session itself: scripts, what has happened, and leaving.

use super::arguments::Arguments;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::shell::{Script, Shell, Stop, external};

pub(super) fn load(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let file = arguments.value("-file")?.or_else(|| arguments.word());
    arguments.finish()?;
    let file = file.ok_or_else(|| arguments.missing("-file"))?;
    if shell.folders.len() >= limits::LOAD_DEPTH {
        // Stop altogether: a script that loads itself twice would otherwise run exponentially
        // often.
        shell.stop = Some(Stop::Failed);
        let message = format!("scripts may load each other at most {} deep", limits::LOAD_DEPTH);
        return Err(Error::new(ErrorKind::Limit, message).with_hint("does a script load itself?"));
    }
    let script = Script::open(&shell.input_path(&file.text)).map_err(|it| it.at(file.span))?;
    shell.console.set_pager(None);
    shell.run(script);
    if shell.stop.is_none() {
        shell.console.status("");
    }
    Ok(())
}

pub(super) fn exit(shell: &mut Shell, arguments: Arguments<'_>) -> Result<()> {
    arguments.finish()?;
    shell.stop = Some(Stop::Asked);
    Ok(())
}

pub(super) fn edit(shell: &mut Shell, arguments: Arguments<'_>) -> Result<()> {
    arguments.finish()?;
    if shell.journal.typed.back().is_none_or(|(number, _)| *number != shell.journal.count) {
        return shell.note("edit works only at the prompt");
    }
    shell.release_file()?;
    shell.journal.draft = external::edit(&shell.journal.last_statement)?;
    shell.journal.last_statement.clone_from(&shell.journal.draft);
    // A Ctrl-C in the editor was not meant for us.
    shell.canceller.reset();
    Ok(())
}

pub(super) fn help(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let words: Vec<_> = std::iter::from_fn(|| arguments.word()).map(|it| it.text).collect();
    arguments.finish()?;
    shell.print_help(&words.join(" ").to_lowercase())
}

pub(super) fn version(shell: &mut Shell, arguments: Arguments<'_>) -> Result<()> {
    arguments.finish()?;
    shell.console.result(concat!("Client version: nosqlsh ", env!("CARGO_PKG_VERSION")));
    Ok(())
}

pub(super) fn history(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let last = arguments.number("-last")?;
    let from = arguments.number("-from")?.unwrap_or(0);
    let to = arguments.number("-to")?.unwrap_or(u64::MAX);
    arguments.finish()?;
    let chosen = shell.journal.typed.iter().filter(|(number, _)| (from..=to).contains(number));
    let lines = numbered(chosen, last);
    lines.iter().for_each(|line| shell.console.result(line));
    Ok(())
}

pub(super) fn show_faults(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let only: Option<u64> = arguments.number("-command")?;
    let last = arguments.switch("-last").then_some(1);
    arguments.finish()?;
    let chosen =
        shell.journal.faults.iter().filter(|(number, _)| only.is_none_or(|it| it == *number));
    let lines = numbered(chosen, last);
    lines.iter().for_each(|line| shell.console.result(line));
    Ok(())
}

/// All of `entries`, or the `last` N, each after its number.
fn numbered<'a>(
    entries: impl DoubleEndedIterator<Item = &'a (u64, String)>,
    last: Option<usize>,
) -> Vec<String> {
    let line =
        |(number, text): &(u64, String)| format!("{number:>4}  {}", text.replace('\n', "\n      "));
    let mut lines: Vec<_> = entries.rev().take(last.unwrap_or(usize::MAX)).map(line).collect();
    lines.reverse();
    lines
}
