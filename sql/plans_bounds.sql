-- Which conditions give a bound.  Each line shows the nodes and the number of rows.
\set ECHO none
\i sql/include/plans.sql
\set ECHO all
SET topn.enable = force;
SET topn.enable_group_sort = off;
SET topn.enable_group_agg = off;
CREATE VIEW ranked AS
    SELECT *, row_number() OVER (PARTITION BY g ORDER BY x) AS rn FROM t;
CREATE VIEW tied AS
    SELECT id, rank() OVER w AS rk, dense_rank() OVER w AS dr, is_top(3, 'rank') OVER w AS top3
    FROM t WINDOW w AS (PARTITION BY g ORDER BY tied);
CREATE VIEW flagged AS
    SELECT *, is_first() OVER w AS first, is_top(4) OVER w AS top4
    FROM t WINDOW w AS (PARTITION BY g ORDER BY x);
CREATE FUNCTION verdicts(source text, VARIADIC conditions text[]) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT rpad(condition, 56) || verdict(format('SELECT * FROM %s WHERE %s', source, condition))
    FROM unnest(conditions) condition
$$;

-- Comparisons and lists
SELECT verdicts('ranked', 'rn <= 3', 'rn < 3', 'rn = 3', '3 >= rn', '3 > rn', 'rn BETWEEN 2 AND 4',
    'rn <= 3::smallint', 'rn <= 3::bigint', 'rn <= 2.5', 'rn < 2.5::float8', 'rn <= 3::float4',
    'rn <= 0', 'rn <= -1', 'rn IN (1, 5, 2)', $$rn <= ANY ('{2,4}')$$, $$rn = ANY ('{}')$$);

-- Casts and shifts
SELECT verdicts('ranked', 'rn::int <= 3', 'rn::smallint <= 3', 'rn::int::bigint <= 3',
    'rn::numeric <= 3', 'rn::int::numeric <= 3', 'rn::float8 <= 3', 'rn::int::float8 <= 3',
    'rn - 1 < 3', 'rn + 1 <= 3', '1 + rn <= 3', 'rn::int - 2 + 1 = 3', 'rn + 1::bigint <= 3',
    'rn - 1::smallint <= 3');

-- Logic
SELECT verdicts('ranked', 'NOT rn > 3', '(rn >= 3) IS FALSE', '(rn <> 2) IS NOT TRUE',
    $$(rn <> ALL ('{1,2}')) IS FALSE$$, 'rn = 1 OR rn = 4', 'rn <= 5 AND rn <= 2', 'rn <= 2 AND x > 50',
    'rn = 1 OR (rn <= 3 AND g = 2)', $$rn = 1 OR (rn <= 3 AND label LIKE 'n1%')$$,
    'CASE WHEN rn <= 2 THEN true ELSE false END', 'coalesce(rn <= 2, true)');

-- Rankings with ties, and flags
SELECT verdicts('tied', 'rk <= 3', 'dr <= 3', 'top3', 'rk = 1 OR dr = 2', 'rk <= 9 AND dr <= 2');
SELECT verdicts('flagged', 'first', 'top4', 'first IS TRUE', 'top4 AND NOT first', 'first OR top4');
SELECT verdicts('(SELECT rn <= 2 AS keep FROM ranked) s', 'keep');
SELECT verdicts('(SELECT rank() OVER (PARTITION BY g ORDER BY x) - 1 AS r FROM t) s', 'r = 0');

-- Limits that are known only at run time
SET app.n = 2;
SELECT verdicts('ranked', 'rn <= (SELECT 2)', 'rn <= (SELECT NULL::int)', 'rn::int <= (SELECT 2)',
    $$rn <= current_setting('app.n')::int$$);
SELECT verdict('SELECT n, (SELECT sum(x) FROM ranked WHERE rn <= n) FROM (VALUES (1), (9), (NULL), (2)) v(n)');
SET plan_cache_mode = force_generic_plan;
PREPARE below(int) AS SELECT * FROM ranked WHERE rn < $1;
PREPARE page(int, int) AS SELECT * FROM ranked WHERE rn - $1 BETWEEN 1 AND $2;
PREPARE listed(int[]) AS SELECT * FROM ranked WHERE rn = ANY ($1);
PREPARE either(int, int) AS SELECT * FROM ranked WHERE rn = $1 OR rn + 1 = $2;
PREPARE best(int) AS SELECT max_by(id, x, $1), max_by(label, x, 2) FROM t GROUP BY g;
SELECT call, verdict('EXECUTE ' || call)
FROM unnest(ARRAY['below(3)', 'below(NULL)', 'below(-2147483648)', 'below(2147483647)', 'page(10, 5)',
                  $$listed('{7,NULL,2}')$$, 'listed(NULL)', 'either(2, 9)', 'best(1)', 'best(5)']) call;
DEALLOCATE ALL;
RESET plan_cache_mode;

-- No bound: rows of any rank may pass, or the limit varies.
SELECT verdicts('ranked', 'rn > 3', 'rn <> 1', 'rn NOT IN (1, 2)', 'rn <= 3 OR x < 500', 'rn % 100 = 1',
    '5 - rn <= 3', 'rn <= g', 'rn - g <= 3', 'rn <= 3 + random() * 0', '(rn <= 3) IS NOT NULL',
    $$rn <= ALL ('{}')$$, 'CASE WHEN g = 1 THEN true ELSE rn <= 3 END', 'rn <= 9223372036854775807',
    $$rn <= 'NaN'::numeric$$, '(rn + 1)::float8 <= 3', $$(rn = ANY ('{2,NULL}')) IS NOT FALSE$$);
SELECT verdicts('flagged', 'NOT first', 'first OR g = 1');

-- No bound: the stock plan never evaluates this limit, which would fail.
SELECT verdicts('ranked', 'rn + x < 0 AND rn::int <= (SELECT 1 / min(id) FROM t)');

-- No bound: something between the window and the condition needs the other rows.
-- The node in the last plan is that of DISTINCT ON.
SELECT verdicts('(SELECT * FROM ranked ORDER BY x LIMIT 50) s', 'rn IN (1, 2)');
SELECT verdicts('(SELECT id, rank() OVER (PARTITION BY g ORDER BY x) r FROM t ORDER BY id OFFSET 50) s', 'r IN (1, 2)');
SELECT verdicts('(SELECT DISTINCT ON (label) rank() OVER (PARTITION BY g ORDER BY x) r FROM t
                  ORDER BY label, id) s', 'r IN (1, 2)');

-- A second function leaves the bound if it looks back, widens it for peers, and removes it otherwise.
-- The size of a group is the exception: the rows that are kept count for those that are dropped.
SELECT rpad(call, 56) || verdict(format(
    'SELECT * FROM (SELECT id, %s, row_number() OVER w AS rn FROM t
                    WINDOW w AS (PARTITION BY g ORDER BY x)) s WHERE rn <= 2', call))
FROM unnest(ARRAY['lag(id) OVER w', 'streak_id(label) OVER w', 'sum(id) OVER w',
                  'sum(id) OVER (w ROWS 1 PRECEDING)', 'lead(id) OVER w', 'session_end(x, 50) OVER w',
                  'ntile(3) OVER w', 'count(*) OVER (PARTITION BY g)']) call,
     set_config('topn.enable_group_sort', 'on', true);
SET topn.enable_group_sort = off;

-- Among several subqueries, each gets its own bound.
SELECT verdict('SELECT * FROM ranked a JOIN ranked b USING (id) WHERE b.rn IN (1, 2)');
SELECT verdict('SELECT * FROM ranked a JOIN ranked b USING (id) WHERE a.rn IN (1, 2)');
SELECT verdict('SELECT * FROM ranked a LEFT JOIN ranked b ON b.g = a.g AND b.rn IN (1, 4) WHERE a.rn IN (1, 2)');
SELECT verdict('SELECT * FROM ranked a LEFT JOIN ranked b ON b.id = a.id AND a.rn IN (1, 2)');
SELECT verdict('SELECT * FROM ranked WHERE rn IN (1, 2) AND id IN (SELECT id FROM ranked WHERE rn > 1)');
SELECT verdict('SELECT *, (SELECT max(rn) FROM ranked) FROM ranked WHERE rn IN (1, 2)');
SELECT verdict('WITH c AS MATERIALIZED (TABLE ranked) SELECT * FROM ranked r JOIN c ON c.rn = 300 AND c.g = r.g
                WHERE r.rn IN (1, 2)');

-- The planner skips the first subquery here: it removes the join, or proves it empty.
SELECT verdict('SELECT b.* FROM t LEFT JOIN (SELECT DISTINCT ON (g) g, rank() OVER (ORDER BY id) rn FROM t) a
                ON a.g = t.id AND a.rn IN (1, 2) JOIN ranked b ON b.id = t.id');
SELECT verdict('SELECT * FROM (SELECT * FROM ranked WHERE rn IN (1, 2) AND false) a RIGHT JOIN ranked b USING (id)');

-- The branches of a UNION ALL share its condition.
SELECT verdict('SELECT * FROM (SELECT 1 k, x, rank() OVER (PARTITION BY g ORDER BY x) r FROM t UNION ALL
                               SELECT 2, x, rank() OVER (PARTITION BY g ORDER BY x DESC) FROM t UNION ALL
                               SELECT 3, x, rank() OVER (PARTITION BY g ORDER BY id) FROM t) u
                WHERE (k = 2 AND r = 1) OR (k = 3 AND r = 5)');

-- For the first or the last row, GroupSort drops the middle of each of the 10 groups.
RESET topn.enable_group_sort;
SELECT verdict(query), figures('GroupSort', query) #> '{Plans,0,Rows Dropped}' AS dropped
FROM format('SELECT id FROM (SELECT id, %1$s x) AS a, %1$s x DESC) AS z FROM t) s WHERE a = 1 OR z = 1',
            'row_number() OVER (PARTITION BY g ORDER BY') query;

ROLLBACK;
