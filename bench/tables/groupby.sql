-- The columns and distributions of db-benchmark's groupby table with K = 100: unsorted, and without NULLs.
CREATE UNLOGGED TABLE groupby AS
SELECT 'id' || lpad((1 + abs(hashint8extended(i, 1)) % 100)::text, 3, '0') AS id1,
       'id' || lpad((1 + abs(hashint8extended(i, 2)) % 100)::text, 3, '0') AS id2,
       'id' || lpad((1 + abs(hashint8extended(i, 3)) % (:rows / 100))::text, 10, '0') AS id3,
       (1 + abs(hashint8extended(i, 4)) % 100)::int AS id4,
       (1 + abs(hashint8extended(i, 5)) % 100)::int AS id5,
       (1 + abs(hashint8extended(i, 6)) % (:rows / 100))::int AS id6,
       (1 + abs(hashint8extended(i, 7)) % 5)::int AS v1,
       (1 + abs(hashint8extended(i, 8)) % 15)::int AS v2,
       abs(hashint8extended(i, 9)) % 100000000 / 1e6::float8 AS v3
FROM generate_series(1, :rows) i;
VACUUM (FREEZE, ANALYZE) groupby;
