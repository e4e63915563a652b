-- What is answered without reading every row has the same answer as a scan.
CREATE TABLE t (k INTEGER, name STRING, n LONG, PRIMARY KEY(k));
--> Statement completed successfully
CREATE TABLE t.c (c INTEGER, PRIMARY KEY(c));
--> Statement completed successfully
CREATE INDEX by_name ON t (name, n);
--> Statement completed successfully
SELECT min(k) AS least FROM t;
--> {"least":null}
--> 1 row returned
INSERT INTO t VALUES (1, "b", 5); INSERT INTO t VALUES (2, NULL, 6); INSERT INTO t VALUES (3, "b", NULL);
--> {"NumRowsInserted":1}
--> 1 row returned
--> {"NumRowsInserted":1}
--> 1 row returned
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO t VALUES (4, "a", 7); INSERT INTO t.c VALUES (1, 1);
--> {"NumRowsInserted":1}
--> 1 row returned
--> {"NumRowsInserted":1}
--> 1 row returned
-- The greatest value comes after the NULLs of its index.
explain SELECT max(name) FROM t;
--> read t from index by_name alone, in reverse order
--> take the first value
--> on a cluster: all shards
SELECT max(name) AS name FROM t;
--> {"name":"b"}
--> 1 row returned
SELECT max(n) AS n FROM t WHERE name = "b";
--> {"n":5}
--> 1 row returned
SELECT max(k) AS k FROM t WHERE n < 7;
--> {"k":2}
--> 1 row returned
-- A range of keys stands in for its condition only if the bound is of their kind.
SELECT count(*) AS n FROM t WHERE name > "a";
--> {"n":2}
--> 1 row returned
SELECT count(*) AS n FROM t WHERE name = "b" AND n <= 5;
--> {"n":1}
--> 1 row returned
SELECT count(*) AS n FROM t WHERE k > 1.5 AND k < 4;
--> {"n":2}
--> 1 row returned
SELECT count(*) AS n FROM t WHERE k > 1 AND k > 2;
--> {"n":2}
--> 1 row returned
SELECT count(*) AS n FROM t WHERE k = 1 AND k = 2;
--> {"n":0}
--> 1 row returned
-- Deleting all rows empties the indexes too, and leaves the child's rows.
DELETE FROM t;
--> {"numRowsDeleted":4}
--> 1 row returned
SELECT count(*) AS n FROM t WHERE name > "a";
--> {"n":0}
--> 1 row returned
SELECT count(*) AS n FROM t.c;
--> {"n":1}
--> 1 row returned
INSERT INTO t VALUES (1, "c", 1);
--> {"NumRowsInserted":1}
--> 1 row returned
SELECT k FROM t WHERE name = "c";
--> {"k":1}
--> 1 row returned
verify
--> The database is sound (tables: 2, rows: 2, index entries: 1)
-- A field that a map lacks equals the empty result, though the index has no entry for it.
CREATE TABLE m (k INTEGER, m MAP(INTEGER), PRIMARY KEY(k));
--> Statement completed successfully
CREATE INDEX by_entry ON m (m.keys(), m.values());
--> Statement completed successfully
INSERT INTO m VALUES (1, {"x": 1}); INSERT INTO m VALUES (2, {"y": 1});
--> {"NumRowsInserted":1}
--> 1 row returned
--> {"NumRowsInserted":1}
--> 1 row returned
SELECT k FROM m t WHERE t.m.x = seq_concat();
--> {"k":2}
--> 1 row returned
SELECT k FROM m t WHERE t.m.x <= seq_concat();
--> {"k":2}
--> 1 row returned
-- A child's conditions may lead a join, but a row without a parent causes no error.
CREATE TABLE p (id INTEGER, PRIMARY KEY(id));
--> Statement completed successfully
CREATE TABLE p.c (c INTEGER, w INTEGER, PRIMARY KEY(c));
--> Statement completed successfully
INSERT INTO p VALUES (1); INSERT INTO p.c VALUES (1, 1, 5); INSERT INTO p.c VALUES (2, 1, 0);
--> {"NumRowsInserted":1}
--> 1 row returned
--> {"NumRowsInserted":1}
--> 1 row returned
--> {"NumRowsInserted":1}
--> 1 row returned
explain SELECT c.w FROM p p, p.c c WHERE p.id = c.id AND c.w > 0;
--> read all of p.c
--> keep if c.w > 0
--> join p to p.c on id
--> on a cluster: all shards
SELECT c.w FROM p p, p.c c WHERE p.id = c.id AND 10 / c.w > 0;
--> {"w":5}
--> 1 row returned
ALTER TABLE p.c (ADD j JSON);
--> Statement completed successfully
CREATE INDEX by_x ON p.c (j.x AS INTEGER);
--> Statement completed successfully
explain SELECT c.w FROM p p, p.c c WHERE p.id = c.id AND c.j.x = 1;
--> read p.c from index by_x: j.x = 1
--> join p to p.c on id
--> keep if c.j.x = 1
--> on a cluster: all shards
DELETE FROM p;
--> {"numRowsDeleted":1}
--> 1 row returned
SELECT c.w FROM p p, p.c c WHERE p.id = c.id AND c.w = 1 / (c.w - c.w);
--> 0 row returned
