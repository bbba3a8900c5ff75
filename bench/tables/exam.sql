-- A tenth of the rows tie for the best score.
CREATE UNLOGGED TABLE exam AS
SELECT i AS id, i % 4 AS region, hashint4(i) AS math, hashint4(-i) AS physics,
       CASE WHEN i % 10 = 0 THEN 100 ELSE (hashint4(i) & 16777215) / 167772.16::float8 END AS score
FROM generate_series(1, :rows / 25) i;
VACUUM ANALYZE exam;
