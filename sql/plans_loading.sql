-- Without preloading, a query that calls one of our functions gets its node as a connection's first statement.
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS topn;
CREATE TABLE loading AS SELECT i AS id, i % 10 AS g, i * 7919 % 10007 AS x FROM generate_series(1, 10000) i;
ANALYZE loading;
\pset format unaligned
\pset tuples_only on

\c
EXPLAIN (COSTS OFF)
SELECT id FROM (SELECT id, is_first() OVER (PARTITION BY g ORDER BY x) AS keep FROM loading) s WHERE keep;
\c
EXPLAIN (COSTS OFF)
SELECT id FROM (SELECT id, is_top(3) OVER (PARTITION BY g ORDER BY x) AS keep FROM loading) s WHERE keep;
\c
EXPLAIN (COSTS OFF) SELECT g, max_by(id, x) FROM loading GROUP BY g;
\c
EXPLAIN (COSTS OFF) SELECT g, min_by(id, x, 3) FROM loading GROUP BY g;
\c
EXPLAIN (COSTS OFF) SELECT session_id(x, 30) OVER (PARTITION BY g ORDER BY x) FROM loading;

-- A setting made before the library loads is kept.
\c
SET topn.enable = off;
EXPLAIN (COSTS OFF) SELECT g, max_by(id, x) FROM loading GROUP BY g;

-- Standard SQL needs the library to be loaded.
\c
EXPLAIN (COSTS OFF) SELECT DISTINCT ON (g) * FROM loading ORDER BY g, x;
LOAD 'topn';
EXPLAIN (COSTS OFF) SELECT DISTINCT ON (g) * FROM loading ORDER BY g, x;

DROP TABLE loading;
