-- Grouping, sorting, DISTINCT, FROM variables and bound variables.
CREATE TABLE t (k INTEGER, g STRING, n INTEGER, j JSON, PRIMARY KEY(k));
SELECT count(*) AS n, sum(n) AS total, array_collect(n) AS all FROM t;
INSERT INTO t VALUES (1, "b", 10, {"v": 1, "list": [3, 4]});
INSERT INTO t VALUES (2, "a", 20, {"v": "x", "list": []});
INSERT INTO t VALUES (3, "b", 10, {"v": 1.0, "list": [4]});
INSERT INTO t VALUES (4, NULL, NULL, {"v": null});
INSERT INTO t VALUES (5, "a", 5, {});
SELECT g, count(*) AS rows, count(n) AS values, count(DISTINCT n) AS kinds, avg(n) AS mean, min(n) AS least, sum(t.j.list[]) AS inner FROM t t GROUP BY g;
SELECT t.j.v, array_collect(k) AS keys FROM t t GROUP BY t.j.v;
SELECT 1 + n + k AS next, max(k) * 2 AS twice FROM t GROUP BY n + k ORDER BY max(k) DESC LIMIT 2;
SELECT k FROM t t ORDER BY t.j.v, k DESC;
SELECT k FROM t ORDER BY n DESC NULLS LAST, k LIMIT 3 OFFSET 2;
SELECT DISTINCT g FROM t ORDER BY n;
SELECT k, $item FROM t t, t.j.list[] $item WHERE k < 3;
SELECT $item, count(*) AS n FROM t t, UNNEST(t.j.list[] AS $item) GROUP BY $item;
SELECT * FROM t t, t.j.list[] $item WHERE k = 3;
var least 10
var 2 "b"
DECLARE $least LONG; SELECT k, $least FROM t WHERE n >= $least AND g = ?;
DECLARE $other STRING; SELECT k FROM t WHERE g = $other;
SELECT k FROM t WHERE n = $least;
SELECT k, count(*) FROM t GROUP BY g;
SELECT k FROM t WHERE count(*) > 1;
SELECT n AS amount FROM t ORDER BY amount;
SELECT k FROM t ORDER BY j;
SELECT k FROM t LIMIT -1;
SELECT k FROM t t, UNNEST(t.j.list[0] AS $item);
