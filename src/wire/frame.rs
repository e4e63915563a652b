//! Whole requests and responses.

use super::message::messages;
use super::read::{self, ContainerBody, Nson, malformed};
use super::write::{self, NsonContainer};
use super::{ErrorCode, Opcode, Wire, tag};
use crate::error::{Error, ErrorKind, Result};

/// The first serial version that uses NSON, and the one that every SDK starts with.
pub const SERIAL_VERSION: i16 = 4;

/// The same encoding, with the promise that a successful write can return the row it replaced.
const LAST_SERIAL_VERSION: i16 = 5;

messages! {
    /// What every request says of itself.
    Header {
        /// The serial version again.
        "v" version: i32,
        /// The table, with its namespace if that is not the request's default.
        "n" table: Option<String>,
        /// The operation.
        "o" opcode: Option<Opcode>,
        /// The number of the last topology that the client saw, or -1.
        "ts" topology: Option<i32>,
        /// How long the client will wait.
        "t" timeout_millis: i32,
    }

    /// The part of any response that tells whether it is a failure.
    Status {
        /// Absent or zero on success.
        "e" code: Option<ErrorCode>,
        /// What went wrong.
        "x" message: Option<String>,
    }
}

impl Header {
    /// The header of a client that knows no topology.
    pub fn new(opcode: Opcode, table: Option<&str>, timeout_millis: i32) -> Self {
        Header {
            version: SERIAL_VERSION.into(),
            table: table.map(str::to_owned),
            opcode: Some(opcode),
            topology: Some(-1),
            timeout_millis,
        }
    }
}

/// A server's refusal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// Its error code.
    pub code: ErrorCode,
    /// Its message.
    pub message: String,
}

impl Failure {
    /// A failure with this code and message.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Failure { code, message: message.into() }
    }

    /// The body of the response.
    pub fn encode(self) -> Vec<u8> {
        if self.code != ErrorCode::UnsupportedProtocol {
            return encode_response(&Status { code: Some(self.code), message: Some(self.message) });
        }
        // The client may not know NSON, so this is in the format that came before it.
        let mut body = vec![self.code.number() as u8];
        write::sized(self.message.as_bytes(), &mut body);
        body
    }

    fn of_decoding(error: Error) -> Self {
        match error.kind() {
            ErrorKind::Corrupt => Failure::new(ErrorCode::BadMessage, error.message()),
            _ => error.into(),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let message = match error.hint() {
            Some(hint) => format!("{error}; {hint}"),
            None => error.to_string(),
        };
        Failure::new(error.kind().into(), message)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Error::new(failure.code.kind(), failure.message)
    }
}

/// The body of a request.
pub fn encode_request(header: &Header, payload: &impl Wire) -> Vec<u8> {
    let mut body = SERIAL_VERSION.to_be_bytes().to_vec();
    let mut map = NsonContainer::map(&mut body);
    header.write(map.field("h"));
    payload.write(map.field("p"));
    map.end();
    body
}

/// A request whose header has been read.
#[derive(Debug)]
pub struct Received<'a> {
    /// The header.
    pub header: Header,
    payload: Nson<'a>,
}

impl Received<'_> {
    /// The payload, as the message that goes with the header's opcode.
    pub fn payload<T: Wire>(&self) -> Result<T, Failure> {
        T::read(self.payload).map_err(Failure::of_decoding)
    }
}

/// Reads the body of a request as far as its header.
pub fn decode_request(mut body: &[u8]) -> Result<Received<'_>, Failure> {
    let version = i16::from_be_bytes(read::fixed(&mut body).map_err(Failure::of_decoding)?);
    if !(SERIAL_VERSION..=LAST_SERIAL_VERSION).contains(&version) {
        let message = format!(
            "Invalid driver serial version {version}: this server takes {SERIAL_VERSION} and \
             {LAST_SERIAL_VERSION}"
        );
        return Err(Failure::new(ErrorCode::UnsupportedProtocol, message));
    }
    split_request(body).map_err(Failure::of_decoding)
}

fn split_request(mut body: &[u8]) -> Result<Received<'_>> {
    let (mut header, mut payload) = (None, Nson::Map(ContainerBody::NONE));
    for entry in Nson::take(&mut body)?.entries()? {
        match entry? {
            ("h", value) => header = Some(Header::read(value)?),
            ("p", value) => payload = value,
            _ => {}
        }
    }
    Ok(Received { header: header.ok_or_else(|| malformed("it has no header"))?, payload })
}

/// The body of a response that is no [`Failure`].
pub fn encode_response(response: &impl Wire) -> Vec<u8> {
    let mut body = Vec::with_capacity(256);
    response.write(&mut body);
    body
}

/// Adds the fields of the message `more` to the body of a response.
pub fn append_fields(body: &mut Vec<u8>, more: &impl Wire) {
    // A map is its tag, the size of the rest, the count of its fields, and those.
    let more = encode_response(more);
    let number =
        |map: &[u8], at: usize| map[at..].first_chunk().map_or(0, |it| i32::from_be_bytes(*it));
    let (count, fields) = (number(body, 5) + number(&more, 5), &more[9..]);
    let size = number(body, 1) + fields.len() as i32;
    body.splice(1..9, [size, count].into_iter().flat_map(i32::to_be_bytes));
    body.extend_from_slice(fields);
}

/// Reads the body of a response. The outer error is for one that cannot be read.
pub fn decode_response<T: Wire>(mut body: &[u8]) -> Result<Result<T, Failure>> {
    if let [code, message @ ..] = body
        && *code != tag::MAP
    {
        let message = read::text(&mut { message })?.unwrap_or_default();
        return Ok(Err(Failure::new(i32::from(*code).into(), message)));
    }
    let response = Nson::take(&mut body)?;
    let Status { code, message } = Status::read(response)?;
    match code {
        None | Some(ErrorCode::None) => T::read(response).map(Ok),
        Some(code) => Ok(Err(Failure::new(code, message.unwrap_or_default()))),
    }
}
