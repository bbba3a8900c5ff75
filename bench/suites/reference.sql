-- The bare jobs, over tables/events.sql.  bench/README.md explains the tags.
-- rows: 10000000
-- bytes-per-row: 250
-- profile: reference

-- baseline: count
SELECT count(*) FROM events;

-- workload: first
-- target: 30
-- target: 2 against count
-- engines: DuckDB Polars
SELECT count(*), sum(score) FROM (
    SELECT id, score, row_number() OVER (PARTITION BY category_id ORDER BY score DESC) rn FROM events) t WHERE rn = 1;

-- workload: is_first
-- stock: first
-- target: 30
SELECT count(*), sum(score) FROM (
    SELECT id, score, is_first() OVER (PARTITION BY category_id ORDER BY score DESC) best FROM events) t WHERE best;

-- workload: distinct_on
-- target: 30
-- goal: 2 against count
-- engines: DuckDB Polars
SELECT count(*), sum(score) FROM (SELECT DISTINCT ON (category_id) id, score FROM events ORDER BY category_id, score DESC) t;

-- workload: top3_text
-- title: Top 3 by price in each text category
-- target: 40
-- goal: 0.83 against count
-- engines: DuckDB Polars
SELECT count(*), sum(price), count(product) FROM (
    SELECT category, product, price, row_number() OVER (PARTITION BY category ORDER BY price DESC) rn FROM events) t WHERE rn <= 3;

-- workload: is_top
-- stock: top3_text
-- target: 40
SELECT count(*), sum(price), count(product) FROM (
    SELECT category, product, price, is_top(3) OVER (PARTITION BY category ORDER BY price DESC) top FROM events) t WHERE top;

-- workload: latest
-- target: 10
-- target: 0.83 against count
-- tie-proof: count(*), sum(extract(milliseconds FROM ts))
-- engines: DuckDB Polars
SELECT count(*), sum(id) FROM (
    SELECT id, ts, row_number() OVER (PARTITION BY user_id ORDER BY ts DESC) rn FROM events) t WHERE rn = 1;

-- workload: latest5
-- target: 5
-- tie-proof: count(*), sum(extract(milliseconds FROM ts))
-- engines: DuckDB Polars
SELECT count(*), sum(id) FROM (
    SELECT id, ts, row_number() OVER (PARTITION BY user_id ORDER BY ts DESC) rn FROM events) t WHERE rn <= 5;

-- workload: dedupe
-- title: Dedupe on a nearly unique key
-- target: 4
-- target: 2 against DuckDB
-- tie-proof: count(*), sum(extract(milliseconds FROM ts))
-- engines: DuckDB Polars
SELECT count(*), sum(id) FROM (
    SELECT id, ts, row_number() OVER (PARTITION BY order_id ORDER BY ts) rn FROM events) t WHERE rn = 1;

-- workload: dedupe_all_tied
-- All rows of a key tie, so the rule for ties chooses every row that is kept.
-- target: 4
SELECT count(*), sum(order_id), count(id) FROM (
    SELECT id, order_id, row_number() OVER (PARTITION BY order_id) rn FROM events) t WHERE rn = 1;

-- workload: sessions_recipe
-- target: 1.5
-- engines: DuckDB Polars
SELECT count(*), sum(s) FROM (
    SELECT sum(flag) OVER (PARTITION BY user_id ORDER BY ts) s FROM (
        SELECT user_id, ts, CASE WHEN ts - lag(ts) OVER (PARTITION BY user_id ORDER BY ts) <= interval '30 minutes' THEN 0 ELSE 1 END flag
        FROM events) a) b;

-- workload: sessions
-- stock: sessions_recipe
-- target: 7
-- engines: DuckDB Polars
-- engines-run: sessions_recipe
SELECT count(*), sum(s) FROM (SELECT session_id(ts, '30 minutes') OVER (PARTITION BY user_id ORDER BY ts) s FROM events) t;

-- workload: sessions_recipe_copy
-- Here and in the next, every row leaves the server, so the rows must come in stock's order.
-- target: 2.5
COPY (
    SELECT user_id, ts, sum(flag) OVER (PARTITION BY user_id ORDER BY ts) FROM (
        SELECT user_id, ts, CASE WHEN ts - lag(ts) OVER (PARTITION BY user_id ORDER BY ts) <= interval '30 minutes' THEN 0 ELSE 1 END flag
        FROM events) a) TO '/dev/null';

-- workload: sessions_copy
-- stock: sessions_recipe_copy
-- target: 2.5
COPY (SELECT user_id, ts, session_id(ts, '30 minutes') OVER (PARTITION BY user_id ORDER BY ts) FROM events) TO '/dev/null';

-- baseline: max
SELECT count(*), sum(m) FROM (SELECT max(score) m FROM events GROUP BY category_id) t;

-- workload: max_by
-- target: 2.5 against max
-- tie-proof: count(*), total_score(array_agg(m))
SELECT count(*), sum(m) FROM (SELECT max_by(id, score) m FROM events GROUP BY category_id) t;

-- workload: array_agg_3
-- tie-proof: count(*), total_score(array_agg(m[1]) || array_agg(m[2]) || array_agg(m[3]))
SELECT count(*), sum(m[1] + m[2] + m[3]) FROM (SELECT (array_agg(id ORDER BY score DESC))[1:3] m FROM events GROUP BY category_id) t;

-- workload: max_by_3
-- stock: array_agg_3
-- target: 20
-- tie-proof: count(*), total_score(array_agg(m[1]) || array_agg(m[2]) || array_agg(m[3]))
SELECT count(*), sum(m[1] + m[2] + m[3]) FROM (SELECT max_by(id, score, 3) m FROM events GROUP BY category_id) t;

-- baseline: max_count
SELECT sum(n), sum(m) FROM (SELECT count(*) n, max(score) m FROM events GROUP BY category_id) t;

-- workload: max_by_count
-- Beside count(*), nothing can be pruned.
-- target: 0.87 against max_count
-- tie-proof: sum(n), total_score(array_agg(m))
SELECT sum(n), sum(m) FROM (SELECT count(*) n, max_by(id, score) m FROM events GROUP BY category_id) t;

-- baseline: indexed_expert
-- What an expert writes in place of the next workload.
-- index: category_id, score DESC
WITH RECURSIVE keys(k) AS (
    SELECT min(category_id) FROM events
    UNION ALL SELECT (SELECT min(category_id) FROM events WHERE category_id > k) FROM keys WHERE k IS NOT NULL)
SELECT count(*), sum(id) FROM keys, LATERAL (SELECT id FROM events WHERE category_id = k ORDER BY score DESC LIMIT 3) t;

-- workload: indexed
-- index: category_id, score DESC
-- target: 1000
-- target: 2 against indexed_expert
-- tie-proof: count(*), sum(score)
SELECT count(*), sum(id) FROM (
    SELECT id, score, row_number() OVER (PARTITION BY category_id ORDER BY score DESC) rn FROM events) t WHERE rn <= 3;

-- workload: indexed_ascending
-- index: category_id, score
-- target: 1000
-- target: 2 against indexed_expert
-- tie-proof: count(*), sum(score)
SELECT count(*), sum(id) FROM (
    SELECT id, score, row_number() OVER (PARTITION BY category_id ORDER BY score DESC) rn FROM events) t WHERE rn <= 3;

-- workload: latest_indexed
-- index: user_id, ts
-- The best plan ignores the index, so the margin is for noise.
-- target: 0.91 against latest
-- tie-proof: count(*), sum(extract(milliseconds FROM ts))
SELECT count(*), sum(id) FROM (
    SELECT id, ts, row_number() OVER (PARTITION BY user_id ORDER BY ts DESC) rn FROM events) t WHERE rn = 1;
