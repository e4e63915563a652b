//! The regions of Oracle Cloud, and their addresses.

use serde::Deserialize;

use super::config_file::read;
use crate::error::{Error, Result};

/// Each line is the domain of a realm, and some of its regions.
const KNOWN: &str = include_str!("regions.txt");

/// Where Oracle's tools look for the regions that they do not know.
const OWN_REGIONS: &str = ".oci/regions-config.json";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OwnRegion {
    region_identifier: String,
    realm_domain_component: String,
}

fn known() -> impl Iterator<Item = (&'static str, &'static str)> {
    let realms = KNOWN.lines().filter_map(|line| line.split_once(' '));
    realms.flat_map(|(domain, regions)| regions.split(' ').map(move |region| (region, domain)))
}

/// The URL of the service in the region `name`, if there is such a region.
pub(crate) fn url(name: &str) -> Result<Option<String>> {
    let is_name = |it: char| it.is_ascii_alphanumeric() || it == '-';
    if !name.contains('-') || !name.chars().all(is_name) {
        return Ok(None);
    }
    let name = name.to_ascii_lowercase();
    let domain = match known().find(|(region, _)| *region == name) {
        Some((_, domain)) => Some(domain.to_owned()),
        None => own_domain(&name)?,
    };
    Ok(domain.map(|domain| format!("https://nosql.{name}.oci.{domain}")))
}

fn own_domain(name: &str) -> Result<Option<String>> {
    let path = dirs::home_dir().map(|home| home.join(OWN_REGIONS));
    let Some(path) = path.filter(|path| path.exists()) else { return Ok(None) };
    let regions: Vec<OwnRegion> = serde_json::from_str(&read(&path)?)
        .map_err(|error| Error::invalid(format!("cannot read {}: {error}", path.display())))?;
    let own = regions.into_iter().find(|it| it.region_identifier.eq_ignore_ascii_case(name));
    Ok(own.map(|region| region.realm_domain_component))
}

/// The error for a `name` that is no region. It does not repeat the name, which may be a URL with a
/// password.
pub(crate) fn unknown(name: &str) -> Error {
    Error::invalid("Oracle Cloud has no region of that name")
        .with_hint(format!(
            "a region is named like us-ashburn-1; list a new one in ~/{OWN_REGIONS}"
        ))
        .suggesting(name, known().map(|(region, _)| region))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_region_has_the_domain_of_its_realm() {
        for (name, expected) in [
            ("US-Ashburn-1", "https://nosql.us-ashburn-1.oci.oraclecloud.com"),
            ("us-gov-ashburn-1", "https://nosql.us-gov-ashburn-1.oci.oraclegovcloud.com"),
            ("uk-gov-london-1", "https://nosql.uk-gov-london-1.oci.oraclegovcloud.uk"),
            ("eu-madrid-2", "https://nosql.eu-madrid-2.oci.oraclecloud.eu"),
        ] {
            assert_eq!(url(name).unwrap().as_deref(), Some(expected));
        }
        for name in ["shop", "./us-ashburn-1", "us-ashburn-1.redb", ""] {
            assert_eq!(url(name).unwrap(), None);
        }
        assert_eq!(unknown("us-ashbrn-1").hint(), Some("did you mean us-ashburn-1?"));
    }
}
