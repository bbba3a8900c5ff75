-- Ids to join with exam.sql, with no index.
CREATE UNLOGGED TABLE award AS SELECT i * 7 AS id FROM generate_series(1, :rows / 50) i;
VACUUM ANALYZE award;
