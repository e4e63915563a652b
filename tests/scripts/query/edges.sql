CREATE TABLE t (k INTEGER, PRIMARY KEY(k));
--> Statement completed successfully
INSERT INTO t VALUES (1);
--> {"NumRowsInserted":1}
--> 1 row returned
-- A year before the era does not overflow.
SELECT parse_to_timestamp("-9223372036854775807 1 1 BC", "y M d G") FROM t;
--> Error handling command SELECT parse_to_timestamp("-9223372036854775807 1 1 BC", "y M d G") FROM t: Error: at (1, 7) parse_to_timestamp: "-9223372036854775807 1 1 BC" does not fit the pattern "y M d G": there is no such date
-->   |
--> 1 | SELECT parse_to_timestamp("-9223372036854775807 1 1 BC", "y M d G") FROM t
-->   |        ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
-- A key of GROUP BY stands for a part of a chain only where that gives the same number.
SELECT 12 * k * 8 AS product FROM t GROUP BY k * 8;
--> {"product":96}
--> 1 row returned
SELECT 12 * k / 8 AS quotient FROM t GROUP BY k / 8;
--> Error handling command SELECT 12 * k / 8 AS quotient FROM t GROUP BY k / 8: Error: at (1, 12) this is neither grouped by nor inside an aggregate
-->   |
--> 1 | SELECT 12 * k / 8 AS quotient FROM t GROUP BY k / 8
-->   |             ^
--> hint: add it to GROUP BY as it is written here, or aggregate it
-- A note stays with its statement, even if that fails.
SELECT k / 0 FROM t ORDER BY 1;
--> Note: ORDER BY a number sorts by that constant, not by a column; name the column
--> Error handling command SELECT k / 0 FROM t ORDER BY 1: Error: at (1, 7) division by zero
-->   |
--> 1 | SELECT k / 0 FROM t ORDER BY 1
-->   |        ^^^^^
SELECT k FROM t;
--> {"k":1}
--> 1 row returned
