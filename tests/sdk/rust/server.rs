//! Drives the binary that NOSQLSH names with Oracle's Rust SDK.

use std::error::Error;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use oracle_nosql_rust_sdk::types::{
    FieldValue, MapValue, NoSQLColumnFromFieldValue, NoSQLColumnFromMapValue,
    NoSQLColumnToFieldValue, NoSQLRow,
};
use oracle_nosql_rust_sdk::{
    GetRequest, Handle, HandleMode, NoSQLErrorCode, PutRequest, QueryRequest, TableRequest,
    WriteMultipleRequest,
};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

#[derive(Clone, Debug, Default, PartialEq, NoSQLRow)]
struct Order {
    shop: i32,
    id: i64,
    note: Option<String>,
}

/// Stops the server when the test ends.
struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// A fresh server that has the empty table `orders`, and a handle on it.
async fn connect() -> Outcome<(Server, Handle)> {
    let mut command = Command::new(std::env::var("NOSQLSH")?);
    command.args(["serve", ":memory:", "--port", "0"]).stdout(Stdio::piped());
    let mut server = Server(command.spawn()?);
    let mut line = String::new();
    BufReader::new(server.0.stdout.as_mut().ok_or("no output")?).read_line(&mut line)?;
    let url = line.split_whitespace().last().ok_or("the server did not start")?;
    let handle = Handle::builder().endpoint(url)?.mode(HandleMode::Onprem)?.build().await?;
    let create = "CREATE TABLE orders (shop INTEGER, id LONG, note STRING,
        PRIMARY KEY (SHARD(shop), id))";
    let mut table = TableRequest::new("orders").statement(create).execute(&handle).await?;
    table.wait_for_completion_ms(&handle, 15_000, 10).await?;
    Ok((server, handle))
}

fn orders(count: i64) -> Vec<Order> {
    (0..count).map(|id| Order { shop: 1, id, note: Some(format!("note {}", id % 2)) }).collect()
}

#[tokio::test]
async fn a_struct_is_its_own_key() -> Outcome {
    let (_server, handle) = connect().await?;
    let order = Order { shop: 1, id: 1 << 60, note: Some("gift".to_owned()) };
    PutRequest::new("orders").put(order.clone())?.execute(&handle).await?;
    let mut found = Order { note: None, ..order };
    GetRequest::new("orders").row_key(&found)?.execute_into(&handle, &mut found).await?;
    assert_eq!(found, order);

    WriteMultipleRequest::new("orders").delete([order])?.execute(&handle).await?;
    assert!(GetRequest::new("orders").row_key(&found)?.execute(&handle).await?.row().is_none());
    Ok(())
}

#[tokio::test]
async fn a_sorted_query_comes_whole_over_several_batches() -> Outcome {
    let (_server, handle) = connect().await?;
    for batch in orders(300).chunks(50) {
        WriteMultipleRequest::new("orders").put(batch.to_vec())?.execute(&handle).await?;
    }
    let sql = "DECLARE $note STRING; SELECT id FROM orders WHERE note = $note ORDER BY id DESC";
    let prepared = QueryRequest::new(sql).prepare_only().execute(&handle).await?;
    let mut query = QueryRequest::new_prepared(&prepared.prepared_statement());
    query.set_variable("$note", &"note 1".to_owned())?;
    let result = query.execute(&handle).await?;
    let ids: Vec<_> = result.rows().iter().filter_map(|row| row.get_i64("id")).collect();
    assert_eq!(ids, Vec::from_iter((0..300).rev().step_by(2)));
    Ok(())
}

#[tokio::test]
async fn a_refusal_has_the_code_of_the_proxy() -> Outcome {
    let (_server, handle) = connect().await?;
    for (sql, code) in [
        ("SELECT * FROM missing", NoSQLErrorCode::TableNotFound),
        ("SELECT round(avg(id), 2) FROM orders", NoSQLErrorCode::IllegalArgument),
    ] {
        let refusal = QueryRequest::new(sql).execute(&handle).await.err();
        assert_eq!(refusal.map(|it| it.code), Some(code), "{sql}");
    }
    Ok(())
}
