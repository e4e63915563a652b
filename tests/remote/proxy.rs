//! A stand-in for a proxy, on loopback, whose answers the test decides.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::thread;

use nosqlsh::internal::wire::{self, Opcode, http};

/// Makes the body of a response of the lines of a request's head and of its body.
type Answer<'a> = &'a dyn Fn(&[String], &[u8]) -> Option<Vec<u8>>;

/// Starts one, and returns its URL. If `answer` gives `None`, it hangs up.
pub fn start(answer: impl Fn(&[u8]) -> Option<Vec<u8>> + Send + Sync + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let answer = Arc::new(answer);
    thread::spawn(move || {
        for connection in listener.incoming().flatten() {
            let answer = Arc::clone(&answer);
            thread::spawn(move || converse(connection, &|_, body| answer(body)));
        }
    });
    url
}

pub fn converse(connection: impl Read + Write, answer: Answer<'_>) -> io::Result<()> {
    let mut reader = BufReader::new(connection);
    loop {
        let head = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let head: Vec<_> = head.collect();
        let length = head.iter().find_map(|it| it.strip_prefix("content-length: ")?.parse().ok());
        let Some(length) = length else { return Ok(()) };
        let mut body = vec![0; length];
        reader.read_exact(&mut body)?;
        let Some(body) = answer(&head, &body) else { return Ok(()) };
        let head = format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n", body.len());
        reader.get_mut().write_all(&[head.as_bytes(), &body].concat())?;
    }
}

/// What the proxy at `url` answers to `body`.
pub fn forward(url: &str, body: &[u8]) -> Vec<u8> {
    let request = ureq::post(format!("{url}{}", http::DATA_PATH)).config().proxy(None).build();
    let request = request.content_type(http::CONTENT_TYPE).header(http::REQUEST_ID, 1);
    let request = request.header("authorization", "Bearer test");
    request.send(body).unwrap().body_mut().read_to_vec().unwrap()
}

pub fn opcode(body: &[u8]) -> Opcode {
    wire::decode_request(body).unwrap().header.opcode.unwrap()
}
