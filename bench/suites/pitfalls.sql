-- Everyday queries that invite a bad plan: one slower than stock, or far slower than another of topn's own.  The
-- regrets suite searches for more.  bench/README.md explains the tags.
-- rows: 1000000
-- bytes-per-row: 800
-- profile: cached

-- workload: many_ties_then_a_join
-- target: 0.9
SELECT count(*) FROM (SELECT *, rank() OVER (ORDER BY score DESC) r FROM exam) e
WHERE r = 1 AND NOT EXISTS (SELECT FROM award a WHERE a.id = e.id);

-- workload: unknown_n_then_a_join
-- target: 0.9
SELECT count(*) FROM (SELECT *, row_number() OVER (ORDER BY math DESC) r FROM exam) a
JOIN (SELECT *, row_number() OVER (ORDER BY physics DESC) r FROM exam) b USING (id)
WHERE a.r <= (SELECT count(*) / 10 FROM exam) AND b.r <= (SELECT count(*) / 10 FROM exam) AND a.region = 1 AND b.region = 1;

-- workload: filter_that_few_groups_pass
-- target: 0.8
SELECT count(note) FROM (SELECT DISTINCT ON (device) * FROM checks WHERE status = 'failed' ORDER BY device, ts DESC) s;

-- workload: filter_that_only_old_rows_pass
-- target: 0.8
SELECT count(note) FROM (SELECT *, row_number() OVER (PARTITION BY device ORDER BY ts DESC) rn FROM checks WHERE ts::date = '2026-01-05') s WHERE rn <= 3;

-- workload: sixth_run_of_a_prepared_statement
-- target: 0.8
-- before: PREPARE p(text) AS SELECT count(note) FROM (SELECT DISTINCT ON (device) * FROM polls WHERE status = $1 ORDER BY device, ts DESC) s
-- before: EXECUTE p('failed'); EXECUTE p('failed'); EXECUTE p('failed'); EXECUTE p('failed'); EXECUTE p('failed')
EXECUTE p('failed');

-- workload: far_more_groups_than_at_analyze
-- target: 0.9
SELECT count(note) FROM (SELECT DISTINCT ON (g) * FROM grown ORDER BY g, ts DESC) s;

-- workload: limit_above_a_sort
-- target: 6
SELECT * FROM latest_order ORDER BY total DESC, id LIMIT 50;

-- workload: limit_above_an_aggregate
-- target: 6
SELECT status, count(*) FROM latest_order GROUP BY status LIMIT 1000;

-- baseline: total_of_the_view
SELECT count(*), sum(total) FROM latest_order;

-- workload: max_by_as_fast_as_the_window
-- target: 6
-- stock: total_of_the_view
SELECT count(*), sum(total) FROM (SELECT max_by(total, placed) total FROM orders GROUP BY customer) s;

-- workload: list_of_busy_parents
-- target: 80
SELECT id FROM (SELECT id, row_number() OVER (PARTITION BY branch ORDER BY id DESC) rn FROM builds
                WHERE branch = ANY ('{1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39,40,41,42,43,44,45,46,47,48,49,50}')
                  AND lane = 1) s
WHERE rn <= 4 ORDER BY rn, id DESC;

-- workload: first_index_column_is_pinned
-- target: 40
SELECT DISTINCT ON (kind, slice) id, body FROM journal WHERE dataset = 'ledger' AND kind IN ('planned', 'built') ORDER BY kind, slice, id DESC;

-- workload: limit_above_a_filter_that_most_rows_pass
-- target: 0.8
SELECT count(note) FROM (SELECT * FROM (SELECT DISTINCT ON (author) * FROM posts ORDER BY author, score) s WHERE length(note) = 32 LIMIT 10) t;

-- workload: limit_above_a_materialized_cte
-- target: 0.8
WITH r AS MATERIALIZED (SELECT *, row_number() OVER (PARTITION BY author ORDER BY score) rn FROM posts)
SELECT count(note) FROM (SELECT * FROM r WHERE rn = 1 LIMIT 10) t;

-- workload: mostly_null_columns
-- target: 0.9
-- check: SELECT count(*), sum(ts), sum(c77) FROM copied
CREATE TABLE copied AS SELECT DISTINCT ON (id) * FROM sparse ORDER BY id, ts;

-- workload: long_common_prefix
-- target: 0.9
SELECT max(r) FROM (SELECT rank() OVER (PARTITION BY g ORDER BY trace) r FROM traces) s;

-- workload: many_tiny_rescans
-- target: 0.85
WITH RECURSIVE c(id, depth) AS (
    SELECT id, 0 FROM seeds UNION ALL (SELECT DISTINCT ON (id / 400) id, depth + 1 FROM c WHERE depth < :rows / 20 ORDER BY id / 400, id))
SELECT count(*) FROM c;
