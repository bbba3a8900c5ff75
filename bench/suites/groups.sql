-- Whole jobs that aggregate, join, or spell first-per-group without a ranking, with no index on the large table.
-- bench/README.md explains the tags.
-- rows: 10000000
-- bytes-per-row: 120
-- profile: reference

-- baseline: candles_by_arrays
SELECT count(*), sum(o), sum(c), sum(h), sum(l), sum(n) FROM (
    SELECT (array_agg(price ORDER BY ts, id))[1] o, (array_agg(price ORDER BY ts DESC, id DESC))[1] c, max(price) h, min(price) l, count(*) n
    FROM events GROUP BY category_id, date_trunc('hour', ts)) t;

-- workload: candles
-- target: 15
-- stock: candles_by_arrays
-- engines: DuckDB
-- title: Hourly open, high, low and close
SELECT count(*), sum(o), sum(c), sum(h), sum(l), sum(n) FROM (
    SELECT min_by(price, (ts, id)) o, max_by(price, (ts, id)) c, max(price) h, min(price) l, count(*) n
    FROM events GROUP BY category_id, date_trunc('hour', ts)) t;

-- workload: user_profile
-- target: 20
-- stock: user_profile_by_arrays
-- engines: DuckDB
-- tie-proof: count(*), count(f), count(l), sum(n), sum(spent)
SELECT count(*), sum(length(f)), sum(length(l)), sum(n), sum(spent) FROM (
    SELECT min_by(product, ts) f, max_by(product, ts) l, count(*) n, sum(price) spent FROM events GROUP BY user_id) t;

-- workload: user_profile_by_arrays
-- DuckDB runs out of memory on these arrays, so it runs the same job with min_by and max_by.
-- target: 20
-- engines: DuckDB
-- engines-run: user_profile
-- tie-proof: count(*), count(f), count(l), sum(n), sum(spent)
SELECT count(*), sum(length(f)), sum(length(l)), sum(n), sum(spent) FROM (
    SELECT (array_agg(product ORDER BY ts))[1] f, (array_agg(product ORDER BY ts DESC))[1] l, count(*) n, sum(price) spent FROM events GROUP BY user_id) t;

-- workload: best_customers
-- target: 14
-- engines: DuckDB
-- title: Top 3 customers by revenue in each area
SELECT count(*), sum(revenue) FROM (
    SELECT sum(price) revenue, row_number() OVER (PARTITION BY category_id / 50 ORDER BY sum(price) DESC) rn FROM events GROUP BY category_id / 50, user_id) t WHERE rn <= 3;

-- workload: group_max
-- target: 8
-- engines: DuckDB
SELECT count(*), min(m) FROM (SELECT max(ts) m FROM events GROUP BY user_id) t;

-- workload: exact_dedupe
-- target: 10
-- engines: DuckDB
SELECT count(*) FROM (SELECT DISTINCT order_id, category_id / 500 FROM events) t;

-- workload: top3_over_join
-- target: 40
-- engines: DuckDB
SELECT count(*), sum(price) FROM (
    SELECT e.price, row_number() OVER (PARTITION BY u.country ORDER BY e.price DESC) rn FROM events e JOIN members u USING (user_id)) t WHERE rn <= 3;

-- workload: latest_over_join
-- target: 18
-- engines: DuckDB
-- title: Each user, joined to their latest row
SELECT count(*), sum(id), count(name) FROM (
    SELECT DISTINCT ON (u.user_id) u.name, e.id FROM members u JOIN events e USING (user_id) ORDER BY u.user_id, e.ts DESC, e.id) t;

-- workload: array_first
-- target: 18
-- engines: DuckDB
SELECT count(*), sum(m) FROM (SELECT (array_agg(id ORDER BY ts DESC, id))[1] m FROM events GROUP BY user_id) t;

-- workload: distinct_first_value
-- target: 25
-- engines: DuckDB
SELECT count(*), sum(m) FROM (SELECT DISTINCT user_id, first_value(id) OVER (PARTITION BY user_id ORDER BY ts DESC, id) m FROM events) t;

-- workload: join_to_max
-- target: 20
-- engines: DuckDB
SELECT count(*), sum(id) FROM events JOIN (SELECT user_id, max(ts) ts FROM events GROUP BY user_id) m USING (user_id, ts);

-- workload: in_max
-- target: 20
-- engines: DuckDB
SELECT count(*), sum(id) FROM events WHERE (user_id, ts) IN (SELECT user_id, max(ts) FROM events GROUP BY user_id);

-- workload: no_later_row
-- target: 20
-- engines: DuckDB
SELECT count(*), sum(id) FROM events e WHERE NOT EXISTS (SELECT 1 FROM events l WHERE l.user_id = e.user_id AND l.ts > e.ts);

-- baseline: correlated_max_by_rank
SELECT count(*), sum(id) FROM (SELECT id, rank() OVER (PARTITION BY user_id ORDER BY ts DESC) r FROM events) t WHERE r = 1;

-- workload: correlated_max
-- target: 15
-- stock: correlated_max_by_rank
-- engines: DuckDB
-- Stock would scan the table once for each of its rows, so the baseline is the window that gives the same rows.
SELECT count(*), sum(id) FROM events e WHERE ts = (SELECT max(ts) FROM events i WHERE i.user_id = e.user_id);
