//! The address of a cluster, and the credentials for it. Nothing here makes a request.

mod address;
pub(crate) mod config_file;
mod credentials;
pub(crate) mod region;

pub use address::Endpoint;
pub use credentials::{Credentials, PASSWORD_VARIABLE};
