-- Queries in which a careless node would change the rows, the errors or the side effects.
\set ECHO none
\i sql/include/plans.sql
\set ECHO all
SET topn.enable = force;
CREATE INDEX ON t (g, x);

-- Grouping sets can set either of two equal columns, or a constant, to NULL.
SELECT verdict('SELECT DISTINCT ON (1, 2) g AS a, g AS b FROM t GROUP BY GROUPING SETS ((1), (2)) ORDER BY 1, 2');
SELECT verdict('SELECT a, b, rank() OVER (PARTITION BY count(*) ORDER BY sum(id))
                FROM (SELECT id, g AS a, g AS b FROM t) s GROUP BY GROUPING SETS (a, b)');
SELECT verdict($$SELECT g, 'all'::text, rank() OVER (PARTITION BY g ORDER BY count(*)) FROM t GROUP BY g, ROLLUP (2)$$);
-- Here the stock plan's own number of rows changed in version 18.
SELECT split_part(verdict($$SELECT DISTINCT ON (g, 2) g, 'all'::text FROM t GROUP BY g, ROLLUP (2) ORDER BY g, 2$$), ':', 1);
SELECT verdict('SELECT * FROM (SELECT 3 AS n, rank() OVER (PARTITION BY g ORDER BY sum(id)) AS r
                               FROM t GROUP BY g, x, ROLLUP (1)) s WHERE r <= n OR n IS NULL');

-- A volatile function in a correlated subquery runs as often as in the stock plan: in a condition,
\set next '(SELECT nextval(''calls'') + id * 0)'
SELECT verdict(format('SELECT DISTINCT ON (g) g, x FROM t WHERE %s > 0 ORDER BY g, x', :'next'));
SELECT verdict($$SELECT DISTINCT ON (g) g, x FROM t
                 WHERE EXISTS (SELECT WHERE nextval('calls') > id * 0) ORDER BY g, x$$);
SELECT verdict(format('SELECT g, x FROM (SELECT *, row_number() OVER (PARTITION BY g ORDER BY x) AS rn FROM t) s
                       WHERE (%s > 0 AND rn IN (1, 2)) IS TRUE', :'next'));
-- in a key,
SELECT verdict(format('SELECT DISTINCT ON (g) g, x FROM t ORDER BY g, x, %s', :'next'));
-- in the output,
SELECT verdict(format('SELECT * FROM (SELECT g, x, %s, row_number() OVER (PARTITION BY g ORDER BY x) AS rn FROM t) s
                       WHERE rn IN (1, 2)', :'next'));
-- and in the argument of an aggregate.
SELECT verdict(format('SELECT g, max_by(%s, x) > 0 FROM t GROUP BY g', :'next'));

-- A bound that would fail is not evaluated without rows, nor by the planner.  With rows it fails.
\set missing 'current_setting(''app.missing'')::int'
CREATE VIEW failing_bounds AS
    SELECT source, regexp_replace(verdict(format(query, :'missing', source)), ' \[[^]]*\]', '', 'g')
    FROM unnest(ARRAY[
        'SELECT * FROM (SELECT rank() OVER (PARTITION BY g ORDER BY x) AS r FROM %2$s) s WHERE r <= %1$s',
        'SELECT * FROM (SELECT is_top(%s) OVER (PARTITION BY g ORDER BY x) AS keep FROM %s) s WHERE keep',
        'SELECT max_by(id, x, %s) FROM %s GROUP BY g']) query,
         unnest(ARRAY['t WHERE id + 0 < 0', 't']) source;
SET LOCAL topn.enable_group_skip = off;
TABLE failing_bounds;
RESET topn.enable_group_skip;
SAVEPOINT only_group_skip;
SET LOCAL topn.enable_group_limit = off;
SET LOCAL topn.enable_group_sort = off;
SET LOCAL topn.enable_group_agg = off;
TABLE failing_bounds;
ROLLBACK TO only_group_skip;

-- From the end of February, this frame ends after the current row.
CREATE TABLE days AS SELECT 1 AS g, date '2021-02-27' + i AS day FROM generate_series(0, 400) i;
SELECT verdict($$SELECT * FROM (
    SELECT day, row_number() OVER w AS rn,
           count(*) OVER (w RANGE BETWEEN UNBOUNDED PRECEDING AND '1 month -29 days' PRECEDING)
    FROM days WINDOW w AS (PARTITION BY g ORDER BY day)) s WHERE rn IN (1, 2, 3)$$);

-- lag() never evaluates its argument for the last row of a partition, where these would fail.
SELECT verdict('SELECT lag(1 / id) OVER (PARTITION BY g ORDER BY id DESC) FROM t');
SELECT verdict('SELECT lag(xmlparse(DOCUMENT label)) OVER (PARTITION BY id ORDER BY x) FROM t');
SELECT verdict('SELECT lag(ARRAY[a, b]) OVER (PARTITION BY id ORDER BY x)
                FROM (SELECT id, x, ARRAY[1] AS a, array_fill(1, ARRAY[1 + id % 2]) AS b FROM t OFFSET 0) s');

-- A scan that has been read to its end holds no buffer, or 120 partitions would use up these 100.
SET LOCAL temp_buffers = 100;
CREATE TEMP TABLE parts (k int, g int, x int, wide text) PARTITION BY LIST (k);
DO $$ BEGIN
    FOR k IN 0..119 LOOP
        EXECUTE format('CREATE TEMP TABLE parts_%s PARTITION OF parts FOR VALUES IN (%1$s)', k);
    END LOOP;
END $$;
INSERT INTO parts SELECT i / 20, i / 20, i, repeat('w', 200) FROM generate_series(0, 2399) i;
ANALYZE parts;
SELECT verdict('SELECT DISTINCT ON (g) g, x FROM parts ORDER BY g, x');
SET LOCAL topn.enable_group_sort = off;
SELECT verdict('SELECT DISTINCT ON (g) * FROM parts ORDER BY g, x');
RESET topn.enable_group_sort;

-- A rescan runs a volatile input again, as it does under a Sort.
SELECT verdict($$SELECT (SELECT max(x) + 0 * o
                         FROM (SELECT DISTINCT ON (g) x FROM t ORDER BY g, x + 0 * nextval('calls')) s)
                 FROM generate_series(1, 3) o$$);

-- A Sort above a WindowAgg is not told when a parameter of the run condition changes.
SET LOCAL enable_material = off;
SELECT verdict($$SELECT n, (SELECT count(c) FROM (VALUES (1), (2)) o(i) LEFT JOIN (
    SELECT * FROM (SELECT row_number() OVER (PARTITION BY g ORDER BY tied DESC, id) AS r,
                          count(id) OVER (PARTITION BY g, tied ORDER BY id) AS c FROM t) s
    WHERE r <= n OFFSET 0) z ON c > -i) FROM (VALUES (1), (4)) v(n)$$);
RESET enable_material;

-- Where a Sort needs no file, a small temp_file_limit must not stop the query.
SET LOCAL temp_file_limit = '8kB';
SET LOCAL max_parallel_workers_per_gather = 2;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SELECT max(r) FROM (SELECT row_number() OVER (PARTITION BY g ORDER BY x) AS r FROM t) s;
RESET temp_file_limit;

-- A Gather runs the InitPlans below it before its first row, so one that stock never needs must stay above.
\set failing '(SELECT 1 / min(id) FROM t)'
SELECT regexp_replace(verdict(format(query, :'failing')), '^Group.*: ', '')
FROM unnest(ARRAY[
    'SELECT count(*) FROM (SELECT rank() OVER (PARTITION BY g ORDER BY x) AS r FROM t WHERE id + 0 < 0) s WHERE r <= %s',
    'SELECT max(v) FROM (SELECT lag(id, 1, %s) OVER (PARTITION BY g ORDER BY x) AS v FROM t WHERE id + 0 < 0) s',
    'SELECT max(v) FROM (SELECT DISTINCT ON (g) CASE WHEN g < 0 THEN %s END AS v FROM t ORDER BY g, x) s',
    'SELECT max_by(id, x, %s) FROM t WHERE id + 0 < 0 GROUP BY g',
    'SELECT max_by(id, x), CASE WHEN g < 0 THEN %s END FROM t GROUP BY g',
    'SELECT max_by(id, x) FROM t GROUP BY g HAVING count(*) > 0 OR count(*) > %s']) query;
SET LOCAL max_parallel_workers_per_gather = 0;

-- Rows larger than work_mem are merged a few at a time: 80 runs of 100 kB here.
SET LOCAL work_mem = '64kB';
SELECT (figures ->> 'Peak Memory Usage')::int < 2000 AS bounded
FROM figures('GroupSort', $$SELECT w, row_number() OVER (ORDER BY x)
                            FROM (SELECT x, repeat('w', 100000 + g) AS w FROM t WHERE id < 80 OFFSET 0) s$$);
SET LOCAL work_mem = '4MB';

-- The hash function of name ignores the collation.  A server without ICU compares bytes.
DO $$ BEGIN
    CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
EXCEPTION WHEN feature_not_supported THEN
    CREATE COLLATION nocase FROM "C";
END $$;
SELECT verdict($$SELECT id, row_number() OVER (
    PARTITION BY (CASE WHEN id % 2 = 0 THEN upper(label) ELSE label END)::name COLLATE nocase ORDER BY x) FROM t$$);

-- A test inside an expression that cannot be folded gives no bound.  json_array() is new in 16.
SELECT verdict(format('SELECT * FROM (SELECT x, row_number() OVER (PARTITION BY g ORDER BY x) AS rn FROM t) s
                       WHERE %s(rn <= 3)::text = ''[true]''',
                      CASE WHEN current_setting('server_version_num')::int >= 160000
                           THEN 'json_array' ELSE 'json_build_array' END));

ROLLBACK;
