//! The protocol between Oracle's SDKs and its HTTP proxy, for a server and a client alike.
//!
//! A request is a POST to [`http::DATA_PATH`]. Its body is a serial version and one NSON map, with
//! a [`Header`] and a payload whose fields depend on the [`Opcode`]. The response is one NSON map:
//! the operation's result or a [`Failure`], inside an HTTP 200 either way.
//!
//! ```
//! use nosqlsh::internal::wire::{self, Header, Opcode, request};
//!
//! let header = Header::new(Opcode::GetIndexes, Some("users"), 5000);
//! let body = wire::encode_request(&header, &request::GetIndexesRequest { index: Some("by_age".into()) });
//!
//! let received = wire::decode_request(&body)?;
//! assert_eq!(received.header.table.as_deref(), Some("users"));
//! assert_eq!(received.payload::<request::GetIndexesRequest>()?.index.as_deref(), Some("by_age"));
//! # Ok::<(), wire::Failure>(())
//! ```

pub mod cloud;
mod codes;
mod frame;
mod message;
pub mod read;
pub mod request;
pub mod response;
#[cfg(test)]
mod tests;
pub mod write;

pub use codes::{ErrorCode, Opcode, QueryKind, SystemState, TableState};
pub use frame::{
    Failure, Header, Received, SERIAL_VERSION, append_fields, decode_request, decode_response,
    encode_request, encode_response,
};
pub use message::{Bytes, Wire, WireRow};

/// Paths and header names.
pub mod http {
    /// Takes every operation.
    pub const DATA_PATH: &str = "/V2/nosql/data";
    /// Answers a GET while the server is up.
    pub const HEALTH_PATH: &str = "/V2/health";
    /// Trades a user and a password, in basic authentication, for a [`Login`].
    pub const LOGIN_PATH: &str = "/V2/nosql/security/login";
    /// Trades a bearer token for a later [`Login`].
    pub const RENEW_PATH: &str = "/V2/nosql/security/renew";
    /// Ends the session of a bearer token.
    pub const LOGOUT_PATH: &str = "/V2/nosql/security/logout";

    /// Required in a request, and repeated in its response.
    pub const REQUEST_ID: &str = "x-nosql-request-id";
    /// The default namespace for unqualified table names.
    pub const DEFAULT_NAMESPACE: &str = "x-nosql-default-ns";
    /// In a response, the highest serial version that the server knows.
    pub const SERIAL_VERSION: &str = "x-nosql-serial-version";
    /// In a response, `proxy=X kv=Y`.
    pub const VERSIONS: &str = "x-nosql-version";
    /// The content type of requests and responses.
    pub const CONTENT_TYPE: &str = "application/octet-stream";

    /// The JSON answer to a login or a renewal.
    #[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
    #[serde(rename_all = "camelCase")]
    pub struct Login {
        /// What to send after `Bearer`.
        pub token: String,
        /// When it stops working, in milliseconds since 1970.
        pub expire_at: i64,
    }
}

/// The first byte of an NSON value.
mod tag {
    pub const ARRAY: u8 = 0;
    pub const BINARY: u8 = 1;
    pub const BOOLEAN: u8 = 2;
    pub const DOUBLE: u8 = 3;
    pub const INTEGER: u8 = 4;
    pub const LONG: u8 = 5;
    pub const MAP: u8 = 6;
    pub const STRING: u8 = 7;
    pub const TIMESTAMP: u8 = 8;
    pub const NUMBER: u8 = 9;
    pub const JSON_NULL: u8 = 10;
    pub const NULL: u8 = 11;
    pub const EMPTY: u8 = 12;
}
