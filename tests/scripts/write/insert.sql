-- INSERT and UPSERT convert what they can without loss, and refuse the rest.
CREATE TABLE t (k INTEGER, n INTEGER DEFAULT 7, b BOOLEAN, r RECORD(x INTEGER), u STRING AS UUID, PRIMARY KEY(k(1)));
INSERT INTO t VALUES (1, DEFAULT, "true", {"X": "5"}, "0A1B2C3D-1111-4222-8333-ABCDEFABCDEF") RETURNING *;
INSERT INTO t (k, n) VALUES (1, 8);
UPSERT INTO t (k, n) VALUES (1, 8) RETURNING *;
INSERT INTO t (k, n) VALUES (2, 5000000000);
INSERT INTO t (k, b) VALUES (2, "maybe");
INSERT INTO t (k, r) VALUES (2, {"x": 1, "y": 2});
INSERT INTO t (k, u) VALUES (2, "1234");
INSERT INTO t (k) VALUES (64);
INSERT INTO t (n) VALUES (1);
INSERT INTO t VALUES (2, 3);
CREATE TABLE docs (id INTEGER, PRIMARY KEY(id)) AS JSON COLLECTION;
INSERT INTO docs VALUES (1, {"b": 1, "id": 1}, {"a": [2]});
INSERT INTO docs (id, note) VALUES (2, "named");
INSERT INTO docs VALUES (3, {"id": 4});
UPDATE docs $d PUT $d {"c": 3}, REMOVE $d.b WHERE id = 1;
UPDATE docs $d PUT $d {"ID": 3} WHERE id = 1;
SELECT * FROM docs;
