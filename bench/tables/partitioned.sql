-- Eight partitions, each with rows of every group.
-- needs: narrow
CREATE TABLE partitioned (id bigint, thousand int, user_id int, score float8, ts timestamptz) PARTITION BY HASH (id);
SELECT format('CREATE UNLOGGED TABLE partitioned_%s PARTITION OF partitioned FOR VALUES WITH (MODULUS 8, REMAINDER %1$s)', i)
FROM generate_series(0, 7) i \gexec
INSERT INTO partitioned SELECT id, thousand, user_id, score, ts FROM narrow;
VACUUM (FREEZE, ANALYZE) partitioned;
