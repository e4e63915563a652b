//! Requests and their responses: timeouts, retries and cancelling.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::http::{HttpTransport, RequestMetadata};
use super::pacer::Pacer;
use super::refusal::{CHECK_PROFILE, LOG_IN, RequestError};
use super::signature::redact;
use crate::backend::{Durability, Policy};
use crate::cancel::Canceller;
use crate::cloud::{Meter, Units};
use crate::engine::Options;
use crate::error::{Error, Result};
use crate::wire::cloud::Metered;
use crate::wire::{self, ErrorCode, Failure, Header, Opcode, Wire, request, response};

/// Generous, as the user cannot raise the timeout before connecting.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(60);

/// Connecting asks for a table that the proxy has cached. Any answer will do.
const PROBED_TABLE: &str = "SYS$TableMetadata";

/// Each pause before a retry is twice the last.
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const RETRIES: u32 = 7;

/// How long to retry a throttled request, which had no effect. The cloud allows four DDL statements
/// a minute, so this is over a minute.
const THROTTLED_RETRY_TIME: Duration = Duration::from_secs(75);
const THROTTLED_PAUSE: Duration = Duration::from_secs(1);

/// The proxy enforces the timeout. We wait this much longer for its error to arrive.
const GRACE: Duration = Duration::from_secs(1);

/// How often a wait checks the cancel flag.
const CANCEL_POLL_INTERVAL: Duration = Duration::from_millis(20);

/// What a request does, which decides whether it may be abandoned or sent twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RequestEffect {
    /// It changes nothing.
    Reads,
    /// Doing it twice is the same as doing it once.
    Idempotent,
    Writes,
}

/// A request without its payload.
#[derive(Clone, Copy, Debug)]
pub(super) struct RequestSpec<'c> {
    pub opcode: Opcode,
    pub effect: RequestEffect,
    pub table: Option<&'c str>,
    pub namespace: Option<&'c str>,
    /// The topology sequence number that the request assumes.
    pub topology: Option<i32>,
    /// Keeps it within the units of a table in the cloud.
    pub pacer: Option<&'c Pacer>,
    /// The write units that it is expected to take.
    pub write_units: u64,
}

impl RequestSpec<'_> {
    pub fn new(opcode: Opcode, effect: RequestEffect) -> Self {
        RequestSpec {
            opcode,
            effect,
            table: None,
            namespace: None,
            topology: None,
            pacer: None,
            write_units: 0,
        }
    }
}

pub(super) struct Client {
    http: Arc<HttpTransport>,
    pub policy: Policy,
    pub canceller: Canceller,
    /// Until a proxy has answered, a refused connection means a wrong address, not a restart.
    has_connected: bool,
    is_read_only: bool,
    /// In the cloud, the units that its responses have reported.
    pub meter: Option<Meter>,
}

impl Client {
    /// Fails unless a proxy answers.
    pub fn connect(http: HttpTransport, canceller: Canceller, options: &Options) -> Result<Self> {
        let policy = Policy { timeout: CONNECT_TIMEOUT, ..Policy::default() };
        let client = Client {
            http: Arc::new(http),
            policy,
            canceller,
            has_connected: false,
            is_read_only: options.read_only,
            meter: options.cloud.as_ref().map(|_| Meter::default()),
        };
        match client.probe() {
            Ok(()) => {}
            Err(it)
                if it.is(ErrorCode::TableNotFound) || it.is(ErrorCode::InsufficientPermission) => {}
            Err(fault @ RequestError::Refused(_)) if client.http.is_signed() => {
                return Err(fault.cause().with_hint(CHECK_PROFILE));
            }
            Err(fault @ RequestError::Refused(_))
                if client.is_secure() && !client.http.has_user() =>
            {
                return Err(fault.cause().with_hint(LOG_IN));
            }
            Err(fault) => return Err(fault.cause()),
        }
        Ok(Client { policy: Policy::default(), has_connected: true, ..client })
    }

    fn probe(&self) -> Result<(), RequestError> {
        if self.is_cloud() {
            let first = request::ListTablesRequest { limit: 1, ..Default::default() };
            let call = RequestSpec::new(Opcode::ListTables, RequestEffect::Reads);
            return self.call::<response::TablesResponse>(call, &first).map(drop);
        }
        let call = RequestSpec {
            table: Some(PROBED_TABLE),
            ..RequestSpec::new(Opcode::GetTable, RequestEffect::Reads)
        };
        self.call::<response::TableResponse>(call, &request::GetTableRequest::default()).map(drop)
    }

    pub fn is_cloud(&self) -> bool {
        self.meter.is_some()
    }

    pub fn is_secure(&self) -> bool {
        self.http.endpoint.is_secure()
    }

    pub fn consistency(&self) -> Option<request::Consistency> {
        Some(request::Consistency { kind: self.policy.is_eventual.into() })
    }

    pub fn durability(&self) -> Option<i32> {
        let Durability { master, replica, acknowledgement } = self.policy.durability;
        Some(master as i32 | (replica as i32) << 2 | (acknowledgement as i32) << 4)
    }

    /// Sends a request, and retries with backoff while that is safe and within the timeout.
    pub fn call<T: Wire>(
        &self,
        call: RequestSpec<'_>,
        payload: &impl Wire,
    ) -> Result<T, RequestError> {
        if self.is_read_only && call.effect != RequestEffect::Reads {
            return Err(RequestError::Own(crate::engine::read_only()));
        }
        let millis = i32::try_from(self.policy.timeout.as_millis()).unwrap_or(i32::MAX);
        let mut header = Header::new(call.opcode, call.table, millis);
        header.topology = call.topology.or(header.topology);
        let body: Arc<[u8]> = wire::encode_request(&header, payload).into();
        if let Some(pacer) = call.pacer {
            let expected = Units { write_units: call.write_units, ..Units::default() };
            let [reads, writes] = pacer.reserve(expected, Instant::now());
            self.pause(if call.effect == RequestEffect::Reads {
                reads
            } else {
                reads.max(writes)
            })?;
        }
        let (began, mut retries, mut may_be_done) = (Instant::now(), 0, false);
        loop {
            let fault = match self.attempt(call, &body) {
                Ok(response) => return Ok(response),
                Err(fault) => fault,
            };
            // The proxy also gives this code to some plain mistakes in DDL.
            let is_bad_ddl = call.opcode == Opcode::SystemRequest && fault.is(ErrorCode::Unknown);
            may_be_done |=
                call.effect != RequestEffect::Reads && !fault.did_nothing() && !is_bad_ddl;
            let mut pause = FIRST_PAUSE * (1 << retries.min(RETRIES));
            let mut has_time = retries < RETRIES && began.elapsed() + pause < self.policy.timeout;
            if self.is_cloud()
                && matches!(&fault, RequestError::Refused(it) if it.code.is_throttling())
            {
                pause = pause.min(THROTTLED_PAUSE);
                has_time = began.elapsed() < THROTTLED_RETRY_TIME.max(self.policy.timeout);
            }
            if !(self.may_retry(&fault, call.effect) && has_time && self.pause(pause).is_ok()) {
                return Err(if may_be_done { RequestError::Unknown(fault.cause()) } else { fault });
            }
            retries += 1;
        }
    }

    fn may_retry(&self, fault: &RequestError, effect: RequestEffect) -> bool {
        let is_safe = effect != RequestEffect::Writes || fault.did_nothing();
        match fault {
            RequestError::Refused(it) if it.code == ErrorCode::RetryAuthentication => {
                self.http.forget_login();
                self.http.has_user() || self.http.is_signed()
            }
            RequestError::Refused(failure) => failure.code.is_retryable() && is_safe,
            RequestError::Unreachable(_) => self.has_connected,
            RequestError::Lost(_) => is_safe,
            RequestError::Unknown(_) | RequestError::Own(_) => false,
        }
    }

    fn attempt<T: Wire>(&self, call: RequestSpec<'_>, body: &Arc<[u8]>) -> Result<T, RequestError> {
        let timeout = self.policy.timeout.saturating_add(GRACE);
        let metadata = RequestMetadata {
            namespace: call.namespace.map(str::to_owned),
            signs_content: call.opcode == Opcode::TableRequest,
        };
        let answer = if call.effect == RequestEffect::Reads {
            let (http, body) = (Arc::clone(&self.http), Arc::clone(body));
            self.unless_cancelled(move || http.post(&body, &metadata, timeout))??
        } else {
            // A write is waited for, so that its outcome is known.
            self.http.post(body, &metadata, timeout)?
        };
        let response = wire::decode_response(&answer).map_err(RequestError::Lost)?;
        self.record_units(call, &answer);
        response.map_err(|failure| match self.http.is_signed() {
            true => RequestError::Refused(Failure::new(failure.code, redact(&failure.message))),
            false => RequestError::Refused(failure),
        })
    }

    fn record_units(&self, call: RequestSpec<'_>, answer: &[u8]) {
        if let Some(meter) = &self.meter
            && let Ok(Ok(Metered { consumed: Some(consumed) })) = wire::decode_response(answer)
        {
            let units = Units::from(consumed);
            meter.add(units);
            let write_units = units.write_units.saturating_sub(call.write_units);
            call.pacer.map(|pacer| pacer.reserve(Units { write_units, ..units }, Instant::now()));
        }
    }

    /// Runs `work` on a thread, which is abandoned if the statement is cancelled.
    fn unless_cancelled<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        self.canceller.check()?;
        let (done, waiting) = mpsc::channel();
        thread::Builder::new().spawn(move || drop(done.send(work())))?;
        loop {
            match waiting.recv_timeout(CANCEL_POLL_INTERVAL) {
                Ok(result) => return Ok(result),
                Err(RecvTimeoutError::Timeout) => self.canceller.check()?,
                Err(stopped) => return Err(Error::from(std::io::Error::other(stopped))),
            }
        }
    }

    /// Sleeps, unless the statement is cancelled.
    pub fn pause(&self, length: Duration) -> Result<()> {
        let began = Instant::now();
        while let Some(left) = length.checked_sub(began.elapsed()) {
            self.canceller.check()?;
            thread::sleep(left.min(CANCEL_POLL_INTERVAL));
        }
        Ok(())
    }
}
