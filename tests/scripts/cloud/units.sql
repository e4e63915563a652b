-- The price of each statement. It includes 2 read units for compiling the text.
-- A row of t takes 3 KB, and one of t.c takes 1.
connect -file cloud.redb -cloud
--> Connected to cloud.redb
CREATE TABLE t (g INTEGER, k INTEGER, a INTEGER, b INTEGER, s STRING, tags ARRAY(STRING), PRIMARY KEY(SHARD(g), k));
--> Statement completed successfully
CREATE TABLE t.c (n INTEGER, v INTEGER, PRIMARY KEY(n));
--> Statement completed successfully
CREATE INDEX by_a ON t(a);
--> Statement completed successfully
CREATE INDEX by_tag ON t(tags[]);
--> Statement completed successfully

-- Finding nothing has a price only within one shard key.
SELECT * FROM t;
--> 0 row returned
--> Cost: 2 read units, 0 write units
SELECT * FROM t WHERE g = 1;
--> 0 row returned
--> Cost: 3 read units, 0 write units

-- A write pays for the row and for each index entry. INSERT looks first.
INSERT INTO t VALUES (1, 1, 1, 1, replace(replace("xxxxxxxxxxxxx", "x", "xxxxxxxxxxxxx"), "x", "xxxxxxxxxxxxx"), ["p", "q"]);
--> {"NumRowsInserted":1}
--> 1 row returned
--> Cost: 4 read units, 6 write units
UPSERT INTO t VALUES (1, 2, 2, 1, replace(replace("xxxxxxxxxxxxx", "x", "xxxxxxxxxxxxx"), "x", "xxxxxxxxxxxxx"), ["p", "q"]);
--> {"NumRowsInserted":1}
--> 1 row returned
--> Cost: 2 read units, 6 write units
UPSERT INTO t VALUES (2, 1, 3, 2, replace(replace("xxxxxxxxxxxxx", "x", "xxxxxxxxxxxxx"), "x", "xxxxxxxxxxxxx"), ["p", "q"]);
--> {"NumRowsInserted":1}
--> 1 row returned
--> Cost: 2 read units, 6 write units
--! file c.csv
--| g,k,n,v
--| 1,1,1,1
--| 1,1,2,2
import -table t.c -file c.csv
--> Loaded 2 rows to t.c.
--> Cost: 0 read units, 2 write units

-- A scan pays for every row, matched or not, unless keys or an index suffice.
SELECT k FROM t WHERE b = 9;
--> 0 row returned
--> Cost: 11 read units, 0 write units
SELECT count(*) AS n FROM t;
--> {"n":3}
--> 1 row returned
--> Cost: 5 read units, 0 write units
SELECT sum(a) AS n FROM t;
--> {"n":6}
--> 1 row returned
--> Cost: 5 read units, 0 write units
SELECT b FROM t WHERE a = 3;
--> {"b":2}
--> 1 row returned
--> Cost: 5 read units, 0 write units

-- A condition on the key or on an index's fields saves the rest of a row that fails it.
SELECT b FROM t WHERE k = 2;
--> {"b":1}
--> 1 row returned
--> Cost: 7 read units, 0 write units
SELECT b FROM t WHERE a = 1 OR a = 9;
--> {"b":1}
--> 1 row returned
--> Cost: 7 read units, 0 write units

-- Oracle knows no shortcut to a maximum, and pays for a row at each of its entries.
SELECT max(a) AS n FROM t;
--> {"n":3}
--> 1 row returned
--> Cost: 5 read units, 0 write units
SELECT b FROM t t WHERE t.tags[] >any "a";
--> {"b":1}
--> {"b":1}
--> {"b":2}
--> 3 rows returned
--> Cost: 20 read units, 0 write units

-- A parent is paid for once for all its children.
SELECT c.v, t.b FROM NESTED TABLES(t.c c ANCESTORS(t));
--> {"v":1,"b":1}
--> {"v":2,"b":1}
--> 2 rows returned
--> Cost: 7 read units, 0 write units

-- ABSOLUTE reads count twice, as do those of a write.
consistency
--> Read consistency policy: NONE_REQUIRED
consistency ABSOLUTE
--> Read consistency policy: ABSOLUTE
SELECT b FROM t WHERE g = 1 AND k = 1;
--> {"b":1}
--> 1 row returned
--> Cost: 8 read units, 0 write units
consistency NONE_REQUIRED
--> Read consistency policy: NONE_REQUIRED
UPDATE t SET b = 5 WHERE g = 1 AND k = 1;
--> {"NumRowsUpdated":1}
--> 1 row returned
--> Cost: 8 read units, 6 write units
UPDATE t SET a = 5 WHERE g = 1 AND k = 1;
--> {"NumRowsUpdated":1}
--> 1 row returned
--> Cost: 8 read units, 8 write units
UPDATE t SET TTL 5 DAYS WHERE g = 1 AND k = 1;
--> {"NumRowsUpdated":1}
--> 1 row returned
--> Cost: 8 read units, 9 write units
UPDATE t SET TTL 5 DAYS WHERE g = 1 AND k = 1;
--> {"NumRowsUpdated":1}
--> 1 row returned
--> Cost: 8 read units, 9 write units
DELETE FROM t WHERE g = 1 AND k = 1;
--> {"numRowsDeleted":1}
--> 1 row returned
--> Cost: 6 read units, 6 write units
DELETE FROM t.c;
--> {"numRowsDeleted":2}
--> 1 row returned
--> Cost: 10 read units, 2 write units

-- The search for a better index is not charged for.
explain analyze SELECT k FROM t WHERE b = 9;
--> read  returned  step
-->    2         2  read all of t
-->    2         0  keep if b = 9
--> on a cluster: all shards
--> time: 0 ms
--> With this index it would read 0 of these 2 rows:
--> CREATE INDEX by_b ON t(b);
--> Cost: 8 read units, 0 write units
