-- The choices of topn.enable = on, in cases that are far from a tie.
\set ECHO none
\i sql/include/plans.sql
\set ECHO all
SET topn.enable = on;
CREATE TABLE big AS
    SELECT i AS id, i % 10 AS g, i / 2 AS pair, i * 7919 % 100003 AS x FROM generate_series(0, 99999) i;
ANALYZE big;

-- Few groups are pruned.  Unique keys leave nothing to prune.
SELECT verdict(top(3, 'big', 'PARTITION BY g ORDER BY x'));
SELECT verdict('SELECT DISTINCT ON (g) * FROM big ORDER BY g, x');
SELECT verdict(top(1, 'big', 'PARTITION BY id ORDER BY x'));

-- GroupAgg takes any mix of aggregates.  Under the stock node, max() of the same key needs no other row,
-- but min() and count() do.
SELECT verdict('SELECT g, max_by(id, x), min(x), count(*) FROM big GROUP BY g');
SET topn.enable_group_agg = off;
SELECT other, verdict(format('SELECT g, max_by(id, x), %s FROM big GROUP BY g', other))
FROM unnest('{max(x),min(x),max(id),count(*)}'::text[]) other;
SELECT verdict('SELECT g, min_by(id, x, 2), min(x) FROM big GROUP BY g');
RESET topn.enable_group_agg;

-- The planner cannot know that this key is unique.  GroupLimit gives up, and groups only a part of the rows.
SET work_mem = '256kB';
SELECT top(1, 'big', 'PARTITION BY id + 1 ORDER BY x') AS misjudged \gset
SELECT verdict(:'misjudged');
SELECT (f -> 'Groups')::int BETWEEN 1 AND 20000, f -> 'Rows Dropped', (f -> 'Actual Rows')::int
FROM figures('GroupLimit', :'misjudged') f;
-- With memory to spare it still gives up, after a trial.
SET work_mem = '64MB';
SELECT verdict(:'misjudged');
SELECT (figures('GroupLimit', :'misjudged') -> 'Groups')::int BETWEEN 60000 AND 70000 AS tried;
SET work_mem = '4MB';

-- An index pays if the groups are large, and not if they are tiny.
CREATE INDEX ON big (g, x);
CREATE INDEX ON big (pair, x);
SELECT verdict(top(3, 'big', 'PARTITION BY g ORDER BY x'));
SELECT nodes(top(1, 'big', 'PARTITION BY pair ORDER BY x DESC')) ~ 'GroupSkip';

-- GroupSkip streams, so a LIMIT stops it, after steps of 1, 2 and 4 groups at most.
SELECT verdict(query), (figures('GroupSkip', query) -> 'Groups')::int <= 7 AS stopped
FROM unnest(ARRAY['SELECT DISTINCT ON (g) * FROM big ORDER BY g, x LIMIT 2',
                  top(3, 'big', 'PARTITION BY g ORDER BY x DESC') || ' ORDER BY g DESC LIMIT 6',
                  top(3, 'big', 'PARTITION BY g ORDER BY x') || ' ORDER BY g LIMIT 6']) query;

-- With tiny groups a plain index scan stops at a LIMIT, also when an ORDER BY hides that from the subquery.
CREATE INDEX ON big (id, x);
SELECT verdict(query), (counted(query)).returned < 100 AS stopped
FROM unnest(ARRAY[top(1, 'big', 'PARTITION BY id ORDER BY x') || ' ORDER BY id LIMIT 5',
                  top(1, 'big', 'PARTITION BY id ORDER BY x') || ' LIMIT 5',
                  'SELECT * FROM (SELECT id, lag(x) OVER (PARTITION BY id ORDER BY x) FROM big) s ORDER BY id LIMIT 5',
                  'SELECT * FROM (SELECT DISTINCT ON (id) * FROM big ORDER BY id, x) s ORDER BY id LIMIT 5']) query;

-- A small table keeps the stock plan, also before its first ANALYZE, when the planner assumes 10 pages.
CREATE TABLE small AS SELECT id, g, x FROM t WHERE id < 100;
SELECT verdict(top(1, 'small', 'PARTITION BY g ORDER BY x'));
ANALYZE small;
SELECT verdict(top(1, 'small', 'PARTITION BY g ORDER BY x'));

-- Of wide rows GroupLimit holds the keys, and fetches the rest again: 200 whole rows would take 300 kB.
CREATE TABLE wide AS SELECT id, g, x, repeat(md5(id::text), 48) AS body FROM t;
CREATE TABLE wide_parts (LIKE wide) PARTITION BY RANGE (id);
CREATE TABLE wide_low PARTITION OF wide_parts FOR VALUES FROM (0) TO (1000);
CREATE TABLE wide_high (body text, x int, g int, id int);
ALTER TABLE wide_parts ATTACH PARTITION wide_high DEFAULT;
INSERT INTO wide_parts TABLE wide;
UPDATE wide SET body = upper(body) WHERE id % 7 = 0;
ANALYZE wide, wide_parts;
SELECT source, verdict(query), (figures('GroupLimit', query) -> 'Peak Memory Usage')::int < 150 AS refetched
FROM unnest(ARRAY['wide', 'wide WHERE x > 100', 'wide_parts', 'wide_parts WHERE x > 100',
                  '(SELECT * FROM wide OFFSET 0) not_a_scan']) source,
     top(20, source, 'PARTITION BY g ORDER BY x') query;

-- The statistics count one scan, and each row once.
SELECT counted(top(20, 'wide', 'PARTITION BY g ORDER BY x'));

-- A correlated max stays as written if a filter leaves so few rows that its subquery hardly runs.
CREATE TABLE orders AS SELECT i AS id, i % 5000 AS g, i * 7919 % 100003 AS x FROM generate_series(1, 20000) i;
CREATE INDEX ON orders (g);
ANALYZE orders;
SELECT filter, verdict(format(
    'SELECT count(*) FROM orders o WHERE %s AND x = (SELECT max(x) FROM orders i WHERE i.g = o.g)', filter))
FROM unnest('{id < 5, id > 5}'::text[]) filter;

-- So it does under a LIMIT that takes the first rows of its CTE, wherever that is read.
SELECT reader, verdict(format(
    'WITH best AS MATERIALIZED (SELECT id FROM orders o WHERE x = (SELECT max(x) FROM orders i WHERE i.g = o.g)),
          again AS (SELECT * FROM best), page AS (%s)
     SELECT count(*) FROM page', reader))
FROM unnest(ARRAY['SELECT * FROM best LIMIT 10', 'SELECT * FROM again LIMIT 10',
                  'SELECT unnest(ARRAY(SELECT id FROM best LIMIT 10))',
                  'SELECT * FROM best ORDER BY id LIMIT 10']) reader;

-- A partition without statistics is expected to have the groups of its table.
CREATE TABLE by_day (day int, few int, many int, x int) PARTITION BY LIST (day);
CREATE TABLE day_1 PARTITION OF by_day FOR VALUES IN (1);
CREATE TABLE day_2 PARTITION OF by_day FOR VALUES IN (2);
CREATE INDEX ON by_day (few, x);
CREATE INDEX ON by_day (many, x);
INSERT INTO by_day SELECT 1, i % 10, i / 2, i FROM generate_series(1, 2000) i;
ANALYZE by_day;
INSERT INTO by_day SELECT 2, i % 10, i / 2, i FROM generate_series(2001, 60000) i;
SELECT key, verdict(top(1, 'by_day', format('PARTITION BY %s ORDER BY x', key))) FROM unnest('{few, many}'::text[]) key;

-- A hashed Agg that is not correlated keeps its groups, while GroupAgg would run for each outer row.
SELECT correlation, verdict(format(
    'SELECT (SELECT count(*) FROM (SELECT g %% 10 AS k, max_by(id, x) AS m FROM orders WHERE %s GROUP BY 1 OFFSET 0) s
             WHERE m > n) FROM generate_series(1, 3) n', correlation))
FROM unnest('{true, id > n}'::text[]) correlation;

-- Below a join, only a window that might raise an error must give its groups in stock's order.
SELECT cutoff, figures('GroupSort', format(
    'SELECT count(n) FROM t JOIN (
         SELECT id, count(*) FILTER (WHERE ts > %s) OVER (PARTITION BY g) AS n
         FROM (SELECT *, to_timestamp(x) AS ts FROM orders OFFSET 0) o) s USING (id)', cutoff)) -> 'Group Order'
FROM unnest(ARRAY[$$now() - interval '7 days'$$, 'current_date - 7', $$now() - interval '5000 years'$$,
                  $$now() - g * interval '1 day'$$]) cutoff;

-- A filter that might raise an error does not matter where the stock plan's workers sort all rows.
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET max_parallel_workers_per_gather = 2;
SELECT figures('GroupSort',
    'SELECT count(n) FROM t JOIN (
         SELECT id, count(*) OVER (PARTITION BY g) AS n FROM orders WHERE x / (g + 1) > 0) s USING (id)') -> 'Group Order';

ROLLBACK;
