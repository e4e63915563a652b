-- What the cloud refuses, and the little that only it takes.
limits -read 1 -write 1 -storage 1
--> Note: limits have no effect without --cloud or --region
connect -file cloud.redb -cloud
--> Connected to cloud.redb

-- Keys and index keys.
CREATE TABLE t (k STRING, n INTEGER, s STRING, PRIMARY KEY(k, n));
--> Statement completed successfully
INSERT INTO t VALUES ("12345678901234567890123456789012345678901234567890123456789", 1, "12345678901234567890123456789012345678901234567890123456789012345");
--> {"NumRowsInserted":1}
--> 1 row returned
--> Cost: 4 read units, 1 write unit
INSERT INTO t VALUES ("123456789012345678901234567890123456789012345678901234567890", 1, "");
--> Error handling command INSERT INTO t VALUES ("123456789012345678901234567890123456789012345678901234567890", 1, ""): Error: the primary key has 65 bytes, and the cloud allows 64
--> hint: a string counts its bytes, an INTEGER 5 and a LONG 10
CREATE INDEX by_s ON t(s);
--> Error handling command CREATE INDEX by_s ON t(s): Error: the row with k = "12345678901234567890123456789012345678901234567890123456789" and n = 1: the key in index by_s has 65 bytes, and the cloud allows 64
UPDATE t SET s = substring(s, 1) WHERE k = "12345678901234567890123456789012345678901234567890123456789" AND n = 1;
--> {"NumRowsUpdated":1}
--> 1 row returned
--> Cost: 4 read units, 2 write units
CREATE INDEX by_s ON t(s);
--> Statement completed successfully
UPDATE t SET s = s || "é" WHERE k = "12345678901234567890123456789012345678901234567890123456789" AND n = 1;
--> Error handling command UPDATE t SET s = s || "é" WHERE k = "12345678901234567890123456789012345678901234567890123456789" AND n = 1: Error: the key in index by_s has 66 bytes, and the cloud allows 64

-- Namespaces, regions, users and full-text indexes.
CREATE NAMESPACE shop;
--> Error handling command CREATE NAMESPACE shop: Error: Namespaces are not supported in the cloud
--> hint: it keeps tables apart by their compartments
CREATE TABLE shop:t (k INTEGER, PRIMARY KEY(k));
--> Error handling command CREATE TABLE shop:t (k INTEGER, PRIMARY KEY(k)): Error: at (1, 13) Namespaces are not supported in the cloud
-->   |
--> 1 | CREATE TABLE shop:t (k INTEGER, PRIMARY KEY(k))
-->   |              ^^^^^^
--> hint: it keeps tables apart by their compartments
CREATE TABLE r (k INTEGER, PRIMARY KEY(k)) IN REGIONS east;
--> Error handling command CREATE TABLE r (k INTEGER, PRIMARY KEY(k)) IN REGIONS east: Error: at (1, 43) the cloud takes no regions in DDL
-->   |
--> 1 | CREATE TABLE r (k INTEGER, PRIMARY KEY(k)) IN REGIONS east
-->   |                                            ^^^^^^^^^^^^^^^
--> hint: it adds replicas to a table through its API, and a counter needs none
CREATE ROLE reader;
--> Error handling command CREATE ROLE reader: Error: the cloud has no users, roles or privileges of its own
--> hint: a tenancy's IAM policies say who may use its tables
CREATE FULLTEXT INDEX words ON t(s);
--> Error handling command CREATE FULLTEXT INDEX words ON t(s): Error: the cloud has no full-text indexes

-- A counter needs no regions.
CREATE TABLE hits (k INTEGER, n LONG AS MR_COUNTER, PRIMARY KEY(k)) WITH SCHEMA FROZEN;
--> Statement completed successfully
INSERT INTO hits VALUES (1, DEFAULT);
--> {"NumRowsInserted":1}
--> 1 row returned
--> Cost: 4 read units, 1 write unit
UPDATE hits SET n = n + 2 WHERE k = 1 RETURNING n;
--> {"n":2}
--> 1 row returned
--> Cost: 4 read units, 2 write units

-- Limits are stored with a root table, and count against the tenancy's quotas.
limits hits
--> Limits of hits: none
limits -read 40000 -write 15000 -storage 1
--> Limits of new tables: 40000 read and 15000 write units a second, 1 GB
CREATE TABLE a (k INTEGER, PRIMARY KEY(k));
--> Statement completed successfully
CREATE TABLE a.child (n INTEGER, PRIMARY KEY(n));
--> Statement completed successfully
CREATE TABLE b (k INTEGER, PRIMARY KEY(k));
--> Statement completed successfully
CREATE TABLE c (k INTEGER, PRIMARY KEY(k));
--> Error handling command CREATE TABLE c (k INTEGER, PRIMARY KEY(k)): Error: the cloud allows all tables together 100000 read units, not 120000
--> hint: --no-quotas is for a tenancy whose quotas were raised
limits a.child
--> Limits of a: 40000 read and 15000 write units a second, 1 GB
limits a -read 40001 -write 1 -storage 1
--> Error handling command limits a -read 40001 -write 1 -storage 1: Error: the cloud allows a table 40000 read units, not 40001
--> hint: --no-quotas is for a tenancy whose quotas were raised
limits a -on-demand -storage 7
--> Limits of a: units on demand, 7 GB
limits a -read 5
--> Error handling command limits a -read 5: Error: give -storage, and either -read and -write or -on-demand
--> hint: usage: limits [TABLE] [-read UNITS -write UNITS -storage GB | -on-demand -storage GB]
limits nothing
--> Error handling command limits nothing: Error: at (1, 7) table nothing does not exist
-->   |
--> 1 | limits nothing
-->   |        ^^^^^^^
