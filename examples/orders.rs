//! Writes structs as rows, and reads query results back into structs.
//!
//! `cargo run --example orders`

use nosqlsh::{Connection, Parameters};
use serde::{Deserialize, Serialize};

#[derive(Debug, Deserialize, Serialize)]
struct Order {
    id: i32,
    customer: String,
    items: Vec<Item>,
}

#[derive(Debug, Deserialize, Serialize)]
struct Item {
    sku: String,
    quantity: u32,
}

fn main() -> nosqlsh::Result<()> {
    let mut connection = Connection::in_memory(); // or Connection::open("shop.redb")
    connection.execute_script(
        "CREATE TABLE orders (id INTEGER, customer STRING, items JSON, PRIMARY KEY(id));
         CREATE INDEX by_sku ON orders (items[].sku AS STRING);",
    )?;
    for (id, customer, sku) in [(1, "Ana", "tea"), (2, "Ben", "cup"), (3, "Ana", "tea")] {
        let items = vec![Item { sku: sku.into(), quantity: 2 }];
        connection.put_row("orders", &Order { id, customer: customer.into(), items })?;
    }

    let with_sku = "DECLARE $sku STRING; SELECT * FROM orders o WHERE o.items[].sku =any $sku";
    for order in connection.query::<Order>(with_sku, &Parameters::new().with("sku", "tea"))? {
        println!("{:?}", order?);
    }

    let totals = "SELECT customer, count(*) AS orders FROM orders GROUP BY customer";
    for row in connection.query::<serde_json::Value>(totals, &Parameters::new())? {
        println!("{}", row?);
    }
    Ok(())
}
