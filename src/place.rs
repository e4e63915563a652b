//! A store by its name on a command line: a file or an endpoint.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::backend::Backend;
use crate::cancel::Canceller;
use crate::cloud::Cloud;
use crate::endpoint::{Credentials, Endpoint, region};
use crate::engine::{Connection, Options};
use crate::error::{Error, Result};
use crate::storage::Location;

/// Where a store is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StoreLocation {
    /// In this file, or with `:memory:` in none.
    File(PathBuf),
    /// Behind this proxy.
    Cluster(Endpoint),
}

impl StoreLocation {
    /// What starts with `http://` or `https://` is an endpoint. So is the name of a region, unless a
    /// file has that name. Anything else is a file.
    pub fn named(name: &Path) -> Result<StoreLocation> {
        match name.to_str() {
            Some(text)
                if Endpoint::is_url(text) || !name.exists() && region::url(text)?.is_some() =>
            {
                text.parse().map(StoreLocation::Cluster)
            }
            _ => Ok(StoreLocation::File(name.to_owned())),
        }
    }

    /// A session with the store, which `canceller` can stop.
    pub fn open(
        &self,
        access: &Credentials,
        options: Options,
        canceller: Canceller,
    ) -> Result<Box<dyn Backend>> {
        let path = match self {
            #[cfg(feature = "cluster")]
            StoreLocation::Cluster(endpoint) => {
                let cluster = crate::remote::Cluster::connect(endpoint, access, options, canceller);
                return Ok(Box::new(cluster?));
            }
            #[cfg(not(feature = "cluster"))]
            StoreLocation::Cluster(_) => {
                return Err(Error::invalid("this program was built without the cluster feature"));
            }
            StoreLocation::File(_) if *access != Credentials::default() => {
                return Err(Error::invalid(
                    "a file takes no user, password, certificate or profile",
                ));
            }
            StoreLocation::File(path) => path,
        };
        let in_memory = path.as_os_str() == ":memory:";
        let location = if in_memory { Location::Memory } else { Location::File(path.clone()) };
        let mut database = Connection::with_options(location, options);
        database.set_canceller(canceller);
        Ok(Box::new(database))
    }

    /// The options for each of two places. Those of the cloud are not for a database file, nor for
    /// a URL beside a region. A script keeps them, as it may need the cloud's DDL, but no quotas.
    pub fn share_options(options: &Options, places: [&StoreLocation; 2]) -> [Options; 2] {
        let has_region = places.iter().any(|place| place.is_in_region());
        places.map(|place| {
            let cloud = options.cloud.clone().filter(|_| match place {
                StoreLocation::Cluster(endpoint) => endpoint.is_in_region() || !has_region,
                StoreLocation::File(path) => path.extension().is_some_and(|it| it == "sql"),
            });
            Options { cloud: cloud.map(|it| Cloud { has_quotas: false, ..it }), ..options.clone() }
        })
    }

    /// Whether it is a region of Oracle's cloud.
    pub fn is_in_region(&self) -> bool {
        matches!(self, StoreLocation::Cluster(endpoint) if endpoint.is_in_region())
    }

    /// What of `access` is for each of two places. It is for those that are encrypted, if any is.
    /// Between a region and a URL, the profile is for the one and the login for the other.
    pub fn share(access: &Credentials, places: [&StoreLocation; 2]) -> [Credentials; 2] {
        let is_secure =
            places.map(|place| matches!(place, StoreLocation::Cluster(it) if it.is_secure()));
        let is_for = |secure: bool| secure || !is_secure.contains(&true);
        let is_region = places.map(StoreLocation::is_in_region);
        let Credentials { profile, compartment, .. } = access.clone();
        std::array::from_fn(|at| match (is_for(is_secure[at]), is_region[at], is_region[1 - at]) {
            (false, ..) => Credentials::default(),
            (_, true, false) if is_secure[1 - at] => Credentials {
                profile: profile.clone(),
                compartment: compartment.clone(),
                ..Credentials::default()
            },
            (_, false, true) => Credentials { profile: None, compartment: None, ..access.clone() },
            _ => access.clone(),
        })
    }
}

impl fmt::Display for StoreLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            StoreLocation::File(path) => path.display().fmt(f),
            StoreLocation::Cluster(endpoint) => endpoint.fmt(f),
        }
    }
}
