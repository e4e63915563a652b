-- Grouping, sorting, DISTINCT, FROM variables and bound variables.
CREATE TABLE t (k INTEGER, g STRING, n INTEGER, j JSON, PRIMARY KEY(k));
--> Statement completed successfully
SELECT count(*) AS n, sum(n) AS total, array_collect(n) AS all FROM t;
--> {"n":0,"total":null,"all":[]}
--> 1 row returned
INSERT INTO t VALUES (1, "b", 10, {"v": 1, "list": [3, 4]});
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO t VALUES (2, "a", 20, {"v": "x", "list": []});
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO t VALUES (3, "b", 10, {"v": 1.0, "list": [4]});
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO t VALUES (4, NULL, NULL, {"v": null});
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO t VALUES (5, "a", 5, {});
--> {"NumRowsInserted":1}
--> 1 row returned
SELECT g, count(*) AS rows, count(n) AS values, count(DISTINCT n) AS kinds, avg(n) AS mean, min(n) AS least, sum(t.j.list[]) AS inner FROM t t GROUP BY g;
--> {"g":"a","rows":2,"values":2,"kinds":2,"mean":12.5,"least":5,"inner":null}
--> {"g":"b","rows":2,"values":2,"kinds":1,"mean":10.0,"least":10,"inner":11}
--> {"g":null,"rows":1,"values":0,"kinds":0,"mean":null,"least":null,"inner":null}
--> 3 rows returned
SELECT t.j.v, array_collect(k) AS keys FROM t t GROUP BY t.j.v;
--> {"v":1,"keys":[1,3]}
--> {"v":"x","keys":[2]}
--> {"v":null,"keys":[4]}
--> 3 rows returned
SELECT 1 + n + k AS next, max(k) * 2 AS twice FROM t GROUP BY n + k ORDER BY max(k) DESC LIMIT 2;
--> {"next":11,"twice":10}
--> {"next":null,"twice":8}
--> 2 rows returned
SELECT k FROM t t ORDER BY t.j.v, k DESC;
--> {"k":3}
--> {"k":1}
--> {"k":2}
--> {"k":5}
--> {"k":4}
--> 5 rows returned
SELECT k FROM t ORDER BY n DESC NULLS LAST, k LIMIT 3 OFFSET 2;
--> {"k":3}
--> {"k":5}
--> {"k":4}
--> 3 rows returned
SELECT DISTINCT g FROM t ORDER BY n;
--> {"g":"a"}
--> {"g":"b"}
--> {"g":null}
--> 3 rows returned
SELECT k, $item FROM t t, t.j.list[] $item WHERE k < 3;
--> {"k":1,"item":3}
--> {"k":1,"item":4}
--> {"k":2,"item":null}
--> 3 rows returned
SELECT $item, count(*) AS n FROM t t, UNNEST(t.j.list[] AS $item) GROUP BY $item;
--> {"item":3,"n":1}
--> {"item":4,"n":2}
--> 2 rows returned
SELECT * FROM t t, t.j.list[] $item WHERE k = 3;
--> {"t":{"k":3,"g":"b","n":10,"j":{"list":[4],"v":1.0}},"item":4}
--> 1 row returned
var least = 10
--> $least = 10
var 2 = "b"
--> $2 = "b"
DECLARE $least LONG; SELECT k, $least FROM t WHERE n >= $least AND g = ?;
--> {"k":1,"least":10}
--> {"k":3,"least":10}
--> 2 rows returned
DECLARE $other STRING; SELECT k FROM t WHERE g = $other;
--> Error handling command DECLARE $other STRING; SELECT k FROM t WHERE g = $other: Error: at (1, 49) $other has no value
-->   |
--> 1 | DECLARE $other STRING; SELECT k FROM t WHERE g = $other
-->   |                                                  ^^^^^^
--> hint: bind it first, as with --var other=VALUE
SELECT k FROM t WHERE n = $least;
--> Error handling command SELECT k FROM t WHERE n = $least: Error: at (1, 26) there is no variable $least here
-->   |
--> 1 | SELECT k FROM t WHERE n = $least
-->   |                           ^^^^^^
--> hint: declare it first: DECLARE $least STRING; SELECT ...
SELECT k, count(*) FROM t GROUP BY g;
--> Error handling command SELECT k, count(*) FROM t GROUP BY g: Error: at (1, 7) this is neither grouped by nor inside an aggregate
-->   |
--> 1 | SELECT k, count(*) FROM t GROUP BY g
-->   |        ^
--> hint: add it to GROUP BY as it is written here, or aggregate it
SELECT k FROM t WHERE count(*) > 1;
--> Error handling command SELECT k FROM t WHERE count(*) > 1: Error: at (1, 22) an aggregate can be used only in SELECT and ORDER BY
-->   |
--> 1 | SELECT k FROM t WHERE count(*) > 1
-->   |                       ^^^^^^^^
SELECT n AS amount FROM t ORDER BY amount;
--> Error handling command SELECT n AS amount FROM t ORDER BY amount: Error: at (1, 35) table t has no column amount
-->   |
--> 1 | SELECT n AS amount FROM t ORDER BY amount
-->   |                                    ^^^^^^
--> hint: a name given with AS cannot be used in the query itself: repeat the expression
SELECT k FROM t ORDER BY j;
--> Error handling command SELECT k FROM t ORDER BY j: Error: at (1, 25) ORDER BY needs an atomic value, not the MAP {"list":[3,4],"v":1}
-->   |
--> 1 | SELECT k FROM t ORDER BY j
-->   |                          ^
SELECT k FROM t LIMIT -1;
--> Error handling command SELECT k FROM t LIMIT -1: Error: at (1, 22) LIMIT and OFFSET need a whole number from 0 to 2147483647, not the INTEGER -1
-->   |
--> 1 | SELECT k FROM t LIMIT -1
-->   |                       ^^
SELECT k FROM t t, UNNEST(t.j.list[0] AS $item);
--> Error handling command SELECT k FROM t t, UNNEST(t.j.list[0] AS $item): Error: at (1, 26) a path in UNNEST cannot filter or slice
-->   |
--> 1 | SELECT k FROM t t, UNNEST(t.j.list[0] AS $item)
-->   |                           ^^^^^^^^^^^
--> hint: put the condition in WHERE
SELECT k, n AS K FROM t;
--> Error handling command SELECT k, n AS K FROM t: Error: at (1, 10) two columns are named K, apart from letter case
-->   |
--> 1 | SELECT k, n AS K FROM t
-->   |           ^
--> hint: rename one with AS
SELECT CAST("x" AS INTEGER) FROM t WHERE k = 0;
--> Error handling command SELECT CAST("x" AS INTEGER) FROM t WHERE k = 0: Error: at (1, 7) cannot convert the STRING "x" to INTEGER
-->   |
--> 1 | SELECT CAST("x" AS INTEGER) FROM t WHERE k = 0
-->   |        ^^^^^^^^^^^^^^^^^^^^
SELECT [n, 5000000000][0] IS OF (ONLY LONG) AS widened FROM t WHERE k = 1;
--> {"widened":true}
--> 1 row returned
SELECT count(*) AS n FROM t ORDER BY k;
--> {"n":5}
--> 1 row returned
