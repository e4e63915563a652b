CREATE TABLE t (k INTEGER, a STRING, seen TIMESTAMP(0), info JSON, PRIMARY KEY(k));
INSERT INTO t VALUES (1, "東京都", "2024-01-02", {"tags": ["a", "b"]});
INSERT INTO t VALUES (20, NULL, NULL, null);
INSERT INTO t VALUES (300, "NULL", NULL, "null");
INSERT INTO t VALUES (4000, "say \"hi\",\n\tthen \u001b[2J", NULL,
  {"address": {"city": "Nara", "street": "Sanjo-dori 12"}, "floors": [1, 2]});

-- Null and the text "NULL" differ in every mode, and no control character is printed.
SELECT * FROM t;
mode json -pretty
SELECT * FROM t WHERE k = 1;
mode column
SELECT * FROM t;
SELECT * FROM t WHERE k = 0;
mode line
SELECT * FROM t WHERE k <= 20;
mode csv
SELECT * FROM t WHERE k <= 300;
SELECT substring(a, 0, 9) FROM t WHERE k = 4000;

-- The rows of a JSON collection have different fields.
CREATE TABLE docs (k INTEGER, PRIMARY KEY(k)) AS JSON COLLECTION;
put -table docs -json {"k": 1, "a": "x"}
put -table docs -json {"k": 2, "b": true}
SELECT * FROM docs;
mode column
SELECT * FROM docs;

mode xml
mode csv -pretty
mode
