-- Each kind of index is used, and its rules hold for every write.
CREATE TABLE t (s INTEGER, k INTEGER, name STRING, m MAP(INTEGER), j JSON, PRIMARY KEY(SHARD(s), k));
--> Statement completed successfully
INSERT INTO t VALUES (1, 1, "Ann", {"x": 1}, {"n": 1, "items": [{"a": 1, "b": 2}, {"a": 2, "b": 1}], "at": {"type": "point", "coordinates": [179.9, 0]}});
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO t VALUES (1, 2, "bob", {"y": 1}, {"items": [{"a": 1, "b": 1}], "at": {"type": "point", "coordinates": [-179.99, 0]}});
--> {"NumRowsInserted":1}
--> 1 row returned
CREATE INDEX by_name ON t (name);
--> Statement completed successfully
CREATE INDEX by_upper ON t (upper(name));
--> Statement completed successfully
CREATE INDEX by_entry ON t (m.keys(), m.values());
--> Statement completed successfully
CREATE INDEX by_item ON t (j.items[].a AS INTEGER, j.items[].b AS INTEGER) WITH UNIQUE KEYS PER ROW;
--> Statement completed successfully
CREATE INDEX by_n ON t (j.n AS INTEGER) WITH NO NULLS;
--> Statement completed successfully
CREATE INDEX by_place ON t (j.at AS POINT);
--> Statement completed successfully
explain SELECT * FROM t WHERE s IN (1, 2) AND k BETWEEN 1 AND 5 ORDER BY s DESC, k DESC;
--> read t by primary key, in reverse order: s in (1, 2), k >= 1, k <= 5
--> keep if s IN (1, 2) AND k BETWEEN 1 AND 5
--> on a cluster: all shards
explain SELECT name, count(*) FROM t GROUP BY name;
--> read t from index by_name alone, in order
--> group by name, as the rows come
--> on a cluster: all shards
explain SELECT m FROM t WHERE upper(name) = "BOB";
--> read t from index by_upper: upper(name) = "BOB"
--> keep if upper(name) = "BOB"
--> on a cluster: all shards
explain SELECT k FROM t t WHERE t.m.x > 0;
--> read t from index by_entry: m.keys() = "x", m.values() > 0
--> keep if t.m.x > 0
--> on a cluster: all shards
explain SELECT k FROM t t WHERE EXISTS t.j.items[$element.a = 1 AND $element.b = 1];
--> read t from index by_item: j.items[].a = 1, j.items[].b = 1
--> keep if EXISTS t.j.items[$element.a = 1 AND $element.b = 1]
--> on a cluster: all shards
SELECT k FROM t t WHERE EXISTS t.j.items[$element.a = 1 AND $element.b = 1];
--> {"k":2}
--> 1 row returned
explain SELECT k FROM t t WHERE t.j.items.a =any 1 AND t.j.items.b =any 1;
--> read t from index by_item: j.items[].a = 1
--> keep if t.j.items.a =any 1 AND t.j.items.b =any 1
--> on a cluster: all shards
SELECT k FROM t t WHERE t.j.items.a =any 1 AND t.j.items.b =any 1;
--> {"k":1}
--> {"k":2}
--> 2 rows returned
explain SELECT /*+ FORCE_PRIMARY_INDEX(t) */ k FROM t WHERE name = "bob" ORDER BY name;
--> read all of t
--> keep if name = "bob"
--> sort by name
--> on a cluster: all shards
explain DELETE FROM t t WHERE t.j.n = 1;
--> read t from index by_n: j.n = 1
--> keep if t.j.n = 1
--> delete these rows
--> on a cluster: all shards
explain SELECT k FROM t t WHERE geo_near(t.j.at, {"type": "point", "coordinates": [180, 0]}, 20000);
--> read t from index by_place: j.at near the given place
--> keep if geo_near(t.j.at, {"type": "point", "coordinates": [180, 0]}, 20000)
--> sort by geo_near(t.j.at, {"type": "point", "coordinates": [180, 0]}, 20000)
--> on a cluster: all shards
SELECT k FROM t t WHERE geo_near(t.j.at, {"type": "point", "coordinates": [180, 0]}, 20000);
--> {"k":2}
--> {"k":1}
--> 2 rows returned
SELECT /*+ FORCE_INDEX(t by_n) */ k FROM t;
--> Error handling command SELECT /*+ FORCE_INDEX(t by_n) */ k FROM t: Error: at (1, 11) index by_n has no entries for nulls, so it cannot answer this query
-->   |
--> 1 | SELECT /*+ FORCE_INDEX(t by_n) */ k FROM t
-->   |            ^^^^^^^^^^^^^^^^^^^
--> hint: compare each of its fields with a value, or drop the hint
SELECT /*+ FORCE_INDEX(t by_entry) */ k FROM t t, t.m.keys() $key;
--> Error handling command SELECT /*+ FORCE_INDEX(t by_entry) */ k FROM t t, t.m.keys() $key: Error: at (1, 11) Oracle cannot answer this query from the multi-key index by_entry
-->   |
--> 1 | SELECT /*+ FORCE_INDEX(t by_entry) */ k FROM t t, t.m.keys() $key
-->   |            ^^^^^^^^^^^^^^^^^^^^^^^
--> hint: drop the hint, or index what is read of the unnested items WITH UNIQUE KEYS PER ROW
INSERT INTO t (s, k, j) VALUES (2, 1, {"n": "one"});
--> Error handling command INSERT INTO t (s, k, j) VALUES (2, 1, {"n": "one"}): Error: index by_n: j.n is indexed as INTEGER, but is the STRING "one"
INSERT INTO t (s, k, j) VALUES (2, 1, [{"n": 1}]);
--> Error handling command INSERT INTO t (s, k, j) VALUES (2, 1, [{"n": 1}]): Error: index by_item: the row has an array where the path j.items[].a has no []
INSERT INTO t (s, k, j) VALUES (2, 1, {"items": [{"a": 1}, {"a": 1}]});
--> Error handling command INSERT INTO t (s, k, j) VALUES (2, 1, {"items": [{"a": 1}, {"a": 1}]}): Error: index by_item has UNIQUE KEYS PER ROW, but this row has a key twice
CREATE INDEX by_text ON t (j.items[].b AS STRING);
--> Error handling command CREATE INDEX by_text ON t (j.items[].b AS STRING): Error: the row with s = 1 and k = 1: index by_text: j.items[].b is indexed as STRING, but is the INTEGER 2
SELECT count(*) AS n FROM t;
--> {"n":2}
--> 1 row returned
-- An index of a function of JSON holds numbers of any type, whatever AS says.
CREATE TABLE loose (k INTEGER, j JSON, PRIMARY KEY(k));
--> Statement completed successfully
CREATE INDEX by_size ON loose (abs(j.n AS INTEGER));
--> Statement completed successfully
INSERT INTO loose VALUES (1, {"n": -2.5});
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO loose VALUES (2, {"n": 5000000000});
--> {"NumRowsInserted":1}
--> 1 row returned
SELECT abs(l.j.n) AS size FROM loose l WHERE abs(l.j.n) > 2;
--> {"size":2.5}
--> {"size":5000000000}
--> 2 rows returned
