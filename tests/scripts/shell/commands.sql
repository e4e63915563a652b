CREATE TABLE t (k INTEGER, a STRING, PRIMARY KEY(k));
--> Statement completed successfully

-- Names ignore case and may be cut short. Quotes are as in Oracle's shell, or left out.
PUT -table t -json '{"k": 1, "a": "it\'s; \"so\""}'
--> Put successful, row inserted.
put -json "{\"k\": 1}" -TABLE t -verbose;
--> Put successful, row updated.
put -table t \
  -json {"k": 2, "a": "two\nlines"}  # a comment
--> Put successful, row inserted.
put -table t
--> Error handling command put -table t: Error: Missing required argument (-json | -file) for command: put
--> hint: usage: put -table TABLE (-json TEXT | -file FILE [json | csv])
put -table t -json {"k": 3} extra
--> Error handling command put -table t -json {"k": 3} extra: Error: at (1, 28) Invalid argument: extra
-->   |
--> 1 | put -table t -json {"k": 3} extra
-->   |                             ^^^^^
--> hint: usage: put -table TABLE (-json TEXT | -file FILE [json | csv])
put -table t -json '{"k": '
--> Error handling command put -table t -json '{"k": ': Error: at (1, 19) the JSON ends before the value is complete
-->   |
--> 1 | put -table t -json '{"k": '
-->   |                    ^^^^^^^^
put help
--> Writes a whole row, replacing any that has its key. With -file it is the
--> same as import.
--> Syntax
-->   put -table TABLE (-json TEXT | -file FILE [json | csv])
--> Example
-->   put -table users -json '{"id": 9, "name": "Noor"}'
mod; nam; mdoe;
--> Query output mode is JSON
--> Namespace is sysdefault
--> Error handling command mdoe: Error: at (1, 0) mismatched input 'mdoe' expecting a statement, at line 1:0
--> rule stack: [parse, statement]
-->   |
--> 1 | mdoe
-->   | ^^^^
--> hint: did you mean mode?

-- Variables.
var
--> No variables are set
var k = 2
--> $k = 2
var $a="x; y"
--> $a = "x; y"
var 1 = NULL
--> $1 = NULL
var
--> $1 = NULL
--> $a = "x; y"
--> $k = 2
DECLARE $k INTEGER; $a STRING; SELECT a, $a AS bound FROM t WHERE k = $k;
--> {"a":"two\nlines","bound":"x; y"}
--> 1 row returned
var -unset k
var k
--> Error handling command var k: Error: at (1, 4) $k is not set
-->   |
--> 1 | var k
-->   |     ^
var name = Ana
--> Error handling command var name = Ana: Error: the value of name must be JSON, such as 7 or "text" with its quotes: invalid JSON: a value is expected here

-- Rows go to the file, and counts stay.
output rows.json
--> Query output file is rows.json
SELECT k FROM t;
--> 2 rows returned
out stdout
--> Query output is stdout
--! show rows.json
--> {"k":1}
--> {"k":2}
output test.redb
--> Error handling command output test.redb: Error: at (1, 7) test.redb is not a text file, and rows would damage it
-->   |
--> 1 | output test.redb
-->   |        ^^^^^^^^^

show ddl t
--> CREATE TABLE IF NOT EXISTS t (k INTEGER, a STRING, PRIMARY KEY(SHARD(k)))
show ddl u
--> Error handling command show ddl u: Error: at (1, 9) table u does not exist
-->   |
--> 1 | show ddl u
-->   |          ^
--> hint: did you mean t?
explain SELECT b FROM t;
--> Error handling command explain SELECT b FROM t: Error: at (1, 15) table t has no column b
-->   |
--> 1 | explain SELECT b FROM t
-->   |                ^
--> hint: did you mean k?
show faults -last
-->   27  Error handling command explain SELECT b FROM t: Error: at (1, 15) table t has no column b

-- What is about a cluster is checked and remembered.
timeo 1234567
--> Request timeout used: 1,234,567ms
timeout 0
--> Error handling command timeout 0: Error: at (1, 8) Invalid argument: 0
-->   |
--> 1 | timeout 0
-->   |         ^
--> hint: usage: timeout [MILLISECONDS]
cons -time -permissible-lag 10 -timeout 20
--> Read consistency policy: Consistency.Time[permissibleLag_ms=10, timeout_ms=20]
dur -master-sync no_sync -replica-sync no_sync -replica-ack simple_majority
--> Write durability policy: COMMIT_NO_SYNC
durability
--> Write durability policy: COMMIT_NO_SYNC
verb
--> Verbose mode is now on
verb
--> Verbose mode is now off
connect -host example.org -port 5000 -name kvstore
--> Note: not connecting to kvstore: the shell stays where it is; connect -endpoint URL reaches a proxy
page 10
--> Paging mode is now on, height: 10
help selct
--> Error handling command help selct: Error: there is no help on selct
--> hint: did you mean select?
