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

-- An error names the script that holds it.
--! file bad.sql
--| # The table has no such column.
--| SELECT k,
--|        name FROM t;
load bad.sql
load -file absent.sql
load

-- Passwords are not repeated.
CREATE USER ana IDENTIFIED BY hunter2;
