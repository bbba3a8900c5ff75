-- What EXPLAIN and the cumulative statistics say about the nodes.
\set ECHO none
\i sql/include/plans.sql
\set ECHO all
SET topn.enable = force;
SELECT top(3, 't', 'PARTITION BY g ORDER BY x DESC') AS top3 \gset

-- GroupLimit under GroupSort, which computes the function.
SELECT explain(:'top3');
SELECT explain(:'top3', 'ANALYZE');
SELECT explain('SELECT DISTINCT ON (g) g, x + 1 FROM t WHERE id > 5 ORDER BY g DESC, x', 'VERBOSE');

-- GroupAgg with a table of groups, and group by group above a window on the same key.
SET topn.enable_group_limit = off;
SELECT explain('SELECT g, max_by(id, x), count(*) FROM t GROUP BY g HAVING sum(id) > 450000', 'ANALYZE');
SELECT explain($$SELECT g, visit, count(*)
                 FROM (SELECT g, session_id(x, 50) OVER (PARTITION BY g ORDER BY x) AS visit FROM t) s
                 GROUP BY g, visit$$);
RESET topn.enable_group_limit;

-- Under the stock nodes.
SET topn.enable_group_sort = off;
SET topn.enable_group_agg = off;
SELECT explain(top(2, 't', 'PARTITION BY g, label ORDER BY tied', 'dense_rank'));
SELECT explain('SELECT g, min_by(id, (tied, x), 4) FROM t GROUP BY g', 'ANALYZE');
RESET topn.enable_group_sort;
RESET topn.enable_group_agg;

-- Keys show their direction, NULLS and operator where these are not the default.
SELECT explain($$SELECT rank() OVER (PARTITION BY g % 2 ORDER BY x NULLS FIRST, id DESC NULLS LAST,
                                     label USING ~<~) FROM t$$);

-- GroupSort computes the functions that it can, and leaves the others to WindowAgg.
SELECT explain($$SELECT session_id(x, 5) OVER w, lag(id) OVER w, streak_id(label) OVER w
                 FROM t WINDOW w AS (PARTITION BY g ORDER BY x)$$, 'ANALYZE');
SELECT explain($$SELECT rank() OVER w, sum(id) OVER (w GROUPS 1 PRECEDING EXCLUDE TIES)
                 FROM t WINDOW w AS (PARTITION BY g ORDER BY x)$$);

-- Disk usage, when the rows do not fit.
SET work_mem = '64kB';
SELECT explain('SELECT *, rank() OVER (PARTITION BY g ORDER BY x) FROM t', 'ANALYZE');
SET work_mem = '4MB';

-- A node that never ran has no figures.
SELECT explain('SELECT DISTINCT ON (g) g FROM t LIMIT 0', 'ANALYZE');

-- The other formats.  Only our lines are shown, since versions differ in the rest.
SELECT format, line
FROM unnest('{JSON,YAML,XML}'::text[]) format, explain(:'top3', 'ANALYZE, FORMAT ' || format) line
WHERE line ~ 'Provider|Key|Ties|Bound|Functions|Group|Dropped|Usage|Item|- "';
SELECT figures('GroupSort', :'top3') -> 'Functions', figures('GroupLimit', :'top3') -> 'Sort Key';

-- The scan is read a page at a time, and counts its rows as in the stock plan.
SELECT top(3, 't WHERE tied > 9 AND x % 3 <> 0', 'PARTITION BY g ORDER BY x') AS filtered \gset
CREATE VIEW scan_counts AS
    SELECT nodes(:'filtered'), counted(:'filtered'), array_agg(ltrim(line, ' ->'))
    FROM explain(:'filtered', 'ANALYZE') line WHERE line ~ 'Seq Scan|Removed';
TABLE scan_counts;
SET topn.enable_group_limit = off;
TABLE scan_counts;
RESET topn.enable_group_limit;
SET topn.enable = off;
TABLE scan_counts;
SET topn.enable = force;

-- Each process has its own figures.  However they share the work, the rows add up.
SET max_parallel_workers_per_gather = 2;
SET parallel_leader_participation = off;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
\set maxima 'SELECT g, max_by(id, x) FROM t GROUP BY g'
\set ranks 'SELECT max(r) FROM (SELECT rank() OVER (PARTITION BY tied ORDER BY x) AS r FROM t) s'
SET topn.enable_group_limit = off;
SELECT explain(:'maxima');
SELECT sum((worker -> 'Groups')::int)
FROM jsonb_array_elements(figures('GroupAgg', :'maxima') -> 'Worker Statistics') worker;
RESET topn.enable_group_limit;
SET topn.enable_group_agg = off;
SELECT explain(:'maxima');
SELECT explain(:'ranks');
SELECT sum((worker -> 'Groups')::int + (worker -> 'Rows Dropped')::int)
FROM jsonb_array_elements(figures('GroupLimit', :'maxima') -> 'Worker Statistics') worker;
SELECT sum((worker -> 'Groups')::int)
FROM jsonb_array_elements(figures('GroupSort', :'ranks') -> 'Worker Statistics') worker;
SELECT regexp_replace(line, '(: )(\d+|N)', '\1N', 'g') FROM explain(:'maxima', 'ANALYZE') line WHERE line ~ 'Groups';
RESET topn.enable_group_agg;
SET max_parallel_workers_per_gather = 0;

-- A node's buffers and I/O time include those of its input, which it reads by itself.
SET LOCAL temp_buffers = 100;
SET LOCAL track_io_timing = on;
CREATE TEMP TABLE cold WITH (fillfactor = 10) AS TABLE t;
INSERT INTO cold TABLE t;
ANALYZE cold;
CREATE FUNCTION io(query text) RETURNS TABLE (node text, blocks bool, timed bool) LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) ' || query INTO plan;
    RETURN QUERY
        SELECT coalesce(n ->> 'Custom Plan Provider', n ->> 'Node Type'),
               (n -> 'Local Hit Blocks')::int + (n -> 'Local Read Blocks')::int = relpages,
               (SELECT bool_and(value = plan #> ARRAY['0', 'Plan', key])
                FROM jsonb_each(n) WHERE key ~ 'Read Time')
        FROM jsonb_path_query(plan, 'strict $.** ? (exists (@."Node Type"))') n, pg_class WHERE relname = 'cold';
END $$;
SELECT * FROM io(top(3, 'cold', 'PARTITION BY g ORDER BY x'));
SELECT * FROM io('SELECT g, max_by(id, x), count(*) FROM cold GROUP BY g');

-- GroupSkip, whose keys are those of the index.  Its second input is its way out.
CREATE INDEX ON t (g, x);
SET topn.enable_group_limit = off;
SELECT explain(:'top3');
SELECT explain('SELECT DISTINCT ON (g) g, id FROM t WHERE x > 100 ORDER BY g, x', 'VERBOSE');
SELECT figures('GroupSkip', :'top3') -> key FROM unnest('{Group Key,Sort Key,Bound,Groups}'::text[]) key;

ROLLBACK;
