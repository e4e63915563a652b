//! Accepting connections, within bounds, until a signal says to stop.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
#[cfg(unix)]
use tokio::signal::unix::{Signal as Interrupt, Signal as Terminate, SignalKind, signal};
#[cfg(windows)]
use tokio::signal::windows::{CtrlBreak as Terminate, CtrlC as Interrupt, ctrl_break, ctrl_c};
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutStream;
use tokio_rustls::TlsAcceptor;

use super::connections::Connections;
use super::http::{ClientConnection, Handler};
use crate::error::Result;
use crate::limits;

/// How long requests that are under way may take after a signal.
const GRACE: Duration = Duration::from_secs(3);

/// As much as a main thread has, for the most deeply nested statement.
const STACK_BYTES: usize = 8 << 20;

/// The pause after a failure to accept, such as for want of file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

pub(super) struct Listener {
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
    handler: Arc<Handler>,
    connections: Connections,
    interrupt: Interrupt,
    terminate: Terminate,
    runtime: Runtime,
}

impl Listener {
    pub fn new(
        socket: std::net::TcpListener,
        tls: Option<TlsAcceptor>,
        handler: Handler,
        threads: usize,
    ) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            // One core is left to the writer. Queries have threads of their own.
            .worker_threads(threads.saturating_sub(1).max(1))
            .max_blocking_threads(limits::RUNNING_QUERIES)
            .thread_stack_size(STACK_BYTES)
            .enable_all()
            .build()?;
        let _inside = runtime.enter();
        #[cfg(unix)]
        let (interrupt, terminate) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        #[cfg(windows)]
        let (interrupt, terminate) = (ctrl_c()?, ctrl_break()?);
        socket.set_nonblocking(true)?;
        Ok(Listener {
            socket: TcpListener::from_std(socket)?,
            tls,
            handler: Arc::new(handler),
            connections: Connections::new()?,
            interrupt,
            terminate,
            runtime,
        })
    }

    /// Returns when it has stopped. Dropping the connections then cancels what they asked for, and
    /// dropping the handler ends the writer.
    pub fn run(self) {
        let Listener {
            socket,
            tls,
            handler,
            mut connections,
            mut interrupt,
            mut terminate,
            runtime,
        } = self;
        let open = GracefulShutdown::new();
        runtime.block_on(async {
            loop {
                let accepted = tokio::select! {
                    accepted = accept(&socket, &mut connections, &handler) => accepted,
                    _ = interrupt.recv() => break,
                    _ = terminate.recv() => break,
                };
                let Ok((stream, client)) = accepted else {
                    sleep(ACCEPT_PAUSE).await;
                    continue;
                };
                let activity = Arc::clone(&client.activity);
                let connection = connect(stream, tls.clone(), client, open.watcher());
                tokio::spawn(async move {
                    tokio::select! {
                        biased;
                        () = connection => {}
                        () = activity.evicted() => {}
                    }
                });
            }
            drop(socket);
            drop(timeout(GRACE, open.shutdown()).await);
        });
    }
}

/// The next connection, once there is room for it.
async fn accept(
    socket: &TcpListener,
    connections: &mut Connections,
    handler: &Arc<Handler>,
) -> io::Result<(TcpStream, ClientConnection)> {
    let (stream, address) = socket.accept().await?;
    stream.set_nodelay(true)?;
    let client =
        ClientConnection::new(handler, connections.add().await, address, stream.local_addr()?);
    Ok((stream, client))
}

async fn connect(
    stream: TcpStream,
    tls: Option<TlsAcceptor>,
    client: ClientConnection,
    watcher: Watcher,
) {
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(limits::CLIENT_TIMEOUT));
    let stream = Box::pin(stream);
    match tls {
        None => serve(stream, client, watcher).await,
        Some(tls) => {
            if let Ok(Ok(stream)) = timeout(limits::CLIENT_TIMEOUT, tls.accept(stream)).await {
                serve(stream, client, watcher).await;
            }
        }
    }
}

async fn serve(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    client: ClientConnection,
    watcher: Watcher,
) {
    let client = Arc::new(client);
    let service = service_fn(move |request| {
        let client = Arc::clone(&client);
        // An error closes the connection without a response.
        async move { client.answer(request).await.ok_or("the reply was ordered lost") }
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(limits::CLIENT_TIMEOUT)
        .max_buf_size(limits::HEADER_BYTES)
        .serve_connection(TokioIo::new(stream), service);
    // A broken connection is not a server error.
    drop(watcher.watch(connection).await);
}
