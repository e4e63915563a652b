CREATE NAMESPACE shop;
CREATE TABLE shop:orders COMMENT "say \"hi\"" (
  id LONG GENERATED ALWAYS AS IDENTITY, state ENUM(open, closed) DEFAULT open, weight FLOAT,
  rate DOUBLE, total NUMBER, paid BOOLEAN, placed TIMESTAMP(6), seal BINARY(2) DEFAULT "AAE=",
  code STRING AS UUID, remark STRING DEFAULT "a \"b\" \\ c" COMMENT "free text",
  address RECORD(zip INTEGER, city STRING, extra JSON), sizes MAP(ARRAY(FLOAT)), facts JSON,
  PRIMARY KEY(id)
) USING TTL 30 DAYS;
CREATE INDEX by_kind ON shop:orders(facts.kind AS STRING, year(placed)) WITH NO NULLS;
CREATE TABLE shop:orders.lines (line INTEGER, item STRING, PRIMARY KEY(line(2)));
CREATE TABLE notes (topic STRING, n INTEGER, PRIMARY KEY(SHARD(topic), n)) AS JSON COLLECTION;
CREATE TABLE unused (id INTEGER, PRIMARY KEY(id));
INSERT INTO shop:orders VALUES (
  DEFAULT, "closed", 1.1, 0.1, 12345678901234567890.5N, true, "1969-12-31T23:59:59.000001", "/wA=",
  "18acbcb9-137b-4fc8-99f7-812f20240356", "é\n😀", {"zip": 7, "city": "Oslo", "extra": null},
  {"b": [0.3], "a": []}, {"kind": "gift", "big": 9223372036854775807, "list": [1, 2.5, null, {}]}
);
INSERT INTO shop:orders (state, remark, address, facts)
  VALUES (NULL, NULL, {"zip": 1}, null) SET TTL 0 DAYS;
INSERT INTO shop:orders (weight, rate)
  VALUES (CAST("NaN" AS FLOAT), CAST("-Infinity" AS DOUBLE)) SET TTL 50 HOURS;
INSERT INTO shop:orders.lines VALUES (1, 1, "bolt");
INSERT INTO shop:orders.lines VALUES (1, 2, "nut");
INSERT INTO shop:orders.lines VALUES (9, -1, NULL);
INSERT INTO notes VALUES ("a", 1, {"z": [true], "b": {"y": null, "X": 1.5}});
INSERT INTO notes VALUES ("a", 2, {});
INSERT INTO notes VALUES ("", 1, {"text": "x"});
