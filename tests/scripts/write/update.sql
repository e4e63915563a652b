-- The clauses of UPDATE, and DELETE. A statement that fails on any row changes none.
CREATE TABLE t (s INTEGER, k INTEGER, n INTEGER, list ARRAY(LONG), r RECORD(x INTEGER), j JSON, PRIMARY KEY(SHARD(s), k));
INSERT INTO t VALUES (1, 1, 5, [1, 2, 3], {"x": 1}, {"a": {"b": 1, "c": 2}, "rows": [{"v": 1}, {"v": 2}, 3]});
INSERT INTO t VALUES (1, 2, 0, NULL, NULL, NULL);
UPDATE t t SET n = $ + 1, t.r.x = n, t.j.rows.v = $ * 10 WHERE s = 1 AND k = 1 RETURNING n, r, t.j.rows;
UPDATE t t ADD t.list 1 seq_concat(8, 9), REMOVE t.list[$element < 3] WHERE s = 1 AND k = 1 RETURNING list;
UPDATE t t JSON MERGE t.j WITH PATCH {"a": {"b": null, "d": {"e": 4}}, "rows": null} WHERE s = 1 AND k = 1 RETURNING j;
UPDATE t t PUT t.j.a {"c": 3, "f": 5}, REMOVE t.j.a.keys($key = "d") WHERE s = 1 AND k = 1 RETURNING j;
UPDATE t t SET t.j.missing = 1, ADD t.list 1 WHERE s = 1 AND k = 2;
UPDATE t SET n = 60 / n WHERE s = 1;
SELECT k, n FROM t;
UPDATE t SET n = 1 WHERE k = 1;
UPDATE t SET n = 1 WHERE s = 1 RETURNING n;
UPDATE t SET k = 3 WHERE s = 1;
UPDATE t t REMOVE t.r.x WHERE s = 1;
UPDATE t t ADD t.list "x" WHERE s = 1;
DELETE FROM t WHERE;
DELETE FROM t WHERE n = 0 RETURNING k;
DELETE FROM t;
