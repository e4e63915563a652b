"""Further jobs, on what the standard ones leave out."""

import csv
import json
import random
from pathlib import Path

from workloads import ORDERS_SUM, USERS_SUM, Job, transaction

WIDE_COLUMNS = 60
TABLES = 5000


def same(name: str, sql: str) -> Job:
    return Job(name, "loaded", sql, sql.replace("users.orders", "orders"))


def both(sql: str) -> tuple[str, str]:
    return sql, sql


def queries() -> list[Job]:
    phones = "json_each(u.address, '$.phones') p"
    return [
        Job(
            "string-funcs",
            "loaded",
            "SELECT upper(lastName) || '-' || substring(firstName, 5, 3) AS s FROM users "
            "WHERE contains(lastName, '77') AND length(firstName) > 8;",
            "SELECT upper(lastName) || '-' || substr(firstName, 6, 3) AS s FROM users "
            "WHERE instr(lastName, '77') AND length(firstName) > 8;",
        ),
        same("arithmetic", "SELECT sum(income / 12 + age * 3) AS s, max(abs(income - 200000)) AS m FROM users;"),
        same("many-groups", "SELECT lastName, age, count(*) AS n, max(income) AS m FROM users GROUP BY lastName, age;"),
        same("distinct", "SELECT DISTINCT firstName, age FROM users;"),
        same("key-groups", "SELECT id, sum(cents) AS s FROM users.orders GROUP BY id;"),
        Job(
            "unnest",
            "loaded",
            "SELECT $p.kind, count(*) AS n FROM users u, u.address.phones[] $p WHERE $p.area > 500 GROUP BY $p.kind;",
            f"SELECT p.value->>'kind', count(*) FROM users u, {phones} WHERE p.value->>'area' > 500 GROUP BY 1;",
        ),
        same(
            "outer-join",
            "SELECT u.id, o.cents FROM users u LEFT OUTER JOIN users.orders o ON u.id = o.id WHERE u.age < 25;",
        ),
        same("count-all", "SELECT count(*) AS n FROM users.orders;"),
        same("count-distinct", "SELECT age, count(DISTINCT lastName) AS n FROM users GROUP BY age;"),
        same("in-list", f"SELECT id FROM users WHERE income IN ({', '.join(map(str, range(10**4, 10**5, 450)))});"),
        same(
            "case-sums",
            "SELECT sum(CASE WHEN age < 30 THEN 1 WHEN age < 60 AND income > 90000 THEN 2 ELSE 3 END) AS s FROM users;",
        ),
        Job(
            "pattern",
            "loaded",
            "SELECT count(*) AS n FROM users WHERE regex_like(lastName, 'last1.*7');",
            "SELECT count(*) AS n FROM users WHERE lastName GLOB 'last1*7';",
        ),
        Job(
            "index-range",
            "indexed",
            *both("SELECT id, income FROM users WHERE lastName >= 'last3' AND lastName < 'last5' ORDER BY lastName;"),
        ),
        Job(
            "multi-key-index",
            "loaded",
            "CREATE INDEX by_area ON users (address.phones[].area AS INTEGER);",
            "CREATE TABLE by_area (area, id, PRIMARY KEY (area, id)) WITHOUT ROWID;\n"
            f"INSERT OR IGNORE INTO by_area SELECT p.value->>'area', u.id FROM users u, {phones} ORDER BY 1, 2;",
            (
                "SELECT count(*) AS n FROM users u WHERE u.address.phones.area =any 408;",
                "SELECT count(*) AS n FROM by_area WHERE area = 408;",
            ),
        ),
    ]


def outputs() -> list[Job]:
    flat = "SELECT id, firstName, lastName, age, income FROM users;"
    modes = [
        Job(f"mode-{mode}", "loaded", f"mode {mode}\n{flat}", f".mode {theirs}\n{flat}", USERS_SUM, needs_shell=True)
        for mode, theirs in (("csv", "csv"), ("column", "box"), ("line", "line"))
    ]
    modes.append(
        Job("mode-pretty", "loaded", f"mode json -pretty\n{flat}", f".mode line\n{flat}", USERS_SUM, needs_shell=True)
    )
    export = "export -table users.orders -file export.csv -overwrite\n"
    sqlite_export = ".headers on\n.mode csv\n.once export.csv\nSELECT * FROM orders;"
    return [
        *modes,
        Job("export-csv", "loaded", export, sqlite_export, ORDERS_SUM, needs_shell=True),
        Job("dump", "loaded", "dump\n", ".dump\n", USERS_SUM, needs_shell=True),
    ]


def string_keys(folder: Path, rows: int, rng: random.Random) -> list[Job]:
    keys = [(f"tenant{rng.randrange(200)}", f"{rng.getrandbits(64):016x}") for _ in range(rows)]
    with open(folder / "events.csv", "w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows((*key, rng.randrange(1000)) for key in keys)
    create = (
        "CREATE TABLE events (tenant STRING, id STRING, n INTEGER, PRIMARY KEY (SHARD(tenant), id));\n",
        (
            "PRAGMA journal_mode=WAL;\n"
            "CREATE TABLE events (tenant TEXT, id TEXT, n INTEGER, PRIMARY KEY (tenant, id)) WITHOUT ROWID;\n"
        ),
    )
    load = ("import -table events -file events.csv\n", ".import --csv events.csv events\n")
    loaded = (create[0] + load[0], create[1] + load[1])
    sample = rng.sample(keys, rows // 5)
    lookups = "".join(f"SELECT n FROM events WHERE tenant = '{t}' AND id = '{i}';\n" for t, i in sample)
    total = both("SELECT count(*) AS n, sum(n) AS s FROM events;")
    return [
        Job("shuffled-import", "new", *load, total, setup=create, needs_shell=True),
        Job("string-lookups", "new", lookups, transaction(lookups), setup=loaded),
    ]


def shapes(folder: Path, rows: int, rng: random.Random) -> list[Job]:
    with open(folder / "wide.csv", "w", newline="") as file:
        wide = ([key, *(rng.randrange(1000) for _ in range(WIDE_COLUMNS))] for key in range(rows // 5))
        csv.writer(file, lineterminator="\n").writerows(wide)
    columns = ", ".join(f"c{i} INTEGER" for i in range(WIDE_COLUMNS))
    create = f"CREATE TABLE wide (id INTEGER, {columns}, PRIMARY KEY (id));\n"
    wide_setup = (create + "import -table wide -file wide.csv\n", create + ".import --csv wide.csv wide\n")

    def nested(depth: int) -> dict[str, object]:
        return {"pad": "x" * 10, "n": rng.randrange(100), **({"next": nested(depth - 1)} if depth else {})}

    documents = [json.dumps(nested(8)) for _ in range(rows // 5)]
    deep_setup = (
        "CREATE TABLE deep (id INTEGER, doc JSON, PRIMARY KEY (id));\n"
        + "".join(f"INSERT INTO deep VALUES ({key}, {doc});\n" for key, doc in enumerate(documents)),
        "CREATE TABLE deep (id INTEGER PRIMARY KEY, doc BLOB);\n"
        + transaction("".join(f"INSERT INTO deep VALUES ({k}, jsonb('{doc}'));\n" for k, doc in enumerate(documents))),
    )
    path = "next." * 8 + "n"
    return [
        Job("wide-rows", "new", *both("SELECT sum(c3 + c57) AS s FROM wide WHERE c41 < 500;"), setup=wide_setup),
        Job(
            "deep-documents",
            "new",
            f"SELECT id FROM deep d WHERE d.doc.{path} = 7;",
            f"SELECT id FROM deep WHERE doc->>'$.{path}' = 7;",
            setup=deep_setup,
        ),
    ]


def scripts(rows: int, rng: random.Random) -> list[Job]:
    count = max(rows // 5, 10)
    forms = [
        "SELECT age FROM users WHERE id = {key};",
        "SELECT oid, cents FROM users.orders WHERE id = {key};",
        "UPDATE users SET income = income + 1 WHERE id = {key};",
        "INSERT INTO users.orders VALUES ({key}, {serial}, 100, 'open');",
        "DELETE FROM users.orders WHERE id = {key} AND oid = 0;",
    ]
    mixed = "".join(rng.choice(forms).format(key=rng.randrange(rows), serial=10 + i) + "\n" for i in range(count))
    keys = rng.sample(range(count), count)
    targets = rng.sample(range(rows), min(count, rows))
    moves = "".join(f"UPDATE users u SET u.address.zip = {10000 + key % 89999} WHERE id = {key};\n" for key in targets)
    sqlite_moves = "".join(
        f"UPDATE users SET address = jsonb_set(address, '$.zip', {10000 + key % 89999}) WHERE id = {key};\n"
        for key in targets
    )
    zips = tuple(
        f"SELECT count(*) AS n FROM users u WHERE {zip} < 20000;" for zip in ("u.address.zip", "address->>'zip'")
    )
    deletes = "".join(f"DELETE FROM users WHERE id = {key};\n" for key in targets)
    return [
        Job("indexed-updates", "indexed", moves, transaction(sqlite_moves), (zips[0], zips[1])),
        Job("delete-script", "loaded", deletes, transaction(deletes), USERS_SUM),
        Job("mixed-script", "loaded", mixed, transaction(mixed.replace("users.orders", "orders")), ORDERS_SUM),
        Job(
            "ttl-inserts",
            "new",
            "".join(f"INSERT INTO sessions VALUES ({key}, 'user{key % 977}');\n" for key in keys),
            transaction(
                "".join(f"INSERT INTO sessions VALUES ({k}, 'user{k % 977}', unixepoch() + 9);\n" for k in keys)
            ),
            both("SELECT count(*) AS n FROM sessions WHERE owner = 'user7';"),
            setup=(
                (
                    "CREATE TABLE sessions (id INTEGER, owner STRING, PRIMARY KEY (id)) USING TTL 2 DAYS;\n"
                    "CREATE INDEX by_owner ON sessions (owner);\n"
                ),
                (
                    "PRAGMA journal_mode=WAL;\nCREATE TABLE sessions (id INTEGER PRIMARY KEY, owner TEXT, expiry INTEGER);\n"
                    "CREATE INDEX by_owner ON sessions (owner);\n"
                ),
            ),
        ),
    ]


def small_rows(rows: int, rng: random.Random) -> list[Job]:
    """Scripts on a table that SQLite keeps in its cache, so that only the cost of a statement counts."""
    keys = [rng.randrange(rows) for _ in range(max(rows // 5, 10))]

    def script(name: str, form: str, check: tuple[str, str] | None) -> Job:
        ours = "".join(form.format(key=key, serial=serial) + "\n" for serial, key in enumerate(keys))
        theirs = ours.replace("users.orders", "orders").replace("UPSERT", "INSERT OR REPLACE")
        return Job(name, "loaded", ours, transaction(theirs), check)

    return [
        script("upserts", "UPSERT INTO users.orders VALUES ({key}, 1, {serial}, 'open');", ORDERS_SUM),
        script("range-updates", "UPDATE users.orders SET cents = cents + 1 WHERE id = {key};", ORDERS_SUM),
        script("range-deletes", "DELETE FROM users.orders WHERE id = {key};", ORDERS_SUM),
        script("new-shapes", "SELECT cents AS c{serial} FROM users.orders WHERE id = {key} AND oid = 0;", None),
    ]


def catalog() -> list[Job]:
    def tables(text: str) -> str:
        create = (f"CREATE TABLE t{i} (id INTEGER, name {text}, n INTEGER, PRIMARY KEY (id));\n" for i in range(TABLES))
        return "".join(create) + "INSERT INTO t77 VALUES (7, 'seven', 1);\n"

    setup = (tables("STRING"), transaction(tables("TEXT")))
    return [Job("many-tables", "new", *both("SELECT name FROM t77 WHERE id = 7;"), setup=setup)]


def jobs(folder: Path, rows: int, rng: random.Random) -> list[Job]:
    made = string_keys(folder, rows, rng) + shapes(folder, rows, rng) + scripts(rows, rng) + small_rows(rows, rng)
    return queries() + outputs() + made + catalog()
