-- Plans with a multi-key index, and other odd searches. These are the simulator's prices.
-- A row of m takes 3 KB, and one of m.c takes 1.
connect -file cloud.redb -cloud
--> Connected to cloud.redb
CREATE TABLE m (g INTEGER, k INTEGER, a INTEGER, b INTEGER, e INTEGER, s STRING, tags ARRAY(STRING), PRIMARY KEY(SHARD(g), k));
--> Statement completed successfully
CREATE TABLE m.c (n INTEGER, PRIMARY KEY(n));
--> Statement completed successfully
CREATE INDEX by_ba ON m(b, a);
--> Statement completed successfully
CREATE INDEX by_e_tag ON m(e, tags[]);
--> Statement completed successfully
--! file m.json
--| {"g": 1, "k": 1, "a": 1, "b": 1, "e": 1, "tags": ["x", "y"]}
--| {"g": 1, "k": 2, "a": 1, "b": 2, "e": 1, "tags": ["x"]}
--| {"g": 1, "k": 3, "a": 2, "b": 2, "e": 2, "tags": ["x", "y", "z"]}
--| {"g": 1, "k": 4, "a": 3, "b": 2, "e": 2, "tags": ["z"]}
--| {"g": 1, "k": 5, "a": 4, "b": 3, "e": 3, "tags": []}
import -table m -file m.json
--> Loaded 5 rows to m.
--> Cost: 0 read units, 18 write units
UPDATE m SET s = replace(replace("xxxxxxxxxxxxx", "x", "xxxxxxxxxxxxx"), "x", "xxxxxxxxxxxxx") WHERE g = 1;
--> {"NumRowsUpdated":5}
--> 1 row returned
--> Cost: 12 read units, 20 write units
put -table m.c -json {"g": 1, "k": 1, "n": 1}
--> Put successful, row inserted.
--> Cost: 0 read units, 1 write unit
put -table m.c -json {"g": 1, "k": 3, "n": 1}
--> Put successful, row inserted.
--> Cost: 0 read units, 1 write unit

-- An inner table pays for each entry of a row, and joins the row once.
SELECT count(*) AS n FROM m.c c, m m WHERE c.g = m.g AND m.e = 2;
--> {"n":4}
--> 1 row returned
--> Cost: 12 read units, 0 write units
SELECT count(*) AS n FROM m.c c, m m WHERE c.g = m.g AND m.e > 0;
--> {"n":10}
--> 1 row returned
--> Cost: 20 read units, 0 write units
SELECT sum(m.a) AS n FROM m.c c, m m WHERE c.g = m.g AND m.e = 2;
--> {"n":10}
--> 1 row returned
--> Cost: 28 read units, 0 write units
SELECT count(*) AS n FROM m.c c, m m WHERE c.g = m.g AND m.e = 2 AND m.tags[] =any "z";
--> {"n":4}
--> 1 row returned
--> Cost: 8 read units, 0 write units
SELECT c.k FROM m.c c, m m WHERE c.g = m.g AND m.e = 2 LIMIT 1;
--> {"k":1}
--> 1 row returned
--> Cost: 12 read units, 0 write units

-- An index that repeats rows is no help to GROUP BY.
SELECT e, count(*) AS n FROM m WHERE b = 3 AND e = 2 GROUP BY e;
--> 0 row returned
--> Cost: 5 read units, 0 write units

-- One condition on the array is tested on each entry, and any other on the row.
SELECT sum(a) AS n FROM m m WHERE m.e > 0 AND m.tags[] >any "y";
--> {"n":5}
--> 1 row returned
--> Cost: 14 read units, 0 write units
SELECT k FROM m m WHERE m.g = 1 AND m.tags[] <=any "y" AND m.tags[] >any "x";
--> {"k":1}
--> {"k":3}
--> 2 rows returned
--> Cost: 17 read units, 0 write units

-- Of two lists of one value, the last is searched by. A list also beats bounds that meet.
SELECT s FROM m WHERE e IN (1) AND e IN (2);
--> 0 row returned
--> Cost: 6 read units, 0 write units
SELECT s FROM m WHERE e IN (2) AND e IN (1);
--> 0 row returned
--> Cost: 5 read units, 0 write units
SELECT s FROM m WHERE b IN (1) AND b BETWEEN 2 AND 2;
--> 0 row returned
--> Cost: 3 read units, 0 write units
SELECT s FROM m WHERE e IN (1) AND e IN (2, 3);
--> 0 row returned
--> Cost: 7 read units, 0 write units

-- Finding nothing backwards costs 1 KB if there is an orphan among the keys.
put -table m.c -json {"g": 5, "k": 5, "n": 1}
--> Put successful, row inserted.
--> Cost: 0 read units, 1 write unit
put -table m.c -json {"g": 5, "k": 5, "n": 2}
--> Put successful, row inserted.
--> Cost: 0 read units, 1 write unit
SELECT s FROM m WHERE g = 5 AND k = 5 ORDER BY g DESC, k DESC;
--> 0 row returned
--> Cost: 3 read units, 0 write units
SELECT s FROM m WHERE g = 5 AND k = 6 ORDER BY g DESC, k DESC;
--> 0 row returned
--> Cost: 2 read units, 0 write units
SELECT s FROM m WHERE g = 5 ORDER BY g DESC, k DESC;
--> 0 row returned
--> Cost: 3 read units, 0 write units

-- DELETE pays for each entry of a row that stays, but meets no more of one that it has deleted.
DELETE FROM m WHERE e = 2 AND a = 3;
--> {"numRowsDeleted":1}
--> 1 row returned
--> Cost: 28 read units, 5 write units
DELETE FROM m WHERE e > 0 AND k = 1;
--> {"numRowsDeleted":1}
--> 1 row returned
--> Cost: 16 read units, 6 write units
DELETE FROM m m WHERE m.e > 0 AND m.tags[] >any "x" RETURNING a;
--> {"a":2}
--> 1 row returned
--> Cost: 16 read units, 7 write units
