-- The start of a recursive query.
CREATE UNLOGGED TABLE seeds AS SELECT i AS id FROM generate_series(1, 399) i;
VACUUM ANALYZE seeds;
