-- The source of the other tables of the shapes suite.  score and ts never repeat, so every
-- workload has one right answer.
CREATE OR REPLACE FUNCTION pick(i bigint, seed int, choices bigint) RETURNS bigint
    LANGUAGE sql IMMUTABLE RETURN abs(hashint8extended(i, seed) % greatest(choices, 1));

CREATE UNLOGGED TABLE narrow AS
SELECT i::bigint AS id,
       (pick(i, 1, 16000000) * 5e8::bigint + i)::float8 AS score,
       timestamptz '2026-01-01 00:00+00' + (pick(i, 2, 9000) * 1e8::bigint + i) * interval '1 us' AS ts,
       1 AS one,
       pick(i, 3, 10)::int AS ten,
       pick(i, 4, 1000)::int AS thousand,
       pick(i, 5, :rows / 50)::int AS user_id,
       pick(i, 6, :rows / 2)::int AS pair,
       -- Half the rows are in one group; in the long tail, groups hold a row or two.
       CASE WHEN i % 2 = 0 THEN 0 ELSE (:rows / 10.0)::float8 ^ (pick(i, 7, 1000000) / 1e6::float8) END::int AS skewed
FROM generate_series(1, :rows) i;
VACUUM (FREEZE, ANALYZE) narrow;
