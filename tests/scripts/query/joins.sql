-- Joins within a hierarchy.
CREATE TABLE p (a INTEGER, name STRING, PRIMARY KEY(a));
--> Statement completed successfully
CREATE TABLE p.c (b INTEGER, v INTEGER, PRIMARY KEY(b));
--> Statement completed successfully
CREATE TABLE p.c.g (c INTEGER, PRIMARY KEY(c));
--> Statement completed successfully
CREATE TABLE p.d (d INTEGER, PRIMARY KEY(d));
--> Statement completed successfully
CREATE TABLE other (a INTEGER, PRIMARY KEY(a));
--> Statement completed successfully
INSERT INTO p VALUES (1, "one"); INSERT INTO p VALUES (2, "childless");
--> {"NumRowsInserted":1}
--> 1 row returned
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO p.c VALUES (1, 1, 10); INSERT INTO p.c VALUES (1, 2, 20); INSERT INTO p.c VALUES (3, 1, 30);
--> {"NumRowsInserted":1}
--> 1 row returned
--> {"NumRowsInserted":1}
--> 1 row returned
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO p.c.g VALUES (1, 2, 7); INSERT INTO p.d VALUES (1, 9);
--> {"NumRowsInserted":1}
--> 1 row returned
--> {"NumRowsInserted":1}
--> 1 row returned
SELECT p.a, c.b, g.c, d.d FROM NESTED TABLES (p p DESCENDANTS (p.c c, p.c.g g, p.d d));
--> {"a":1,"b":1,"c":null,"d":null}
--> {"a":1,"b":2,"c":7,"d":null}
--> {"a":1,"b":null,"c":null,"d":9}
--> {"a":2,"b":null,"c":null,"d":null}
--> 4 rows returned
SELECT * FROM NESTED TABLES (p.c c ANCESTORS (p p));
--> {"p":{"a":1,"name":"one"},"c":{"a":1,"b":1,"v":10}}
--> {"p":{"a":1,"name":"one"},"c":{"a":1,"b":2,"v":20}}
--> {"p":null,"c":{"a":3,"b":1,"v":30}}
--> 3 rows returned
SELECT p.a, c.b FROM p p LEFT OUTER JOIN p.c c ON p.a = c.a AND c.v > 10;
--> {"a":1,"b":2}
--> {"a":2,"b":null}
--> 2 rows returned
SELECT c.b, d.d, name FROM p.c c, p.d d, p WHERE c.a = d.a AND p.a = d.a;
--> {"b":1,"d":9,"name":"one"}
--> {"b":2,"d":9,"name":"one"}
--> 2 rows returned
explain SELECT name, v FROM p, p.c c WHERE p.a = c.a AND c.a = 1 AND c.b > 1;
--> read p.c by primary key: a = 1, b > 1
--> keep if c.a = 1 AND c.b > 1
--> join p to p.c on a
--> on a cluster: one shard key
SELECT x.b AS low, y.b AS high FROM p.c x, p.c y WHERE x.a = y.a AND y.b > x.b;
--> {"low":1,"high":2}
--> 1 row returned
SELECT * FROM p, p.c c WHERE name = "one";
--> Error handling command SELECT * FROM p, p.c c WHERE name = "one": Error: at (1, 14) joined tables must be equated on their whole shard key
-->   |
--> 1 | SELECT * FROM p, p.c c WHERE name = "one"
-->   |               ^^^^^^^^
--> hint: add p.a = c.a to WHERE
SELECT * FROM p, other o WHERE p.a = o.a;
--> Error handling command SELECT * FROM p, other o WHERE p.a = o.a: Error: at (1, 14) only tables of one hierarchy can be joined
-->   |
--> 1 | SELECT * FROM p, other o WHERE p.a = o.a
-->   |               ^^^^^^^^^^
SELECT * FROM p.c c LEFT OUTER JOIN p.c.g g ON c.a = g.a;
--> Error handling command SELECT * FROM p.c c LEFT OUTER JOIN p.c.g g ON c.a = g.a: Error: at (1, 47) ON must equate all the key columns that the tables share
-->   |
--> 1 | SELECT * FROM p.c c LEFT OUTER JOIN p.c.g g ON c.a = g.a
-->   |                                                ^^^^^^^^^
--> hint: add c.b = g.b, joined to the rest by AND
SELECT * FROM NESTED TABLES (p.c c DESCENDANTS (p.d d));
--> Error handling command SELECT * FROM NESTED TABLES (p.c c DESCENDANTS (p.d d)): Error: at (1, 48) table p.d is not a descendant of p.c
-->   |
--> 1 | SELECT * FROM NESTED TABLES (p.c c DESCENDANTS (p.d d))
-->   |                                                 ^^^
SELECT a FROM NESTED TABLES (p p DESCENDANTS (p.c c));
--> Error handling command SELECT a FROM NESTED TABLES (p p DESCENDANTS (p.c c)): Error: at (1, 7) more than one table has a column a
-->   |
--> 1 | SELECT a FROM NESTED TABLES (p p DESCENDANTS (p.c c))
-->   |        ^
--> hint: say which, as in p.a
explain SELECT name, v FROM p, p.c c WHERE p.a = c.a AND v > 10;
--> read all of p.c
--> keep if v > 10
--> join p to p.c on a
--> on a cluster: all shards
UPDATE p.c SET v = p_c.v WHERE a = 1;
--> Error handling command UPDATE p.c SET v = p_c.v WHERE a = 1: Error: at (1, 19) no table here has the alias p_c
-->   |
--> 1 | UPDATE p.c SET v = p_c.v WHERE a = 1
-->   |                    ^^^
--> hint: did you mean p.c?
