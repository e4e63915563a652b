//! Signs requests as Oracle Cloud asks: RSA with SHA-256, over some of their headers.

use std::sync::{LazyLock, Mutex};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimePrinter;
use regex::Regex;
use ring::digest::{SHA256, digest};
use ring::rand::SystemRandom;
use ring::signature::RSA_PKCS1_SHA256;
use ureq::http::Uri;

use super::profile::Profile;
use crate::error::{Error, Result};
use crate::sync::lock;
use crate::wire::http::CONTENT_TYPE;

/// How long a signature without content is reused. The service accepts it for five minutes.
const REUSE_MILLIS: i64 = 60_000;

type Headers = Vec<(&'static str, String)>;

/// Signs the requests to one URL.
pub(super) struct Signer {
    profile: Profile,
    compartment: String,
    url: Uri,
    /// The last headers without content, and when they were signed.
    reusable: Mutex<Option<(i64, Headers)>>,
}

impl Signer {
    /// Without a `compartment`, tables are in the tenancy's root compartment.
    pub fn new(profile: Profile, compartment: Option<&str>, url: Uri) -> Self {
        let compartment = compartment.unwrap_or(&profile.tenancy).to_owned();
        Signer { profile, compartment, url, reusable: Mutex::default() }
    }

    /// The headers for a request at the time `now`. They cover its `content`, if that is given.
    pub fn headers(&self, content: Option<&[u8]>, now: i64) -> Result<Headers> {
        if content.is_some() {
            return self.sign(content, now);
        }
        let mut reusable = lock(&self.reusable);
        match &*reusable {
            Some((signed, headers)) if (0..REUSE_MILLIS).contains(&(now - signed)) => {
                Ok(headers.clone())
            }
            _ => Ok(reusable.insert((now, self.sign(None, now)?)).1.clone()),
        }
    }

    /// Makes the next request read the session's token again.
    pub fn forget(&self) {
        *lock(&self.reusable) = None;
    }

    fn sign(&self, content: Option<&[u8]>, now: i64) -> Result<Headers> {
        let date = Timestamp::from_millisecond(now)
            .and_then(|time| DateTimePrinter::new().timestamp_to_rfc9110_string(&time))
            .map_err(|error| Error::invalid(format!("the clock is wrong: {error}")))?;
        let host = self.url.authority().map(ToString::to_string).unwrap_or_default();
        let target = format!("post {}", self.url.path());
        let mut headers = vec![("date", date), ("(request-target)", target), ("host", host)];
        if let Some(content) = content {
            headers.extend([
                ("content-length", content.len().to_string()),
                ("content-type", CONTENT_TYPE.to_owned()),
                ("x-content-sha256", BASE64_STANDARD.encode(digest(&SHA256, content))),
            ]);
        }
        let names: Vec<_> = headers.iter().map(|(name, _)| *name).collect();
        let lines: Vec<_> = headers.iter().map(|(name, text)| format!("{name}: {text}")).collect();
        let key = &self.profile.key;
        let mut signature = vec![0; key.public().modulus_len()];
        key.sign(
            &RSA_PKCS1_SHA256,
            &SystemRandom::new(),
            lines.join("\n").as_bytes(),
            &mut signature,
        )
        .map_err(|_| Error::invalid("the profile's key cannot sign"))?;
        let authorization = format!(
            r#"Signature algorithm="rsa-sha256",headers="{}",keyId="{}",signature="{}",version="1""#,
            names.join(" "),
            self.profile.key_id()?,
            BASE64_STANDARD.encode(signature),
        );
        // The caller sends the length and the type with every request.
        headers.retain(|(name, _)| matches!(*name, "date" | "host" | "x-content-sha256"));
        headers.push(("authorization", authorization));
        headers.push(("x-nosql-compartment-id", self.compartment.clone()));
        Ok(headers)
    }
}

/// A server's `message` without any token or signature that it repeats.
pub(super) fn redact(message: &str) -> String {
    static SECRET: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"ST\$[^\s"]*|[A-Za-z0-9+/]{300,}=*"#).ok());
    SECRET.as_ref().map(|it| it.replace_all(message, "(hidden)").into_owned()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What Oracle's Python SDK 5.5.0 signs with the same key, without and with content.
    const PLAIN: &str = "SOvUAvOH/Bx+9JL6GFYCP/0w48S+MVYvnbxazyHgn2LatXgXncYZ+wGA6VUWXQUDdiu3QZWee+ob7Dgs5qKpcx\
        dVom5IOw1xAmPxzkRPGkcuG4fi5GDcZ4EhdAjdTzg+RMfM7+1354rswbbDGJV9hjAfcrL2IhL5/vc9E9W6IlTg\
        go618/MKqpCkyu6Jk/w5jggBKwiHowqG2n4RxRa5mNuIFiWkKzxcTyTNrtCSOUGErB/NEgqzt6vlFSNXfHMhIy\
        PdtSTjw4+30dW6TwCuabnGi9lf+9uZNiI4jO2FzT3MFT4fC0sQtCpCAEpce9KIIjPF1iwpGr+vsoYRdd8KBw==";
    const WITH_CONTENT: &str = "acIOvXhjHRfeSjiGvFD3Bwh8b1dLc6JngyLk1ZIHhKzw+sYJgOiSmVvPd7HciJchOfx8yig2fQAfbyfuyljFNO\
        /NWyyyAnpy/O1tjg051oCYqXe+d3PYLFXzhPwc42sQiwTat6eHX4Dl1gYCpgAz5ZNxJsjZh5WX4DCYosqFIB1z\
        wBNLmhhB30G76OpKD+IRB676rGVKuJqvgTGQo1GP3wNFsb3iRvhrZDYASs+EpwxlhmshCegoewFIpnljoBlp5+\
        SEso5izFwSYRsvhLNTcxL9AF8DRfRyil+M/OC1c3vv6qtILQtwmLr7l5g1tzAp8AHe2C/FESwp+p/TBisAig==";

    /// Tue, 02 Jan 2024 03:04:05 GMT
    const NOW: i64 = 1_704_164_645_000;

    fn signer(home: &std::path::Path, principal: &str) -> Signer {
        let key = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/remote/throwaway-key.pem");
        let pass_phrase = r#"a "pass" #phrase\1"#;
        let config = format!("[DEFAULT]\ntenancy=T\nkey_file={key}\npass_phrase={pass_phrase}\n");
        std::fs::create_dir(home.join(".oci")).unwrap();
        std::fs::write(home.join(".oci/config"), config + principal).unwrap();
        let url = Uri::from_static("https://localhost/V2/nosql/data");
        Signer::new(Profile::read(home, None).unwrap(), None, url)
    }

    fn authorization(signer: &Signer, content: Option<&[u8]>, now: i64) -> String {
        let mut headers = signer.headers(content, now).unwrap().into_iter();
        headers.find(|(name, _)| *name == "authorization").unwrap().1
    }

    #[test]
    fn signatures_are_those_of_oracles_sdk() {
        let home = tempfile::tempdir().unwrap();
        let signer = signer(home.path(), "user=U\nfingerprint=aa:bb");
        for (content, more, signature) in [
            (None, "", PLAIN),
            (Some(&b"content"[..]), " content-length content-type x-content-sha256", WITH_CONTENT),
        ] {
            let expected = format!(
                r#"Signature algorithm="rsa-sha256",headers="date (request-target) host{more}",keyId="T/U/aa:bb",signature="{signature}",version="1""#
            );
            assert_eq!(authorization(&signer, content, NOW), expected);
        }
    }

    #[test]
    fn a_renewed_token_is_used_within_a_minute() {
        let home = tempfile::tempdir().unwrap();
        let signer = signer(home.path(), "security_token_file=~/token");
        for (token, after, used) in [("a", 0, "ST$a"), ("b", 59_000, "ST$a"), ("b", 60_000, "ST$b")]
        {
            std::fs::write(home.path().join("token"), token).unwrap();
            assert!(authorization(&signer, None, NOW + after).contains(used));
        }
    }
}
