//! The command line without a subcommand: the prompt, or scripts.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, ValueHint};

use super::flags::{ArithmeticArgs, CloudArgs, LoginArgs, NewTableArgs, ResourceArgs};
use super::paths::{data_folder, default_database, open_script};
use crate::endpoint::Endpoint;
use crate::error::Result;
use crate::output::Mode;
use crate::place::StoreLocation;
use crate::shell::{self, Console, Exit, PromptOptions, Script, Shell, ShellOptions};
use crate::value::OwnedValue;
use crate::{Canceller, Options};

#[derive(Args)]
pub(super) struct SessionArgs {
    /// The database file, created on the first write, or :memory: [default: one in your data folder]
    #[arg(value_hint = ValueHint::FilePath)]
    database: Option<PathBuf>,
    /// Work on the cluster behind this HTTP proxy, in place of a file
    #[arg(long, value_name = "URL", conflicts_with = "database")]
    endpoint: Option<String>,
    /// Work on Oracle's cloud service in this region, with requests signed as ~/.oci/config says
    #[arg(long, value_name = "NAME", conflicts_with = "database")]
    region: Option<String>,
    /// Run these statements and commands
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    command: Vec<String>,
    /// Run this script; - is standard input
    #[arg(short, long)]
    file: Vec<PathBuf>,
    /// The format of rows
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    mode: Mode,
    /// Bind a variable to a JSON value, or to NULL
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = shell::parse_binding)]
    variables: Vec<(String, OwnedValue)>,
    /// Print only results, without status lines
    #[arg(short, long)]
    quiet: bool,
    /// Run the rest of a script after an error
    #[arg(long)]
    keep_going: bool,
    /// Run everything and print the results, but keep no change to the database
    #[arg(long, conflicts_with = "read_only")]
    dry_run: bool,
    /// Refuse every write
    #[arg(long)]
    read_only: bool,
    #[command(flatten)]
    cloud: CloudArgs,
    #[command(flatten)]
    new_tables: NewTableArgs,
    #[command(flatten)]
    arithmetic: ArithmeticArgs,
    #[command(flatten)]
    login: LoginArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

pub(super) fn run(session: SessionArgs, matches: &ArgMatches) -> Result<Exit> {
    let mut scripts = scripts_in_order(&session, matches)?;
    let place = match (session.region, session.endpoint) {
        (Some(region), url) => {
            StoreLocation::Cluster(Endpoint::of_region(&region, url.as_deref())?)
        }
        (None, Some(url)) => StoreLocation::Cluster(url.parse()?),
        (None, None) => StoreLocation::named(&session.database.map_or_else(default_database, Ok)?)?,
    };
    let options = Options {
        arithmetic: session.arithmetic.into(),
        read_only: session.read_only
            || session.dry_run && matches!(place, StoreLocation::Cluster(_)),
        cloud: session.new_tables.added_to(
            session.cloud.rules(),
            std::slice::from_ref(&place),
            &session.login,
        )?,
        ..session.resources.options()
    };
    let mut database = place.open(&session.login.into(), options, Canceller::default())?;
    for (name, value) in session.variables {
        database.bind(&name, value);
    }
    let setup =
        ShellOptions { mode: session.mode, quiet: session.quiet, keep_going: session.keep_going };
    let mut shell = Shell::on(database, Console::standard(), setup);
    if session.dry_run {
        shell.begin_dry_run()?;
    }
    if scripts.is_empty() && io::stdin().is_terminal() {
        let is_mode_given = matches.value_source("mode") == Some(ValueSource::CommandLine);
        let setup = PromptOptions {
            history: data_folder().ok().map(|folder| folder.join("history")),
            startup: dirs::config_dir().map(|folder| folder.join("nosqlsh/startup.sql")),
            mode: is_mode_given.then_some(session.mode),
        };
        shell.interact(&place, &setup)?;
        return Ok(shell.finish());
    }
    if scripts.is_empty() {
        scripts.push(Script::stdin()?);
    }
    shell.stop_on_signals()?;
    scripts.into_iter().for_each(|script| shell.run(script));
    Ok(shell.finish())
}

/// The scripts of `-c` and `-f`, as they stand on the command line. All are opened before any runs.
fn scripts_in_order(session: &SessionArgs, matches: &ArgMatches) -> Result<Vec<Script>> {
    let positions = |flag| matches.indices_of(flag).into_iter().flatten();
    let texts = session.command.iter().map(|text| Ok(Script::from_text("the -c argument", text)));
    let files = session.file.iter().map(|path| open_script(path));
    let mut scripts: Vec<_> =
        positions("command").zip(texts).chain(positions("file").zip(files)).collect();
    scripts.sort_by_key(|(position, _)| *position);
    scripts.into_iter().map(|(_, script)| script).collect()
}
