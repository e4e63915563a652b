//! HTTP exchanges with a proxy, and the login that they need.

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ureq::http::header::{COOKIE, SET_COOKIE};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Timeout};

use super::profile::Profile;
use super::refusal::{CHECK_PROFILE, RequestError};
use super::signature::Signer;
use crate::endpoint::{Credentials, Endpoint, config_file};
use crate::engine::{Clock, Options};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::schema::quoting::printable;
use crate::sync::lock;
use crate::wire::http::{self as names, Login};

const LOGIN_TIMEOUT: Duration = Duration::from_secs(30);
const LOGOUT_TIMEOUT: Duration = Duration::from_secs(1);

/// How many requests a bulk write has in flight, and so how many connections are kept open.
pub(super) const PARALLEL_REQUESTS: usize = 32;

/// The least time between renewals of a login. Without it, clock skew could cause one for every
/// request.
const SHORTEST_RENEWAL: Duration = Duration::from_secs(1);

/// Oracle's simulator requires a bearer token, and accepts any.
const SIMULATOR_BEARER: &str = "Bearer nosqlsh";

/// The parts of a request that go into its HTTP headers.
#[derive(Clone, Debug, Default)]
pub(super) struct RequestMetadata {
    pub namespace: Option<String>,
    /// Whether a signature must cover the body.
    pub signs_content: bool,
}

/// The connections to one proxy. Any number of threads may share them.
pub(super) struct HttpTransport {
    pub endpoint: Endpoint,
    agent: Agent,
    clock: Arc<dyn Clock>,
    /// The Authorization header for logging in.
    basic_auth: Option<String>,
    session: Mutex<Option<LoginSession>>,
    signer: Option<Signer>,
    is_cloud: bool,
    /// The `session` cookie, by which a load balancer keeps us at one proxy.
    affinity: Mutex<Option<String>>,
    requests: AtomicU32,
}

struct LoginSession {
    /// The Authorization header with the session's token.
    bearer: String,
    began: Instant,
    renew_after: Duration,
}

impl HttpTransport {
    pub fn new(endpoint: &Endpoint, credentials: &Credentials, options: &Options) -> Result<Self> {
        let roots = credentials.ca_file.as_deref().map_or(Ok(RootCerts::WebPki), certificates)?;
        let basic_auth = credentials.user_and_password(endpoint)?.map(|(user, password)| {
            format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
        });
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is small")]
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into())
            .root_certs(roots);
        // Rows and passwords go to the host that was named and to no other.
        let config = Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .tls_config(tls.build())
            .user_agent(concat!("nosqlsh/", env!("CARGO_PKG_VERSION")))
            .max_idle_connections(PARALLEL_REQUESTS)
            .max_idle_connections_per_host(PARALLEL_REQUESTS);
        Ok(HttpTransport {
            endpoint: endpoint.clone(),
            agent: config.build().new_agent(),
            clock: Arc::clone(&options.clock),
            basic_auth,
            signer: credentials
                .signs(endpoint)
                .then(|| signer(endpoint, credentials))
                .transpose()?,
            is_cloud: options.cloud.is_some(),
            session: Mutex::default(),
            affinity: Mutex::default(),
            requests: AtomicU32::new(1),
        })
    }

    /// Sends one request, and returns the body of its response.
    pub fn post(
        &self,
        body: &[u8],
        metadata: &RequestMetadata,
        timeout: Duration,
    ) -> Result<Vec<u8>, RequestError> {
        let mut request = self
            .agent
            .post(self.url(names::DATA_PATH))
            .content_type(names::CONTENT_TYPE)
            .header(names::REQUEST_ID, self.requests.fetch_add(1, Ordering::Relaxed));
        if let Some(namespace) = &metadata.namespace {
            request = request.header(names::DEFAULT_NAMESPACE, namespace);
        }
        if let Some(signer) = &self.signer {
            let content = metadata.signs_content.then_some(body);
            for (name, value) in signer.headers(content, self.clock.now_millis())? {
                request = request.header(name, value);
            }
        } else if let Some(bearer) = self.bearer()? {
            request = request.header("authorization", bearer);
        } else if self.is_cloud {
            request = request.header("authorization", SIMULATOR_BEARER);
        }
        let affinity = || lock(&self.affinity);
        if let Some(cookie) = &*affinity() {
            request = request.header(COOKIE, cookie);
        }
        // With a global timeout, ureq would start a thread for each DNS lookup.
        let timeout = Some(timeout);
        let request = request.config().timeout_connect(timeout);
        let request = request.timeout_per_write(timeout).timeout_per_read(timeout).build();
        let mut response = request.send(body).map_err(|error| self.fault(error))?;
        let cookies = response.headers().get_all(SET_COOKIE).iter();
        let mut cookies = cookies.filter_map(|header| header.to_str().ok()?.split(';').next());
        if let Some(cookie) = cookies.rfind(|cookie| cookie.starts_with("session=")) {
            *affinity() = Some(cookie.to_owned());
        }
        let status = response.status();
        if !status.is_success() {
            let error = self.error(format_args!("answers HTTP {status}"));
            return Err(match status.is_server_error() {
                true => RequestError::Lost(error),
                false if self.is_signed() => error.with_hint(CHECK_PROFILE).into(),
                false => error.with_hint("is that the address of a cluster's HTTP proxy?").into(),
            });
        }
        let body = response.body_mut().with_config().limit(limits::RESPONSE_BYTES);
        body.read_to_vec().map_err(|error| self.fault(error))
    }

    /// Makes the next request log in again.
    pub fn forget_login(&self) {
        *self.session() = None;
        self.signer.iter().for_each(Signer::forget);
    }

    pub fn is_signed(&self) -> bool {
        self.signer.is_some()
    }

    pub fn has_user(&self) -> bool {
        self.basic_auth.is_some()
    }

    fn session(&self) -> MutexGuard<'_, Option<LoginSession>> {
        lock(&self.session)
    }

    fn bearer(&self) -> Result<Option<String>> {
        let Some(credentials) = &self.basic_auth else { return Ok(None) };
        let mut session = self.session();
        if let Some(old) = session.take_if(|it| it.began.elapsed() >= it.renew_after) {
            // A store may refuse to extend a session, but still allow a new one.
            *session = self.log_in(names::RENEW_PATH, &old.bearer).ok();
        }
        if session.is_none() {
            *session = Some(self.log_in(names::LOGIN_PATH, credentials)?);
        }
        Ok(session.as_ref().map(|session| session.bearer.clone()))
    }

    fn log_in(&self, path: &str, authorization: &str) -> Result<LoginSession> {
        let (is_accepted, text) =
            self.get(path, authorization, LOGIN_TIMEOUT).map_err(|it| self.fault(it).cause())?;
        let Some(login) = serde_json::from_str::<Login>(&text).ok().filter(|_| is_accepted) else {
            let reason = printable(&text[..text.floor_char_boundary(300)]);
            let colon = if reason.is_empty() { "" } else { ": " };
            return Err(self.error(format_args!("refuses the login{colon}{reason}")));
        };
        // A session that never ends has no time of expiry.
        let left = login.expire_at.saturating_sub(self.clock.now_millis()).max(0) as u64;
        let renew_after = match login.expire_at {
            0 => Duration::MAX,
            _ => Duration::from_millis(left / 2).max(SHORTEST_RENEWAL),
        };
        Ok(LoginSession {
            bearer: format!("Bearer {}", login.token),
            began: Instant::now(),
            renew_after,
        })
    }

    fn get(
        &self,
        path: &str,
        authorization: &str,
        timeout: Duration,
    ) -> Result<(bool, String), ureq::Error> {
        let request = self.agent.get(self.url(path)).header("authorization", authorization);
        let request = request.header(names::REQUEST_ID, 0);
        let mut response = request.config().timeout_global(Some(timeout)).build().call()?;
        Ok((response.status().is_success(), response.body_mut().read_to_string()?))
    }

    fn url(&self, path: &str) -> String {
        format!("{}{path}", self.endpoint)
    }

    fn error(&self, what: impl std::fmt::Display) -> Error {
        Error::new(ErrorKind::Io, format!("{} {what}", self.endpoint))
    }

    /// Distinguishes a request that was never sent from one that may have been carried out.
    fn fault(&self, error: ureq::Error) -> RequestError {
        use io::ErrorKind::{ConnectionRefused, HostUnreachable, NetworkUnreachable};
        let unreachable = |why: &dyn std::fmt::Display| {
            RequestError::Unreachable(self.error(format!("cannot be reached: {why}")))
        };
        match &error {
            ureq::Error::Io(cause) => match cause.get_ref().and_then(|it| it.downcast_ref()) {
                Some(rustls::Error::InvalidCertificate(why)) => self.distrusted(why).into(),
                _ if matches!(
                    cause.kind(),
                    ConnectionRefused | HostUnreachable | NetworkUnreachable
                ) =>
                {
                    unreachable(cause)
                }
                _ => RequestError::Lost(self.error(format_args!("gives no answer: {cause}"))),
            },
            ureq::Error::Rustls(rustls::Error::InvalidCertificate(why)) => {
                self.distrusted(why).into()
            }
            ureq::Error::Timeout(Timeout::Connect | Timeout::Resolve)
            | ureq::Error::HostNotFound
            | ureq::Error::ConnectionFailed
            | ureq::Error::Http(_) => unreachable(&error),
            ureq::Error::Timeout(_) => RequestError::Lost(
                self.error("gives no answer in time").with_hint("the timeout command allows more"),
            ),
            _ => RequestError::Lost(self.error(format_args!("gives no answer: {error}"))),
        }
    }

    fn distrusted(&self, why: &rustls::CertificateError) -> Error {
        self.error(format_args!("has a certificate that cannot be trusted: {why}")).with_hint(
            "name a private authority with --ca-file; the proxy's own certificate must list \
             its host as a subject alternative name, and must not be marked as a CA",
        )
    }
}

impl Drop for HttpTransport {
    fn drop(&mut self) {
        // If this fails, the session still ends by itself.
        if let Some(session) = self.session().take() {
            let _ = self.get(names::LOGOUT_PATH, &session.bearer, LOGOUT_TIMEOUT);
        }
    }
}

fn signer(endpoint: &Endpoint, credentials: &Credentials) -> Result<Signer> {
    let home = dirs::home_dir().ok_or_else(|| Error::invalid("there is no home folder"))?;
    let url = format!("{endpoint}{}", names::DATA_PATH).parse();
    let url = url.map_err(|error| Error::invalid(format!("{endpoint} is no URL: {error}")))?;
    let profile = Profile::read(&home, credentials.profile.as_deref())?;
    Ok(Signer::new(profile, credentials.compartment.as_deref(), url))
}

fn certificates(path: &Path) -> Result<RootCerts> {
    let pem = config_file::read(path)?;
    let found = parse_pem(pem.as_bytes()).filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    });
    match found.collect::<Vec<_>>().as_slice() {
        [] => Err(Error::invalid(format!("{} holds no PEM certificate", path.display()))),
        all => Ok(RootCerts::new_with_certs(all)),
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::*;
    use crate::engine::SystemClock;

    #[test]
    fn the_session_cookie_is_sent_back() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap()).parse().unwrap();
        let proxy = std::thread::spawn(move || {
            ["session=a; Path=/", "other=b", "session=c", "other=d"].map(|cookie| {
                let (mut connection, _) = listener.accept().unwrap();
                let lines = BufReader::new(&connection).lines().map(Result::unwrap);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let headers = format!("connection: close\r\nset-cookie: {cookie}");
                write!(connection, "HTTP/1.1 200 OK\r\n{headers}\r\n\r\n").unwrap();
                head.iter().filter_map(|line| line.strip_prefix("cookie: ")).collect::<String>()
            })
        });
        let http =
            HttpTransport::new(&endpoint, &Credentials::default(), &Options::default()).unwrap();
        (0..4).for_each(|_| {
            drop(http.post(&[], &RequestMetadata::default(), LOGIN_TIMEOUT).unwrap())
        });
        assert_eq!(proxy.join().unwrap(), ["", "session=a", "session=a", "session=c"]);
    }

    #[test]
    fn an_old_login_is_renewed_or_else_made_anew() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap()).parse().unwrap();
        let proxy = std::thread::spawn(move || {
            [("200 OK", "a"), ("200 OK", "b"), ("401 No", ""), ("200 OK", "c")].map(
                |(status, token)| {
                    let (mut connection, _) = listener.accept().unwrap();
                    let lines = BufReader::new(&connection).lines().map(Result::unwrap);
                    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                    let expire_at = SystemClock.now_millis() + 3_600_000;
                    let body =
                        serde_json::to_string(&Login { token: token.into(), expire_at }).unwrap();
                    write!(connection, "HTTP/1.1 {status}\r\nconnection: close\r\n\r\n{body}")
                        .unwrap();
                    let proof = head.iter().find_map(|line| line.strip_prefix("authorization: "));
                    (head[0].contains(names::RENEW_PATH), proof.unwrap().to_owned())
                },
            )
        });
        let mut http =
            HttpTransport::new(&endpoint, &Credentials::default(), &Options::default()).unwrap();
        http.basic_auth = Some("Basic secret".into());
        for expected in ["Bearer a", "Bearer b", "Bearer c"] {
            for _ in 0..2 {
                assert_eq!(http.bearer().unwrap().as_deref(), Some(expected));
            }
            let mut session = http.session();
            let renew_after = &mut session.as_mut().unwrap().renew_after;
            assert!((1700..=1800).contains(&renew_after.as_secs()));
            *renew_after = Duration::ZERO;
        }
        let asked = [
            (false, "Basic secret"),
            (true, "Bearer a"),
            (true, "Bearer b"),
            (false, "Basic secret"),
        ];
        assert_eq!(proxy.join().unwrap(), asked.map(|(renews, proof)| (renews, proof.to_owned())));
    }
}
