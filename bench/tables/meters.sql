-- The parents of readings.sql.
CREATE UNLOGGED TABLE meters AS SELECT i AS meter, i / 10 AS site, 'stage ' || i % 10 AS stage FROM generate_series(0, 199) i;
ALTER TABLE meters ADD PRIMARY KEY (meter);
VACUUM ANALYZE meters;
