//! Who logs in to a cluster, and with which password and certificates.

use std::path::PathBuf;

use super::address::Endpoint;
use super::config_file::first_line;
use crate::error::{Error, Result};

/// The environment variable that may hold the password.
pub const PASSWORD_VARIABLE: &str = "NOSQLSH_PASSWORD";

/// The credentials and certificates for a secure store.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Credentials {
    /// The user to log in as.
    pub user: Option<String>,
    /// A file whose first line is the password. Without one, the password is that in
    /// [`PASSWORD_VARIABLE`], or else it is asked for at the terminal.
    pub password_file: Option<PathBuf>,
    /// A PEM file with the certificates to trust, in place of the public authorities.
    pub ca_file: Option<PathBuf>,
    /// The profile of `~/.oci/config` that signs requests to the cloud.
    pub profile: Option<String>,
    /// The cloud's compartment that holds the tables, if not the tenancy's root.
    pub compartment: Option<String>,
}

impl Credentials {
    /// Whether requests to `endpoint` are signed.
    pub(crate) fn signs(&self, endpoint: &Endpoint) -> bool {
        endpoint.is_in_region() || self.profile.is_some() || self.compartment.is_some()
    }

    /// The user and the password, if a user is named.
    pub(crate) fn user_and_password(
        &self,
        endpoint: &Endpoint,
    ) -> Result<Option<(String, String)>> {
        if self.signs(endpoint) && !endpoint.is_secure() {
            return Err(Error::invalid(format!(
                "{endpoint} is not encrypted, so it gets no signature"
            ))
            .with_hint("a simulator needs only --cloud"));
        }
        if self.signs(endpoint) && self.user.is_some() {
            return Err(Error::invalid("the cloud takes a profile, not a user and a password"));
        }
        if !endpoint.is_secure() && *self != Credentials::default() {
            return Err(Error::invalid(format!(
                "{endpoint} is not encrypted, so it takes no user, password or certificate"
            ))
            .with_hint("a secure store's endpoint starts with https://"));
        }
        let Some(user) = &self.user else {
            let without_user = || Err(Error::invalid("a password file needs a user"));
            return self.password_file.as_ref().map_or(Ok(None), |_| without_user());
        };
        if user.contains(':') {
            return Err(Error::invalid(
                "the name of a user has no colon, and no password after it",
            ));
        }
        let password = match (&self.password_file, std::env::var(PASSWORD_VARIABLE)) {
            (Some(path), _) => first_line(path)?,
            (None, Ok(password)) => password,
            (None, Err(_)) => ask_password(user, endpoint)?,
        };
        Ok(Some((user.clone(), password)))
    }
}

fn ask_password(user: &str, endpoint: &Endpoint) -> Result<String> {
    let terminal = console::Term::stderr();
    if !terminal.is_term() {
        return Err(Error::invalid(format!(
            "there is no terminal to ask for the password of {user}"
        ))
        .with_hint(format!("name a password file, or set {PASSWORD_VARIABLE}")));
    }
    terminal.write_str(&format!("Password of {user} at {endpoint}: "))?;
    Ok(terminal.read_secure_line()?)
}
