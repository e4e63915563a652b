-- Every kind of default reaches a row with the column's type.
CREATE TABLE d (k INTEGER, i INTEGER NOT NULL DEFAULT -8, f FLOAT DEFAULT 6, n NUMBER DEFAULT 0.250,
  e ENUM(off, on) DEFAULT on, b BINARY(1) DEFAULT "/w==", t TIMESTAMP(1) DEFAULT 1250, PRIMARY KEY(k));
--> Statement completed successfully
INSERT INTO d (k) VALUES (1) RETURNING *;
--> {"k":1,"i":-8,"f":6.0,"n":0.25,"e":"on","b":"/w==","t":"1970-01-01T00:00:01.3Z"}
--> 1 row returned

-- Columns and their types.
CREATE TABLE x (k LONG, K STRING, PRIMARY KEY(k));
--> Error handling command CREATE TABLE x (k LONG, K STRING, PRIMARY KEY(k)): Error: at (1, 24) the table already has a column K
-->   |
--> 1 | CREATE TABLE x (k LONG, K STRING, PRIMARY KEY(k))
-->   |                         ^
CREATE TABLE x (k LONG, v MAP(ANYATOMIC), PRIMARY KEY(k));
--> Error handling command CREATE TABLE x (k LONG, v MAP(ANYATOMIC), PRIMARY KEY(k)): Error: at (1, 30) a table cannot have a field of type ANYATOMIC
-->   |
--> 1 | CREATE TABLE x (k LONG, v MAP(ANYATOMIC), PRIMARY KEY(k))
-->   |                               ^^^^^^^^^
--> hint: JSON holds values of mixed types
CREATE TABLE x (k LONG, v TIMESTAMP, PRIMARY KEY(k));
--> Error handling command CREATE TABLE x (k LONG, v TIMESTAMP, PRIMARY KEY(k)): Error: at (1, 26) a TIMESTAMP in a table needs a precision from 0 to 9
-->   |
--> 1 | CREATE TABLE x (k LONG, v TIMESTAMP, PRIMARY KEY(k))
-->   |                           ^^^^^^^^^
--> hint: TIMESTAMP(3) keeps milliseconds
CREATE TABLE x (k LONG, v ENUM(a, b, a), PRIMARY KEY(k));
--> Error handling command CREATE TABLE x (k LONG, v ENUM(a, b, a), PRIMARY KEY(k)): Error: at (1, 37) the ENUM already has the symbol a
-->   |
--> 1 | CREATE TABLE x (k LONG, v ENUM(a, b, a), PRIMARY KEY(k))
-->   |                                      ^
CREATE TABLE x (k LONG NOT NULL, PRIMARY KEY(k));
--> Error handling command CREATE TABLE x (k LONG NOT NULL, PRIMARY KEY(k)): Error: at (1, 23) k is NOT NULL, so it needs a DEFAULT
-->   |
--> 1 | CREATE TABLE x (k LONG NOT NULL, PRIMARY KEY(k))
-->   |                        ^^^^^^^^
--> hint: add a DEFAULT, or leave NOT NULL out: a key column is never NULL anyway
CREATE TABLE x (k LONG, v JSON DEFAULT 1, PRIMARY KEY(k));
--> Error handling command CREATE TABLE x (k LONG, v JSON DEFAULT 1, PRIMARY KEY(k)): Error: at (1, 39) v is of type JSON, which takes no DEFAULT or NOT NULL
-->   |
--> 1 | CREATE TABLE x (k LONG, v JSON DEFAULT 1, PRIMARY KEY(k))
-->   |                                        ^
CREATE TABLE x (k LONG, v FLOAT DEFAULT 1e39, PRIMARY KEY(k));
--> Error handling command CREATE TABLE x (k LONG, v FLOAT DEFAULT 1e39, PRIMARY KEY(k)): Error: at (1, 40) invalid DEFAULT for v: a value of type FLOAT is written as a number of magnitude up to 3.4028235E38
-->   |
--> 1 | CREATE TABLE x (k LONG, v FLOAT DEFAULT 1e39, PRIMARY KEY(k))
-->   |                                         ^^^^

-- Keys.
CREATE TABLE x (k LONG);
--> Error handling command CREATE TABLE x (k LONG): Error: at (1, 16) a table needs a PRIMARY KEY
-->   |
--> 1 | CREATE TABLE x (k LONG)
-->   |                 ^^^^^^
--> hint: add PRIMARY KEY(column, ...) to the list of columns
CREATE TABLE x (code LONG, PRIMARY KEY(cdoe));
--> Error handling command CREATE TABLE x (code LONG, PRIMARY KEY(cdoe)): Error: at (1, 39) the key names cdoe, which is not a column
-->   |
--> 1 | CREATE TABLE x (code LONG, PRIMARY KEY(cdoe))
-->   |                                        ^^^^
--> hint: did you mean code?
CREATE TABLE x (k JSON, PRIMARY KEY(k));
--> Error handling command CREATE TABLE x (k JSON, PRIMARY KEY(k)): Error: at (1, 36) k cannot be a key column: it is JSON, and not a number, STRING, BOOLEAN, ENUM or TIMESTAMP
-->   |
--> 1 | CREATE TABLE x (k JSON, PRIMARY KEY(k))
-->   |                                     ^
CREATE TABLE x (k LONG DEFAULT 1, PRIMARY KEY(k));
--> Error handling command CREATE TABLE x (k LONG DEFAULT 1, PRIMARY KEY(k)): Error: at (1, 46) k cannot be a key column: it has a DEFAULT
-->   |
--> 1 | CREATE TABLE x (k LONG DEFAULT 1, PRIMARY KEY(k))
-->   |                                               ^
CREATE TABLE x (k LONG, PRIMARY KEY(k(2)));
--> Error handling command CREATE TABLE x (k LONG, PRIMARY KEY(k(2))): Error: at (1, 38) only an INTEGER has a storage size, and k is LONG
-->   |
--> 1 | CREATE TABLE x (k LONG, PRIMARY KEY(k(2)))
-->   |                                       ^
CREATE TABLE x (k ENUM(a), PRIMARY KEY(k)) AS JSON COLLECTION;
--> Error handling command CREATE TABLE x (k ENUM(a), PRIMARY KEY(k)) AS JSON COLLECTION: Error: at (1, 39) k cannot be a key column: it is ENUM(a), and the key of a JSON collection holds JSON values
-->   |
--> 1 | CREATE TABLE x (k ENUM(a), PRIMARY KEY(k)) AS JSON COLLECTION
-->   |                                        ^

-- Forms of the specification that 25.3 refuses get a note.
CREATE TABLE "small" (k INTEGER, PRIMARY KEY(k(1)) USING TTL 2 HOURS);
--> Statement completed successfully
--> Note: Oracle NoSQL 25.3 refuses a table name in quotes.
--> Note: Oracle NoSQL 25.3 takes USING TTL only after the closing parenthesis.
INSERT INTO small VALUES (-64);
--> Error handling command INSERT INTO small VALUES (-64): Error: -64 does not fit key column k: storage size 1 holds -63 to 63

-- IF NOT EXISTS says what differs.
CREATE TABLE IF NOT EXISTS small (k INTEGER, PRIMARY KEY(k));
--> Statement did not require execution
--> Note: Table small stays as it is, but differs in its storage sizes, TTL.
CREATE TABLE IF NOT EXISTS small (k LONG, PRIMARY KEY(k));
--> Error handling command CREATE TABLE IF NOT EXISTS small (k LONG, PRIMARY KEY(k)): Error: at (1, 27) table small exists with a different definition: its column k is INTEGER, not LONG
-->   |
--> 1 | CREATE TABLE IF NOT EXISTS small (k LONG, PRIMARY KEY(k))
-->   |                            ^^^^^

-- A child inherits the key with its sizes, and holds its parent in place.
CREATE TABLE small.part (n STRING, PRIMARY KEY(SHARD(n)));
--> Error handling command CREATE TABLE small.part (n STRING, PRIMARY KEY(SHARD(n))): Error: at (1, 53) a child table has the shard key of its root, small
-->   |
--> 1 | CREATE TABLE small.part (n STRING, PRIMARY KEY(SHARD(n)))
-->   |                                                      ^
--> hint: leave SHARD out
CREATE TABLE small.part (k INTEGER, n STRING, PRIMARY KEY(n));
--> Error handling command CREATE TABLE small.part (k INTEGER, n STRING, PRIMARY KEY(n)): Error: at (1, 25) the table already has a column k
-->   |
--> 1 | CREATE TABLE small.part (k INTEGER, n STRING, PRIMARY KEY(n))
-->   |                          ^
--> hint: a child inherits its parent's key columns without listing them
CREATE TABLE small.part (v LONG, n STRING, PRIMARY KEY(n));
--> Statement completed successfully
show ddl small.part
--> CREATE TABLE IF NOT EXISTS small.part (v LONG, n STRING, PRIMARY KEY(n))
INSERT INTO small.part VALUES (64, 0, "a");
--> Error handling command INSERT INTO small.part VALUES (64, 0, "a"): Error: 64 does not fit key column k: storage size 1 holds -63 to 63
DROP TABLE small;
--> Error handling command DROP TABLE small: Error: at (1, 11) table small still has child tables
-->   |
--> 1 | DROP TABLE small
-->   |            ^^^^^
--> hint: drop them first, starting with small.part
DROP TABLE part;
--> Error handling command DROP TABLE part: Error: at (1, 11) table part does not exist
-->   |
--> 1 | DROP TABLE part
-->   |            ^^^^
--> hint: did you mean small.part?
CREATE TABLE "left" (k INTEGER, PRIMARY KEY(k));
--> Error handling command CREATE TABLE "left" (k INTEGER, PRIMARY KEY(k)): Error: at (1, 13) left is a reserved word and cannot be a name
-->   |
--> 1 | CREATE TABLE "left" (k INTEGER, PRIMARY KEY(k))
-->   |              ^^^^^^
