//! The URL of a cluster.

use std::fmt;
use std::str::FromStr;

use http::Uri;

use super::region;
use crate::error::{Error, Result};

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
