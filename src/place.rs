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
        credentials: &Credentials,
        options: Options,
        canceller: Canceller,
    ) -> Result<Box<dyn Backend>> {
        let path = match self {
            #[cfg(feature = "cluster")]
            StoreLocation::Cluster(endpoint) => {
                let cluster =
                    crate::remote::Cluster::connect(endpoint, credentials, options, canceller);
                return Ok(Box::new(cluster?));
            }
            #[cfg(not(feature = "cluster"))]
            StoreLocation::Cluster(_) => {
                return Err(Error::invalid("this program was built without the cluster feature"));
            }
            StoreLocation::File(_) if *credentials != Credentials::default() => {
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

    /// The options for each side of a `copy` or a `diff`. The cloud's rules apply neither to a
    /// database file, nor to a URL if the other side is a region. A script gets them without
    /// quotas, as it may use the cloud's DDL.
    pub fn options_for_each(options: &Options, places: [&StoreLocation; 2]) -> [Options; 2] {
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

    /// The credentials for each side of a `copy` or a `diff`. If only one side uses HTTPS, only
    /// that side gets them. Between a region and a URL, the region gets the profile and the URL
    /// gets the login.
    pub fn credentials_for_each(
        credentials: &Credentials,
        places: [&StoreLocation; 2],
    ) -> [Credentials; 2] {
        let is_secure =
            places.map(|place| matches!(place, StoreLocation::Cluster(it) if it.is_secure()));
        let is_for = |secure: bool| secure || !is_secure.contains(&true);
        let is_region = places.map(StoreLocation::is_in_region);
        let Credentials { profile, compartment, .. } = credentials.clone();
        std::array::from_fn(|at| match (is_for(is_secure[at]), is_region[at], is_region[1 - at]) {
            (false, ..) => Credentials::default(),
            (_, true, false) if is_secure[1 - at] => Credentials {
                profile: profile.clone(),
                compartment: compartment.clone(),
                ..Credentials::default()
            },
            (_, false, true) => {
                Credentials { profile: None, compartment: None, ..credentials.clone() }
            }
            _ => credentials.clone(),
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
