//! Threads move money between two accounts in transactions, and the total never changes.
//!
//! `cargo run --example transfers`

use std::thread;

use nosqlsh::{Connection, Database, Parameters, Result};

/// Returns whether `from` had the money.
fn transfer(connection: &mut Connection, from: i32, to: i32, amount: i32) -> Result<bool> {
    let mut transaction = connection.transaction()?;
    for (account, change) in [(to, amount), (from, -amount)] {
        let outcome = transaction.execute_with(
            "DECLARE $id INTEGER; $change INTEGER;
             UPDATE accounts SET balance = balance + $change
             WHERE id = $id AND balance + $change >= 0",
            &Parameters::new().with("id", account).with("change", change),
        )?;
        if outcome.rows_changed() == 0 {
            return Ok(false); // Dropping the transaction rolls it back.
        }
    }
    transaction.commit()?;
    Ok(true)
}

fn main() -> Result<()> {
    let database = Database::in_memory();
    database.connect().execute_script(
        "CREATE TABLE accounts (id INTEGER, balance INTEGER, PRIMARY KEY(id));
         INSERT INTO accounts VALUES (1, 100);
         INSERT INTO accounts VALUES (2, 0);",
    )?;
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| println!("moved: {:?}", transfer(&mut database.connect(), 1, 2, 30)));
        }
    });
    for row in database.connect().execute("SELECT * FROM accounts")?.into_rows() {
        println!("{}", row?);
    }
    Ok(())
}
