//! The command line and the exit status.

mod flags;
mod paths;
#[cfg(feature = "server")]
mod serve;
mod session;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::Options;
use crate::copy::CopyJob;
use crate::error::{ErrorKind, Result};
use crate::output::Palette;
use crate::output::report::Report;
use crate::place::StoreLocation;
use crate::shell::{self, CheckArgs, Console, DiffArgs, Exit};
use flags::{ArithmeticArgs, CloudArgs, CloudClientArgs, LoginArgs, ResourceArgs};
use paths::open_script;
use session::SessionArgs;

/// A SQL shell and embedded database that speaks the dialect of Oracle NoSQL Database.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
#[command(
    after_help = "With neither -c nor -f, it opens a prompt, or runs the script on standard input."
)]
struct CommandLine {
    #[command(subcommand)]
    tool: Option<Tool>,
    #[command(flatten)]
    session: SessionArgs,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Tool {
    /// Validate scripts against a throwaway database, and report errors and poor design
    Check {
        /// The scripts, in the order in which they would run
        #[arg(required = true, value_name = "FILE")]
        scripts: Vec<PathBuf>,
        #[command(flatten)]
        check: CheckArgs,
        #[command(flatten)]
        cloud: CloudArgs,
        #[command(flatten)]
        arithmetic: ArithmeticArgs,
    },
    /// Print or apply the statements that lead from one schema to another
    Diff {
        /// The present schema: a database, a script, a cluster's URL or a cloud region
        old: PathBuf,
        /// The wanted schema, likewise
        new: PathBuf,
        #[command(flatten)]
        migration: DiffArgs,
        #[command(flatten)]
        cloud: CloudClientArgs,
        #[command(flatten)]
        login: LoginArgs,
    },
    /// Copy the schema and the rows of a database or a cluster to another
    Copy {
        /// A database file, the URL of a cluster's HTTP proxy, or a region of Oracle's cloud
        from: PathBuf,
        /// Likewise. It gets what it lacks, and loses nothing
        to: PathBuf,
        /// Replace the rows that differ, which are otherwise left alone
        #[arg(long)]
        overwrite: bool,
        #[command(flatten)]
        cloud: CloudClientArgs,
        #[command(flatten)]
        login: LoginArgs,
        #[command(flatten)]
        resources: ResourceArgs,
    },
    /// Serve a database to Oracle's SDKs over HTTP
    #[cfg(feature = "server")]
    Serve(serve::ServeArgs),
    /// Print the script that completes this command line in a shell
    Completions { shell: clap_complete::Shell },
}

/// Runs the program with the arguments of this process.
pub fn main() -> ExitCode {
    crate::storage::silence_storage_panics();
    // These would otherwise be read as -h, which succeeds.
    if std::env::args_os().any(|word| word == "-helper-hosts" || word == "-host") {
        let message = "-helper-hosts and -host are flags of Oracle's shell: name a database file, or a proxy with --endpoint";
        CommandLine::command().error(clap::error::ErrorKind::UnknownArgument, message).exit();
    }
    let matches = CommandLine::command().get_matches();
    let command_line = CommandLine::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let ended = match command_line.tool {
        None => session::run(command_line.session, &matches),
        Some(Tool::Check { scripts, check, cloud, arithmetic }) => {
            let options = Options {
                arithmetic: arithmetic.into(),
                cloud: cloud.rules(),
                ..Options::default()
            };
            let scripts: Result<_> = scripts.iter().map(|path| open_script(path)).collect();
            scripts.and_then(|scripts| check.run(scripts, options, Console::standard()))
        }
        Some(Tool::Diff { old, new, migration, cloud, login }) => {
            places(&old, &new).and_then(|places| {
                let options =
                    Options { cloud: cloud.rules(&places, &login)?, ..Options::default() };
                migration.run(places.each_ref(), &login.into(), &options, Console::standard())
            })
        }
        Some(Tool::Copy { from, to, overwrite, cloud, login, resources }) => places(&from, &to)
            .and_then(|places| {
                let options =
                    Options { cloud: cloud.rules(&places, &login)?, ..resources.options() };
                let copy = CopyJob { overwrite };
                shell::copy(copy, places.each_ref(), &login.into(), &options, Console::standard())
            }),
        #[cfg(feature = "server")]
        Some(Tool::Serve(arguments)) => serve::run(arguments),
        Some(Tool::Completions { shell }) => print_completions(shell),
    };
    match ended {
        Ok(Exit::Success) => ExitCode::SUCCESS,
        Ok(Exit::Failure) => ExitCode::FAILURE,
        Ok(Exit::Signal(signal)) => {
            // Dying of the signal tells a calling shell to stop its own loop too.
            let _ = signal_hook::low_level::emulate_default_handler(signal);
            ExitCode::FAILURE
        }
        Err(error) if error.kind() == ErrorKind::OutputClosed => ExitCode::SUCCESS,
        Err(error) => {
            let report = Report::new(&error, "", None).full(Palette::default(), 0);
            let _ = io::stderr().write_all(report.as_bytes());
            ExitCode::FAILURE
        }
    }
}

fn places(first: &Path, second: &Path) -> Result<[StoreLocation; 2]> {
    Ok([StoreLocation::named(first)?, StoreLocation::named(second)?])
}

fn print_completions(shell: clap_complete::Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut CommandLine::command(), "nosqlsh", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Exit::Success)
}
