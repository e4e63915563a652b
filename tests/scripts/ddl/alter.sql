CREATE TABLE t (old STRING, k INTEGER, lines ARRAY(RECORD(sku STRING, qty LONG)), PRIMARY KEY(k));
--> Statement completed successfully
INSERT INTO t VALUES ("gone", 1, [{"sku": "a", "qty": 2}]);
--> {"NumRowsInserted":1}
--> 1 row returned

-- Old rows read new fields as their defaults, and the key survives a drop before it.
ALTER TABLE t (DROP old, ADD open BOOLEAN DEFAULT true, ADD lines[].gift BOOLEAN DEFAULT false);
--> Statement completed successfully
SELECT * FROM t WHERE k = 1;
--> {"k":1,"lines":[{"sku":"a","qty":2,"gift":false}],"open":true}
--> 1 row returned

-- A name returns with its type, in a later statement, and without its values.
ALTER TABLE t (DROP lines[].qty, ADD lines[].qty LONG);
--> Error handling command ALTER TABLE t (DROP lines[].qty, ADD lines[].qty LONG): Error: at (1, 37) one ALTER TABLE cannot both DROP and ADD lines[].qty
-->   |
--> 1 | ALTER TABLE t (DROP lines[].qty, ADD lines[].qty LONG)
-->   |                                      ^^^^^^^^^^^
ALTER TABLE t (DROP lines[].qty);
--> Statement completed successfully
ALTER TABLE t (ADD lines[].qty STRING);
--> Error handling command ALTER TABLE t (ADD lines[].qty STRING): Error: at (1, 19) lines[].qty was LONG when it was dropped, and keeps that type
-->   |
--> 1 | ALTER TABLE t (ADD lines[].qty STRING)
-->   |                    ^^^^^^^^^^^
--> hint: give the STRING a new name
ALTER TABLE t (ADD lines[].qty LONG, ADD old STRING);
--> Statement completed successfully
SELECT * FROM t;
--> {"k":1,"lines":[{"sku":"a","gift":false,"qty":null}],"open":true,"old":null}
--> 1 row returned

-- What cannot change.
CREATE INDEX bySku ON t (lines[].sku);
--> Statement completed successfully
ALTER TABLE t (DROP lines);
--> Error handling command ALTER TABLE t (DROP lines): Error: at (1, 20) lines is used by index bySku
-->   |
--> 1 | ALTER TABLE t (DROP lines)
-->   |                     ^^^^^
--> hint: DROP INDEX bySku ON t first
ALTER TABLE t (DROP k);
--> Error handling command ALTER TABLE t (DROP k): Error: at (1, 20) k is a key column, and cannot be dropped
-->   |
--> 1 | ALTER TABLE t (DROP k)
-->   |                     ^
ALTER TABLE t (ADD lines.price NUMBER);
--> Error handling command ALTER TABLE t (ADD lines.price NUMBER): Error: at (1, 25) a field can be added only to a RECORD: lines is an ARRAY, and has no price
-->   |
--> 1 | ALTER TABLE t (ADD lines.price NUMBER)
-->   |                          ^^^^^
--> hint: its elements are lines[]
ALTER TABLE t (MODIFY open STRING);
--> Error handling command ALTER TABLE t (MODIFY open STRING): Error: at (1, 15) MODIFY can change nothing but the IDENTITY of a column
-->   |
--> 1 | ALTER TABLE t (MODIFY open STRING)
-->   |                ^^^^^^^^^^^^^^^^^^
--> hint: ADD a column with a new name, copy the values, and DROP this one
DROP INDEX bySku ON t;
--> Statement completed successfully
ALTER TABLE t (DROP lines[].sku, DROP lines[].gift, DROP lines[].qty);
--> Error handling command ALTER TABLE t (DROP lines[].sku, DROP lines[].gift, DROP lines[].qty): Error: at (1, 20) lines[] would be a RECORD without fields
-->   |
--> 1 | ALTER TABLE t (DROP lines[].sku, DROP lines[].gift, DROP lines[].qty)
-->   |                     ^^^^^^^^^^^
