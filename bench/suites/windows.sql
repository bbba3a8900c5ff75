-- Whole jobs that are built from windows.  bench/README.md explains the tags.
-- rows: 10000000
-- bytes-per-row: 120
-- profile: reference

-- workload: sessions_recipe
-- target: 16
-- engines: DuckDB Polars
SELECT count(*), sum(s) FROM (
    SELECT sum(flag) OVER (PARTITION BY user_id ORDER BY ts) s FROM (
        SELECT user_id, ts, CASE WHEN ts - lag(ts) OVER (PARTITION BY user_id ORDER BY ts) <= interval '30 minutes' THEN 0 ELSE 1 END flag
        FROM events) a) b;

-- workload: session_table
-- target: 18
-- stock: session_table_recipe
-- engines: DuckDB Polars
-- engines-run: session_table_recipe
-- title: A table of sessions, with their totals
SELECT count(*), max(ended - began), max(n), sum(spent) FROM (
    SELECT user_id, s, min(ts) began, max(ts) ended, count(*) n, sum(price) spent FROM (
        SELECT *, session_id(ts, '30 minutes') OVER (PARTITION BY user_id ORDER BY ts) s FROM events) b GROUP BY user_id, s) c;

-- workload: session_table_recipe
-- target: 14
-- engines: DuckDB Polars
SELECT count(*), max(ended - began), max(n), sum(spent) FROM (
    SELECT user_id, s, min(ts) began, max(ts) ended, count(*) n, sum(price) spent FROM (
        SELECT *, sum(flag) OVER (PARTITION BY user_id ORDER BY ts) s FROM (
            SELECT *, CASE WHEN ts - lag(ts) OVER (PARTITION BY user_id ORDER BY ts) <= interval '30 minutes' THEN 0 ELSE 1 END flag
            FROM events) a) b GROUP BY user_id, s) c;

-- workload: next_event
-- target: 14
-- engines: DuckDB Polars
SELECT count(e), max(e - ts) FROM (SELECT ts, lead(ts) OVER (PARTITION BY user_id ORDER BY ts) e FROM events) t;

-- workload: running_sum
-- target: 12
-- engines: DuckDB Polars
-- title: A running total for each user
SELECT count(*), sum(s) FROM (SELECT sum(price) OVER (PARTITION BY user_id ORDER BY ts) s FROM events) t;

-- workload: first_and_last_touch
-- target: 10
-- engines: DuckDB Polars
SELECT sum(length(f)), sum(length(l)) FROM (
    SELECT first_value(product) OVER w f, last_value(product) OVER w l FROM events
    WINDOW w AS (PARTITION BY user_id ORDER BY ts, id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)) t;

-- workload: copies_per_key
-- target: 10
-- engines: DuckDB Polars
SELECT count(*), sum(id) FROM (SELECT id, count(*) OVER (PARTITION BY order_id) n FROM events) t WHERE n > 1;

-- workload: top_tenth
-- target: 18
-- engines: DuckDB Polars
SELECT count(*), max(score) FROM (SELECT score, percent_rank() OVER (PARTITION BY category_id ORDER BY score DESC) p FROM events) t WHERE p <= 0.1;

-- workload: top3_with_total
-- target: 30
-- engines: DuckDB Polars
SELECT count(*), sum(n) FROM (
    SELECT row_number() OVER (PARTITION BY category_id ORDER BY score DESC) rn, count(*) OVER (PARTITION BY category_id) n FROM events) t WHERE rn <= 3;

-- workload: first_and_last_row
-- target: 20
-- engines: DuckDB Polars
SELECT count(*), sum(id) FROM (
    SELECT id, row_number() OVER (PARTITION BY user_id ORDER BY ts, id) a, row_number() OVER (PARTITION BY user_id ORDER BY ts DESC, id DESC) z FROM events) t WHERE a = 1 OR z = 1;

-- workload: sessions_in_five_steps
-- target: 14
-- engines: DuckDB Polars
-- title: A session model of five windows
WITH numbered AS (SELECT *, row_number() OVER (PARTITION BY user_id ORDER BY ts) AS view_number FROM events),
lagged AS (SELECT *, lag(ts) OVER (PARTITION BY user_id ORDER BY view_number) AS previous FROM numbered),
flagged AS (SELECT *, CASE WHEN ts - previous <= interval '30 minutes' THEN 0 ELSE 1 END AS opens FROM lagged),
sessions AS (SELECT *, sum(opens) OVER (PARTITION BY user_id ORDER BY view_number ROWS UNBOUNDED PRECEDING) AS s FROM flagged)
SELECT count(*), sum(s), max(ts - began) FROM (SELECT *, first_value(ts) OVER (PARTITION BY user_id, s ORDER BY ts) AS began FROM sessions) t;
