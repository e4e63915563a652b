CREATE TABLE t (k INTEGER, name STRING, due TIMESTAMP(0), PRIMARY KEY(k));
--> Statement completed successfully

--! file in.txt
--|name|k|due|remark
--|=A1|1|3/4/2031|x
--|Bo|1|3/5/2031|y
--|+81 3|2||z
import -table t -file in.txt csv -separator '|'
--> Error handling command import -table t -file in.txt csv -separator '|': Error: in.txt, line 1: table t has no column "remark"
--> hint: -skip-unknown leaves such columns out; -columns a,b,... names them by position
import -table t -file in.txt csv -separator '|' -skip-unknown
--> Error handling command import -table t -file in.txt csv -separator '|' -skip-unknown: Error: in.txt, line 2, character 7: column due: "3/4/2031" could mean 2031-04-03 or 2031-03-04
--> hint: name the order with -dates dmy or -dates mdy
import -table t -file in.txt csv -separator '|' -skip-unknown -dates ymd
--> Error handling command import -table t -file in.txt csv -separator '|' -skip-unknown -dates ymd: Error: at (1, 69) Invalid argument: ymd
-->   |
--> 1 | import -table t -file in.txt csv -separator '|' -skip-unknown -dates ymd
-->   |                                                                      ^^^
--> hint: usage: import [-create] [-table TABLE] -file FILE [FORMAT] [OPTION...] (see help import)
import -table t -file in.txt csv -separator '|' -skip-unknown -dates mdy -keep-last
--> Note: Left out the columns "remark".
--> Note: In t, 1 row replaced a row with the same key.
--> Loaded 3 rows to t.
import -table t -file absent.csv
--> Error handling command import -table t -file absent.csv: Error: at (1, 22) File not found: absent.csv
-->   |
--> 1 | import -table t -file absent.csv
-->   |                       ^^^^^^^^^^
import -table tt -file in.txt
--> Error handling command import -table tt -file in.txt: Error: at (1, 14) table tt does not exist
-->   |
--> 1 | import -table tt -file in.txt
-->   |               ^^
--> hint: did you mean t?
import -file in.txt csv
--> Error handling command import -file in.txt csv: Error: a CSV file does not say which table it is for
--> hint: add -table NAME
import -table t -file in.txt -encoding klingon
--> Error handling command import -table t -file in.txt -encoding klingon: Error: there is no encoding called "klingon"
--> hint: some are utf-8, utf-16le, shift_jis, euc-jp, gbk and windows-1252

-- A file is replaced only on request, and a failed export leaves the old one.
export -table t -file out.tsv
--> Exported 2 rows to out.tsv
export -table t -file out.tsv
--> Error handling command export -table t -file out.tsv: Error: out.tsv exists
--> hint: add -overwrite to replace it
export -query 'SELECT 1 / (k - 2) FROM t' -file out.tsv -overwrite
--> Error handling command export -query 'SELECT 1 / (k - 2) FROM t' -file out.tsv -overwrite: Error: at (1, 22) division by zero
-->   |
--> 1 | export -query 'SELECT 1 / (k - 2) FROM t' -file out.tsv -overwrite
-->   |                       ^^^^^^^^^^^
--! show out.tsv
--> "k"	"name"	"due"
--> 1	"Bo"	2031-03-05T00:00:00Z
--> 2	"'+81 3"
put -table t -file out.tsv
--> Note: In t, 2 rows replaced a row with the same key.
--> Loaded 2 rows to table t
export -table t csv -raw
--> "k","name","due"
--> 1,"Bo",2031-03-05T00:00:00Z
--> 2,"+81 3",
export -query 'SELECT nmae FROM t'
--> Error handling command export -query 'SELECT nmae FROM t': Error: at (1, 22) table t has no column nmae
-->   |
--> 1 | export -query 'SELECT nmae FROM t'
-->   |                       ^^^^
--> hint: did you mean name?
export -table t -file out.xlsx
--> Error handling command export -table t -file out.xlsx: Error: at (1, 22) export does not write .xlsx files
-->   |
--> 1 | export -table t -file out.xlsx
-->   |                       ^^^^^^^^
--> hint: end the name in .json, .csv, .tsv or .parquet, or add the word json or csv
export -table t -file out.docx
--> Error handling command export -table t -file out.docx: Error: at (1, 22) export does not write .docx files
-->   |
--> 1 | export -table t -file out.docx
-->   |                       ^^^^^^^^
--> hint: end the name in .json, .csv, .tsv or .parquet, or add the word json or csv
export -table t -file out.docx csv
--> Exported 2 rows to out.docx
export -table t -file out.csv.gz
--> Exported 2 rows to out.csv.gz
import -table t -file out.csv.gz
--> Note: In t, 2 rows replaced a row with the same key.
--> Loaded 2 rows to t.
export -table t -file nowhere/out.json
--> Error handling command export -table t -file nowhere/out.json: Error: the folder of nowhere/out.json does not exist
export -table t -file . -overwrite
--> Error handling command export -table t -file . -overwrite: Error: . is not an ordinary file
--> hint: leave -file out to write to standard output

dump t -file t.sql
--> Dumped to t.sql
DROP TABLE t;
--> Statement completed successfully
load t.sql
--> Statement completed successfully
--> {"NumRowsInserted":1}
--> 1 row returned
--> {"NumRowsInserted":1}
--> 1 row returned
SELECT * FROM t;
--> {"k":1,"name":"Bo","due":"2031-03-05T00:00:00Z"}
--> {"k":2,"name":"+81 3","due":null}
--> 2 rows returned

-- A new table, with the bad rows set aside.
--! file people.csv
--|Id,Zip Code,Born
--|1,01234,31.01.1990
--|2,99999
--|1,55555,
import -table people -file people.csv
--> Error handling command import -table people -file people.csv: Error: at (1, 14) table people does not exist
-->   |
--> 1 | import -table people -file people.csv
-->   |               ^^^^^^
--> hint: -create makes it
import -create -table people -file people.csv
--> Error handling command import -create -table people -file people.csv: Error: people.csv, line 3: the row has 2 cells, but the header has 3 columns
--> hint: -rejects FILE sets such rows aside
import -create -table people -file people.csv -key Id -rejects bad.jsonl
--> Note: Dates were read with the day first, as some must be.
--> Note: Rejected 2 rows: see bad.jsonl.
--> CREATE TABLE people (
-->   Id INTEGER,
-->   Zip_Code STRING COMMENT "Zip Code",
-->   Born TIMESTAMP(0),
-->   PRIMARY KEY(Id)
--> );
--> Loaded 1 rows to people.
--! show bad.jsonl
--> {"file":"people.csv","line":3,"reason":"the row has 2 cells, but the header has 3 columns","row":"2,99999"}
--> {"file":"people.csv","line":4,"reason":"the row has the same key as a different one in people.csv, line 2","row":"1,55555,"}
SELECT * FROM people;
--> {"Id":1,"Zip_Code":"01234","Born":"1990-01-31T00:00:00Z"}
--> 1 row returned
import -create -table people -file people.csv
--> Error handling command import -create -table people -file people.csv: Error: table people exists
--> hint: leave -create out to add the rows to it
import -table people -file people.csv -key Id
--> Error handling command import -table people -file people.csv -key Id: Error: at (1, 38) Invalid argument: -key
-->   |
--> 1 | import -table people -file people.csv -key Id
-->   |                                       ^^^^
--> hint: usage: import [-create] [-table TABLE] -file FILE [FORMAT] [OPTION...] (see help import)

var s="a"
--> $s = "a"
var s+="b"
var s
--> $s = "ab"
var s+=1
--> Error handling command var s+=1: Error: += appends a string to a variable that holds one
