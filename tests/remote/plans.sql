CREATE TABLE parts (
  id INTEGER, bin INTEGER, size ENUM(small, medium, large), weight FLOAT, price NUMBER,
  made TIMESTAMP(2), tags ARRAY(STRING), facts JSON, PRIMARY KEY(id)
);
CREATE INDEX by_bin ON parts(bin, weight);
CREATE INDEX by_grade ON parts(bin, facts.grade AS ANYATOMIC);
CREATE INDEX by_size ON parts(size);
CREATE INDEX by_tag ON parts(tags[]);
INSERT INTO parts VALUES (1, 3, "large", 1.1, 9.99, "2021-03-04T05:06:07.5", ["bolt", "steel"], {"grade": 2});
INSERT INTO parts VALUES (2, 1, "small", 0.3, 0.25, "2020-01-01", ["nut", "steel", "spare"], {"grade": "A"});
INSERT INTO parts VALUES (3, 2, "medium", 2.7, 14, "2022-12-31T23:59:59.99", ["brass"], {"grade": null});
INSERT INTO parts VALUES (4, 1, "large", 5.9, 120.5, NULL, [], {});
INSERT INTO parts VALUES (5, NULL, "small", NULL, NULL, "2019-06-30", ["spare", "steel"], {"grade": 2.5});
INSERT INTO parts VALUES (6, 3, NULL, 0.7, 3.1, "2023-02-28", ["bolt"], {"grade": 1});
INSERT INTO parts VALUES (7, 2, "medium", 3.3, 7, "2018-08-08", ["nut", "brass"], {"grade": true});
INSERT INTO parts VALUES (8, 1, "small", 0.1, 0.05, "2020-01-02", ["washer"], {"grade": 2});
INSERT INTO parts VALUES (9, 3, "large", 8.8, 64, "2024-04-04", ["steel", "spring"], {"grade": "B"});
INSERT INTO parts VALUES (10, 2, "small", 0.9, 1.75, "2017-07-07", ["spare"], {"grade": 3});
INSERT INTO parts VALUES (11, 1, "medium", 1.9, 2, "2016-06-06", ["bolt", "spare"], {"grade": 1});
INSERT INTO parts VALUES (12, 3, "medium", 4.2, 33.3, "2015-05-05", ["steel"], {});
INSERT INTO parts VALUES (13, 2, "large", 6.1, 50, "2014-04-04", ["spring"], {"grade": "A"});
INSERT INTO parts VALUES (14, 1, "small", 0.2, 0.1, "2013-03-03", ["nut"], {"grade": 3});
