//! The command line of `nosqlsh serve`.

use std::io::{self, Write};
use std::net::{IpAddr, Ipv4Addr};
use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};

use super::flags::{ArithmeticArgs, CloudArgs, ResourceArgs};
use super::paths::{default_database, open_script};
use crate::endpoint::config_file::first_line;
use crate::endpoint::{Credentials, PASSWORD_VARIABLE};
use crate::error::{Error, Result};
use crate::place::StoreLocation;
use crate::server::{Server, ServerSettings, Tls, User};
use crate::shell::{Console, Exit, Shell, ShellOptions};
use crate::{Canceller, Options};

#[derive(Args)]
pub struct ServeArgs {
    /// The database file, or :memory: [default: one in your data folder]
    #[arg(value_hint = ValueHint::FilePath)]
    database: Option<PathBuf>,
    /// The port; 0 picks a free one
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// Run this script first
    #[arg(long, value_name = "FILE")]
    init: Vec<PathBuf>,
    /// The address to listen on. Any but loopback needs --user, or --insecure
    #[arg(long, value_name = "ADDRESS", default_value_t = Ipv4Addr::LOCALHOST.into())]
    host: IpAddr,
    /// Speak HTTPS, with the certificate chain in this PEM file
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The PEM file with the certificate's private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Let in only this user, whose password is in --password-file or NOSQLSH_PASSWORD
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// The file whose first line is the user's password
    #[arg(long, value_name = "FILE", requires = "user")]
    password_file: Option<PathBuf>,
    /// Let in anyone who can reach the address, other users of this machine too, without a login
    #[arg(long, conflicts_with = "user")]
    insecure: bool,
    /// Let tests move the clock, reset the database, order faults and shuffle rows, over HTTP
    #[arg(long)]
    test_controls: bool,
    #[command(flatten)]
    cloud: CloudArgs,
    #[command(flatten)]
    arithmetic: ArithmeticArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

pub fn run(arguments: ServeArgs) -> Result<Exit> {
    let scripts: Vec<_> = arguments.init.iter().map(|it| open_script(it)).collect::<Result<_>>()?;
    let user = |name| {
        Ok::<_, Error>(User { name, password: password(arguments.password_file.as_deref())? })
    };
    let server = Server::bind(ServerSettings {
        address: (arguments.host, arguments.port).into(),
        tls: arguments
            .tls_cert
            .zip(arguments.tls_key)
            .map(|(certificate, key)| Tls { certificate, key }),
        user: arguments.user.map(user).transpose()?,
        is_insecure: arguments.insecure,
        has_test_controls: arguments.test_controls,
    })?;
    let path = arguments.database.map_or_else(default_database, Ok)?;
    let options = Options {
        arithmetic: arguments.arithmetic.into(),
        cloud: arguments.cloud.rules(),
        ..arguments.resources.options()
    };
    // Standard output is kept for the address, which is what a caller waits for.
    let mut shell = Shell::on(
        StoreLocation::File(path).open(&Credentials::default(), options, Canceller::default())?,
        Console::new(io::sink(), io::stderr()),
        ShellOptions { quiet: true, ..ShellOptions::default() },
    );
    scripts.into_iter().for_each(|script| shell.run(script));
    let (exit, mut store) = shell.into_backend();
    if exit == Exit::Success {
        let database = store.as_file()?.database().clone();
        drop(store);
        server.run(database, |url| drop(writeln!(io::stdout(), "Listening on {url}")))?;
    }
    Ok(exit)
}

fn password(file: Option<&Path>) -> Result<String> {
    let Some(file) = file else {
        return std::env::var(PASSWORD_VARIABLE).map_err(|_| {
            Error::invalid("the user needs a password")
                .with_hint(format!("give --password-file, or set {PASSWORD_VARIABLE}"))
        });
    };
    first_line(file)
}
