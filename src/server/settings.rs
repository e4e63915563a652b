//! Where a server listens, and whom it lets in.

use std::fmt::Display;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ServerConfig, crypto};

use crate::error::{Error, Result};

/// The settings of a [`Server`](super::Server).
pub struct ServerSettings {
    /// Where to listen. Port 0 is any free one.
    pub address: SocketAddr,
    /// The certificate, to speak HTTPS.
    pub tls: Option<Tls>,
    /// The user who may log in. If `None`, no login is needed.
    pub user: Option<User>,
    /// Whether anyone who can reach the address may come in, even from another machine.
    pub is_insecure: bool,
    /// Whether a test may move the clock, reset the database, inject faults and shuffle rows.
    pub has_test_controls: bool,
}

/// The files that HTTPS needs, in PEM.
#[derive(Debug)]
pub struct Tls {
    /// The server's certificate, then any that lead to its authority.
    pub certificate: PathBuf,
    /// Its private key.
    pub key: PathBuf,
}

/// Someone who may log in.
pub struct User {
    /// Their name.
    pub name: String,
    /// Their password.
    pub password: String,
}

impl ServerSettings {
    pub(super) fn check(&self) -> Result<()> {
        let address = self.address.ip();
        match &self.user {
            Some(_) if self.tls.is_none() => {
                Err(Error::invalid("a login needs TLS, or its password would travel in the clear")
                    .with_hint("add --tls-cert and --tls-key"))
            }
            Some(user) if user.password.is_empty() => Err(Error::invalid("the password is empty")),
            Some(user) if user.name.is_empty() || user.name.contains(':') => {
                Err(Error::invalid("a user's name cannot be empty or hold a colon"))
            }
            None if !address.is_loopback() && !self.is_insecure => Err(Error::invalid(format!(
                "other machines can reach {address}, so listening on it needs TLS and a user"
            ))
            .with_hint("add --tls-cert, --tls-key and --user, or --insecure to let anyone in")),
            _ => Ok(()),
        }
    }
}

impl Tls {
    pub(super) fn acceptor(&self) -> Result<TlsAcceptor> {
        let chain = CertificateDer::pem_file_iter(&self.certificate)
            .and_then(Iterator::collect)
            .map_err(|error| unusable(&self.certificate, error))?;
        let key = PrivateKeyDer::from_pem_file(&self.key).map_err(|it| unusable(&self.key, it))?;
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is small")]
        let provider = Arc::new(crypto::ring::default_provider());
        let config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
            .map_err(|error| unusable(&self.certificate, error))?;
        Ok(Arc::new(config).into())
    }
}

fn unusable(path: &Path, why: impl Display) -> Error {
    Error::invalid(format!("cannot use {} for TLS: {why}", path.display()))
}
