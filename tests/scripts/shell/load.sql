-- A script finds its neighbours, and a blank line ends only a statement that is complete.
--! file sql/all.sql
--| load -file table.sql
--| INSERT INTO t VALUES (1)
--|
--| INSERT INTO t VALUES (2)
--|
--| DELETE FROM t
--|
--| WHERE k = 1
--|
--| put -table t
--|   -json '{"k": 3}'
--| SELECT * FROM t
--! file sql/table.sql
--| CREATE TABLE t (k INTEGER, PRIMARY KEY(k))
load -file sql/all.sql
--> Statement completed successfully
--> {"NumRowsInserted":1}
--> 1 row returned
--> {"NumRowsInserted":1}
--> 1 row returned
--> {"numRowsDeleted":1}
--> 1 row returned
--> Put successful, row inserted.
--> {"k":2}
--> {"k":3}
--> 2 rows returned

-- An error names the script that holds it.
--! file bad.sql
--| # The table has no such column.
--| SELECT k,
--|        name FROM t;
load bad.sql
--> Error handling command SELECT k,
-->        name FROM t: Error: at (2, 7) table t has no column name
--> in bad.sql, line 3
-->   |
--> 3 |        name FROM t
-->   |        ^^^^
load -file absent.sql
--> Error handling command load -file absent.sql: Error: at (1, 11) cannot read absent.sql: No such file or directory (os error 2)
-->   |
--> 1 | load -file absent.sql
-->   |            ^^^^^^^^^^
load
--> Error handling command load: Error: Missing required argument (-file) for command: load
--> hint: usage: load [-file] FILE

-- Passwords are not repeated.
CREATE USER ana IDENTIFIED BY hunter2;
--> Error handling command CREATE USER ana IDENTIFIED BY *******: Error: at (1, 30) mismatched input '*******' expecting a string, at line 1:30
--> rule stack: [parse, statement, user_statement, password, string]
-->   |
--> 1 | CREATE USER ana IDENTIFIED BY *******
-->   |                               ^^^^^^^
