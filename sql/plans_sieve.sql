-- GroupLimit's sieve, which takes more groups than the other tests have.
\set ECHO none
\i sql/include/plans.sql
\set ECHO all
SET topn.enable = force;
SET topn.enable_group_sort = off;
SET topn.enable_group_agg = off;
SET work_mem = '2MB';

-- The ids have both signs, NULLs and outliers.  The keys have ties, NULLs and a common prefix.
CREATE TABLE many AS
    SELECT i AS id,
           CASE i % 1000 WHEN 0 THEN NULL WHEN 1 THEN 9223372036854775807 ELSE hashint4(i) % 25000 END AS g,
           abs(hashint4(i)) % 50000 AS h, i % 97 = 0 AS flag,
           CASE WHEN i % 50 <> 0 THEN hashint4(-i) % 300 END AS x,
           hashint4(-i) % 100000 / 100.0 AS amount, 'abcde' || abs(hashint4(-i)) AS label
    FROM generate_series(1, 300000) i;
ANALYZE many;

CREATE FUNCTION best(ranking text, keys text, sorting text, n int) RETURNS text
RETURN format('SELECT count(*), sum(hashint4(id + r::int)) FROM (SELECT id, %s() OVER (PARTITION BY %s ORDER BY %s) AS r FROM many) s WHERE r <= %s',
              ranking, keys, sorting, n);

SELECT ranking, keys, sorting, n, verdict(best(ranking, keys, sorting, n))
FROM (VALUES ('row_number', 'g', 'x, id', 1), ('row_number', 'g', 'x DESC, id', 3), ('rank', 'g', 'x', 2),
             ('dense_rank', 'g', 'x / 50', 2), ('rank', 'h, flag', 'amount DESC', 1),
             ('rank', 'h', 'label COLLATE "C"', 2), ('row_number', 'h', 'id DESC', 1)) v (ranking, keys, sorting, n);
SELECT verdict('SELECT h, max(amount) FROM many GROUP BY h');

-- The table holds only half of these groups, and yet most rows are dropped.
SELECT (f -> 'Rows Dropped')::int > 150000 AS sifted, (f -> 'Rows Dropped')::int + (f -> 'Actual Rows')::int AS rows
FROM figures('GroupLimit', best('rank', 'h', 'amount', 1)) f;

-- A rescan has other rows, and another bound.
SELECT verdict('SELECT n, (SELECT sum(id) FROM (SELECT id, rank() OVER (PARTITION BY h ORDER BY amount) AS r FROM many WHERE id % 2 = n % 2) s
                           WHERE r <= n) FROM generate_series(1, 2) n');

-- The planner counts on the sieve, unless each row is better than those before it.
SET topn.enable = on;
SET topn.enable_group_sort = on;
SELECT sorting, nodes(best('row_number', 'h', sorting, 1)) FROM unnest('{amount,id DESC}'::text[]) sorting;

ROLLBACK;
