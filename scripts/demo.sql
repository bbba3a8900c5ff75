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
CREATE UNLOGGED TABLE customers AS
SELECT id, 'customer ' || id AS name, id % 20000 = 42 AS vip FROM generate_series(0, 100000) id;
VACUUM ANALYZE sales, customers;

CREATE FUNCTION milliseconds(query text, enable text) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
    started timestamptz := clock_timestamp();
BEGIN
    PERFORM set_config('topn.enable', enable, true);
    EXECUTE query;
    RETURN 1000 * extract(epoch FROM clock_timestamp() - started);
END $$;

-- Times a query with the plans of stock PostgreSQL, and with those of topn.
CREATE FUNCTION compare(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    stock numeric := milliseconds(query, 'off');
    topn numeric := milliseconds(query, 'on');
BEGIN
    RETURN format(E'%s ms with topn, and %s ms with the stock plan (topn.enable = off).\n', round(topn), round(stock));
END $$;

\set best 'SELECT category, name, sold FROM (\n    SELECT *, is_first() OVER (PARTITION BY category ORDER BY sold DESC NULLS LAST) AS best\n    FROM sales) s\nWHERE best ORDER BY category'

\echo '\n== The best seller of each category\n'
\echo :best';\n'
:best;
SELECT compare(:'best') AS times \gset
\echo :times

\echo '== Its plan\n'
EXPLAIN (ANALYZE, BUFFERS OFF, COSTS OFF, TIMING OFF, SUMMARY OFF) :best;

\echo '== Dedupe: the first delivery of each sale\n'
\set ECHO queries
SELECT (SELECT count(*) FROM sales) AS delivered, count(*) AS kept FROM (
    SELECT is_first() OVER (PARTITION BY id ORDER BY ts) AS original FROM sales) s
WHERE original;
\set ECHO none

\echo '== A table of sessions: a new visit after 30 idle minutes\n'
\set ECHO queries
CREATE UNLOGGED TABLE visits AS
SELECT customer, visit, min(ts) AS began, max(ts) AS ended, count(*) AS purchases,
       min_by(category, ts) AS first_bought
FROM (SELECT *, session_id(ts, '30 minutes') OVER (PARTITION BY customer ORDER BY ts) AS visit
      FROM sales) s
GROUP BY customer, visit;
\set ECHO none
\echo '\nThat made' :ROW_COUNT 'visits. These are the first of one customer:\n'
SELECT * FROM visits WHERE customer = 42 ORDER BY visit LIMIT 5;

\echo '== An indexed view of the latest sales, joined to a few customers\n'
\set ECHO queries
CREATE INDEX ON sales (customer, ts DESC);
CREATE VIEW latest_sales AS
SELECT customer, ts, category FROM (
    SELECT *, is_top(2) OVER (PARTITION BY customer ORDER BY ts DESC) AS latest FROM sales) s
WHERE latest;
\set ECHO none

\set joined 'SELECT c.name, l.ts, l.category FROM customers c JOIN latest_sales l ON l.customer = c.id\nWHERE c.vip ORDER BY c.id, l.ts DESC'
\echo :joined';\n'
:joined;
SELECT compare(:'joined') AS times \gset
\echo :times
