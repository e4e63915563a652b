CREATE TABLE t (k INTEGER, a STRING, PRIMARY KEY(k));

-- Names ignore case and may be cut short. Quotes are as in Oracle's shell, or left out.
PUT -table t -json '{"k": 1, "a": "it\'s; \"so\""}'
put -json "{\"k\": 1}" -TABLE t -verbose;
put -table t \
  -json {"k": 2, "a": "two\nlines"}  # a comment
put -table t
put -table t -json {"k": 3} extra
put -table t -json '{"k": '
put help
mod; nam; tim;

-- Variables.
var
var k = 2
var $a="x; y"
var 1 = NULL
var
DECLARE $k INTEGER; $a STRING; SELECT a, $a AS bound FROM t WHERE k = $k;
var -unset k
var k
var name = Ana

-- Rows go to the file, and counts stay.
output rows.json
SELECT k FROM t;
out stdout
--! show rows.json
output test.redb

show ddl t
show ddl u
explain SELECT b FROM t;
show faults -last

-- What is about a cluster is checked and remembered.
timeo 1234567
timeout 0
cons -time -permissible-lag 10 -timeout 20
dur -master-sync no_sync -replica-sync no_sync -replica-ack simple_majority
durability
verb
verb
connect -host example.org -port 5000 -name kvstore
page 10
help selct
