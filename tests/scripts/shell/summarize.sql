CREATE TABLE t (a INTEGER, b INTEGER, j JSON, m MAP(LONG), r RECORD(x STRING), PRIMARY KEY(SHARD(a), b));
--> Statement completed successfully
CREATE TABLE c (k STRING, PRIMARY KEY(k)) AS JSON COLLECTION;
--> Statement completed successfully
summarize t
--> {"table":"t","rows":0,"bytes":0,"largest_row":0,"largest_key":null,"shard_keys":0,"heaviest_key":null,"heaviest_rows":0}
--> {"path":"a","types":"","values":0,"missing":0,"json_null":0,"null":0,"distinct":null,"min":null,"max":null}
--> {"path":"b","types":"","values":0,"missing":0,"json_null":0,"null":0,"distinct":null,"min":null,"max":null}
--> {"path":"j","types":"","values":0,"missing":0,"json_null":0,"null":0,"distinct":null,"min":null,"max":null}
--> {"path":"m","types":"","values":0,"missing":0,"json_null":0,"null":0,"distinct":null,"min":null,"max":null}
--> {"path":"m.values()","types":"","values":0,"missing":0,"json_null":0,"null":0,"distinct":null,"min":null,"max":null}
--> {"path":"r","types":"","values":0,"missing":0,"json_null":0,"null":0,"distinct":null,"min":null,"max":null}
--> {"path":"r.x","types":"","values":0,"missing":0,"json_null":0,"null":0,"distinct":null,"min":null,"max":null}
INSERT INTO t VALUES (1, 1, {"n": 1, "a b": [[1], [2.5, "x"]]}, {"p": 1, "q": 2}, {"x": "u"});
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO t VALUES (2, 1, {"n": 1.0}, {}, NULL);
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO t VALUES (2, 2, {"n": null}, NULL, {});
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO t VALUES (3, 1, DEFAULT, NULL, NULL);
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO c VALUES ("x", {"tags": [], "on": true});
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO c VALUES ("y", {});
--> {"NumRowsInserted":1}
--> 1 row returned
summarize t
--> {"table":"t","rows":4,"bytes":101,"largest_row":55,"largest_key":{"a":1,"b":1},"shard_keys":3,"heaviest_key":{"a":2},"heaviest_rows":2}
--> {"path":"a","types":"INTEGER","values":4,"missing":0,"json_null":0,"null":0,"distinct":3,"min":1,"max":3}
--> {"path":"b","types":"INTEGER","values":4,"missing":0,"json_null":0,"null":0,"distinct":2,"min":1,"max":2}
--> {"path":"j","types":"MAP","values":3,"missing":0,"json_null":0,"null":1,"distinct":null,"min":null,"max":null}
--> {"path":"j.\"a b\"","types":"ARRAY","values":1,"missing":3,"json_null":0,"null":0,"distinct":null,"min":null,"max":null}
--> {"path":"j.\"a b\"[]","types":"ARRAY","values":2,"missing":0,"json_null":0,"null":0,"distinct":null,"min":null,"max":null}
--> {"path":"j.\"a b\"[][]","types":"DOUBLE 33.3%, INTEGER 33.3%, STRING 33.3%","values":3,"missing":0,"json_null":0,"null":0,"distinct":3,"min":1,"max":"x"}
--> {"path":"j.n","types":"DOUBLE 50.0%, INTEGER 50.0%","values":2,"missing":1,"json_null":1,"null":0,"distinct":1,"min":1,"max":1}
--> {"path":"m","types":"MAP","values":2,"missing":0,"json_null":0,"null":2,"distinct":null,"min":null,"max":null}
--> {"path":"m.values()","types":"LONG","values":2,"missing":0,"json_null":0,"null":0,"distinct":2,"min":1,"max":2}
--> {"path":"r","types":"RECORD","values":2,"missing":0,"json_null":0,"null":2,"distinct":null,"min":null,"max":null}
--> {"path":"r.x","types":"STRING","values":1,"missing":2,"json_null":0,"null":1,"distinct":1,"min":"u","max":"u"}
summarize c -sample 1
--> Note: This covers only the first 1 row. Add -sample ROWS or -all for more.
--> {"table":"c","rows":1,"bytes":17,"largest_row":17,"largest_key":{"k":"x"},"shard_keys":1,"heaviest_key":null,"heaviest_rows":1}
--> {"path":"k","types":"STRING","values":1,"missing":0,"json_null":0,"null":0,"distinct":1,"min":"x","max":"x"}
--> {"path":"on","types":"BOOLEAN","values":1,"missing":0,"json_null":0,"null":0,"distinct":1,"min":true,"max":true}
--> {"path":"tags","types":"ARRAY","values":1,"missing":0,"json_null":0,"null":0,"distinct":null,"min":null,"max":null}
mode csv -header
--> Query output mode is CSV with a header
summarize
--> "table","rows","bytes","largest_row","largest_key","shard_keys","heaviest_key","heaviest_rows"
--> "c",2,22,17,"{""k"":""x""}",2,,1
--> "t",4,101,55,"{""a"":1,""b"":1}",3,"{""a"":2}",2
--> 2 rows returned
summarize SELECT a + b AS total
  FROM t WHERE a > 1;
--> "rows","bytes","largest_row"
--> 3,6,2
--> "path","types","values","missing","json_null","null","distinct","min","max"
--> "total","INTEGER",3,0,0,0,2,3,4
summarize -query 'SELECT k FROM c' -all
--> "rows","bytes","largest_row"
--> 2,4,2
--> "path","types","values","missing","json_null","null","distinct","min","max"
--> "k","STRING",2,0,0,0,2,"x","y"
summarize SELECT nmae FROM t;
--> Error handling command summarize SELECT nmae FROM t: Error: at (1, 17) table t has no column nmae
-->   |
--> 1 | summarize SELECT nmae FROM t
-->   |                  ^^^^
summarize -query 'DELETE FROM t'
--> Error handling command summarize -query 'DELETE FROM t': Error: the query must be a SELECT
summarize tt
--> Error handling command summarize tt: Error: table tt does not exist
--> hint: did you mean t?
