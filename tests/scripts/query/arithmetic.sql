// NUMBER arithmetic is exact, and integers do not wrap.
CREATE TABLE m (k INTEGER, a NUMBER, i INTEGER, l LONG, j JSON, PRIMARY KEY(k));
--> Statement completed successfully
INSERT INTO m VALUES (1, 123456.78, 2147483647, 9223372036854775807, 0.1);
--> {"NumRowsInserted":1}
--> 1 row returned
INSERT INTO m VALUES (2, 98765432.1, -2147483648, 9223372036854775805, 0.2N);
--> {"NumRowsInserted":1}
--> 1 row returned
UPDATE m SET a = a + 0.01 WHERE k = 1 RETURNING a;
--> {"a":123456.79}
--> 1 row returned
SELECT a * a AS square, a - CAST(0.1 AS FLOAT) AS less, a / 7 AS part, a / 4 AS even FROM m;
--> {"square":15241578997.1041,"less":123456.69,"part":17636.68428571428571428571428571429,"even":30864.1975}
--> {"square":9754610577899710.41,"less":98765432,"part":14109347.44285714285714285714285714,"even":24691358.025}
--> 2 rows returned
SELECT sum(a) AS total, avg(a) AS mean, sum(j) AS mixed, seq_sum([0.1N, 12345678.9N][]) AS items FROM m;
--> {"total":98888888.89,"mean":49444444.445,"mixed":0.3,"items":12345679}
--> 1 row returned
SELECT a + 1e20000N FROM m;
--> Error handling command SELECT a + 1e20000N FROM m: Error: at (1, 7) a number may have at most 10000 significant digits
-->   |
--> 1 | SELECT a + 1e20000N FROM m
-->   |        ^^^^^^^^^^^^

// Overflow names the cast that avoids it, and changes nothing.
UPDATE m SET i = i + 1 WHERE k = 1;
--> Error handling command UPDATE m SET i = i + 1 WHERE k = 1: Error: at (1, 17) INTEGER overflow: 2147483647 + 1 is out of range
-->   |
--> 1 | UPDATE m SET i = i + 1 WHERE k = 1
-->   |                  ^^^^^
--> hint: compute in a wider type, with CAST(... AS LONG) on an operand
SELECT i, CAST(i AS LONG) + 1 AS wide, CAST(l AS NUMBER) * 2 AS wider FROM m WHERE k = 1;
--> {"i":2147483647,"wide":2147483648,"wider":18446744073709551614}
--> 1 row returned
SELECT l * 2 FROM m;
--> Error handling command SELECT l * 2 FROM m: Error: at (1, 7) LONG overflow: 9223372036854775807 * 2 is out of range
-->   |
--> 1 | SELECT l * 2 FROM m
-->   |        ^^^^^
--> hint: compute in a wider type, with CAST(... AS NUMBER) on an operand
SELECT 2 * i * 1 FROM m;
--> Error handling command SELECT 2 * i * 1 FROM m: Error: at (1, 7) INTEGER overflow: 2 * 2147483647 is out of range
-->   |
--> 1 | SELECT 2 * i * 1 FROM m
-->   |        ^^^^^^^^^
--> hint: compute in a wider type, with CAST(... AS LONG) on an operand
SELECT i / -1 FROM m WHERE k = 2;
--> Error handling command SELECT i / -1 FROM m WHERE k = 2: Error: at (1, 7) INTEGER overflow: -2147483648 / -1 is out of range
-->   |
--> 1 | SELECT i / -1 FROM m WHERE k = 2
-->   |        ^^^^^^
--> hint: compute in a wider type, with CAST(... AS LONG) on an operand
SELECT -i FROM m WHERE k = 2;
--> Error handling command SELECT -i FROM m WHERE k = 2: Error: at (1, 7) INTEGER overflow: -(-2147483648) is out of range
-->   |
--> 1 | SELECT -i FROM m WHERE k = 2
-->   |        ^^
--> hint: compute in a wider type, with CAST(... AS LONG) on an operand
SELECT abs(i) FROM m WHERE k = 2;
--> Error handling command SELECT abs(i) FROM m WHERE k = 2: Error: at (1, 7) abs: INTEGER overflow: -(-2147483648) is out of range
-->   |
--> 1 | SELECT abs(i) FROM m WHERE k = 2
-->   |        ^^^^^^
--> hint: compute in a wider type, with CAST(... AS LONG) on an operand
SELECT sum(l) FROM m;
--> Error handling command SELECT sum(l) FROM m: Error: at (1, 7) LONG overflow: the sum 18446744073709551612 is out of range
-->   |
--> 1 | SELECT sum(l) FROM m
-->   |        ^^^^^^
--> hint: compute in a wider type, with CAST(... AS NUMBER) on an operand
SELECT seq_sum([l, l][]) FROM m;
--> Error handling command SELECT seq_sum([l, l][]) FROM m: Error: at (1, 7) seq_sum: LONG overflow: 9223372036854775807 + 9223372036854775807 is out of range
-->   |
--> 1 | SELECT seq_sum([l, l][]) FROM m
-->   |        ^^^^^^^^^^^^^^^^^
--> hint: compute in a wider type, with CAST(... AS NUMBER) on an operand

// These are in range, although a step on the way is not.
SELECT avg(l) AS mean, seq_avg([max(l), min(l)][]) AS of_items, round(1e300, 20) AS huge FROM m;
--> {"mean":9.223372036854776E18,"of_items":9.223372036854776E18,"huge":1.0E300}
--> 1 row returned

// CAST keeps Oracle's rules.
SELECT CAST(l AS INTEGER) AS low FROM m WHERE k = 1;
--> {"low":-1}
--> 1 row returned

// An index never holds a result that has wrapped around.
CREATE INDEX by_size ON m (abs(i));
--> Error handling command CREATE INDEX by_size ON m (abs(i)): Error: the row with k = 2: index by_size: abs: INTEGER overflow: -(-2147483648) is out of range
--> hint: compute in a wider type, with CAST(... AS LONG) on an operand
DELETE FROM m WHERE k = 2;
--> {"numRowsDeleted":1}
--> 1 row returned
CREATE INDEX by_size ON m (abs(i));
--> Statement completed successfully
INSERT INTO m (k, i) VALUES (9, -2147483648);
--> Error handling command INSERT INTO m (k, i) VALUES (9, -2147483648): Error: index by_size: abs: INTEGER overflow: -(-2147483648) is out of range
--> hint: compute in a wider type, with CAST(... AS LONG) on an operand
SELECT k FROM m WHERE abs(i) < 0;
--> 0 row returned
