-- For test/same-answers: each kind of query that topn plans, over :table (dev, ts, val) and
-- devices (dev).  No two readings may tie in "ts" or in "val".

-- query: distinct_on
SELECT DISTINCT ON (dev) * FROM :table ORDER BY dev, ts DESC;

-- query: distinct_on_without_index
SELECT DISTINCT ON (dev) * FROM :table ORDER BY dev, val;

-- query: distinct_on_with_stable_condition
SELECT DISTINCT ON (dev) * FROM :table WHERE ts < now() AND val % 3 = 0 ORDER BY dev, ts DESC;

-- query: distinct
SELECT DISTINCT dev FROM :table;

-- query: group_only
SELECT dev FROM :table GROUP BY dev;

-- query: max
SELECT dev, max(ts) FROM :table GROUP BY dev;

-- query: min
SELECT dev, min(ts) FROM :table GROUP BY dev;

-- query: max_by
SELECT dev, max_by(val, ts) FROM :table GROUP BY dev;

-- query: max_by_without_groups
SELECT max_by(val, ts) FROM :table;

-- query: min_by_n
SELECT dev, min_by(ts, val, 3) FROM :table GROUP BY dev;

-- query: totals
SELECT dev, count(*), sum(val), min(ts), max(ts) FROM :table GROUP BY dev;

-- query: row_number
SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY dev ORDER BY ts DESC) AS place FROM :table) s
WHERE place <= 3;

-- query: is_top_without_index
SELECT * FROM (SELECT *, is_top(2, 'rank') OVER (PARTITION BY dev ORDER BY val) FROM :table) s WHERE is_top;

-- query: is_last
SELECT * FROM (SELECT *, is_last() OVER (PARTITION BY dev ORDER BY ts) FROM :table) s WHERE is_last;

-- query: whole_windows
SELECT *, session_id(ts, '90 minutes') OVER w, lag(val) OVER w, sum(val) OVER w
FROM :table WINDOW w AS (PARTITION BY dev ORDER BY ts);

-- query: session_table
SELECT dev, session, count(*), max(ts) FROM (
    SELECT *, session_id(ts, '90 minutes') OVER (PARTITION BY dev ORDER BY ts) AS session FROM :table) s
GROUP BY dev, session;

-- query: ranked_totals
SELECT * FROM (
    SELECT dev, val % 5, rank() OVER (PARTITION BY dev ORDER BY sum(val) DESC) AS place
    FROM :table GROUP BY 1, 2) s
WHERE place <= 2;

-- query: join_to_ranked_view
SELECT r.* FROM devices JOIN (
    SELECT *, row_number() OVER (PARTITION BY dev ORDER BY ts DESC) AS place FROM :table) r USING (dev)
WHERE place = 1;

-- query: join_to_distinct_on
SELECT * FROM devices LEFT JOIN (SELECT DISTINCT ON (dev) * FROM :table ORDER BY dev, ts DESC) r USING (dev);

-- query: ranked_join
SELECT DISTINCT ON (dev) * FROM :table r JOIN devices USING (dev) ORDER BY dev, ts DESC;
