//! The groups of flags that several subcommands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use crate::cloud::Cloud;
use crate::endpoint::Credentials;
use crate::error::{Error, Result};
use crate::place::StoreLocation;
use crate::schema::TableLimits;
use crate::{Arithmetic, Options};

#[derive(Args)]
pub(super) struct ArithmeticArgs {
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

impl From<ArithmeticArgs> for Arithmetic {
    fn from(flags: ArithmeticArgs) -> Self {
        match flags.arithmetic {
            ArithmeticName::Exact => Arithmetic::EXACT,
            ArithmeticName::Oracle => Arithmetic::ORACLE,
        }
    }
}

#[derive(Args)]
pub(super) struct CloudArgs {
    /// Apply the limits and the DDL rules of Oracle's cloud service, and count its units
    #[arg(long)]
    cloud: bool,
    /// Lift the cloud's default quotas on columns, indexes, tables and capacity
    #[arg(long, requires = "cloud")]
    no_quotas: bool,
}

impl CloudArgs {
    pub fn rules(&self) -> Option<Cloud> {
        self.cloud.then(|| Cloud { has_quotas: !self.no_quotas, ..Cloud::default() })
    }
}

#[derive(Args)]
pub(super) struct CloudClientArgs {
    /// Take each URL for a simulator of Oracle's cloud service
    #[arg(long)]
    cloud: bool,
    #[command(flatten)]
    new_tables: NewTableArgs,
}

impl CloudClientArgs {
    pub fn rules(&self, places: &[StoreLocation], login: &LoginArgs) -> Result<Option<Cloud>> {
        self.new_tables.added_to(self.cloud.then(Cloud::default), places, login)
    }
}

#[derive(Args)]
pub(super) struct NewTableArgs {
    /// The limits of tables that are created in the cloud: READ,WRITE,GB or on-demand,GB
    #[arg(long, value_name = "LIMITS")]
    limits: Option<TableLimits>,
}

impl NewTableArgs {
    /// The `rules` that were asked for or that a signed request implies, with these limits.
    pub fn added_to(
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
pub(super) struct LoginArgs {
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
pub(super) struct ResourceArgs {
    /// The memory to stay within
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(16..))]
    memory: Option<u32>,
    /// The threads to use for large scans and imports [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl ResourceArgs {
    pub fn options(&self) -> Options {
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
