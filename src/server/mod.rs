//! A database behind the protocol of Oracle's HTTP proxy, so that Oracle's SDKs can use it.
//!
//! Two threads share the work. One runs HTTP, the only async code: it guards the door, decodes each
//! request into an `Operation` and queues it. The other owns the [`Connection`]: it takes all that is
//! queued, does the reads, then the writes, commits those together, and only then answers them.

mod connections;
mod cursors;
mod http;
mod listener;
mod login;
mod operation;
mod peer;
mod queries;
mod queue;
mod rows;
mod settings;
mod statements;
mod tables;
mod values;

use std::net::{SocketAddr, TcpListener};

pub use settings::{Settings, Tls, User};
use tokio_rustls::TlsAcceptor;

use crate::engine::Connection;
use crate::error::{Error, ErrorKind, Result};
use crate::wire::Failure;

/// The outcome of a request.
type Answer<T = Vec<u8>> = Result<T, Failure>;

/// A server that has its address and does not answer yet.
pub struct Server {
    socket: TcpListener,
    address: SocketAddr,
    tls: Option<TlsAcceptor>,
    settings: Settings,
}

impl Server {
    /// Checks the settings and takes the address.
    pub fn bind(settings: Settings) -> Result<Self> {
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
    pub fn run(self, mut database: Connection, on_ready: impl FnOnce(&str)) -> Result<()> {
        let Server { socket, address, tls, settings } = self;
        let url = format!("{}://{address}", if tls.is_some() { "https" } else { "http" });
        database.begin_writing()?;
        let (queue, jobs) = queue::channel();
        let user = settings.user.as_ref().map(|user| user.name.clone());
        let handler = http::Handler::new(settings, &database, queue)?;
        let listener = listener::Listener::new(socket, tls, handler)?;
        let http = std::thread::Builder::new().name("http".into()).spawn(|| listener.run())?;
        on_ready(&url);

        let mut service = operation::Service::new(database, user);
        jobs.work(&mut service);
        service.database.release()?;
        http.join().map_err(|_| Error::new(ErrorKind::Io, "the server's HTTP thread failed"))
    }
}
