//! The command line and the exit status.

#[cfg(feature = "server")]
mod serve;

use std::fs::DirBuilder;
use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::cloud::Cloud;
use crate::copy::CopyJob;
use crate::error::{Error, ErrorKind, Result};
use crate::output::report::Report;
use crate::output::{Mode, Palette};
use crate::place::{Credentials, Endpoint, StoreLocation};
use crate::schema::TableLimits;
use crate::shell::{self, Check, Console, Exit, Migration, PromptSetup, Script, Setup, Shell};
use crate::value::OwnedValue;
use crate::{Arithmetic, Canceller, Options};
use clap::parser::ValueSource;
use clap::{
    ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum, ValueHint,
};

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
        check: Check,
        #[command(flatten)]
        cloud: CloudRules,
        #[command(flatten)]
        numbers: Numbers,
    },
    /// Print or apply the statements that lead from one schema to another
    Diff {
        /// The present schema: a database, a script, a cluster's URL or a cloud region
        old: PathBuf,
        /// The wanted schema, likewise
        new: PathBuf,
        #[command(flatten)]
        migration: Migration,
        #[command(flatten)]
        cloud: CloudClient,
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
        cloud: CloudClient,
        #[command(flatten)]
        login: LoginArgs,
        #[command(flatten)]
        resources: Resources,
    },
    /// Serve a database to Oracle's SDKs over HTTP
    #[cfg(feature = "server")]
    Serve(serve::Serve),
    /// Print the script that completes this command line in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
struct SessionArgs {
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
    cloud: CloudRules,
    #[command(flatten)]
    new_tables: NewTables,
    #[command(flatten)]
    numbers: Numbers,
    #[command(flatten)]
    login: LoginArgs,
    #[command(flatten)]
    resources: Resources,
}

#[derive(Args)]
struct Numbers {
    /// How NUMBER results are rounded, and what integer overflow does
    #[arg(long, value_enum, default_value_t, ignore_case = true, env = "NOSQLSH_ARITHMETIC")]
    arithmetic: ArithmeticName,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum ArithmeticName {
    /// Only quotients are rounded, to 34 digits, and overflow is an error
    #[default]
    Exact,
    /// As in production: seven digits, and overflow wraps around
    Oracle,
}

impl From<Numbers> for Arithmetic {
    fn from(numbers: Numbers) -> Self {
        match numbers.arithmetic {
            ArithmeticName::Exact => Arithmetic::EXACT,
            ArithmeticName::Oracle => Arithmetic::ORACLE,
        }
    }
}

#[derive(Args)]
struct CloudRules {
    /// Apply the limits and the DDL rules of Oracle's cloud service, and count its units
    #[arg(long)]
    cloud: bool,
    /// Lift the cloud's default quotas on columns, indexes, tables and capacity
    #[arg(long, requires = "cloud")]
    no_quotas: bool,
}

impl CloudRules {
    fn rules(&self) -> Option<Cloud> {
        self.cloud.then(|| Cloud { has_quotas: !self.no_quotas, ..Cloud::default() })
    }
}

#[derive(Args)]
struct CloudClient {
    /// Take each URL for a simulator of Oracle's cloud service
    #[arg(long)]
    cloud: bool,
    #[command(flatten)]
    new_tables: NewTables,
}

impl CloudClient {
    fn rules(&self, places: &[StoreLocation], login: &LoginArgs) -> Result<Option<Cloud>> {
        self.new_tables.added_to(self.cloud.then(Cloud::default), places, login)
    }
}

#[derive(Args)]
struct NewTables {
    /// The limits of tables that are created in the cloud: READ,WRITE,GB or on-demand,GB
    #[arg(long, value_name = "LIMITS")]
    limits: Option<TableLimits>,
}

impl NewTables {
    /// The `rules` that were asked for or that a signed request implies, with these limits.
    fn added_to(
        &self,
        rules: Option<Cloud>,
        places: &[StoreLocation],
        login: &LoginArgs,
    ) -> Result<Option<Cloud>> {
        let is_signed = login.profile.is_some()
            || login.compartment.is_some()
            || places.iter().any(StoreLocation::is_in_region);
        let mut rules = rules.or_else(|| is_signed.then(Cloud::default));
        match &mut rules {
            Some(cloud) => cloud.new_tables.limits = self.limits,
            None if self.limits.is_some() => {
                return Err(Error::invalid("--limits needs --cloud or a region"));
            }
            None => {}
        }
        Ok(rules)
    }
}

#[derive(Args)]
struct LoginArgs {
    /// Log in to a secure cluster, with a password from --password-file, NOSQLSH_PASSWORD or a prompt
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// The file whose first line is the user's password
    #[arg(long, value_name = "FILE", requires = "user")]
    password_file: Option<PathBuf>,
    /// Trust the certificates in this PEM file, in place of the public authorities
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// The profile of ~/.oci/config that signs requests to the cloud [default: DEFAULT]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// The cloud's compartment that holds the tables [default: the tenancy's root]
    #[arg(long, value_name = "OCID")]
    compartment: Option<String>,
}

impl From<LoginArgs> for Credentials {
    fn from(LoginArgs { user, password_file, ca_file, profile, compartment }: LoginArgs) -> Self {
        Credentials { user, password_file, ca_file, profile, compartment }
    }
}

#[derive(Args)]
struct Resources {
    /// The memory to stay within
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(16..))]
    memory: Option<u32>,
    /// The threads to use for large scans and imports [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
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
        None => run_session(command_line.session, &matches),
        Some(Tool::Check { scripts, check, cloud, numbers }) => {
            let options =
                Options { arithmetic: numbers.into(), cloud: cloud.rules(), ..Options::default() };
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

fn run_session(session: SessionArgs, matches: &ArgMatches) -> Result<Exit> {
    let mut scripts = scripts_in_order(&session, matches)?;
    let place = match (session.region, session.endpoint) {
        (Some(region), url) => {
            StoreLocation::Cluster(Endpoint::of_region(&region, url.as_deref())?)
        }
        (None, Some(url)) => StoreLocation::Cluster(url.parse()?),
        (None, None) => StoreLocation::named(&session.database.map_or_else(default_database, Ok)?)?,
    };
    let options = Options {
        arithmetic: session.numbers.into(),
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
    let setup = Setup { mode: session.mode, quiet: session.quiet, keep_going: session.keep_going };
    let mut shell = Shell::on(database, Console::standard(), setup);
    if session.dry_run {
        shell.begin_dry_run()?;
    }
    if scripts.is_empty() && io::stdin().is_terminal() {
        let is_mode_given = matches.value_source("mode") == Some(ValueSource::CommandLine);
        let setup = PromptSetup {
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

fn open_script(path: &Path) -> Result<Script> {
    if path.as_os_str() == "-" { Script::stdin() } else { Script::open(path) }
}

fn places(first: &Path, second: &Path) -> Result<[StoreLocation; 2]> {
    Ok([StoreLocation::named(first)?, StoreLocation::named(second)?])
}

impl Resources {
    fn options(&self) -> Options {
        let mut options = Options::default();
        if let Some(mebibytes) = self.memory {
            options.memory = (mebibytes as usize).saturating_mul(1 << 20);
        }
        if let Some(threads) = self.threads {
            options.threads = threads.get();
        }
        options
    }
}

fn default_database() -> Result<PathBuf> {
    Ok(data_folder()?.join("default.redb"))
}

/// The folder of the default database and the history, which only its owner may enter.
fn data_folder() -> Result<PathBuf> {
    let no_home = || Error::invalid("there is no home folder").with_hint("name a database file");
    let folder = dirs::data_dir().ok_or_else(no_home)?.join("nosqlsh");
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(&folder).map_err(|error| {
        Error::from(error).within(format!("cannot create {}", folder.display()))
    })?;
    Ok(folder)
}

fn print_completions(shell: clap_complete::Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut CommandLine::command(), "nosqlsh", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Exit::Success)
}
