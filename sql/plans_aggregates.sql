-- Which aggregations GroupAgg takes, and that its rows are those of the stock plan.
\set ECHO none
\i sql/include/plans.sql
\set ECHO all
SET topn.enable = on;
CREATE TABLE big AS
    SELECT i AS id, nullif(i % 10, 9) AS g, i / 2 AS pair, i * 7919 % 100003 AS x, 'n' || i % 7 AS label,
           (i % 1000 / 8.0)::numeric(7, 3) AS price
    FROM generate_series(0, 29999) i;
ANALYZE big;

-- It is chosen for our jobs.  Any other aggregation keeps the stock plan.
SELECT verdict('SELECT g, max_by(label, x), min_by(id, x, 3), count(*), sum(price), avg(id) FROM big GROUP BY g');
SELECT verdict('SELECT label, min(x), max(x) FROM big GROUP BY label');
SELECT verdict('SELECT DISTINCT g, label FROM big');
SELECT verdict('SELECT g, count(*), sum(price) FROM big GROUP BY g');

SET topn.enable = force;
SET topn.enable_group_limit = off;

-- Beside other aggregates.
SELECT rpad(call, 48) || verdict(format('SELECT g, max_by(id, x), %s FROM big GROUP BY g', call))
FROM unnest(ARRAY['count(*) FILTER (WHERE x < 500)', 'max(label)', 'bit_xor(x)', 'stddev(price)', 'count(DISTINCT label)',
                  $$string_agg(label, '' ORDER BY x)$$, 'array_agg(id)',
                  'percentile_disc(0.5) WITHIN GROUP (ORDER BY x)', 'sum(1 / id)']) call;

-- Keys, HAVING, and inputs without rows.
SELECT rpad(rest, 48) || verdict('SELECT max_by(id, x), count(*) FROM big ' || rest)
FROM unnest(ARRAY['GROUP BY g, label', 'GROUP BY price', 'GROUP BY x % 3', 'GROUP BY g HAVING min(id) > 4', '',
                  'WHERE id + 0 < 0', 'WHERE id + 0 < 0 GROUP BY g', 'GROUP BY ROLLUP (g)']) rest;

-- Above a window on the same key, any aggregation follows in the same pass.
SELECT verdict($$SELECT g, visit, count(*), sum(price)
                 FROM (SELECT *, session_id(x, 30) OVER (PARTITION BY g ORDER BY x) AS visit FROM big) s
                 GROUP BY g, visit$$);

-- A rescan with another parameter starts afresh.
SELECT verdict($$SELECT n, ARRAY(SELECT max_by(id, x) + count(*) FROM big WHERE id < n GROUP BY g ORDER BY 1)
                 FROM (VALUES (500), (0), (3)) v(n)$$);

-- Groups that do not fit go to disk.
\set pairs 'SELECT pair, max_by(label, x), sum(price), count(*) FROM big GROUP BY pair'
SET work_mem = '64kB';
SELECT verdict(:'pairs'), f -> 'Groups', (f -> 'Disk Usage')::int > 0 AS spilled,
       (f -> 'Peak Memory Usage')::int < 1000 AS bounded
FROM figures('GroupAgg', :'pairs') f;
SET work_mem = '4MB';

-- Each group is finished by one worker.
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT f -> 'Parallel Aware', f -> 'Groups' FROM figures('GroupAgg', :'pairs') f;
CREATE TABLE in_workers AS :pairs;
SELECT digest('TABLE in_workers') = digest(:'pairs');

ROLLBACK;
