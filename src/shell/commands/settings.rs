//! Commands that show or change how the shell behaves.

use std::fs::File;
use std::num::NonZeroUsize;

use super::arguments::Arguments;
use crate::error::{Error, Result, closest};
use crate::output::Mode;
use crate::place::StoreLocation;
use crate::schema::DEFAULT_NAMESPACE;
use crate::shell::pager::Pager;
use crate::shell::question::has_typed_ahead;
use crate::shell::settings::Paging;
use crate::shell::{Shell, expand_home};

impl Shell {
    /// A pager for the output of one statement, if that goes to a terminal and paging is on.
    pub(in crate::shell) fn pager(&self) -> Option<Pager> {
        let (screen, height) = (self.console.screen()?, self.settings.paging.height()?);
        // A pager would take the rest of a paste for its own keys.
        (!has_typed_ahead()).then(|| Pager::new(height, screen.width.into()))
    }

    /// Remembers where the store is, for the prompt.
    pub(in crate::shell) fn set_location(&mut self, place: &StoreLocation) {
        self.settings.host = match place {
            StoreLocation::File(_) => None,
            StoreLocation::Cluster(endpoint) => {
                endpoint.to_string().split('/').nth(2).map(str::to_owned)
            }
        };
    }
}

pub(super) fn mode(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let mode = match arguments.word() {
        None => shell.mode,
        Some(word) => match word.text.to_ascii_lowercase().as_str() {
            "json" if arguments.switch("-pretty") => Mode::Pretty,
            "csv" if arguments.switch("-header") => Mode::CsvHeader,
            name => clap::ValueEnum::from_str(name, true).map_err(|_| arguments.invalid(&word))?,
        },
    };
    arguments.finish()?;
    shell.mode = mode;
    let name = match mode {
        Mode::Json => "JSON",
        Mode::Pretty => "pretty JSON",
        Mode::Column => "COLUMN",
        Mode::Line => "LINE",
        Mode::Csv => "CSV",
        Mode::CsvHeader => "CSV with a header",
        Mode::Markdown => "MARKDOWN",
    };
    shell.console.status(format_args!("Query output mode is {name}"));
    Ok(())
}

pub(super) fn namespace(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let name = arguments.word();
    arguments.finish()?;
    let name = name.as_ref().map(|word| word.text.as_ref());
    shell.database.set_namespace(name);
    let name = name.unwrap_or(DEFAULT_NAMESPACE);
    shell.console.status(format_args!("Namespace is {name}"));
    if name.eq_ignore_ascii_case(DEFAULT_NAMESPACE) {
        return Ok(());
    }
    // Oracle accepts an unknown name, and a script may go on to create it. So this is only a note,
    // and a store that cannot be read is left for the next statement to report.
    match shell.database.with_catalog(|catalog| catalog.realm()) {
        Ok(realm) if !realm.has_namespace(name) => {
            let known = realm.namespaces.iter().map(String::as_str).chain([DEFAULT_NAMESPACE]);
            let advice = match closest(name, known) {
                Some(known) => format!("did you mean {known}?"),
                None => "SHOW NAMESPACES lists those that do".to_owned(),
            };
            shell.note(&format!("namespace {name} does not exist; {advice}"))
        }
        _ => Ok(()),
    }
}

pub(super) fn output(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let target = arguments.word();
    arguments.finish()?;
    match target {
        Some(word) if word.is("stdout") => shell.console.redirect(None),
        Some(word) => {
            let file = open_for_rows(&word.text).map_err(|error| error.at(word.span))?;
            shell.console.redirect(Some((file, word.text.into_owned())));
        }
        None => {}
    }
    let place =
        shell.console.redirection().map_or("is stdout".to_owned(), |it| format!("file is {it}"));
    shell.console.status(format_args!("Query output {place}"));
    Ok(())
}

fn open_for_rows(name: &str) -> Result<File> {
    let path = expand_home(name);
    if crate::storage::is_database(&path) {
        return Err(Error::invalid(format!("{name} is not a text file, and rows would damage it")));
    }
    let opened = File::options().append(true).create(true).open(path);
    opened.map_err(|error| Error::from(error).within(format_args!("cannot write to {name}")))
}

pub(super) fn timer(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let on = arguments.on_or_off().unwrap_or(shell.settings.timer);
    arguments.finish()?;
    shell.settings.timer = on;
    shell.console.status(if on { "Timer is now on" } else { "Timer is now off" });
    Ok(())
}

pub(super) fn page(shell: &mut Shell, mut arguments: Arguments<'_>) -> Result<()> {
    let paging = match arguments.word() {
        None => shell.settings.paging,
        Some(word) if word.is("on") => Paging::ByScreen,
        Some(word) if word.is("off") => Paging::Off,
        Some(word) => {
            NonZeroUsize::new(arguments.parse(&word)?).map_or(Paging::ByScreen, Paging::ByLines)
        }
    };
    arguments.finish()?;
    shell.settings.paging = paging;
    match paging.height() {
        Some(height) => {
            shell.console.status(format_args!("Paging mode is now on, height: {height}"))
        }
        None => shell.console.status("Paging mode is now off"),
    }
    Ok(())
}
