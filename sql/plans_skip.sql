-- GroupSkip is chosen on cost, gives the rows of the stock plan, and reads few others.
\set ECHO none
\i sql/include/plans.sql
\set ECHO all
SET topn.enable = on;

-- 6 groups of 10,000 rows, one of them NULL, each with 2 values of h.  x is unique but for one NULL a group.
CREATE TABLE big AS
    SELECT i AS id, nullif(i % 6, 5) AS g, nullif(i / 6 % 2, 1) AS h, i / 12 AS tied,
           CASE WHEN i >= 6 THEN i * 7919 % 100003 END AS x, 'n' || i % 6 AS label
    FROM generate_series(0, 59999) i;
ANALYZE big;

CREATE FUNCTION skips(query text) RETURNS text LANGUAGE sql
RETURN verdict(query) || CASE WHEN (counted(query)).returned < 500 THEN ', few read' ELSE ', MANY READ' END;
CREATE FUNCTION skips(source text, window_keys text) RETURNS text LANGUAGE sql
RETURN skips(top(3, source, window_keys));

-- Every direction, whatever that of the index, with the NULL group and NULL order keys.
CREATE VIEW directions AS
    SELECT direction, skips('big', 'PARTITION BY g ORDER BY x ' || direction)
    FROM unnest('{ASC,DESC,NULLS FIRST,DESC NULLS LAST}'::text[]) direction;
CREATE INDEX i ON big (g DESC, x DESC NULLS LAST);
TABLE directions;
DROP INDEX i;
CREATE INDEX i ON big (g, x);
TABLE directions;

-- The other forms of the job.
SELECT skips('SELECT DISTINCT ON (g) * FROM big ORDER BY g, x DESC');
SELECT skips('SELECT g, max_by(id, x), max_by(label, x, 4) FROM big GROUP BY g');
SELECT skips('SELECT * FROM (SELECT *, is_top(20) OVER (PARTITION BY g ORDER BY x) AS keep FROM big) s WHERE keep');

-- Conditions on the group key, on the order key ("as of"), and on other columns.
SELECT rpad(condition, 32) || skips('big WHERE ' || condition, 'PARTITION BY g ORDER BY x DESC')
FROM unnest(ARRAY['g IN (3, 1, 3, 9)', 'g BETWEEN 1 AND 3', 'g > 2', 'g IS NOT NULL', 'x <= 50000',
                  'x BETWEEN 20000 AND 70000', 'g IN (0, 4) AND x < 50000', 'h = 0', 'id % 5 <> 0']) condition;
SET plan_cache_mode = force_generic_plan;
PREPARE as_of(int[], int) AS
    SELECT DISTINCT ON (g) * FROM big WHERE g = ANY ($1) AND x <= $2 ORDER BY g, x DESC;
SELECT arguments, skips(format('EXECUTE as_of(%s)', arguments))
FROM unnest(ARRAY[$$'{4,NULL,0,4}', 50000$$, $$'{}', 50000$$, 'NULL, 50000', $$'{1}', NULL$$]) arguments;
DEALLOCATE as_of;
RESET plan_cache_mode;

-- An index-only scan.
\set covered 'SELECT DISTINCT ON (g) g, x FROM big ORDER BY g, x'
SELECT skips(:'covered'), figures('GroupSkip', :'covered') #>> '{Plans,0,Node Type}';
DROP INDEX i;

-- Several group keys, in either order, and an index with finer groups than the query's.
CREATE INDEX i ON big (g, h DESC, x);
SELECT skips('big', 'PARTITION BY g, h ORDER BY x');
SELECT skips('big', 'PARTITION BY h, g ORDER BY x DESC');
SELECT skips('big', 'PARTITION BY g ORDER BY x');
SELECT skips('big WHERE g = 2', 'PARTITION BY h ORDER BY x');
DROP INDEX i;

-- Ties, and an index that has only the first order key.
CREATE INDEX i ON big (g, tied);
SELECT skips(top(3, 'big', 'PARTITION BY g ORDER BY tied DESC', 'rank'));
SELECT skips(top(3, 'big', 'PARTITION BY g ORDER BY tied', 'dense_rank'));
SELECT skips('big', 'PARTITION BY g ORDER BY tied DESC, x');
DROP INDEX i;

-- A partial index, with a text key, serves only the queries that imply its predicate.
CREATE INDEX i ON big (label, x) WHERE h = 0;
SELECT skips('big WHERE h = 0', 'PARTITION BY label ORDER BY x');
SELECT skips('big', 'PARTITION BY label ORDER BY x');

-- A partitioned table whose groups span the partitions.  One without the index is read whole.
CREATE TABLE parts (LIKE big) PARTITION BY RANGE (id);
CREATE TABLE part1 PARTITION OF parts FOR VALUES FROM (0) TO (30000);
CREATE TABLE part2 (label text, x int, tied int, h int, g int, id int);
ALTER TABLE parts ATTACH PARTITION part2 FOR VALUES FROM (30000) TO (59900);
CREATE TABLE part3 PARTITION OF parts DEFAULT;
INSERT INTO parts TABLE big;
CREATE INDEX ON part1 (g, x);
CREATE INDEX ON part2 (g, x DESC);
ANALYZE parts;
SELECT skips('parts', 'PARTITION BY g ORDER BY x DESC');
SELECT skips('parts WHERE id < 30000', 'PARTITION BY g ORDER BY x');
SELECT skips('SELECT g, min_by(id, x) FROM parts GROUP BY g');

-- So are the branches of a UNION ALL.
SELECT skips('(SELECT g, x FROM part1 UNION ALL SELECT g, x FROM part2) u', 'PARTITION BY g ORDER BY x');
SELECT skips($$SELECT g, min(x), max(x) FROM (SELECT g, x FROM part1 UNION ALL SELECT g, x FROM part2
                                              UNION ALL SELECT g, x FROM part3) u GROUP BY g$$);

-- The way out.  The statistics know of 5 groups, but 20,000 more have come since.
CREATE TABLE grown WITH (autovacuum_enabled = off) AS SELECT i AS id, i % 5 AS g, i / 10 AS x FROM generate_series(1, 20000) i;
CREATE INDEX ON grown (g, x);
ANALYZE grown;
CREATE VIEW ways_out AS
    SELECT verdict(query), (figures('GroupSkip', query) #> '{Plans,1,Actual Loops}')::int = 1 AS taken
    FROM unnest(ARRAY[top(3, 'grown', 'PARTITION BY g ORDER BY x, id'),
                      top(2, 'grown', 'PARTITION BY g ORDER BY x DESC', 'rank'),
                      'SELECT g, min(x), max(x) FROM grown GROUP BY g',
                      'SELECT DISTINCT g FROM grown']) query;
TABLE ways_out;
INSERT INTO grown SELECT i, 5 + i % 20000, i FROM generate_series(20001, 60000) i;
TABLE ways_out;

-- The groups stay in order, and ties in table order, across the change of method.
SELECT array_agg(id) = ARRAY(SELECT DISTINCT ON (g) id FROM grown ORDER BY g, x, id)
FROM (SELECT DISTINCT ON (g) id FROM grown ORDER BY g, x) s;

-- It is also taken when a filter rejects far more rows than expected.
SELECT top(3, 'part1 WHERE (id + 0) % 5000 > 4997', 'PARTITION BY g ORDER BY x') AS rare \gset
SELECT verdict(:'rare'), (figures('GroupSkip', :'rare') #> '{Plans,1,Actual Loops}')::int = 1 AS taken;

-- A descent takes only a few entries from its page.  Here those are dead, or tie with the next 40.
SET topn.enable = force;
SET topn.enable_group_limit = off;
CREATE TABLE littered AS SELECT i AS id, i % 7 AS g, i / 280 AS x FROM generate_series(0, 13999) i;
CREATE INDEX ON littered (g, x);
ANALYZE littered;
DELETE FROM littered WHERE x < g OR x >= 50 - g;
SELECT verdict(query)
FROM unnest(ARRAY[top(2, 'littered', 'PARTITION BY g ORDER BY x', 'dense_rank'),
                  top(1, 'littered WHERE g BETWEEN 2 AND 5', 'PARTITION BY g ORDER BY x DESC', 'rank'),
                  'SELECT g, min(x), max(x) FROM littered GROUP BY g',
                  'SELECT DISTINCT ON (g) g, x FROM littered WHERE g > 1 ORDER BY g DESC, x DESC']) query;
SELECT array_agg(id) = ARRAY(SELECT DISTINCT ON (g) id FROM littered ORDER BY g, x DESC, id)
FROM (SELECT DISTINCT ON (g) id FROM littered ORDER BY g, x DESC) s;

-- The index shows where ties end, so the filter never sees g = 1990, which follows the last row.
RESET topn.enable;
RESET topn.enable_group_limit;
CREATE TABLE lone AS SELECT i AS g, i % 7 AS x FROM generate_series(1, 2000) i;
CREATE INDEX ON lone (g, x);
ANALYZE lone;
SELECT verdict('SELECT DISTINCT ON (g) ctid FROM lone WHERE 100 / (g - 1990) > 0 ORDER BY g DESC, x DESC LIMIT 10');

-- Ties are settled in table order even if stock streams that filter, and sorts a child to do so.
CREATE TABLE lone_child () INHERITS (lone);
INSERT INTO lone SELECT 2001, 0 FROM generate_series(1, 3);
INSERT INTO lone_child VALUES (1, 0);
ANALYZE lone, lone_child;
SET enable_seqscan = off;
SELECT ctid = (SELECT min(ctid) FROM lone WHERE g = 2001)
FROM (SELECT ctid, row_number() OVER (ORDER BY g DESC, x DESC) AS rn FROM lone WHERE 100 / g >= 0) s WHERE rn = 1;

-- The other parts are still streamed, so the filter never sees g = 1000.
SELECT verdict('SELECT g, row_number() OVER (ORDER BY g DESC, x DESC) FROM lone WHERE 100 / (g - 1000) >= 0 LIMIT 5');
CREATE INDEX ON lone_child (g);
INSERT INTO lone_child SELECT i, 7 FROM generate_series(1, 2000) i;
ANALYZE lone, lone_child;
SELECT verdict('SELECT * FROM (SELECT g, rank() OVER (PARTITION BY g ORDER BY x) AS r FROM lone WHERE 100 / (g - 1000) <= 0) s
                WHERE r <= 1 LIMIT 5');

-- Ties are settled if WHERE makes the only key of a window constant, which leaves it like OVER ().
INSERT INTO lone VALUES (2002, 5), (2002, 1);
SET enable_bitmapscan = off;
SELECT x FROM (SELECT x, row_number() OVER (PARTITION BY g) AS rn FROM ONLY lone WHERE g = 2002) s WHERE rn = 1;
SELECT x, row_number() OVER (PARTITION BY g) AS rn FROM ONLY lone WHERE g = 2002 ORDER BY g, x;
SELECT x, row_number() OVER (PARTITION BY g) AS rn, rank() OVER (ORDER BY x) FROM ONLY lone WHERE g = 2002;
SELECT x, row_number() OVER (PARTITION BY g) AS rn, count(*) OVER () FROM ONLY lone WHERE g = 2002 ORDER BY x;

-- The rows of a UNION are taken by value.
SELECT y, row_number() OVER (PARTITION BY g) AS rn
FROM (SELECT g, 9 - x AS y FROM ONLY lone UNION ALL SELECT * FROM lone_child) u WHERE g = 2002 ORDER BY g, y;

-- A real OVER () goes on numbering the rows as the index gives them.
SELECT x, row_number() OVER () AS rn FROM ONLY lone WHERE g = 2002 ORDER BY g, x;
SELECT y, row_number() OVER () AS rn
FROM (SELECT g, 9 - x AS y FROM ONLY lone UNION ALL SELECT * FROM lone_child) u WHERE g = 2002 ORDER BY g;
SELECT y, row_number() OVER () AS rn, count(*) OVER (PARTITION BY g ORDER BY y DESC)
FROM (SELECT g, 9 - x AS y FROM ONLY lone OFFSET 0) s WHERE g = 2002;

-- Both hold in the body of an inlined function.
CREATE FUNCTION numbered() RETURNS TABLE (x int, by_g bigint, bare bigint) STABLE LANGUAGE sql
AS 'SELECT x, row_number() OVER (PARTITION BY g), count(*) OVER () FROM ONLY lone WHERE g = 2002 ORDER BY g, x';
SELECT * FROM numbered();

ROLLBACK;
