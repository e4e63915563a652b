//! Which users of this machine may use a file that is served without a login.

use std::io;
use std::net::SocketAddr;
use std::path::Path;

use crate::error::Result;

#[cfg(target_os = "linux")]
const ROOT: u32 = 0;

/// The users who could open the file themselves: root, the server's user and the file's owner.
pub(super) struct LocalUsers([u32; 3]);

impl LocalUsers {
    /// The users of the file at `path`, if this system can tell who owns a connection.
    #[cfg(target_os = "linux")]
    pub fn of_file(path: &Path) -> Result<Option<Self>> {
        use std::os::unix::fs::MetadataExt;

        let users = [ROOT, rustix::process::geteuid().as_raw(), path.metadata()?.uid()];
        Ok(Some(LocalUsers(users)))
    }

    #[cfg(not(target_os = "linux"))]
    pub fn of_file(_: &Path) -> Result<Option<Self>> {
        Ok(None)
    }

    /// Fails with the reason unless one of them owns the socket at `client`.
    pub fn check(&self, client: SocketAddr, server: SocketAddr) -> Result<(), String> {
        let why = match socket_owner(client, server) {
            Ok(user) if self.0.contains(&user) => return Ok(()),
            Ok(user) => format!("you are user {user}"),
            Err(error) => format!("it cannot tell who you are: {error}"),
        };
        Err(format!(
            "this server shares its file only with its own user and root, and {why}; \
             start it with --user, or with --insecure to let anyone in"
        ))
    }
}

/// Asks the kernel who owns the TCP socket from `from` to `to`. See sock_diag(7).
#[cfg(target_os = "linux")]
fn socket_owner(from: SocketAddr, to: SocketAddr) -> io::Result<u32> {
    use netlink_packet_core::{NLM_F_REQUEST, NetlinkMessage, NetlinkPayload};
    use netlink_packet_sock_diag::inet::{ExtensionFlags, InetRequest, SocketId, StateFlags};
    use netlink_packet_sock_diag::{AF_INET, AF_INET6, IPPROTO_TCP, SockDiagMessage};
    use netlink_sys::{Socket, protocols::NETLINK_SOCK_DIAG};

    const ANY_COOKIE: [u8; 8] = [0xff; 8];
    let mut request = NetlinkMessage::from(SockDiagMessage::InetRequest(InetRequest {
        family: if from.is_ipv4() { AF_INET } else { AF_INET6 },
        protocol: IPPROTO_TCP,
        extensions: ExtensionFlags::empty(),
        states: StateFlags::all(),
        socket_id: SocketId {
            source_address: from.ip(),
            source_port: from.port(),
            destination_address: to.ip(),
            destination_port: to.port(),
            interface_id: 0,
            cookie: ANY_COOKIE,
        },
    }));
    request.header.flags = NLM_F_REQUEST;
    request.finalize();
    let mut bytes = vec![0; request.buffer_len()];
    request.serialize(&mut bytes);
    let kernel = Socket::new(NETLINK_SOCK_DIAG)?;
    kernel.send(&bytes, 0)?;
    let (reply, _) = kernel.recv_from_full()?;
    match NetlinkMessage::deserialize(&reply).map_err(io::Error::other)?.payload {
        // A closed socket has no inode and is reported as root's. Without a match, the kernel
        // answers with whatever listens at `from`.
        NetlinkPayload::InnerMessage(SockDiagMessage::InetResponse(found))
            if found.header.inode != 0 && found.header.socket_id.destination_port == to.port() =>
        {
            Ok(found.header.uid)
        }
        NetlinkPayload::Error(error) => Err(error.to_io()),
        _ => Err(io::ErrorKind::NotConnected.into()),
    }
}

#[cfg(not(target_os = "linux"))]
fn socket_owner(_from: SocketAddr, _to: SocketAddr) -> io::Result<u32> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn a_connection_belongs_to_its_user_until_it_is_closed() {
        let me = rustix::process::geteuid().as_raw();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = listener.local_addr().unwrap();
        let stream = TcpStream::connect(server).unwrap();
        let (_accepted, client) = listener.accept().unwrap();

        assert_eq!(LocalUsers([me; 3]).check(client, server), Ok(()));
        let refusal = LocalUsers([me + 1; 3]).check(client, server).unwrap_err();
        assert!(refusal.contains(&format!("you are user {me};")), "{refusal}");
        drop(stream);
        assert!(LocalUsers([ROOT, me, me]).check(client, server).is_err());
    }
}
