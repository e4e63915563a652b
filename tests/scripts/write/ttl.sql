-- An expired row is invisible to everything, and frees its key.
CREATE TABLE t (k INTEGER, v STRING, PRIMARY KEY(k)) USING TTL 1 DAYS;
--> Statement completed successfully
CREATE TABLE t.c (n INTEGER, PRIMARY KEY(n));
--> Statement completed successfully
CREATE INDEX by_v ON t (v);
--> Statement completed successfully
INSERT INTO t VALUES (1, "a");
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO t VALUES (2, "a") SET TTL 2 HOURS;
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO t VALUES (3, "a") SET TTL 0 DAYS;
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO t VALUES (4, "a") SET TTL 1 HOURS;
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO t.c VALUES (2, 1);
--> {"NumRowsInserted":1}
--> 1 row returned
UPDATE t SET TTL USING TABLE DEFAULT WHERE k = 4;
--> {"NumRowsUpdated":1}
--> 1 row returned
UPSERT INTO t VALUES (2, "a");
--> {"NumRowsInserted":0}
--> 1 row returned
SELECT k, expiration_time($t) AS until FROM t $t;
--> {"k":1,"until":"2024-01-04T00:00:00.000Z"}
--> {"k":2,"until":"2024-01-02T06:00:00.000Z"}
--> {"k":3,"until":"1970-01-01T00:00:00.000Z"}
--> {"k":4,"until":"2024-01-04T00:00:00.000Z"}
--> 4 rows returned
--! advance 3 hours
SELECT k FROM t;
--> {"k":1}
--> {"k":3}
--> {"k":4}
--> 3 rows returned
SELECT k FROM t WHERE v = "a";
--> {"k":1}
--> {"k":3}
--> {"k":4}
--> 3 rows returned
SELECT c.n, t.v FROM NESTED TABLES (t.c c ANCESTORS (t t));
--> {"n":1,"v":null}
--> 1 row returned
UPDATE t SET v = "b" WHERE k = 2;
--> {"NumRowsUpdated":0}
--> 1 row returned
INSERT INTO t VALUES (2, "new");
--> {"NumRowsInserted":1}
--> 1 row returned
--! advance 2 days
SELECT count(*) AS n FROM t;
--> {"n":1}
--> 1 row returned
DELETE FROM t;
--> {"numRowsDeleted":1}
--> 1 row returned
