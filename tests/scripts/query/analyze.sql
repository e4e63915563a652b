-- explain analyze counts the rows at each step, keeps no write, and names a better index.
CREATE TABLE person (id INTEGER, name STRING, age INTEGER, tags ARRAY(STRING), info JSON, PRIMARY KEY(id));
--> Statement completed successfully
CREATE TABLE person.sale (n INTEGER, total INTEGER, PRIMARY KEY(n));
--> Statement completed successfully
--! file people.json
--| {"id": 0, "name": "n0", "age": 20, "tags": ["t0", "all"], "info": {"city": "c0", "phones": [{"kind": "k0"}], "at": {"type": "point", "coordinates": [0, 0]}}}
--| {"id": 1, "name": "n1", "age": 21, "tags": ["t1", "all"], "info": {"city": "c1", "phones": [{"kind": "k1"}], "at": {"type": "point", "coordinates": [1, 0]}}}
--| {"id": 2, "name": "n2", "age": 22, "tags": ["t2", "all"], "info": {"city": "c2", "phones": [{"kind": "k2"}], "at": {"type": "point", "coordinates": [2, 0]}}}
--| {"id": 3, "name": "n3", "age": 23, "tags": ["t3", "all"], "info": {"city": "c3", "phones": [{"kind": "k3"}], "at": {"type": "point", "coordinates": [3, 0]}}}
--| {"id": 4, "name": "n4", "age": 24, "tags": ["t4", "all"], "info": {"city": "c0", "phones": [{"kind": "k4"}], "at": {"type": "point", "coordinates": [4, 0]}}}
--| {"id": 5, "name": "n5", "age": 25, "tags": ["t5", "all"], "info": {"city": "c1", "phones": [{"kind": "k5"}], "at": {"type": "point", "coordinates": [5, 0]}}}
--| {"id": 6, "name": "n6", "age": 26, "tags": ["t0", "all"], "info": {"city": "c2", "phones": [{"kind": "k6"}], "at": {"type": "point", "coordinates": [6, 0]}}}
--| {"id": 7, "name": "n7", "age": 27, "tags": ["t1", "all"], "info": {"city": "c3", "phones": [{"kind": "k7"}], "at": {"type": "point", "coordinates": [7, 0]}}}
--| {"id": 8, "name": "n8", "age": 28, "tags": ["t2", "all"], "info": {"city": "c0", "phones": [{"kind": "k8"}], "at": {"type": "point", "coordinates": [8, 0]}}}
--| {"id": 9, "name": "n9", "age": 29, "tags": ["t3", "all"], "info": {"city": "c1", "phones": [{"kind": "k9"}], "at": {"type": "point", "coordinates": [9, 0]}}}
--| {"id": 10, "name": "n10", "age": 30, "tags": ["t4", "all"], "info": {"city": "c2", "phones": [{"kind": "k10"}], "at": {"type": "point", "coordinates": [10, 0]}}}
--| {"id": 11, "name": "n11", "age": 31, "tags": ["t5", "all"], "info": {"city": "c3", "phones": [{"kind": "k11"}], "at": {"type": "point", "coordinates": [11, 0]}}}
--! file sales.json
--| {"id": 0, "n": 0, "total": 0}
--| {"id": 0, "n": 1, "total": 10}
--| {"id": 1, "n": 2, "total": 20}
--| {"id": 1, "n": 3, "total": 30}
--| {"id": 2, "n": 4, "total": 40}
--| {"id": 2, "n": 5, "total": 50}
--| {"id": 3, "n": 6, "total": 60}
--| {"id": 3, "n": 7, "total": 70}
--| {"id": 4, "n": 8, "total": 80}
--| {"id": 4, "n": 9, "total": 90}
--| {"id": 5, "n": 10, "total": 100}
--| {"id": 5, "n": 11, "total": 110}
import -table person -file people.json
--> Loaded 12 rows to person.
import -table person.sale -file sales.json
--> Loaded 12 rows to person.sale.

-- Each kind of step.
explain analyze SELECT DISTINCT size(tags) AS n FROM person WHERE id > 1 AND age != 25;
--> read  returned  step
-->   10        10  read person by primary key: id > 1
-->   10         9  keep if id > 1 AND age != 25
-->    9         1  drop repeated rows
--> on a cluster: all shards
--> time: 0 ms
explain analyze SELECT p.info.city, count(*) FROM person p GROUP BY p.info.city ORDER BY count(*) LIMIT 2 OFFSET 1;
--> read  returned  step
-->   12        12  read all of person
-->   12         4  group by p.info.city
-->    4         3  sort by count(*)
-->    3         2  skip 1
-->    2         2  stop after 2
--> on a cluster: all shards
--> time: 0 ms
explain analyze SELECT $t FROM person p, p.tags[] AS $t WHERE id < 3;
--> read  returned  step
-->    3         3  read person by primary key: id < 3
-->    3         3  keep if id < 3
-->    3         6  for each $t in p.tags[]
--> on a cluster: all shards
--> time: 0 ms
explain analyze SELECT p.id FROM NESTED TABLES(person p DESCENDANTS(person.sale s ON s.total > 10));
--> read  returned  step
-->   12        12  read all of person
-->   12        17  outer join descendant person.sale on s.total > 10
--> on a cluster: all shards
--> time: 0 ms
explain analyze SELECT count(*) FROM person;
--> read  returned  step
-->   12        12  read all of person
-->   12         1  aggregate all rows
--> on a cluster: all shards
--> time: 0 ms
explain analyze SELECT id FROM person LIMIT 3;
--> read  returned  step
-->    3         3  read all of person
-->    3         3  stop after 3
--> on a cluster: all shards
--> time: 0 ms

-- Writes are undone, also inside a transaction, and use up no IDENTITY value.
explain analyze DELETE FROM person WHERE id > 8;
--> read  returned  step
-->    3         3  read person by primary key: id > 8
-->    3         3  keep if id > 8
-->    3         3  delete these rows
--> on a cluster: all shards
--> time: 0 ms
explain analyze DELETE FROM person;
--> read  returned  step
-->   12        12  read all of person
-->   12        12  delete these rows
--> on a cluster: all shards
--> time: 0 ms
explain analyze UPDATE person SET age = 0 WHERE id = 1;
--> read  returned  step
-->    1         1  read person by primary key: id = 1
-->    1         1  keep if id = 1
-->    1         1  update these rows
--> on a cluster: one shard key
--> time: 0 ms
CREATE TABLE ticket (id LONG GENERATED ALWAYS AS IDENTITY, note STRING, PRIMARY KEY(id));
--> Statement completed successfully
begin
--> Transaction started
INSERT INTO ticket (note) VALUES ("kept") RETURNING id;
--> {"id":1}
--> 1 row returned
explain analyze INSERT INTO ticket (note) VALUES ("undone");
--> read  returned  step
-->    1         1  write one row of ticket
--> on a cluster: one shard key
--> time: 0 ms
explain analyze SELECT * FROM ticket;
--> read  returned  step
-->    1         1  read all of ticket
--> on a cluster: all shards
--> time: 0 ms
commit
--> Transaction committed
INSERT INTO ticket (note) VALUES ("next") RETURNING id;
--> {"id":2}
--> 1 row returned
SELECT count(*) AS people, min(age) AS youngest FROM person;
--> {"people":12,"youngest":20}
--> 1 row returned

-- Equalities come before a range; paths get the [] and the type that an index needs.
var city = "c1"
--> $city = "c1"
explain analyze DECLARE $city STRING; SELECT * FROM person p WHERE age > 24 AND p.info.city = $city;
--> read  returned  step
-->   12        12  read all of person
-->   12         2  keep if age > 24 AND p.info.city = $city
--> on a cluster: all shards
--> time: 0 ms
--> With this index it would read 2 of these 12 rows:
--> CREATE INDEX by_city_age ON person(info.city AS AnyAtomic, age);
explain analyze SELECT id FROM person p WHERE p.info.phones.kind =any "k3";
--> read  returned  step
-->   12        12  read all of person
-->   12         1  keep if p.info.phones.kind =any "k3"
--> on a cluster: all shards
--> time: 0 ms
--> With this index it would read 1 of these 12 rows:
--> CREATE INDEX by_kind ON person(info.phones[].kind AS AnyAtomic);
explain analyze SELECT id FROM person p, p.tags[] AS $t WHERE $t = "t1";
--> read  returned  step
-->   12        12  read all of person
-->   12        24  for each $t in p.tags[]
-->   24         2  keep if $t = "t1"
--> on a cluster: all shards
--> time: 0 ms
--> With this index it would read 2 of these 12 rows:
--> CREATE INDEX by_tags ON person(tags[]);
explain analyze SELECT id FROM person WHERE upper(name) = "N3";
--> read  returned  step
-->   12        12  read all of person
-->   12         1  keep if upper(name) = "N3"
--> on a cluster: all shards
--> time: 0 ms
--> With this index it would read 1 of these 12 rows:
--> CREATE INDEX by_name ON person(upper(name));
explain analyze SELECT id FROM person p WHERE geo_within_distance(p.info.at, {"type": "point", "coordinates": [3, 0]}, 9);
--> read  returned  step
-->   12        12  read all of person
-->   12         1  keep if geo_within_distance(p.info.at, {"type": "point", "coordinates": [3, 0]}, 9)
--> on a cluster: all shards
--> time: 0 ms
--> With this index it would read 1 of these 12 rows:
--> CREATE INDEX by_at ON person(info.at AS Point);
explain analyze SELECT name FROM person ORDER BY age DESC LIMIT 2;
--> read  returned  step
-->   12        12  read all of person
-->   12         2  sort by age DESC
-->    2         2  stop after 2
--> on a cluster: all shards
--> time: 0 ms
--> With this index it would read 2 of these 12 rows:
--> CREATE INDEX by_age ON person(age);
explain analyze DELETE FROM person WHERE name = "n3";
--> read  returned  step
-->   12        12  read all of person
-->   12         1  keep if name = "n3"
-->    1         1  delete these rows
--> on a cluster: all shards
--> time: 0 ms
--> With this index it would read 1 of these 12 rows:
--> CREATE INDEX by_name ON person(name);

-- A child's own key, without its parent's; and a join that starts with the child.
explain analyze SELECT * FROM person.sale WHERE n = 3;
--> read  returned  step
-->   12        12  read all of person.sale
-->   12         1  keep if n = 3
--> on a cluster: all shards
--> time: 0 ms
--> The primary key would serve if the statement gave id too.
--> With this index it would read 1 of these 12 rows:
--> CREATE INDEX by_n ON person.sale(n);
explain analyze SELECT p.name FROM person p, person.sale s WHERE p.id = s.id AND s.total = 30;
--> read  returned  step
-->   12        12  read all of person.sale
-->   12         1  keep if s.total = 30
-->    1         1  join person to person.sale on id
--> on a cluster: all shards
--> time: 0 ms
--> With this index it would read 1 of these 12 rows:
--> CREATE INDEX by_total ON person.sale(total);

-- No advice where most rows match, where no index can help, or where one is used.
explain analyze SELECT count(*) FROM person p WHERE p.tags[] =any "all";
--> read  returned  step
-->   12        12  read all of person
-->   12        12  keep if p.tags[] =any "all"
-->   12         1  aggregate all rows
--> on a cluster: all shards
--> time: 0 ms
explain analyze SELECT id FROM person WHERE age + id = 22;
--> read  returned  step
-->   12        12  read all of person
-->   12         1  keep if age + id = 22
--> on a cluster: all shards
--> time: 0 ms
CREATE INDEX by_name ON person(name);
--> Statement completed successfully
explain analyze SELECT * FROM person WHERE name = "n3";
--> read  returned  step
-->    1         1  read person from index by_name: name = "n3"
-->    1         1  keep if name = "n3"
--> on a cluster: all shards
--> time: 0 ms

explain analyze SELECT 1 / (id - 3) FROM person;
--> Error handling command explain analyze SELECT 1 / (id - 3) FROM person: Error: at (1, 23) division by zero
-->   |
--> 1 | explain analyze SELECT 1 / (id - 3) FROM person
-->   |                        ^^^^^^^^^^^^
explain analyze DROP TABLE ticket;
--> Error handling command explain analyze DROP TABLE ticket: Error: only SELECT, INSERT, UPSERT, UPDATE and DELETE have a plan
