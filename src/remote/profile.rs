//! A profile of `~/.oci/config`: who signs requests to Oracle Cloud, and with which key.
//!
//! No error here quotes the files, which hold keys and pass phrases.

use std::path::{Path, PathBuf};

use ini::{Ini, ParseOption};
use pkcs8::EncryptedPrivateKeyInfoRef;
use ring::signature::RsaKeyPair;

use crate::endpoint::config_file::read;
use crate::error::{Error, Result};

/// The profile that is used if none is named. Others take from it the keys that they lack.
const DEFAULT: &str = "DEFAULT";

pub(super) struct Profile {
    pub tenancy: String,
    pub principal: Principal,
    pub key: RsaKeyPair,
}

/// Whose key it is.
pub(super) enum Principal {
    ApiKey {
        user: String,
        fingerprint: String,
    },
    /// The file with a session's token.
    Session(PathBuf),
}

impl Profile {
    /// Reads the profile `name` in the folder `home`.
    pub fn read(home: &Path, name: Option<&str>) -> Result<Self> {
        let (path, name) = (home.join(".oci/config"), name.unwrap_or(DEFAULT));
        let text = read(&path)
            .map_err(|error| error.with_hint("Oracle's `oci setup config` writes that file"))?;
        // Quotes and backslashes may be part of a pass phrase.
        let literal =
            ParseOption { enabled_quote: false, enabled_escape: false, ..ParseOption::default() };
        let config = Ini::load_from_str_opt(text.trim_start_matches('\u{feff}'), literal).map_err(
            |error| {
                Error::invalid(format!("{} is not INI near line {}", path.display(), error.line))
            },
        )?;
        let own = config.section(Some(name)).ok_or_else(|| {
            Error::invalid(format!("{} has no profile {name}", path.display()))
                .suggesting(name, config.sections().flatten())
        })?;
        let optional = |key: &str| {
            let sections = [Some(own), config.section(Some(DEFAULT))].into_iter().flatten();
            let mut entries = sections.flat_map(|section| section.iter());
            entries.find(|(it, _)| it.eq_ignore_ascii_case(key)).map(|(_, value)| value)
        };
        let required = |key: &str| {
            let missing = format!("the profile {name} in {} has no {key}", path.display());
            optional(key).filter(|it| !it.is_empty()).ok_or_else(|| Error::invalid(missing))
        };
        let file = |name: &str| name.strip_prefix("~/").map_or(name.into(), |it| home.join(it));
        // A profile with a user of its own does not take over the session of the default one.
        let is_session = own.contains_key("security_token_file") || !own.contains_key("user");
        let principal = match optional("security_token_file").filter(|_| is_session) {
            Some(token) => Principal::Session(file(token)),
            None => Principal::ApiKey {
                user: required("user")?.to_owned(),
                fingerprint: required("fingerprint")?.to_owned(),
            },
        };
        let key = private_key(&file(required("key_file")?), optional("pass_phrase"))?;
        Ok(Profile { tenancy: required("tenancy")?.to_owned(), principal, key })
    }

    /// The `keyId` of a signature. A session's token is read again each time, as it may have been
    /// renewed.
    pub fn key_id(&self) -> Result<String> {
        Ok(match &self.principal {
            Principal::ApiKey { user, fingerprint } => {
                format!("{}/{user}/{fingerprint}", self.tenancy)
            }
            Principal::Session(file) => {
                format!("ST${}", read(file)?.split_whitespace().collect::<String>())
            }
        })
    }
}

fn private_key(path: &Path, pass_phrase: Option<&str>) -> Result<RsaKeyPair> {
    let unusable = |why: &str| Error::invalid(format!("the key in {} {why}", path.display()));
    let text = std::fs::read(path).map_err(|error| {
        // A key that was pasted in place of its file's name would show in the message.
        Error::from(error).within("cannot read the profile's key_file")
    })?;
    let pem = pem::parse(text).map_err(|_| unusable("is not in PEM"))?;
    let key = match pem.tag() {
        "PRIVATE KEY" => RsaKeyPair::from_pkcs8(pem.contents()),
        "RSA PRIVATE KEY" if pem.headers().get("DEK-Info").is_some() => {
            return Err(unusable("is encrypted in OpenSSL's old format")
                .with_hint("convert it with: openssl pkcs8 -topk8 -in OLD.pem -out NEW.pem"));
        }
        "RSA PRIVATE KEY" => RsaKeyPair::from_der(pem.contents()),
        "ENCRYPTED PRIVATE KEY" => {
            let pass_phrase = pass_phrase
                .ok_or_else(|| unusable("is encrypted, and the profile has no pass_phrase"))?;
            let plain = EncryptedPrivateKeyInfoRef::try_from(pem.contents())
                .and_then(|encrypted| encrypted.decrypt(pass_phrase))
                .map_err(|_| unusable("cannot be decrypted with the profile's pass_phrase"))?;
            RsaKeyPair::from_pkcs8(plain.as_bytes())
        }
        _ => return Err(unusable("is not a private key")),
    };
    key.map_err(|_| unusable("is not an RSA key of 2,048 to 4,096 bits"))
}
