-- Path steps, and the three kinds of nothing.
CREATE TABLE t (k INTEGER, r RECORD(Size INTEGER, parts ARRAY(RECORD(n INTEGER))), m MAP(INTEGER), j JSON, PRIMARY KEY(k));
INSERT INTO t VALUES (1, {"size": 2, "parts": [{"n": 5}, {"n": 6}]}, {"b": 2, "a": 1}, {"v": [10, [20, 30], {"w": 40}], "pick": "v"});
INSERT INTO t VALUES (2, NULL, {}, {"v": null});
INSERT INTO t VALUES (3, NULL, NULL, "text");
SELECT t.r.SIZE, t.r.parts.n, t.m.A, t.m.keys() AS names, t.m.values($key != "a") AS others FROM t t;
SELECT t.j.v[1] AS second, t.j.v[][] AS flat, t.j.v.w, t.j.v[$pos > 0 AND $pos < size($) - 1] AS middle FROM t t;
SELECT t.j.v[1:] AS rest, t.j.v[:-1] AS none, t.j.v[-5:0] AS first, t.j.($.pick)[0] AS picked FROM t t WHERE k = 1;
SELECT k, t.j.v IS NULL AS sql_null, t.j.v = null AS json_null, EXISTS t.j.v AS present, t.m.a IS NULL AS of_null FROM t t;
SELECT k, EXISTS m AS column, EXISTS t.m.a AS field FROM t t;
SELECT $t FROM t $t WHERE k = 2;
SELECT seq_transform(t.r.parts[], seq_transform(t.m.values(), $sq1.n * $)) AS products FROM t t WHERE k = 1;
SELECT j.v FROM t x;
SELECT t.r.sise FROM t t;
SELECT t.j.v["a"] FROM t t;
SELECT k FROM t t WHERE t.r.parts.n = 5;
