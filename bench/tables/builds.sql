-- A third of the rows belong to the first 20 branches.
SELECT setseed(0.1);
CREATE UNLOGGED TABLE builds AS
SELECT i AS id, 1 + (CASE WHEN i % 3 = 0 THEN 19 ELSE :rows / 100 * 3 - 1 END * random())::int AS branch,
       CASE WHEN i % 10 = 0 THEN 2 ELSE 1 END AS lane, 'done' AS state
FROM generate_series(1, :rows / 10 * 9) i;
CREATE INDEX ON builds (branch, id DESC);
VACUUM ANALYZE builds;
