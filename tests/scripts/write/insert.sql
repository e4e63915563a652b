-- INSERT and UPSERT convert what they can without loss, and refuse the rest.
CREATE TABLE t (k INTEGER, n INTEGER DEFAULT 7, b BOOLEAN, r RECORD(x INTEGER), u STRING AS UUID, PRIMARY KEY(k(1)));
--> Statement completed successfully
INSERT INTO t VALUES (1, DEFAULT, "true", {"X": "5"}, "0A1B2C3D-1111-4222-8333-ABCDEFABCDEF") RETURNING *;
--> {"k":1,"n":7,"b":true,"r":{"x":5},"u":"0a1b2c3d-1111-4222-8333-abcdefabcdef"}
--> 1 row returned
INSERT INTO t (k, n) VALUES (1, 8);
--> {"NumRowsInserted":0}
--> 1 row returned
--> Note: a row with this key exists and was left as it is; UPSERT would replace it
UPSERT INTO t (k, n) VALUES (1, 8) RETURNING *;
--> {"k":1,"n":8,"b":null,"r":null,"u":null}
--> 1 row returned
INSERT INTO t (k, n) VALUES (2, 5000000000);
--> Error handling command INSERT INTO t (k, n) VALUES (2, 5000000000): Error: at (1, 32) column n: the LONG 5000000000 is out of range for INTEGER
-->   |
--> 1 | INSERT INTO t (k, n) VALUES (2, 5000000000)
-->   |                                 ^^^^^^^^^^
INSERT INTO t (k, b) VALUES (2, "maybe");
--> Error handling command INSERT INTO t (k, b) VALUES (2, "maybe"): Error: at (1, 32) column b: cannot convert the STRING "maybe" to BOOLEAN
-->   |
--> 1 | INSERT INTO t (k, b) VALUES (2, "maybe")
-->   |                                 ^^^^^^^
--> hint: write true or false
INSERT INTO t (k, r) VALUES (2, {"x": 1, "y": 2});
--> Error handling command INSERT INTO t (k, r) VALUES (2, {"x": 1, "y": 2}): Error: at (1, 32) column r: the record has no field "y"
-->   |
--> 1 | INSERT INTO t (k, r) VALUES (2, {"x": 1, "y": 2})
-->   |                                 ^^^^^^^^^^^^^^^^
--> hint: did you mean x?
INSERT INTO t (k, u) VALUES (2, "1234");
--> Error handling command INSERT INTO t (k, u) VALUES (2, "1234"): Error: at (1, 32) column u: a UUID must be 32 hexadecimal digits grouped 8-4-4-4-12, not the STRING "1234"
-->   |
--> 1 | INSERT INTO t (k, u) VALUES (2, "1234")
-->   |                                 ^^^^^^
INSERT INTO t (k) VALUES (64);
--> Error handling command INSERT INTO t (k) VALUES (64): Error: 64 does not fit key column k: storage size 1 holds -63 to 63
INSERT INTO t (n) VALUES (1);
--> Error handling command INSERT INTO t (n) VALUES (1): Error: at (1, 12) the key column k needs a value
-->   |
--> 1 | INSERT INTO t (n) VALUES (1)
-->   |             ^
INSERT INTO t VALUES (2, 3);
--> Error handling command INSERT INTO t VALUES (2, 3): Error: at (1, 12) there are 2 values for 5 columns
-->   |
--> 1 | INSERT INTO t VALUES (2, 3)
-->   |             ^
--> hint: t has: k, n, b, r, u
CREATE TABLE docs (id INTEGER, PRIMARY KEY(id)) AS JSON COLLECTION;
--> Statement completed successfully
INSERT INTO docs VALUES (1, {"b": 1, "id": 1}, {"a": [2]});
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO docs (id, note) VALUES (2, "named");
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO docs VALUES (3, {"id": 4});
--> Error handling command INSERT INTO docs VALUES (3, {"id": 4}): Error: at (1, 28) id is given twice, as 3 and as 4
-->   |
--> 1 | INSERT INTO docs VALUES (3, {"id": 4})
-->   |                             ^^^^^^^^^
UPDATE docs $d PUT $d {"c": 3}, REMOVE $d.b WHERE id = 1;
--> {"NumRowsUpdated":1}
--> 1 row returned
UPDATE docs $d PUT $d {"ID": 3} WHERE id = 1;
--> Error handling command UPDATE docs $d PUT $d {"ID": 3} WHERE id = 1: Error: at (1, 19) ID is part of the primary key, which cannot change
-->   |
--> 1 | UPDATE docs $d PUT $d {"ID": 3} WHERE id = 1
-->   |                    ^^
SELECT * FROM docs;
--> {"id":1,"a":[2],"c":3}
--> {"id":2,"note":"named"}
--> 2 rows returned
