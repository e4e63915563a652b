-- Path steps, and the three kinds of nothing.
CREATE TABLE t (k INTEGER, r RECORD(Size INTEGER, parts ARRAY(RECORD(n INTEGER))), m MAP(INTEGER), j JSON, PRIMARY KEY(k));
--> Statement completed successfully
INSERT INTO t VALUES (1, {"size": 2, "parts": [{"n": 5}, {"n": 6}]}, {"b": 2, "a": 1}, {"v": [10, [20, 30], {"w": 40}], "pick": "v"});
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO t VALUES (2, NULL, {}, {"v": null});
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO t VALUES (3, NULL, NULL, "text");
--> {"NumRowsInserted":1}
--> 1 row returned
SELECT t.r.SIZE, t.r.parts.n, t.m.A, t.m.keys() AS names, t.m.values($key != "a") AS others FROM t t;
--> {"SIZE":2,"n":[5,6],"A":null,"names":["a","b"],"others":2}
--> {"SIZE":null,"n":null,"A":null,"names":null,"others":null}
--> {"SIZE":null,"n":null,"A":null,"names":null,"others":null}
--> 3 rows returned
SELECT t.j.v[1] AS second, t.j.v[][] AS flat, t.j.v.w, t.j.v[$pos > 0 AND $pos < size($) - 1] AS middle FROM t t;
--> {"second":[20,30],"flat":[10,20,30,{"w":40}],"w":40,"middle":[20,30]}
--> {"second":null,"flat":null,"w":null,"middle":null}
--> {"second":null,"flat":null,"w":null,"middle":null}
--> 3 rows returned
SELECT t.j.v[1:] AS rest, t.j.v[:-1] AS none, t.j.v[-5:0] AS first, t.j.($.pick)[0] AS picked FROM t t WHERE k = 1;
--> {"rest":[[20,30],{"w":40}],"none":null,"first":10,"picked":10}
--> 1 row returned
SELECT k, t.j.v IS NULL AS sql_null, t.j.v = null AS json_null, EXISTS t.j.v AS present, t.m.a IS NULL AS of_null FROM t t;
--> {"k":1,"sql_null":false,"json_null":false,"present":true,"of_null":false}
--> {"k":2,"sql_null":false,"json_null":true,"present":true,"of_null":false}
--> {"k":3,"sql_null":false,"json_null":false,"present":false,"of_null":true}
--> 3 rows returned
SELECT k, EXISTS m AS column, EXISTS t.m.a AS field FROM t t;
--> {"k":1,"column":true,"field":true}
--> {"k":2,"column":true,"field":false}
--> {"k":3,"column":true,"field":null}
--> 3 rows returned
SELECT $t FROM t $t WHERE k = 2;
--> {"t":{"k":2,"r":null,"m":{},"j":{"v":null}}}
--> 1 row returned
SELECT seq_transform(t.r.parts[], seq_transform(t.m.values(), $sq1.n * $)) AS products FROM t t WHERE k = 1;
--> {"products":[5,10,6,12]}
--> 1 row returned
SELECT j.v FROM t x;
--> Error handling command SELECT j.v FROM t x: Error: at (1, 7) a path must start with a table's alias, and j is not one
-->   |
--> 1 | SELECT j.v FROM t x
-->   |        ^
--> hint: put the alias first: x.j
SELECT t.r.sise FROM t t;
--> Error handling command SELECT t.r.sise FROM t t: Error: at (1, 11) the record has no field sise
-->   |
--> 1 | SELECT t.r.sise FROM t t
-->   |            ^^^^
--> hint: did you mean Size?
SELECT t.j.v["a"] FROM t t;
--> Error handling command SELECT t.j.v["a"] FROM t t: Error: at (1, 13) inside [] there must be a condition or a position, not STRING
-->   |
--> 1 | SELECT t.j.v["a"] FROM t t
-->   |              ^^^
SELECT k FROM t t WHERE t.r.parts.n = 5;
--> Error handling command SELECT k FROM t t WHERE t.r.parts.n = 5: Error: at (1, 24) this yields 2 items where only one can be used
-->   |
--> 1 | SELECT k FROM t t WHERE t.r.parts.n = 5
-->   |                         ^^^^^^^^^^^
--> hint: to ask whether any of them matches, use =any, <any, >any and the like
