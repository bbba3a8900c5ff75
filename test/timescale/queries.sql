-- For test/same-answers: the queries that TimescaleDB plans in its own way.

-- query: gapfill_max_by
SELECT time_bucket_gapfill('1 day', ts) AS day, dev, locf(max_by(val, ts)) FROM :table
WHERE ts >= '2025-01-01' AND ts < '2025-01-09' GROUP BY day, dev;

-- query: gapfill_without_devices
SELECT time_bucket_gapfill('1 day', ts) AS day, locf(max_by(val, ts)) FROM :table
WHERE ts >= '2025-01-01' AND ts < '2025-01-09' GROUP BY day;

-- query: gapfill_max
SELECT dev, time_bucket_gapfill('1 day', ts, start => '2025-01-01', finish => '2025-01-09') AS day, locf(max(ts))
FROM :table GROUP BY dev, day;

-- query: gapfill_totals
SELECT time_bucket_gapfill('6 hours', ts) AS period, dev, count(*), interpolate(sum(val)) FROM :table
WHERE ts >= '2025-01-01' AND ts < '2025-01-09' GROUP BY period, dev;

-- query: gapfill_without_aggregates
SELECT time_bucket_gapfill('1 day', ts) AS day, dev FROM :table
WHERE ts >= '2025-01-01' AND ts < '2025-01-09' GROUP BY day, dev;

-- query: window_over_gapfill
SELECT time_bucket_gapfill('1 day', ts) AS day, dev,
       lag(max(val)) OVER (PARTITION BY dev ORDER BY time_bucket_gapfill('1 day', ts))
FROM :table WHERE ts >= '2025-01-01' AND ts < '2025-01-09' GROUP BY day, dev;

-- query: two_windows_over_gapfill
SELECT time_bucket_gapfill('1 day', ts) AS day, dev,
       lag(max(val)) OVER (PARTITION BY dev ORDER BY time_bucket_gapfill('1 day', ts)),
       row_number() OVER (PARTITION BY time_bucket_gapfill('1 day', ts) ORDER BY dev)
FROM :table WHERE ts >= '2025-01-01' AND ts < '2025-01-09' GROUP BY day, dev;

-- query: ranking_of_gapfill
SELECT * FROM (
    SELECT *, is_first() OVER (PARTITION BY dev ORDER BY day DESC) FROM (
        SELECT time_bucket_gapfill('1 day', ts) AS day, dev, locf(max_by(val, ts)) FROM :table
        WHERE ts >= '2025-01-01' AND ts < '2025-01-09' GROUP BY day, dev) filled) s
WHERE is_first;

-- query: distinct_on_over_gapfill
SELECT DISTINCT ON (dev) dev, time_bucket_gapfill('1 day', ts) AS day, locf(max(val)) FROM :table
WHERE ts >= '2025-01-01' AND ts < '2025-01-09' GROUP BY dev, day ORDER BY dev, day DESC;

-- TimescaleDB labels a scan of the index on "ts" as ordered by these buckets.

-- query: distinct_buckets
SELECT DISTINCT time_bucket('6 hours', ts) FROM :table;

-- query: max_by_per_bucket
SELECT time_bucket('6 hours', ts) AS period, max_by(val, ts) FROM :table GROUP BY period;

-- query: best_per_bucket
SELECT DISTINCT ON (time_bucket('6 hours', ts)) * FROM :table ORDER BY time_bucket('6 hours', ts), val;

-- query: first_and_last
SELECT dev, first(val, ts), last(val, ts), max_by(val, ts) FROM :table GROUP BY dev;

-- query: one_day
SELECT DISTINCT ON (dev) * FROM :table WHERE ts >= '2025-01-02' AND ts < '2025-01-03' ORDER BY dev, ts DESC;
