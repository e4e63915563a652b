// Drives the binary that NOSQLSH names with Oracle's Node.js SDK.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { env } from "node:process";
import { createInterface } from "node:readline";
import { test } from "node:test";

import nosql from "oracle-nosqldb";

/** @typedef {import("oracle-nosqldb").NoSQLClient} Client */

/**
 * A client of a fresh server that has the empty table `orders`. Both end with the test.
 * @param {import("node:test").TestContext} context
 * @returns {Promise<Client>}
 */
async function connect(context) {
  assert.ok(env.NOSQLSH, "NOSQLSH must name the binary");
  const server = spawn(env.NOSQLSH, ["serve", ":memory:", "--port", "0"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  context.after(() => server.kill());
  const [line] = await once(createInterface(server.stdout), "line");
  const endpoint = line.split(" ").at(-1);
  const client = new nosql.NoSQLClient({ serviceType: nosql.ServiceType.KVSTORE, endpoint });
  context.after(() => client.close());
  await client.tableDDL(
    `CREATE TABLE orders (shop INTEGER, id LONG, at TIMESTAMP(3), receipt BINARY, info JSON,
     PRIMARY KEY (SHARD(shop), id))`,
    { complete: true },
  );
  return client;
}

/**
 * All rows of a query, fetched seven at a time.
 * @param {Client} client
 * @param {string | import("oracle-nosqldb").PreparedStatement} statement
 * @returns {Promise<object[]>}
 */
async function rows(client, statement) {
  const all = [];
  for await (const batch of client.queryIterable(statement, { limit: 7 })) {
    all.push(...batch.rows);
  }
  return all;
}

test("a row comes back as it was put", async (context) => {
  const client = await connect(context);
  const key = { shop: 1, id: 2 ** 60 };
  const row = {
    ...key,
    at: new Date(1e12 + 1),
    receipt: Buffer.of(0, 255),
    info: { z: [1.5], a: null },
  };
  const { version } = await client.put("orders", row);
  const found = await client.get("orders", key);
  assert.deepEqual([found.row, found.version], [row, version]);
});

test("of writers that race for one version, one wins", async (context) => {
  const client = await connect(context);
  const { version } = await client.put("orders", { shop: 1, id: 1 });
  assert.ok(version);
  const racers = Array.from({ length: 20 }, (_, info) =>
    client.putIfVersion("orders", { shop: 1, id: 1, info }, version),
  );
  const winners = (await Promise.all(racers)).flatMap(({ success }, info) =>
    success ? [{ info }] : [],
  );
  assert.deepEqual(await rows(client, "SELECT info FROM orders"), winners);
});

test("sorts, groups and variables", async (context) => {
  const client = await connect(context);
  const ids = Array.from({ length: 30 }, (_, id) => id);
  await client.putMany(
    "orders",
    ids.map((id) => ({ shop: 1, id, info: { size: id % 2 } })),
  );
  assert.equal(
    (
      await client.deleteRange(
        "orders",
        { shop: 1 },
        { fieldRange: { fieldName: "id", startAfter: 19 } },
      )
    ).deletedCount,
    10,
  );

  const from = await client.prepare(
    "DECLARE $low LONG; SELECT id FROM orders WHERE id >= $low ORDER BY id DESC",
  );
  const expected = ids.slice(3, 20).reverse();
  assert.deepEqual(
    await rows(client, from.set("$low", 3)),
    expected.map((id) => ({ id })),
  );
  const sizes =
    "SELECT o.info.size, sum(id) AS ids FROM orders o GROUP BY o.info.size ORDER BY o.info.size";
  assert.deepEqual(await rows(client, sizes), [
    { size: 0, ids: 90 },
    { size: 1, ids: 100 },
  ]);
});

test("DDL in a namespace completes", async (context) => {
  const client = await connect(context);
  const complete = { complete: true };
  await client.adminDDL("CREATE NAMESPACE eu", complete);
  const created = await client.tableDDL("CREATE TABLE eu:t (k INTEGER, PRIMARY KEY (k))", complete);
  assert.equal(created.tableState, nosql.TableState.ACTIVE);
  assert.deepEqual((await client.listTables({ namespace: "eu" })).tables, ["eu:t"]);
  const dropped = await client.tableDDL("DROP TABLE eu:t", complete);
  assert.equal(dropped.tableState, nosql.TableState.DROPPED);
});

test("errors have their codes", async (context) => {
  const client = await connect(context);
  const { ErrorCode } = nosql;
  await assert.rejects(client.get("nothing", { k: 1 }), { errorCode: ErrorCode.TABLE_NOT_FOUND });
  await assert.rejects(client.getIndex("orders", "none"), { errorCode: ErrorCode.INDEX_NOT_FOUND });
  await assert.rejects(client.query("DROP TABLE orders"), {
    errorCode: ErrorCode.ILLEGAL_ARGUMENT,
  });
  await assert.rejects(client.getTableUsage("orders"), {
    errorCode: ErrorCode.OPERATION_NOT_SUPPORTED,
  });
});
