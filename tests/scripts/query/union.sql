// UNION ALL matches columns by name, and gives NULL where a query lacks one.
CREATE TABLE staff (id INTEGER, name STRING, pay FLOAT, info JSON, PRIMARY KEY(id));
--> Statement completed successfully
CREATE TABLE guests (id LONG, Name STRING, pay DOUBLE, host INTEGER, PRIMARY KEY(id));
--> Statement completed successfully
CREATE TABLE docs (id STRING, PRIMARY KEY(id)) AS JSON COLLECTION;
--> Statement completed successfully
INSERT INTO staff VALUES (1, "Ana", 0.1, {"city": "Oslo"});
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO staff VALUES (2, "Bo", 2, {"city": "Lyon"});
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO guests VALUES (1, "Bo", 2, 1);
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO guests VALUES (3, "Cy", NULL, 2);
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO docs VALUES ("a", {"name": 7});
--> {"NumRowsInserted":1}
--> 1 row returned
SELECT * FROM staff UNION ALL SELECT * FROM guests;
--> {"id":1,"name":"Ana","pay":0.10000000149011612,"info":{"city":"Oslo"},"host":null}
--> {"id":2,"name":"Bo","pay":2.0,"info":{"city":"Lyon"},"host":null}
--> {"id":1,"name":"Bo","pay":2.0,"info":null,"host":1}
--> {"id":3,"name":"Cy","pay":null,"info":null,"host":2}
--> 4 rows returned
--> Note: UNION ALL needs Oracle NoSQL 26.1 or later; 25.3 lacks it
SELECT id, name FROM staff WHERE id = 1 UNION ALL SELECT name, id FROM docs;
--> {"id":1,"name":"Ana"}
--> {"id":"a","name":7}
--> 2 rows returned
--> Note: UNION ALL needs Oracle NoSQL 26.1 or later; 25.3 lacks it
// Each query has its own aliases, variables, groups and order.
DECLARE $unused INTEGER; SELECT count(*) AS n FROM staff t UNION ALL SELECT $x AS n FROM guests t, [t.host][] $x
  UNION ALL SELECT DISTINCT 5 AS n FROM guests;
--> {"n":2}
--> {"n":1}
--> {"n":2}
--> {"n":5}
--> 4 rows returned
--> Note: UNION ALL needs Oracle NoSQL 26.1 or later; 25.3 lacks it
SELECT name FROM staff ORDER BY id DESC LIMIT 1 UNION ALL SELECT name FROM guests ORDER BY id LIMIT 1;
--> {"name":"Bo"}
--> {"name":"Bo"}
--> 2 rows returned
--> Note: UNION ALL needs Oracle NoSQL 26.1 or later; 25.3 lacks it
SELECT name FROM staff UNION ALL SELECT name FROM guests ORDER BY name DESC LIMIT 1;
--> {"name":"Ana"}
--> {"name":"Bo"}
--> {"name":"Cy"}
--> 3 rows returned
--> Note: UNION ALL needs Oracle NoSQL 26.1 or later; 25.3 lacks it
--> Note: ORDER BY, LIMIT and OFFSET apply to the last query alone; for all rows, write SELECT * FROM (... UNION ALL ...) $u ORDER BY $u.column
// The same text with other constants gives their answer.
SELECT name FROM staff WHERE id = 1 UNION ALL SELECT name FROM guests WHERE id = 1;
--> {"name":"Ana"}
--> {"name":"Bo"}
--> 2 rows returned
--> Note: UNION ALL needs Oracle NoSQL 26.1 or later; 25.3 lacks it
SELECT name FROM staff WHERE id = 2 UNION ALL SELECT name FROM guests WHERE id = 3;
--> {"name":"Bo"}
--> {"name":"Cy"}
--> 2 rows returned
--> Note: UNION ALL needs Oracle NoSQL 26.1 or later; 25.3 lacks it
// In FROM, a union can be filtered, grouped and sorted.
SELECT $u.name, count(*) AS n, sum($u.pay) AS pay FROM (SELECT * FROM staff UNION ALL SELECT * FROM guests) $u
  WHERE $u.id IN (1, 2) GROUP BY $u.name ORDER BY count(*) DESC;
--> {"name":"Bo","n":2,"pay":4.0}
--> {"name":"Ana","n":1,"pay":0.10000000149011612}
--> 2 rows returned
--> Note: UNION ALL needs Oracle NoSQL 26.1 or later; 25.3 lacks it
SELECT DISTINCT * FROM (SELECT name FROM staff UNION ALL SELECT name FROM guests) AS $u ORDER BY $u.name DESC;
--> {"name":"Cy"}
--> {"name":"Bo"}
--> {"name":"Ana"}
--> 3 rows returned
--> Note: UNION ALL needs Oracle NoSQL 26.1 or later; 25.3 lacks it
--> Note: Oracle NoSQL 25.3 fails on SELECT DISTINCT *; leave DISTINCT out, or list the columns
SELECT $u, $u.info.city FROM (SELECT info FROM staff UNION ALL SELECT host FROM guests) $u LIMIT 2 OFFSET 1;
--> {"u":{"info":{"city":"Lyon"},"host":null},"city":"Lyon"}
--> {"u":{"info":null,"host":1},"city":null}
--> 2 rows returned
--> Note: UNION ALL needs Oracle NoSQL 26.1 or later; 25.3 lacks it
SELECT count(*) AS n FROM (SELECT id FROM staff WHERE id > 9 UNION ALL SELECT id FROM guests WHERE id > 9) $u;
--> {"n":0}
--> 1 row returned
--> Note: UNION ALL needs Oracle NoSQL 26.1 or later; 25.3 lacks it
// A query that is not needed does not run, and an error in one that is ends the statement.
SELECT * FROM (SELECT id FROM staff UNION ALL SELECT 1 / (id - id) AS id FROM guests) $u LIMIT 2;
--> {"id":1}
--> {"id":2}
--> 2 rows returned
--> Note: UNION ALL needs Oracle NoSQL 26.1 or later; 25.3 lacks it
SELECT count(*) FROM (SELECT id FROM staff UNION ALL SELECT 1 / (id - id) AS id FROM guests) $u;
--> Note: UNION ALL needs Oracle NoSQL 26.1 or later; 25.3 lacks it
--> Error handling command SELECT count(*) FROM (SELECT id FROM staff UNION ALL SELECT 1 / (id - id) AS id FROM guests) $u: Error: at (1, 60) division by zero
-->   |
--> 1 | SELECT count(*) FROM (SELECT id FROM staff UNION ALL SELECT 1 / (id - id) AS id FROM guests) $u
-->   |                                                             ^^^^^^^^^^^^^
explain SELECT * FROM (SELECT name FROM staff WHERE id = 1 UNION ALL SELECT name FROM guests WHERE id = 2) $u
  WHERE $u.name > "A" ORDER BY $u.name;
--> query 1: read staff by primary key: id = 1
--> query 1: keep if id = 1
--> query 2: read guests by primary key: id = 2
--> query 2: keep if id = 2
--> combine the rows of 2 queries
--> keep if $u.name > "A"
--> sort by $u.name
--> on a cluster: one shard key for each query
// What is refused.
SELECT id FROM staff UNION SELECT id FROM guests;
--> Error handling command SELECT id FROM staff UNION SELECT id FROM guests: Error: at (1, 27) mismatched input 'SELECT' expecting ALL, at line 1:27
--> rule stack: [parse, statement]
-->   |
--> 1 | SELECT id FROM staff UNION SELECT id FROM guests
-->   |                            ^^^^^^
--> hint: write UNION ALL; to drop repeats, SELECT DISTINCT from it
SELECT id FROM staff UNION ALL SELECT * FROM docs;
--> Error handling command SELECT id FROM staff UNION ALL SELECT * FROM docs: Error: at (1, 38) UNION ALL needs to know the columns of each query
-->   |
--> 1 | SELECT id FROM staff UNION ALL SELECT * FROM docs
-->   |                                       ^
--> hint: list the document's fields in place of *
SELECT * FROM (SELECT id FROM staff) $u;
--> Error handling command SELECT * FROM (SELECT id FROM staff) $u: Error: at (1, 14) a query in FROM must be a UNION ALL
-->   |
--> 1 | SELECT * FROM (SELECT id FROM staff) $u
-->   |               ^^^^^^^^^^^^^^^^^^^^^^^^^
--> hint: there are no other subqueries: run the inner query first
SELECT * FROM (SELECT id FROM staff UNION ALL SELECT id FROM guests) u;
--> Error handling command SELECT * FROM (SELECT id FROM staff UNION ALL SELECT id FROM guests) u: Error: at (1, 14) a UNION ALL in FROM needs a variable for its rows
-->   |
--> 1 | SELECT * FROM (SELECT id FROM staff UNION ALL SELECT id FROM guests) u
-->   |               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
--> hint: write SELECT $u.name FROM (... UNION ALL ...) $u
SELECT id FROM (SELECT id FROM staff UNION ALL SELECT id FROM guests) $u;
--> Error handling command SELECT id FROM (SELECT id FROM staff UNION ALL SELECT id FROM guests) $u: Error: at (1, 7) a column of a UNION ALL is reached through $u
-->   |
--> 1 | SELECT id FROM (SELECT id FROM staff UNION ALL SELECT id FROM guests) $u
-->   |        ^^
--> hint: write $u.id
SELECT $u.idd FROM (SELECT id FROM staff UNION ALL SELECT id FROM guests) $u;
--> Error handling command SELECT $u.idd FROM (SELECT id FROM staff UNION ALL SELECT id FROM guests) $u: Error: at (1, 10) the record has no field idd
-->   |
--> 1 | SELECT $u.idd FROM (SELECT id FROM staff UNION ALL SELECT id FROM guests) $u
-->   |           ^^^
--> hint: did you mean id?
SELECT $u.id, count(*) FROM (SELECT id FROM staff UNION ALL SELECT id FROM guests) $u;
--> Error handling command SELECT $u.id, count(*) FROM (SELECT id FROM staff UNION ALL SELECT id FROM guests) $u: Error: at (1, 7) this is neither grouped by nor inside an aggregate
-->   |
--> 1 | SELECT $u.id, count(*) FROM (SELECT id FROM staff UNION ALL SELECT id FROM guests) $u
-->   |        ^^^^^
--> hint: add it to GROUP BY as it is written here, or aggregate it
SELECT id FROM staff UNION ALL SELECT * FROM (SELECT id FROM staff UNION ALL SELECT id FROM guests) $u;
--> Error handling command SELECT id FROM staff UNION ALL SELECT * FROM (SELECT id FROM staff UNION ALL SELECT id FROM guests) $u: Error: at (1, 45) a UNION ALL cannot be inside another
-->   |
--> 1 | SELECT id FROM staff UNION ALL SELECT * FROM (SELECT id FROM staff UNION ALL SELECT id FROM guests) $u
-->   |                                              ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
--> hint: list all the queries in one
// UNION is still a name.
SELECT union.id FROM staff union WHERE id = 1;
--> {"id":1}
--> 1 row returned
