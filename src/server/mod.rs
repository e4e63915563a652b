//! A database behind the protocol of Oracle's HTTP proxy, so that Oracle's SDKs can use it.
//!
//! HTTP runs on all cores and is the only async code. It authorises each request and decodes it
//! into a `Task`. Gets are answered inline, from a snapshot. Other reads run on a thread pool, so a
//! long one delays nobody. Writes queue for one thread, which runs all that are waiting, commits
//! them together, and only then answers them.

mod batches;
mod cloud;
mod connections;
mod control_requests;
mod controls;
mod cursors;
mod dispatch;
mod faults;
mod http;
mod listener;
mod login;
mod operation;
mod peer;
mod queries;
mod router;
mod rows;
mod session;
mod settings;
mod statements;
mod tables;
mod values;

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

pub use settings::{ServerSettings, Tls, User};
use tokio_rustls::TlsAcceptor;

use crate::engine::Database;
use crate::error::{Error, ErrorKind, Result};
use operation::Answer;

/// A server that is bound to its address and not yet serving.
pub struct Server {
    socket: TcpListener,
    address: SocketAddr,
    tls: Option<TlsAcceptor>,
    settings: ServerSettings,
}

impl Server {
    /// Checks the settings and takes the address.
    pub fn bind(settings: ServerSettings) -> Result<Self> {
        settings.check()?;
        let tls = settings.tls.as_ref().map(Tls::acceptor).transpose()?;
        let socket = TcpListener::bind(settings.address).map_err(|error| {
            Error::from(error)
                .within(format_args!("cannot listen on {}", settings.address))
                .with_hint("--port 0 picks a free port")
        })?;
        Ok(Server { address: socket.local_addr()?, socket, tls, settings })
    }

    /// Serves `database` until SIGINT or SIGTERM. Calls `on_ready` with the URL once it answers.
    pub fn run(self, database: Database, on_ready: impl FnOnce(&str)) -> Result<()> {
        let Server { socket, address, tls, settings } = self;
        let url = format!("{}://{address}", if tls.is_some() { "https" } else { "http" });
        database.connect().create_if_missing()?;
        let shared = Arc::new(session::ServerState::new(database, &settings)?);
        let (dispatcher, writer) = dispatch::start(&shared);
        let handler = http::Handler::new(settings, Arc::clone(&shared), dispatcher)?;
        let listener = listener::Listener::new(socket, tls, handler, shared.options.threads)?;
        let stopping = writer.stopping.clone();
        let http = std::thread::Builder::new().name("http".into()).spawn(move || {
            listener.run();
            stopping.cancel();
        })?;
        on_ready(&url);
        writer.run();
        http.join().map_err(|_| Error::new(ErrorKind::Io, "the server's HTTP thread failed"))
    }
}
