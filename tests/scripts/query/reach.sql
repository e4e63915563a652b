-- The last line of a plan says how far the statement reaches on a cluster.
CREATE TABLE box (site INTEGER, zone STRING, n LONG, label STRING, PRIMARY KEY(SHARD(site, zone), n));
--> Statement completed successfully
CREATE TABLE box.item (i INTEGER, PRIMARY KEY(i));
--> Statement completed successfully
CREATE INDEX by_label ON box (label);
--> Statement completed successfully

-- One shard key, whatever index is read.
explain SELECT * FROM box WHERE site = 1 + 1 AND "a" = zone;
--> read box by primary key: site = 1 + 1, zone = "a"
--> keep if site = 1 + 1 AND "a" = zone
--> on a cluster: one shard key
explain SELECT /*+ FORCE_INDEX(box by_label) */ * FROM box WHERE site IN (1, 1) AND zone BETWEEN "a" AND "a";
--> read box from index by_label alone
--> keep if site IN (1, 1) AND zone BETWEEN "a" AND "a"
--> on a cluster: one shard key
explain DECLARE $site LONG; $zone JSON; DELETE FROM box WHERE site = $site AND zone = $zone;
--> read box by primary key: site = $site, zone = $zone
--> keep if site = $site AND zone = $zone
--> delete these rows
--> on a cluster: one shard key
explain SELECT * FROM box b, box.item i WHERE b.site = i.site AND b.zone = i.zone AND b.site = 1 AND b.zone = "a";
--> read box by primary key: site = 1, zone = "a"
--> keep if b.site = 1 AND b.zone = "a"
--> join box.item to box on site, zone
--> on a cluster: one shard key
explain INSERT INTO box VALUES (1, "a", 1, "x");
--> write one row of box
--> on a cluster: one shard key

-- All shards: a part of the shard key, several of them, or a value that is not looked up.
explain SELECT * FROM box WHERE site = 1 AND label = "x";
--> read box from index by_label alone: label = "x", site = 1
--> keep if site = 1 AND label = "x"
--> on a cluster: all shards
explain SELECT * FROM box WHERE site IN (1, 2) AND zone = "a";
--> read box by primary key: site in (1, 2), zone = "a"
--> keep if site IN (1, 2) AND zone = "a"
--> on a cluster: all shards
explain SELECT * FROM box WHERE site = 1 AND zone = "a" AND n IN (1, 2);
--> read box by primary key: site = 1, zone = "a", n in (1, 2)
--> keep if site = 1 AND zone = "a" AND n IN (1, 2)
--> on a cluster: all shards
explain SELECT * FROM box WHERE site =any 1 AND zone = "a";
--> read box by primary key: site = 1, zone = "a"
--> keep if site =any 1 AND zone = "a"
--> on a cluster: all shards
explain DECLARE $site DOUBLE; SELECT * FROM box WHERE site = $site AND zone = "a";
--> read box by primary key: site = $site, zone = "a"
--> keep if site = $site AND zone = "a"
--> on a cluster: all shards
explain SELECT * FROM NESTED TABLES(box.item i ANCESTORS(box b)) WHERE b.site = 1 AND b.zone = "a";
--> read all of box.item
--> outer join ancestor box
--> keep if b.site = 1 AND b.zone = "a"
--> on a cluster: all shards
