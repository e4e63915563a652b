-- A join to descendants also pays for rows whose parent is missing. These are the simulator's prices.
connect -file cloud.redb -cloud
--> Connected to cloud.redb
CREATE TABLE o (g INTEGER, k INTEGER, b INTEGER, PRIMARY KEY(SHARD(g), k));
--> Statement completed successfully
CREATE TABLE o.c (n INTEGER, PRIMARY KEY(n));
--> Statement completed successfully
CREATE TABLE o.c.g (p INTEGER, PRIMARY KEY(p));
--> Statement completed successfully
--! file o.csv
--| g,k,b
--| 1,2,2
--| 1,5,5
import -table o -file o.csv
--> Loaded 2 rows to o.
--> Cost: 0 read units, 2 write units
--! file c.csv
--| g,k,n
--| 1,1,1
--| 1,2,1
--| 1,3,1
--| 1,4,1
--| 1,6,1
import -table o.c -file c.csv
--> Loaded 5 rows to o.c.
--> Cost: 0 read units, 5 write units
--! file g.csv
--| g,k,n,p
--| 1,2,1,1
--| 1,2,2,1
--| 1,2,2,2
--| 1,3,0,1
--| 1,3,1,1
import -table o.c.g -file g.csv
--> Loaded 5 rows to o.c.g.
--> Cost: 0 read units, 5 write units

-- Of the orphans that follow a row, only the first is read: those with k = 3 and k = 6.
SELECT count(*) AS n FROM NESTED TABLES(o DESCENDANTS(o.c c)) WHERE o.g = 1;
--> {"n":2}
--> 1 row returned
--> Cost: 7 read units, 0 write units

-- None is read beyond the range, or after a row that fails on its key.
SELECT count(*) AS n FROM NESTED TABLES(o DESCENDANTS(o.c c)) WHERE o.g = 1 AND o.k < 6;
--> {"n":2}
--> 1 row returned
--> Cost: 6 read units, 0 write units
SELECT count(*) AS n FROM NESTED TABLES(o DESCENDANTS(o.c c)) WHERE o.g = 1 AND o.k != 2;
--> {"n":1}
--> 1 row returned
--> Cost: 5 read units, 0 write units

-- Any other condition is tested after the join, and saves nothing.
SELECT count(*) AS n FROM NESTED TABLES(o DESCENDANTS(o.c c)) WHERE o.g = 1 AND o.b = 5;
--> {"n":1}
--> 1 row returned
--> Cost: 7 read units, 0 write units

-- Orphans further down are each read, until one of a child ends that.
SELECT count(*) AS n FROM NESTED TABLES(o DESCENDANTS(o.c c, o.c.g d)) WHERE o.g = 1;
--> {"n":2}
--> 1 row returned
--> Cost: 11 read units, 0 write units

-- Below a row that fails its ON, keys are skipped, unless the join has another branch.
CREATE TABLE o.f (m INTEGER, PRIMARY KEY(m));
--> Statement completed successfully
SELECT count(*) AS n FROM NESTED TABLES(o DESCENDANTS(o.c c ON c.n = 9, o.c.g d)) WHERE o.g = 1;
--> {"n":2}
--> 1 row returned
--> Cost: 7 read units, 0 write units
SELECT count(*) AS n FROM NESTED TABLES(o DESCENDANTS(o.c c ON c.n = 9, o.c.g d, o.f f)) WHERE o.g = 1;
--> {"n":2}
--> 1 row returned
--> Cost: 11 read units, 0 write units
