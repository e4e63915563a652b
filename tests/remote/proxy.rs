//! A stand-in for a proxy, on loopback, whose answers the test decides.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use nosqlsh::wire::{self, Opcode, http};

/// Makes the body of a response of that of a request. `None` hangs up without one.
type Answer = dyn Fn(&[u8]) -> Option<Vec<u8>> + Send + Sync;

/// Starts one, and returns its URL.
pub fn start(answer: impl Fn(&[u8]) -> Option<Vec<u8>> + Send + Sync + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let answer: Arc<Answer> = Arc::new(answer);
    thread::spawn(move || {
        for connection in listener.incoming().flatten() {
            let answer = Arc::clone(&answer);
            thread::spawn(move || converse(&connection, &*answer));
        }
    });
    url
}

fn converse(mut connection: &TcpStream, answer: &Answer) -> io::Result<()> {
    let mut reader = BufReader::new(connection);
    loop {
        let head = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let lengths = head.filter_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let Some(length) = lengths.last() else { return Ok(()) };
        let mut body = vec![0; length];
        reader.read_exact(&mut body)?;
        let Some(body) = answer(&body) else { return Ok(()) };
        let head = format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n", body.len());
        connection.write_all(&[head.as_bytes(), &body].concat())?;
    }
}

/// What the proxy at `url` answers to `body`.
pub fn forward(url: &str, body: &[u8]) -> Vec<u8> {
    let request = ureq::post(format!("{url}{}", http::DATA_PATH)).config().proxy(None).build();
    let request = request.content_type(http::CONTENT_TYPE).header(http::REQUEST_ID, 1);
    request.send(body).unwrap().body_mut().read_to_vec().unwrap()
}

pub fn opcode(body: &[u8]) -> Opcode {
    wire::decode_request(body).unwrap().header.opcode.unwrap()
}
