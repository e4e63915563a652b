//! The address of a cluster, and the credentials for it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use http::Uri;

use super::region;
use crate::error::{Error, Result};

/// The environment variable that may hold the password.
pub const PASSWORD_VARIABLE: &str = "NOSQLSH_PASSWORD";

/// The URL of a cluster's HTTP proxy, or of Oracle's cloud service.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    url: String,
    /// Whether it belongs to a region of the cloud, so that its requests must be signed.
    is_in_region: bool,
}

impl Endpoint {
    /// The service in the region `name`, at its own `url` if that is given.
    pub fn of_region(name: &str, url: Option<&str>) -> Result<Self> {
        let public = region::url(name)?.ok_or_else(|| region::unknown(name))?;
        Ok(Endpoint { is_in_region: true, ..url.unwrap_or(&public).parse()? })
    }

    /// Whether it belongs to a region of the cloud.
    pub fn is_in_region(&self) -> bool {
        self.is_in_region
    }

    /// Whether `text` is meant as an endpoint, rather than as the name of a file.
    pub fn is_url(text: &str) -> bool {
        let scheme = text.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
        matches!(scheme.as_deref(), Some("http" | "https"))
    }

    /// Whether what is sent there is encrypted.
    pub fn is_secure(&self) -> bool {
        self.url.starts_with("https:")
    }
}

impl FromStr for Endpoint {
    type Err = Error;

    /// Reads a URL or the name of a region. Its errors do not repeat the text, which may hold a
    /// password.
    fn from_str(text: &str) -> Result<Self> {
        if region::url(text)?.is_some() {
            return Endpoint::of_region(text, None);
        }
        if text.contains('@') {
            return Err(Error::invalid("the URL of an endpoint takes no user or password")
                .with_hint("name the user with --user, or with -username in connect"));
        }
        let uri =
            text.parse::<Uri>().ok().filter(|it| Endpoint::is_url(text) && it.query().is_none());
        let url = uri.and_then(|uri| {
            let (scheme, authority) = (uri.scheme_str()?.to_ascii_lowercase(), uri.authority()?);
            // An invalid port must not silently become the scheme's default.
            let is_whole = authority.port().is_some() || authority.host() == authority.as_str();
            (is_whole && !authority.host().is_empty())
                .then(|| format!("{scheme}://{authority}{}", uri.path().trim_end_matches('/')))
        });
        url.map(|url| Endpoint { url, is_in_region: false }).ok_or_else(|| {
            Error::invalid("an endpoint is a URL such as http://localhost:8080 or https://host")
        })
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.url)
    }
}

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
        endpoint.is_in_region || self.profile.is_some() || self.compartment.is_some()
    }

    /// The user and the password, if a user is named.
    pub(crate) fn credentials(&self, endpoint: &Endpoint) -> Result<Option<(String, String)>> {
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

/// The contents of a small file.
pub(crate) fn read(path: &Path) -> Result<String> {
    std::fs::read_to_string(path)
        .map_err(|error| Error::from(error).within(format_args!("cannot read {}", path.display())))
}

/// The first line of a small file, such as one that holds a password.
pub fn first_line(path: &Path) -> Result<String> {
    Ok(read(path)?.lines().next().unwrap_or_default().to_owned())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_urls_are_endpoints() {
        let read = |text: &str| text.parse::<Endpoint>().map(|it| it.to_string()).ok();
        assert_eq!(read("HTTP://localhost:8080/").unwrap(), "http://localhost:8080");
        assert_eq!(read("https://[::1]/nosql").unwrap(), "https://[::1]/nosql");
        for text in
            ["localhost:80", "ftp://h", "http://", "http://h:x", "https://u:p@h", "http://h?a"]
        {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
