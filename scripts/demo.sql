-- What "make demo" runs, on a throw-away server.
\set ON_ERROR_STOP on
\pset footer off
\pset pager off
SET timezone = 'UTC';
CREATE EXTENSION topn;

\echo Generating 2,000,000 sales, 20,000 of them delivered twice...
SELECT setseed(0) \gset
CREATE UNLOGGED TABLE sales AS
SELECT id,
       (ARRAY['books', 'garden', 'kitchen', 'music', 'tools', 'toys'])[1 + id % 6] AS category,
       'product ' || id AS name,
       (random() ^ 9 * 1e7)::int AS sold,
       (random() * 100000)::int AS customer,
       date_trunc('second', timestamptz '2026-01-01' + random() * interval '12 hours') AS ts
FROM generate_series(1, 1980000) id;
INSERT INTO sales
SELECT id, category, name, sold, customer, ts + interval '1 second' FROM sales WHERE id % 99 = 0;
VACUUM ANALYZE sales;

\set best 'SELECT category, name, sold FROM (\n    SELECT *, is_first() OVER (PARTITION BY category ORDER BY sold DESC NULLS LAST) AS best\n    FROM sales) s\nWHERE best ORDER BY category'

\echo '\n== The best seller of each category\n'
\echo :best';\n'
:best;

\echo '== Dedupe: the first delivery of each sale\n'
\set ECHO queries
SELECT (SELECT count(*) FROM sales) AS delivered, count(*) AS kept FROM (
    SELECT is_first() OVER (PARTITION BY id ORDER BY ts) AS original FROM sales) s
WHERE original;
\set ECHO none

\echo '== Sessions: a new visit after 30 idle minutes\n'
\set ECHO queries
SELECT visit, min(ts) AS began, max(ts) AS ended, count(*) AS purchases FROM (
    SELECT *, session_id(ts, '30 minutes') OVER (PARTITION BY customer ORDER BY ts) AS visit
    FROM sales) s
WHERE customer = 42 GROUP BY visit ORDER BY visit;
\set ECHO none

\echo '== The plan of the first query\n'
EXPLAIN (ANALYZE, BUFFERS OFF, COSTS OFF, TIMING OFF, SUMMARY OFF) :best;

CREATE FUNCTION milliseconds(query text, enable text) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
    started timestamptz := clock_timestamp();
BEGIN
    PERFORM set_config('topn.enable', enable, true);
    EXECUTE query;
    RETURN round(1000 * extract(epoch FROM clock_timestamp() - started));
END $$;

\echo '== Its time, beside the plan of stock PostgreSQL\n'
SELECT milliseconds(:'best', 'off') AS stock, milliseconds(:'best', 'on') AS topn \gset
SELECT :stock AS "stock (ms)", :topn AS "topn (ms)", round(:stock.0 / :topn, 1) AS "times faster";
