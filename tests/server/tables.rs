//! DDL, and questions about the schema.

use nosqlsh::internal::wire::request::{ListTablesRequest, SystemRequest, TableRequest};
use nosqlsh::internal::wire::{Bytes, Opcode, TableState, response};

use crate::client::Server;

#[test]
fn a_table_request_does_not_mind_a_table_that_was_altered() {
    let create = "CREATE TABLE IF NOT EXISTS t (k INTEGER, PRIMARY KEY (k))";
    let (_server, mut client) = Server::with_schema(&[create, "ALTER TABLE t (ADD v STRING)"]);
    let request = TableRequest { statement: Some(create.into()), ..Default::default() };
    let table: response::TableResponse = client.call(Opcode::TableRequest, &request).unwrap();
    assert_eq!((table.state, table.operation), (Some(TableState::Active), None));

    let request = SystemRequest { statement: Bytes(create.into()) };
    let refusal =
        client.call::<response::SystemResponse>(Opcode::SystemRequest, &request).unwrap_err();
    assert!(refusal.message.contains("different definition"));
}

#[test]
fn children_are_listed_before_their_parents() {
    let (_server, mut client) = Server::with_schema(&[]);
    for (number, name) in ["a", "a.B", "a.B.c", "a.a", "a_b"].into_iter().enumerate() {
        client.ddl(&format!("CREATE TABLE {name} (k{number} INTEGER, PRIMARY KEY (k{number}))"));
    }
    let tables: response::TablesResponse =
        client.call(Opcode::ListTables, &ListTablesRequest::default()).unwrap();
    assert_eq!(tables.names, ["a.a", "a.B.c", "a.B", "a", "a_b"]);
}

#[test]
fn without_a_login_there_are_no_users() {
    let (_server, mut client) = Server::with_schema(&[]);
    let request = SystemRequest { statement: Bytes("SHOW AS JSON USER ann".into()) };
    let shown: response::SystemResponse = client.call(Opcode::SystemRequest, &request).unwrap();
    assert_eq!(shown.result.as_deref(), Some("{}"));
}
