//! Accepting connections, within bounds, until a signal says to stop.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutStream;
use tokio_rustls::TlsAcceptor;

use super::http::Door;
use crate::error::Result;
use crate::limits;

/// How long requests that are under way may take after a signal.
const GRACE: Duration = Duration::from_secs(3);

/// The pause after a failure to accept, such as for want of file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

pub(super) struct Listener {
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
    door: Arc<Door>,
    interrupt: Signal,
    terminate: Signal,
    runtime: Runtime,
}

impl Listener {
    pub fn new(
        socket: std::net::TcpListener,
        tls: Option<TlsAcceptor>,
        door: Door,
    ) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let _inside = runtime.enter();
        socket.set_nonblocking(true)?;
        Ok(Listener {
            socket: TcpListener::from_std(socket)?,
            tls,
            door: Arc::new(door),
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            runtime,
        })
    }

    /// Returns when it has stopped. Dropping the connections then cancels what they asked for, and
    /// dropping the door ends the queue.
    pub fn run(self) {
        let Listener { socket, tls, door, mut interrupt, mut terminate, runtime } = self;
        let (open, places) =
            (GracefulShutdown::new(), Arc::new(Semaphore::new(limits::CONNECTIONS)));
        runtime.block_on(async {
            loop {
                let accepted = tokio::select! {
                    accepted = accept(&socket, &places) => accepted,
                    _ = interrupt.recv() => break,
                    _ = terminate.recv() => break,
                };
                let Some((stream, place)) = accepted else {
                    sleep(ACCEPT_PAUSE).await;
                    continue;
                };
                let connection = connect(stream, tls.clone(), Arc::clone(&door), open.watcher());
                tokio::spawn(async move {
                    connection.await;
                    drop(place);
                });
            }
            drop(socket);
            drop(timeout(GRACE, open.shutdown()).await);
        });
    }
}

/// The next connection, once there is a place for it.
async fn accept(
    socket: &TcpListener,
    places: &Arc<Semaphore>,
) -> Option<(TcpStream, OwnedSemaphorePermit)> {
    let place = Arc::clone(places).acquire_owned().await.ok()?;
    let (stream, _) = socket.accept().await.ok()?;
    stream.set_nodelay(true).ok()?;
    Some((stream, place))
}

async fn connect(stream: TcpStream, tls: Option<TlsAcceptor>, door: Arc<Door>, watcher: Watcher) {
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(limits::CLIENT_SILENCE));
    let stream = Box::pin(stream);
    match tls {
        None => converse(stream, door, watcher).await,
        Some(tls) => {
            if let Ok(Ok(stream)) = timeout(limits::CLIENT_SILENCE, tls.accept(stream)).await {
                converse(stream, door, watcher).await;
            }
        }
    }
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    door: Arc<Door>,
    watcher: Watcher,
) {
    let service = service_fn(move |request| {
        let door = Arc::clone(&door);
        async move { Ok::<_, Infallible>(door.answer(request).await) }
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(limits::CLIENT_SILENCE)
        .max_buf_size(limits::HEADER_BYTES)
        .serve_connection(TokioIo::new(stream), service);
    // A connection that breaks is the client's affair.
    drop(watcher.watch(connection).await);
}
