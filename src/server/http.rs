//! From an HTTP request to its response: authorisation and routing.

use std::io::{Read, Seek, Write};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HOST, HeaderValue, ORIGIN};
use hyper::http::uri::Authority;
use hyper::{HeaderMap, Method, Request, StatusCode};
use tempfile::{SpooledData, SpooledTempFile};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{sleep, timeout};

use super::connections::ConnectionActivity;
use super::control_requests::PATH_PREFIX;
use super::controls::Controls;
use super::dispatch::{Dispatcher, timed_out};
use super::faults::FaultEffect;
use super::login::Logins;
use super::operation::{Operation, Task};
use super::peer::LocalUsers;
use super::session::ServerState;
use super::{Answer, ServerSettings, cloud};
use crate::engine::SystemClock;
use crate::error::{Error, Result};
use crate::limits;
use crate::storage::Location;
use crate::wire::{self, ErrorCode, Failure, http};

type Response = hyper::Response<Full<Bytes>>;

/// SDKs enable features by the Oracle release that we report, and by flags. Flag 1 is last-write
/// metadata.
const VERSIONS: &str = "proxy=25.3.21 kv=25.3.21 features=1";

/// The path of the first SDKs, which later ones still use for some calls.
const OLD_DATA_PATH: &str = "/V0/nosql/data";

/// For a request that names no timeout.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);

/// A body up to this size arrives in memory, and a larger one in a temporary file.
const SMALL_BODY: usize = 64 << 10;

/// What all connections share.
pub(super) struct Handler {
    /// Whether clients are admitted only because they are on this machine.
    trusts_loopback: bool,
    /// The users of this machine who may come in, if not all may.
    local_users: Option<LocalUsers>,
    logins: Option<Logins>,
    /// A permit for each byte of the large requests that are in memory.
    body_bytes: Semaphore,
    shared: Arc<ServerState>,
    dispatcher: Arc<Dispatcher>,
}

impl Handler {
    pub fn new(
        settings: ServerSettings,
        shared: Arc<ServerState>,
        dispatcher: Arc<Dispatcher>,
    ) -> Result<Self> {
        let trusts_loopback = settings.user.is_none() && !settings.is_insecure;
        Ok(Handler {
            trusts_loopback,
            local_users: match shared.database.location() {
                Location::File(path) if trusts_loopback => LocalUsers::of_file(path)?,
                _ => None,
            },
            logins: settings.user.map(|user| Logins::new(&user, Arc::new(SystemClock))),
            body_bytes: Semaphore::new(limits::TOTAL_REQUEST_BYTES),
            shared,
            dispatcher,
        })
    }
}

/// One connection.
pub(super) struct ClientConnection {
    handler: Arc<Handler>,
    pub activity: Arc<ConnectionActivity>,
    /// Why its OS user is refused, if so.
    refusal: Option<String>,
}

impl ClientConnection {
    pub fn new(
        handler: &Arc<Handler>,
        activity: Arc<ConnectionActivity>,
        from: SocketAddr,
        to: SocketAddr,
    ) -> Self {
        let refusal = handler.local_users.as_ref().and_then(|users| users.check(from, to).err());
        ClientConnection { handler: Arc::clone(handler), activity, refusal }
    }

    /// The response, unless an injected fault drops it.
    pub async fn answer(&self, request: Request<Incoming>) -> Option<Response> {
        let (head, body) = request.into_parts();
        if head.headers.contains_key(ORIGIN) {
            return Some(text(StatusCode::FORBIDDEN, "web pages may not use this server"));
        }
        // Guards against DNS rebinding: a page can make its name resolve to this machine, but
        // cannot hide that name.
        if self.handler.trusts_loopback && !names_loopback(&head.headers) {
            let advice = "call this server localhost, 127.0.0.1 or [::1]";
            return Some(text(StatusCode::FORBIDDEN, advice));
        }
        let mut response = match (&head.method, head.uri.path()) {
            (&Method::POST, http::DATA_PATH | OLD_DATA_PATH) => {
                let answer = self.operate(&head.headers, body).await.transpose()?;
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
            (&Method::POST, path)
                if let Some(controls) = &self.handler.shared.controls
                    && let Some(name) = path.strip_prefix(PATH_PREFIX) =>
            {
                let answer = self.control(controls, name, &head.headers, body).await;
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
        Some(response)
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

    async fn operate(&self, headers: &HeaderMap, body: Incoming) -> Answer<Option<Vec<u8>>> {
        let upload = self.receive(headers, body).await?;
        let Handler { shared, dispatcher, .. } = &*self.handler;
        if shared.options.cloud.is_some() {
            cloud::check_authorization(authorization(headers))?;
        }
        let work = async {
            let (body, _permits) = self.load(upload).await?;
            let (task, time) = decode(headers, &body)?;
            if shared.options.cloud.is_some() {
                cloud::check_request(&task.operation, body.len())?;
            }
            drop(body);
            match shared.controls.as_ref().and_then(|it| it.take_fault(&task, dispatcher)) {
                None => dispatcher.submit(task, time).await.map(Some),
                Some(FaultEffect::Error(code)) => {
                    Err(Failure::new(code, "a test ordered this failure"))
                }
                Some(FaultEffect::Timeout) => {
                    sleep(time).await;
                    Err(timed_out())
                }
                Some(FaultEffect::LostReply) => {
                    drop(dispatcher.submit(task, time).await);
                    Ok(None)
                }
            }
        };
        self.activity.while_busy(work).await
    }

    async fn control(
        &self,
        controls: &Controls,
        name: &str,
        headers: &HeaderMap,
        body: Incoming,
    ) -> Answer<String> {
        let (body, _permits) = self.load(self.receive(headers, body).await?).await?;
        let Handler { shared, dispatcher, .. } = &*self.handler;
        self.activity.while_busy(controls.call(name, &body, shared, dispatcher)).await
    }

    /// The body of a request that passes all guards.
    async fn receive(&self, headers: &HeaderMap, mut body: Incoming) -> Answer<SpooledTempFile> {
        if let Err(refusal) = self.admit(headers, &body) {
            // A client that is still sending would see a broken connection, not the reason.
            let discard = async { while let Some(Ok(_)) = body.frame().await {} };
            let _ = timeout(limits::CLIENT_TIMEOUT, discard).await;
            return Err(refusal);
        }
        let cut_short = || Failure::new(ErrorCode::BadMessage, "the request did not arrive whole");
        let mut upload = SpooledTempFile::new(SMALL_BODY);
        while !body.is_end_stream() {
            let Ok(Some(Ok(frame))) = timeout(limits::CLIENT_TIMEOUT, body.frame()).await else {
                return Err(cut_short());
            };
            self.activity.touch();
            upload.write_all(&frame.into_data().unwrap_or_default()).map_err(Error::from)?;
        }
        Ok(upload)
    }

    /// Memory is reserved only for a body that is whole, so a stalled upload holds none.
    async fn load(
        &self,
        upload: SpooledTempFile,
    ) -> Result<(Vec<u8>, Option<SemaphorePermit<'_>>)> {
        let mut file = match upload.into_inner() {
            SpooledData::InMemory(body) => return Ok((body.into_inner(), None)),
            SpooledData::OnDisk(file) => file,
        };
        let permits = self.handler.body_bytes.acquire_many(file.stream_position()? as u32).await;
        let mut body = Vec::new();
        file.rewind()?;
        file.read_to_end(&mut body)?;
        Ok((body, permits.ok()))
    }

    fn admit(&self, headers: &HeaderMap, body: &Incoming) -> Answer<()> {
        let lacks = |name: &str| {
            Failure::new(ErrorCode::BadMessage, format!("a request needs the header {name}"))
        };
        // Guards against cross-site requests: an HTML form cannot send this header, and a script
        // needs a CORS preflight, which fails.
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
        Ok(())
    }
}

fn decode(headers: &HeaderMap, body: &[u8]) -> Answer<(Task, Duration)> {
    let request = wire::decode_request(body)?;
    let operation = Operation::decode(&request)?;
    let namespace = headers.get(http::DEFAULT_NAMESPACE).filter(|name| !name.is_empty());
    let namespace = namespace.map(|name| String::from_utf8_lossy(name.as_bytes()).into_owned());
    let millis = u64::try_from(request.header.timeout_millis).ok().filter(|millis| *millis > 0);
    let task = Task::new(operation, request.header.table, namespace);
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
