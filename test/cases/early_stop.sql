-- Each query stops before g = 30, for which it would divide by zero.  It must do so with topn too.

-- case: window_below_a_merge_join
-- node: GroupSort
SET enable_hashjoin = off;
SET enable_nestloop = off;
SELECT 'argument', count(*), sum(r) FROM first_gates JOIN (
    SELECT g, sum(100 / (g - 30)) OVER (PARTITION BY g ORDER BY id) AS r FROM gated) s USING (g);
SELECT 'output', count(*), sum(r) FROM first_gates LEFT JOIN (
    SELECT g, 100 / (g - 30) + rank() OVER (PARTITION BY g ORDER BY id) AS r FROM gated) s USING (g);
SELECT 'quota', count(*) FILTER (WHERE top) FROM first_gates JOIN (
    SELECT g, is_top(29 - g) OVER (PARTITION BY g ORDER BY id) AS top FROM gated) s USING (g);
SELECT 'gap', sum(n) FROM first_gates JOIN (
    SELECT g, session_id(id, 29 - g) OVER (PARTITION BY g ORDER BY id) AS n FROM gated) s USING (g);

-- case: condition_below_a_merge_join
SET enable_hashjoin = off;
SET enable_nestloop = off;
SELECT count(*) FROM first_gates JOIN (
    SELECT g, min(g) OVER (PARTITION BY g) AS m FROM gated) s USING (g) WHERE 100 / (m - 30) < 0;

-- case: stacked_windows_below_a_merge_join
SET enable_hashjoin = off;
SET enable_nestloop = off;
SELECT 'window', count(*), sum(total) FROM first_gates JOIN (
    SELECT g, sum(r) OVER (PARTITION BY g ORDER BY id) AS total FROM (
        SELECT g, id, 100 / (g - 30) + rank() OVER (PARTITION BY g ORDER BY id) AS r FROM gated) a) b USING (g);
SET enable_hashagg = off;
SELECT 'aggregate', g, total FROM first_gates JOIN (
    SELECT g, max(r) AS total FROM (
        SELECT g, 100 / (g - 30) + rank() OVER (PARTITION BY g ORDER BY id) AS r FROM gated) a GROUP BY g) b USING (g);

-- case: window_below_a_semi_join
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SET enable_hashagg = off;
SELECT g FROM first_gates f WHERE EXISTS (
    SELECT FROM (SELECT g, sum(100 / (g - 30)) OVER (PARTITION BY g ORDER BY id) AS r FROM gated) s
    WHERE s.g >= f.g AND r < f.g);

-- case: sorted_aggregation_stops_early
-- node: GroupAgg
SET enable_hashjoin = off;
SET enable_nestloop = off;
SET max_parallel_workers_per_gather = 0;
SELECT 'join', g, v FROM first_gates JOIN (
    SELECT g, (array_agg(id / (g - 30) ORDER BY id DESC))[1] AS v FROM gated GROUP BY g) s USING (g);
SELECT 'limit', g, (array_agg(id / (g - 30) ORDER BY id))[1] FROM gated GROUP BY g ORDER BY g LIMIT 3;

-- case: filter_of_an_index_scan_stops_early
SET enable_hashjoin = off;
SET enable_nestloop = off;
SET enable_sort = off;
SET max_parallel_workers_per_gather = 0;
CREATE TEMP TABLE indexed AS TABLE gated;
CREATE INDEX ON indexed (g, id);
ANALYZE indexed;
SELECT 'join', g, id FROM first_gates JOIN (
    SELECT DISTINCT ON (g) g, id FROM indexed WHERE 100 / (g - 30) < 0 ORDER BY g, id) s USING (g);
SELECT 'limit', g, max(id) FROM indexed WHERE 100 / (g - 30) < 0 GROUP BY g ORDER BY g LIMIT 25;

-- case: window_below_a_run_condition
SELECT g, rn FROM (
    SELECT g, r, row_number() OVER (ORDER BY g) AS rn FROM (
        SELECT g, sum(100 / (g - 30)) OVER (PARTITION BY g) AS r FROM gated) a) b WHERE rn <= 2 AND r < 0;

-- case: cte_is_not_read_whole
SET enable_hashjoin = off;
SET enable_nestloop = off;
CREATE TEMP TABLE nothing (g int);
WITH s AS (SELECT g, sum(100 / (g - 30)) OVER (PARTITION BY g ORDER BY id) AS r FROM gated)
SELECT r FROM nothing LEFT JOIN s USING (g) UNION ALL SELECT r FROM s WHERE EXISTS (SELECT FROM nothing);
RESET enable_nestloop;
SET enable_mergejoin = off;
SET enable_hashagg = off;
SET enable_material = off;
WITH s AS MATERIALIZED (SELECT g, sum(100 / (g - 30)) OVER (PARTITION BY g ORDER BY id) AS r FROM gated)
SELECT g FROM first_gates f WHERE EXISTS (SELECT FROM s WHERE s.g >= f.g AND r < f.g);

-- case: row_after_the_last_is_not_filtered
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SET max_parallel_workers_per_gather = 0;
CREATE TEMP TABLE lone AS SELECT i AS g, i % 7 AS x, i AS id FROM generate_series(1, 2000) i;
CREATE INDEX ON lone (g, x);
ANALYZE lone;
SELECT count(*), sum(id) FROM (
    SELECT DISTINCT ON (g) id FROM lone WHERE 100 / (g - 30) < 0 ORDER BY g, x LIMIT 29) s;

-- case: frame_does_not_reach_into_the_next_group
-- node: GroupSort
SET max_parallel_workers_per_gather = 0;
CREATE TEMP TABLE sixties AS SELECT i / 60 AS g, i AS id FROM generate_series(29 * 60, 20000) i;
CREATE INDEX ON sixties (g);
ANALYZE sixties;
SELECT 'running', max(id) OVER (PARTITION BY g ORDER BY id DESC) FROM sixties
WHERE 100 / (id - 30 * 60 - 5) < 1000 LIMIT 10;
SELECT 'peers', sum(id) OVER (PARTITION BY g ORDER BY id / 2) FROM sixties
WHERE 100 / (id - 30 * 60 - 5) < 1000 LIMIT 10;
SELECT 'lead', lead(id) OVER (PARTITION BY g ORDER BY id DESC) FROM sixties
WHERE 100 / (id - 30 * 60 - 5) < 1000 LIMIT 10;
SELECT 'total', count(*) OVER (PARTITION BY g) FROM sixties WHERE 100 / (id - 30 * 60 - 5) < 1000 LIMIT 10;

-- case: preserved_side_is_read_whole
-- error: 22012
SELECT count(r) FROM (
    SELECT g, sum(100 / (g - 30)) OVER (PARTITION BY g ORDER BY id) AS r FROM gated) s LEFT JOIN first_gates USING (g);
