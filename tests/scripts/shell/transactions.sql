-- rollback undoes rows, DDL and imports alike.
CREATE TABLE t (k INTEGER, a STRING, PRIMARY KEY(k));
--> Statement completed successfully
INSERT INTO t VALUES (1, "old");
--> {"NumRowsInserted":1}
--> 1 row returned
--! file rows.json
--| {"k": 1, "a": "imported"}
--| {"k": 2, "a": "imported"}
begin
--> Transaction started
CREATE INDEX by_a ON t (a);
--> Statement completed successfully
import -table t -file rows.json
--> Note: In t, 1 row replaced a row with the same key.
--> Loaded 2 rows to t.
SELECT k FROM t WHERE a = "imported";
--> {"k":1}
--> {"k":2}
--> 2 rows returned
DROP TABLE t;
--> Statement completed successfully
rollback
--> Transaction rolled back
SELECT * FROM t;
--> {"k":1,"a":"old"}
--> 1 row returned
SHOW INDEXES ON t;
--> indexes

-- A statement or an import that fails leaves no trace, and the transaction stays open.
--! file bad.json
--| {"k": 1, "a": "bad"}
--| {"k": "two"}
BEGIN TRANSACTION;
--> Transaction started
INSERT INTO t VALUES (5, "new");
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO t VALUES ("six", "new");
--> Error handling command INSERT INTO t VALUES ("six", "new"): Error: at (1, 22) column k: cannot convert the STRING "six" to INTEGER
-->   |
--> 1 | INSERT INTO t VALUES ("six", "new")
-->   |                       ^^^^^
import -table t -file bad.json
--> Error handling command import -table t -file bad.json: Error: bad.json, line 2: column k: cannot convert the STRING "two" to INTEGER
begin
--> Error handling command begin: Error: a transaction is already open
--> hint: commit or rollback ends it
backup -file copy.redb
--> Error handling command backup -file copy.redb: Error: backup cannot be part of a transaction or a dry run
COMMIT;
--> Transaction committed
SELECT * FROM t;
--> {"k":1,"a":"old"}
--> {"k":5,"a":"new"}
--> 2 rows returned
verify
--> The database is sound (tables: 1, rows: 2, index entries: 0)
commit
--> Error handling command commit: Error: no transaction is open
--> hint: begin starts one
rollback
--> Error handling command rollback: Error: no transaction is open
--> hint: begin starts one
