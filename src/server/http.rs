//! From an HTTP request to its response: who may ask, and for which paths.

use std::io::{Read, Seek, Write};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HOST, HeaderValue, ORIGIN};
use hyper::http::uri::Authority;
use hyper::{HeaderMap, Method, Request, StatusCode};
use tempfile::SpooledTempFile;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::connections::Activity;
use super::login::Logins;
use super::operation::{Operation, Task};
use super::peer::LocalUsers;
use super::queue::Queue;
use super::{Answer, Settings};
use crate::engine::Connection;
use crate::error::{Error, Result};
use crate::limits;
use crate::storage::Location;
use crate::wire::{self, ErrorCode, Failure, http};

type Response = hyper::Response<Full<Bytes>>;

/// SDKs choose their features by the release of Oracle that they take us for.
const VERSIONS: &str = "proxy=25.3.21 kv=25.3.21";

/// The path of the first SDKs, which later ones still use for some calls.
const OLD_DATA_PATH: &str = "/V0/nosql/data";

/// For a request that names no timeout.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);

/// A body up to this size arrives in memory, and a larger one in a temporary file.
const SMALL_BODY: usize = 64 << 10;

/// What all connections share.
pub(super) struct Handler {
    /// Whether being on this machine is what lets a client in.
    trusts_loopback: bool,
    /// The users of this machine who may come in, if not all may.
    local_users: Option<LocalUsers>,
    logins: Option<Logins>,
    /// A permit for each byte of the large requests that are in memory.
    body_bytes: Semaphore,
    queue: Queue,
}

impl Handler {
    pub fn new(settings: Settings, database: &Connection, queue: Queue) -> Result<Self> {
        let trusts_loopback = settings.user.is_none() && !settings.is_insecure;
        let clock = Arc::clone(&database.options().clock);
        Ok(Handler {
            trusts_loopback,
            local_users: match database.location() {
                Location::File(path) if trusts_loopback => LocalUsers::of_file(path)?,
                _ => None,
            },
            logins: settings.user.map(|user| Logins::new(&user, clock)),
            body_bytes: Semaphore::new(limits::REQUEST_BYTES_IN_ALL),
            queue,
        })
    }
}

/// One connection.
pub(super) struct Client {
    handler: Arc<Handler>,
    pub activity: Arc<Activity>,
    /// Why its user may not come in, if so.
    refusal: Option<String>,
}

impl Client {
    pub fn new(
        handler: &Arc<Handler>,
        activity: Arc<Activity>,
        from: SocketAddr,
        to: SocketAddr,
    ) -> Self {
        let refusal = handler.local_users.as_ref().and_then(|users| users.check(from, to).err());
        Client { handler: Arc::clone(handler), activity, refusal }
    }

    pub async fn answer(&self, request: Request<Incoming>) -> Response {
        let (head, body) = request.into_parts();
        if head.headers.contains_key(ORIGIN) {
            return text(StatusCode::FORBIDDEN, "web pages may not use this server");
        }
        // A page can have its own name resolve to this machine, but it cannot hide that name.
        if self.handler.trusts_loopback && !names_loopback(&head.headers) {
            return text(StatusCode::FORBIDDEN, "call this server localhost, 127.0.0.1 or [::1]");
        }
        let mut response = match (&head.method, head.uri.path()) {
            (&Method::POST, http::DATA_PATH | OLD_DATA_PATH) => {
                let answer = self.operate(&head.headers, body).await;
                respond(StatusCode::OK, http::CONTENT_TYPE, answer.unwrap_or_else(Failure::encode))
            }
            (&Method::HEAD, http::DATA_PATH | OLD_DATA_PATH) => Response::default(),
            (&Method::GET, http::HEALTH_PATH) => {
                json(r#"{"beacon":"GREEN","info":"ALL OK"}"#.into())
            }
            (&Method::GET, path @ (http::LOGIN_PATH | http::RENEW_PATH | http::LOGOUT_PATH)) => {
                let answer = self.manage_login(path, &head.headers).await;
                answer.map_or_else(|failure| text(StatusCode::BAD_REQUEST, &failure.message), json)
            }
            _ => text(StatusCode::BAD_REQUEST, "this server speaks to Oracle NoSQL's SDKs"),
        };
        let headers = response.headers_mut();
        headers.insert(http::SERIAL_VERSION, HeaderValue::from_static("5"));
        headers.insert(http::VERSIONS, HeaderValue::from_static(VERSIONS));
        if let Some(id) = head.headers.get(http::REQUEST_ID) {
            headers.insert(http::REQUEST_ID, id.clone());
        }
        response
    }

    async fn manage_login(&self, path: &str, headers: &HeaderMap) -> Answer<String> {
        let no_users = || Failure::new(ErrorCode::InvalidAuthorization, "this server has no login");
        let (logins, given) =
            (self.handler.logins.as_ref().ok_or_else(no_users)?, authorization(headers));
        let login = match path {
            http::LOGIN_PATH => logins.log_in(given).await?,
            http::RENEW_PATH => logins.renew(given)?,
            _ => return logins.log_out(given).map(|()| String::new()),
        };
        Ok(serde_json::to_string(&login).unwrap_or_default())
    }

    async fn operate(&self, headers: &HeaderMap, mut body: Incoming) -> Answer {
        let size = match self.admit(headers, &body) {
            Ok(size) => size,
            Err(refusal) => {
                // A client that is still sending would see a broken connection, not the reason.
                let discard = async { while let Some(Ok(_)) = body.frame().await {} };
                let _ = timeout(limits::CLIENT_SILENCE, discard).await;
                return Err(refusal);
            }
        };
        // Memory is reserved only for a body that is whole, so a stalled upload holds none.
        let mut spooled = self.receive(body).await?;
        let work = async {
            let reserved = if size > SMALL_BODY { size as u32 } else { 0 };
            let _permits = self.handler.body_bytes.acquire_many(reserved).await;
            let mut body = Vec::with_capacity(size);
            spooled.rewind().and_then(|()| spooled.read_to_end(&mut body)).map_err(Error::from)?;
            let (task, time) = decode(headers, &body)?;
            drop((spooled, body));
            self.handler.queue.submit(task, time).await
        };
        self.activity.while_busy(work).await
    }

    async fn receive(&self, mut body: Incoming) -> Answer<SpooledTempFile> {
        let cut_short = || Failure::new(ErrorCode::BadMessage, "the request did not arrive whole");
        let mut spooled = SpooledTempFile::new(SMALL_BODY);
        while !body.is_end_stream() {
            let Ok(Some(Ok(frame))) = timeout(limits::CLIENT_SILENCE, body.frame()).await else {
                return Err(cut_short());
            };
            self.activity.touch();
            spooled.write_all(&frame.into_data().unwrap_or_default()).map_err(Error::from)?;
        }
        Ok(spooled)
    }

    /// The size of the body, if it is to be read.
    fn admit(&self, headers: &HeaderMap, body: &Incoming) -> Answer<usize> {
        let lacks = |name: &str| {
            Failure::new(ErrorCode::BadMessage, format!("a request needs the header {name}"))
        };
        // No form can send this header, and a script may only after a preflight, which fails.
        headers.get(http::REQUEST_ID).ok_or_else(|| lacks(http::REQUEST_ID))?;
        if let Some(refusal) = &self.refusal {
            return Err(Failure::new(ErrorCode::InsufficientPermission, refusal));
        }
        if let Some(logins) = &self.handler.logins {
            logins.check(authorization(headers))?;
        }
        let size = body.size_hint().exact().ok_or_else(|| lacks("Content-Length"))?;
        if size > limits::REQUEST_BYTES as u64 {
            let rule = format!("a request may have at most {} MiB", limits::REQUEST_BYTES >> 20);
            return Err(Failure::new(ErrorCode::RequestTooLarge, rule));
        }
        Ok(size as usize)
    }
}

fn decode(headers: &HeaderMap, body: &[u8]) -> Answer<(Task, Duration)> {
    let request = wire::decode_request(body)?;
    let operation = Operation::decode(&request)?;
    let namespace = headers.get(http::DEFAULT_NAMESPACE).filter(|name| !name.is_empty());
    let namespace = namespace.map(|name| String::from_utf8_lossy(name.as_bytes()).into_owned());
    let millis = u64::try_from(request.header.timeout_millis).ok().filter(|millis| *millis > 0);
    let task = Task { operation, table: request.header.table, namespace };
    Ok((task, millis.map_or(DEFAULT_TIMEOUT, Duration::from_millis)))
}

fn authorization(headers: &HeaderMap) -> &str {
    headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

fn names_loopback(headers: &HeaderMap) -> bool {
    let named = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    named.is_some_and(|named| {
        let host = named.host().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost")
            || host.parse().is_ok_and(|it: IpAddr| it.is_loopback())
    })
}

fn text(status: StatusCode, message: &str) -> Response {
    respond(status, "text/plain; charset=utf-8", format!("{message}\n").into())
}

fn json(body: String) -> Response {
    respond(StatusCode::OK, "application/json", body.into())
}

fn respond(status: StatusCode, content_type: &'static str, body: Vec<u8>) -> Response {
    let mut response = Response::new(body.into());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
