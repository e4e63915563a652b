CREATE TABLE t (k INTEGER, a STRING, seen TIMESTAMP(0), info JSON, PRIMARY KEY(k));
--> Statement completed successfully
INSERT INTO t VALUES (1, "東京都", "2024-01-02", {"tags": ["a", "b"]});
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO t VALUES (20, NULL, NULL, null);
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO t VALUES (300, "NULL", NULL, "null");
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO t VALUES (4000, "say \"hi\",\n\tthen \u001b[2J", NULL,
  {"address": {"city": "Nara", "street": "Sanjo-dori 12"}, "floors": [1, 2]});
--> {"NumRowsInserted":1}
--> 1 row returned

-- Null and the text "NULL" differ in every mode, and no control character is printed.
SELECT * FROM t;
--> {"k":1,"a":"東京都","seen":"2024-01-02T00:00:00Z","info":{"tags":["a","b"]}}
--> {"k":20,"a":null,"seen":null,"info":null}
--> {"k":300,"a":"NULL","seen":null,"info":"null"}
--> {"k":4000,"a":"say \"hi\",\n\tthen \u001B[2J","seen":null,"info":{"address":{"city":"Nara","street":"Sanjo-dori 12"},"floors":[1,2]}}
--> 4 rows returned
mode json -pretty
--> Query output mode is pretty JSON
SELECT * FROM t WHERE k = 1;
--> {
-->   "k" : 1,
-->   "a" : "東京都",
-->   "seen" : "2024-01-02T00:00:00Z",
-->   "info" : {
-->     "tags" : ["a", "b"]
-->   }
--> }
--> 1 row returned
mode column
--> Query output mode is COLUMN
SELECT * FROM t;
--> ┌──────┬──────────────────┬──────────────────────┬────────────────────────────────┐
--> │ k    ┆ a                ┆ seen                 ┆ info                           │
--> ╞══════╪══════════════════╪══════════════════════╪════════════════════════════════╡
--> │    1 ┆ 東京都           ┆ 2024-01-02T00:00:00Z ┆ {"tags":["a","b"]}             │
--> │   20 ┆ NULL             ┆ NULL                 ┆ null                           │
--> │  300 ┆ "NULL"           ┆ NULL                 ┆ "null"                         │
--> │ 4000 ┆ say "hi",        ┆ NULL                 ┆ {                              │
--> │      ┆ \tthen \u001B[2J ┆                      ┆   "address" : {                │
--> │      ┆                  ┆                      ┆     "city" : "Nara",           │
--> │      ┆                  ┆                      ┆     "street" : "Sanjo-dori 12" │
--> │      ┆                  ┆                      ┆   },                           │
--> │      ┆                  ┆                      ┆   "floors" : [1, 2]            │
--> │      ┆                  ┆                      ┆ }                              │
--> └──────┴──────────────────┴──────────────────────┴────────────────────────────────┘
--> 4 rows returned
SELECT * FROM t WHERE k = 0;
--> 0 row returned
mode line
--> Query output mode is LINE
SELECT * FROM t WHERE k <= 20;
--> > Row 0
--> ┌──────┬──────────────────────┐
--> │ k    ┆ 1                    │
--> │ a    ┆ 東京都               │
--> │ seen ┆ 2024-01-02T00:00:00Z │
--> │ info ┆ {"tags":["a","b"]}   │
--> └──────┴──────────────────────┘
--> > Row 1
--> ┌──────┬──────┐
--> │ k    ┆ 20   │
--> │ a    ┆ NULL │
--> │ seen ┆ NULL │
--> │ info ┆ null │
--> └──────┴──────┘
--> 2 rows returned
mode csv
--> Query output mode is CSV
SELECT * FROM t WHERE k <= 300;
--> 1,"東京都",2024-01-02T00:00:00Z,"{""tags"":[""a"",""b""]}"
--> 20,,,null
--> 300,"NULL",,"null"
--> 3 rows returned
SELECT substring(a, 0, 9) FROM t WHERE k = 4000;
--> "say ""hi"","
--> 1 row returned

-- A spreadsheet must not run text from a file.
output rows.csv
--> Query output file is rows.csv
SELECT "=1+1", -1 FROM t WHERE k = 1;
--> 1 row returned
output stdout
--> Query output is stdout
--! show rows.csv
--> "'=1+1",-1

-- The rows of a JSON collection have different fields.
CREATE TABLE docs (k INTEGER, PRIMARY KEY(k)) AS JSON COLLECTION;
--> Statement completed successfully
put -table docs -json {"k": 1, "a": "x"}
--> Put successful, row inserted.
put -table docs -json {"k": 2, "b": true}
--> Put successful, row inserted.
SELECT * FROM docs;
--> 1,"{""a"":""x""}"
--> 2,"{""b"":true}"
--> 2 rows returned
mode column
--> Query output mode is COLUMN
SELECT * FROM docs;
--> ┌───┬───┬──────┐
--> │ k ┆ a ┆ b    │
--> ╞═══╪═══╪══════╡
--> │ 1 ┆ x ┆      │
--> │ 2 ┆   ┆ true │
--> └───┴───┴──────┘
--> 2 rows returned

mode xml
--> Error handling command mode xml: Error: at (1, 5) Invalid argument: xml
-->   |
--> 1 | mode xml
-->   |      ^^^
--> hint: usage: mode [json [-pretty] | column | line | csv [-header] | markdown]
mode csv -pretty
--> Error handling command mode csv -pretty: Error: at (1, 9) Invalid argument: -pretty
-->   |
--> 1 | mode csv -pretty
-->   |          ^^^^^^^
--> hint: usage: mode [json [-pretty] | column | line | csv [-header] | markdown]
mode
--> Query output mode is COLUMN

-- With a header, and in Markdown, users' text stays text.
CREATE TABLE marked (k INTEGER, user_note STRING, PRIMARY KEY(k));
--> Statement completed successfully
INSERT INTO marked VALUES (1, "=1+1");
--> ┌─────────────────┐
--> │ NumRowsInserted │
--> ╞═════════════════╡
--> │               1 │
--> └─────────────────┘
--> 1 row returned
INSERT INTO marked VALUES (20, "a|b\n<i>*c*</i> [d](e) \\ _f_ &amp; `g`");
--> ┌─────────────────┐
--> │ NumRowsInserted │
--> ╞═════════════════╡
--> │               1 │
--> └─────────────────┘
--> 1 row returned
INSERT INTO marked VALUES (300, NULL);
--> ┌─────────────────┐
--> │ NumRowsInserted │
--> ╞═════════════════╡
--> │               1 │
--> └─────────────────┘
--> 1 row returned
mode csv -header
--> Query output mode is CSV with a header
SELECT * FROM marked;
--> "k","user_note"
--> 1,"'=1+1"
--> 20,"a|b
--> <i>*c*</i> [d](e) \ _f_ &amp; `g`"
--> 300,
--> 3 rows returned
SELECT k FROM marked WHERE k = 0;
--> "k"
--> 0 row returned
mode markdown
--> Query output mode is MARKDOWN
SELECT * FROM marked;
--> |   k | user_note |
--> | --: | --------- |
--> |   1 | =1+1      |
--> |  20 | a\|b<br>&lt;i&gt;\*c\*&lt;/i&gt; \[d\](e) \\ \_f\_ &amp;amp; \`g\` |
--> | 300 | NULL      |
--> 3 rows returned
CREATE TABLE loose (k INTEGER, PRIMARY KEY(k)) AS JSON COLLECTION;
--> Statement completed successfully
INSERT INTO loose VALUES (1, {"a|b": [1, 2]});
--> | NumRowsInserted |
--> | --------------: |
--> |               1 |
--> 1 row returned
INSERT INTO loose VALUES (2, {});
--> | NumRowsInserted |
--> | --------------: |
--> |               1 |
--> 1 row returned
SELECT * FROM loose;
--> |   k | a\|b    |
--> | --: | ------- |
--> |   1 | \[1,2\] |
--> |   2 |         |
--> 2 rows returned
mode csv -header
--> Query output mode is CSV with a header
SELECT * FROM loose;
--> "k","(other fields)"
--> 1,"{""a|b"":[1,2]}"
--> 2,
--> 2 rows returned
