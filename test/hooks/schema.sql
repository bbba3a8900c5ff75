CREATE EXTENSION topn;

CREATE TABLE devices AS SELECT * FROM unnest('{-1,2,5,10,77}'::int[]) dev;

-- The device that Censor hides, -1, has the greatest value.
CREATE TABLE readings (dev int NOT NULL, ts timestamptz NOT NULL, val int);
INSERT INTO readings
SELECT abs(hashint4(i)) % 10 - 1, timestamptz '2025-01-01 00:00+00' + i * interval '2 minutes', i * 997 % 5003
FROM generate_series(1, 2000) i
UNION ALL VALUES (-1, timestamptz '2025-01-01 00:00+00', 5500);
CREATE INDEX ON readings (dev, ts DESC);

-- What Archive reads: earlier and later rows, and a new device.
CREATE TABLE archive (LIKE readings);
INSERT INTO archive VALUES
    (2, '2024-06-01', 6000), (2, '2025-06-01', 6003), (5, '2025-06-02', -3), (10, '2025-06-03', 6006);

CREATE TABLE inherited (LIKE readings INCLUDING INDEXES);
CREATE TABLE inherited_early (LIKE readings INCLUDING INDEXES) INHERITS (inherited);
CREATE TABLE inherited_late (LIKE readings INCLUDING INDEXES) INHERITS (inherited);
INSERT INTO inherited_early SELECT * FROM readings WHERE ts < '2025-01-02';
INSERT INTO inherited_late SELECT * FROM readings WHERE ts >= '2025-01-02';

CREATE TABLE partitioned (LIKE readings INCLUDING INDEXES) PARTITION BY RANGE (ts);
CREATE TABLE partitioned_early PARTITION OF partitioned FOR VALUES FROM (MINVALUE) TO ('2025-01-02');
CREATE TABLE partitioned_late PARTITION OF partitioned FOR VALUES FROM ('2025-01-02') TO (MAXVALUE);
INSERT INTO partitioned TABLE readings;

-- Large enough that GroupSkip wins on cost.
CREATE TABLE many (LIKE readings);
INSERT INTO many SELECT i % 10, to_timestamp(i), i FROM generate_series(1, 100000) i;
CREATE INDEX ON many (dev, ts DESC);

VACUUM ANALYZE;
