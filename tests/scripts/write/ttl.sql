-- An expired row is invisible to everything, and frees its key.
CREATE TABLE t (k INTEGER, v STRING, PRIMARY KEY(k)) USING TTL 1 DAYS;
CREATE TABLE t.c (n INTEGER, PRIMARY KEY(n));
CREATE INDEX by_v ON t (v);
INSERT INTO t VALUES (1, "a");
INSERT INTO t VALUES (2, "a") SET TTL 2 HOURS;
INSERT INTO t VALUES (3, "a") SET TTL 0 DAYS;
INSERT INTO t VALUES (4, "a") SET TTL 1 HOURS;
INSERT INTO t.c VALUES (2, 1);
UPDATE t SET TTL USING TABLE DEFAULT WHERE k = 4;
UPSERT INTO t VALUES (2, "a");
SELECT k, expiration_time($t) AS until FROM t $t;
--! advance 3 hours
SELECT k FROM t;
SELECT k FROM t WHERE v = "a";
SELECT c.n, t.v FROM NESTED TABLES (t.c c ANCESTORS (t t));
UPDATE t SET v = "b" WHERE k = 2;
INSERT INTO t VALUES (2, "new");
--! advance 2 days
SELECT count(*) AS n FROM t;
DELETE FROM t;
