//! A store by its name on a command line: a file or an endpoint.

use std::fmt;
use std::path::{Path, PathBuf};

use super::{Access, Cluster, Endpoint};
use crate::backend::Backend;
use crate::cancel::Canceller;
use crate::engine::{Connection, Options};
use crate::error::{Error, Result};
use crate::storage::Location;

/// Where a store is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// In this file, or with `:memory:` in none.
    File(PathBuf),
    /// Behind this proxy.
    Cluster(Endpoint),
}

impl Place {
    /// What starts with `http://` or `https://` is an endpoint, and anything else a file.
    pub fn named(name: &Path) -> Result<Place> {
        match name.to_str().filter(|text| Endpoint::is_url(text)) {
            Some(url) => url.parse().map(Place::Cluster),
            None => Ok(Place::File(name.to_owned())),
        }
    }

    /// A session with the store, which `canceller` can stop.
    pub fn open(
        &self,
        access: &Access,
        options: Options,
        canceller: Canceller,
    ) -> Result<Box<dyn Backend>> {
        let path = match self {
            Place::Cluster(endpoint) => {
                return Ok(Box::new(Cluster::connect(endpoint, access, options, canceller)?));
            }
            Place::File(_) if *access != Access::default() => {
                return Err(Error::invalid("a file takes no user, password or certificate"));
            }
            Place::File(path) => path,
        };
        let in_memory = path.as_os_str() == ":memory:";
        let location = if in_memory { Location::Memory } else { Location::File(path.clone()) };
        let mut database = Connection::with_options(location, options);
        database.set_canceller(canceller);
        Ok(Box::new(database))
    }

    /// What of `access` is for each of two places. It is for those that are encrypted, if any is.
    pub fn share(access: &Access, places: [&Place; 2]) -> [Access; 2] {
        let is_secure = places.map(|place| matches!(place, Place::Cluster(it) if it.is_secure()));
        let is_for = |secure: bool| secure || !is_secure.contains(&true);
        is_secure.map(|secure| if is_for(secure) { access.clone() } else { Access::default() })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::File(path) => path.display().fmt(f),
            Place::Cluster(endpoint) => endpoint.fmt(f),
        }
    }
}
