//! A server process, and the least HTTP that can reach it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, ExitStatus, Stdio};

use nosqlsh::OwnedValue;
use nosqlsh::internal::wire::{self, Bytes, Failure, Header, Opcode, Wire, request, response};
use rustix::process::{Pid, Signal, kill_process};

pub fn nosqlsh() -> Command {
    Command::new(env!("CARGO_BIN_EXE_nosqlsh"))
}

pub fn json(text: &str) -> Option<OwnedValue> {
    Some(OwnedValue::from_json(text).unwrap())
}

pub struct Server {
    child: Child,
    /// Without `http://`.
    pub address: String,
}

impl Server {
    pub fn start(arguments: &[&str]) -> Self {
        Server::start_with(nosqlsh(), arguments)
    }

    /// `command` runs the program, and takes its arguments.
    pub fn start_with(mut command: Command, arguments: &[&str]) -> Self {
        command.args(["serve", "--port", "0"]).args(arguments).stdout(Stdio::piped());
        let (mut child, mut line) = (command.spawn().unwrap(), String::new());
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let address = line.trim_end().strip_prefix("Listening on http://").unwrap().to_owned();
        Server { child, address }
    }

    /// A server of a database in memory, and a client that has run `ddl` on it.
    pub fn with_schema(ddl: &[&str]) -> (Self, Client) {
        let server = Server::start(&[":memory:"]);
        let mut client = server.connect();
        ddl.iter().for_each(|statement| client.ddl(statement));
        (server, client)
    }

    pub fn connect(&self) -> Client {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_nodelay(true).unwrap();
        // Shorter than the server's patience with a silent client, so that waiting for it fails.
        stream.set_read_timeout(Some(nosqlsh::internal::limits::CLIENT_TIMEOUT / 2)).unwrap();
        Client { stream: BufReader::new(stream), timeout_millis: 60_000 }
    }

    pub fn stop(mut self, signal: Signal) -> ExitStatus {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
        self.child.wait().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }
}

pub struct Client {
    stream: BufReader<TcpStream>,
    pub timeout_millis: i32,
}

impl Client {
    /// Sends `head`, which lacks its last empty line, and returns the status and the body.
    pub fn exchange(&mut self, head: &str, body: &[u8]) -> io::Result<(u16, Vec<u8>)> {
        let head = format!("{head}\nContent-Length: {}\n\n", body.len()).replace('\n', "\r\n");
        self.stream.get_mut().write_all(&[head.as_bytes(), body].concat())?;
        let lines = self.stream.by_ref().lines().map_while(Result::ok);
        let lines: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let size =
            lines.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; size.ok_or(io::ErrorKind::UnexpectedEof)?];
        self.stream.read_exact(&mut body)?;
        Ok((lines[0][9..12].parse().unwrap(), body))
    }

    /// The body of the response to a request.
    pub fn send(&mut self, body: &[u8]) -> io::Result<Vec<u8>> {
        let head = "POST /V2/nosql/data HTTP/1.1\nHost: localhost\nx-nosql-request-id: 1";
        Ok(self.exchange(&format!("{head}\nAuthorization: Bearer test"), body)?.1)
    }

    pub fn post<T: Wire>(&mut self, body: &[u8]) -> io::Result<Result<T, Failure>> {
        Ok(wire::decode_response(&self.send(body)?).unwrap())
    }

    /// The body of a request about the table `t`.
    pub fn encode(&self, opcode: Opcode, payload: &impl Wire) -> Vec<u8> {
        wire::encode_request(&Header::new(opcode, Some("t"), self.timeout_millis), payload)
    }

    pub fn call<T: Wire>(&mut self, opcode: Opcode, payload: &impl Wire) -> Result<T, Failure> {
        self.post(&self.encode(opcode, payload)).unwrap()
    }

    pub fn ddl(&mut self, statement: &str) {
        let request = request::SystemRequest { statement: Bytes(statement.into()) };
        self.call::<response::SystemResponse>(Opcode::SystemRequest, &request).unwrap();
    }

    pub fn write(
        &mut self,
        write: &request::WriteRequest,
    ) -> Result<response::WriteResponse, Failure> {
        self.call(write.opcode.unwrap(), write)
    }

    pub fn get(&mut self, key: &str) -> Option<response::FoundRow> {
        let request = request::GetRequest { key: json(key), consistency: None };
        self.call::<response::GetResponse>(Opcode::Get, &request).unwrap().found
    }

    /// The rows of one batch as JSON, with spaces between them. `query` moves on to the next.
    pub fn batch(&mut self, query: &mut request::QueryRequest) -> Result<String, Failure> {
        let response: response::QueryResponse = self.call(Opcode::Query, query)?;
        query.continuation = response.continuation;
        let rows: Vec<_> = response.rows.unwrap().iter().map(|row| row.0.to_string()).collect();
        Ok(rows.join(" "))
    }

    /// The rows of all batches of `query`, with a bar after each batch but the last.
    pub fn batches(&mut self, mut query: request::QueryRequest) -> String {
        let mut batches = vec![self.batch(&mut query).unwrap()];
        while query.continuation.is_some() {
            batches.push(self.batch(&mut query).unwrap());
        }
        batches.join("|")
    }

    /// A query that runs `statement` as it is prepared now.
    pub fn prepare(&mut self, statement: &str) -> request::QueryRequest {
        let request = request::PrepareRequest { statement: statement.into(), ..Default::default() };
        let prepared =
            self.call::<response::QueryResponse>(Opcode::Prepare, &request).unwrap().prepared;
        request::QueryRequest { prepared, ..Default::default() }
    }

    pub fn sql(&mut self, statement: &str) -> String {
        self.batch(&mut query(statement)).unwrap()
    }
}

pub fn query(statement: &str) -> request::QueryRequest {
    request::QueryRequest { statement: Some(statement.into()), ..Default::default() }
}

pub fn put(row: &str) -> request::WriteRequest {
    request::WriteRequest { opcode: Some(Opcode::Put), row: json(row), ..Default::default() }
}

pub fn file_in(folder: &tempfile::TempDir, name: &str) -> String {
    folder.path().join(name).to_str().unwrap().to_owned()
}

/// Makes a table, and returns a query of it that takes longer than any test.
pub fn endless_query(client: &mut Client) -> request::QueryRequest {
    client.ddl("CREATE TABLE big (k INTEGER, a ARRAY(INTEGER), PRIMARY KEY (k))");
    client.sql(&format!("INSERT INTO big VALUES (1, {:?})", [0; 1000]));
    query("SELECT k FROM big b, b.a[] $w, b.a[] $x, b.a[] $y, b.a[] $z WHERE $w + $x + $y + $z = 1")
}
