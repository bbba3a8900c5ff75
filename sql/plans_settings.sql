-- The settings, privileges, and the reasons given at DEBUG1.
\set ECHO none
\i sql/include/plans.sql
\set ECHO all
CREATE TABLE indexed AS SELECT i AS id, i % 3 AS g, i * 7919 % 100003 AS x FROM generate_series(1, 20000) i;
CREATE INDEX ON indexed (g, x);
ANALYZE indexed;
SELECT top(2, 'indexed', 'PARTITION BY g ORDER BY x') AS query \gset

SELECT name, boot_val, context, enumvals FROM pg_settings WHERE name LIKE 'topn.%' ORDER BY name COLLATE "C";
SELECT outcome_with('sometimes', 'SELECT 1');
SELECT outcome_with('on', $$SELECT set_config('topn.enable_typo', 'on', true)$$);
SELECT mode, set_config('topn.enable', mode, true), verdict(:'query')
FROM unnest('{off,false,0,force,true,on}'::text[]) mode;

-- Each node has a switch, which force respects.
SET topn.enable = force;
SET topn.enable_group_skip = off;
SELECT verdict(:'query');
SET topn.enable_group_sort = off;
SELECT verdict(:'query');
SET topn.enable_group_limit = off;
SELECT verdict(:'query');
RESET topn.enable_group_sort;
SELECT verdict(:'query');
SELECT substring(line FROM 'topn.enable_group_limit = ''off''') FROM explain(:'query', 'SETTINGS') line
WHERE line ~ '^Settings';
RESET topn.enable_group_limit;
RESET topn.enable_group_skip;
SELECT verdict('SELECT g, max_by(id, x), count(*) FROM t GROUP BY g');
SET topn.enable_group_agg = off;
SELECT verdict('SELECT g, max_by(id, x), count(*) FROM t GROUP BY g');
RESET topn.enable_group_agg;

-- The server's switches for index scans and sorts apply to GroupSkip and GroupSort.
SET enable_indexscan = off;
SET enable_sort = off;
SET topn.enable = on;
SELECT nodes(:'query') ~ 'GroupSkip|GroupSort';
SET topn.enable = force;
RESET enable_indexscan;
RESET enable_sort;

-- GroupSort checks EXECUTE on the functions that it computes, as WindowAgg does.
CREATE ROLE regress_topn_reader;
GRANT SELECT ON t TO regress_topn_reader;
CREATE VIEW permitted AS
    SELECT call, outcome(format('SELECT count(v) FROM (SELECT %s OVER (PARTITION BY g ORDER BY x) AS v FROM t) s', call))
    FROM unnest('{is_first(),rank()}'::text[]) call;
GRANT SELECT ON permitted TO regress_topn_reader;
SET ROLE regress_topn_reader;
SELECT nodes('SELECT is_first() OVER w, rank() OVER w FROM t WINDOW w AS (PARTITION BY g ORDER BY x)');
TABLE permitted;
RESET ROLE;
REVOKE EXECUTE ON FUNCTION is_first(), rank() FROM PUBLIC;
SET ROLE regress_topn_reader;
TABLE permitted;
RESET ROLE;

-- The reasons.  The line with the costs is switched off with the nodes, because its numbers vary.
SET topn.enable = on;
SET topn.enable_group_limit = off;
SET topn.enable_group_sort = off;
SET topn.enable_group_agg = off;
CREATE FUNCTION why(query text) RETURNS void LANGUAGE plpgsql SET client_min_messages = debug1 AS $$
BEGIN
    EXECUTE 'EXPLAIN ' || query;
END $$;
SELECT why('SELECT DISTINCT ON (g) * FROM t WHERE id < 10');
SELECT why('SELECT DISTINCT ON (g) g FROM t GROUP BY ROLLUP (g, x)');
SELECT why('SELECT count(*) OVER () FROM t');
SELECT why('SELECT DISTINCT ON (g) * FROM (SELECT * FROM t ORDER BY g OFFSET 0) s');
SELECT why('SELECT rank() OVER (PARTITION BY g ORDER BY x) FROM t');
SELECT why('SELECT rank() OVER (PARTITION BY g ORDER BY x), rank() OVER (ORDER BY id) FROM t');
SELECT why('SELECT lead(x) OVER (PARTITION BY g ORDER BY x) FROM t');
SELECT why('SELECT random(), rank() OVER (PARTITION BY g ORDER BY x) FROM t');
SELECT why(top(1, 't', 'PARTITION BY g', 'rank'));
SELECT why(top(1, 't', 'PARTITION BY g ORDER BY x'));
SELECT why(top(1, 'indexed', 'PARTITION BY id ORDER BY x'));
SELECT why(top(1, 'indexed JOIN t USING (id)', 'PARTITION BY t.g ORDER BY t.x'));
SELECT why('SELECT DISTINCT ON (g) * FROM indexed WHERE random() < 2 ORDER BY g, x');
SELECT why('SELECT DISTINCT ON (g) g, generate_series(1, 2) FROM indexed ORDER BY g, x');
SELECT why('SELECT max_by(id, x), count(*) FROM t');
SELECT why('SELECT max_by(random(), x) FROM t');
SELECT why('SELECT max_by(id, t) FROM t');
SELECT why('SELECT max_by(id, x, g) FROM t GROUP BY g');
SET enable_indexscan = off;
SELECT why(:'query');

ROLLBACK;
