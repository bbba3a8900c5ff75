-- The shapes suite.  A shape is a query that gives id, the group key g and the order key k, of which
-- the greatest is wanted.  It is run through the ways of ../ways.sql, as workloads named SHAPE/WAY.
--
-- A shape starts at "-- shape: NAME", and may have these tags:
--   ways: NAMES       the ways to run it (row_number); --every-way adds all others that fit
--   k: time | tied    k is a time, so sessions fit; or it has ties, so only the listed ways fit
--   n: N              the rows wanted of each group (3)
--   group: COLUMNS    the group key (g)
--   summary: LIST     aggregates that use the columns wanted (sum(id))
--   target: RATIO     replaces the rule for a way that sorts: 3 from a million rows up if at most
--                     a tenth of them is kept.  All else must reach 0.91, or 1.1 times stock's time.
--   index: COLUMNS    the only index of its first table while it runs
--   before: SQL       runs first, untimed, in the same transaction
--   pgbench: MODES    timed through pgbench, against a connection that has not loaded topn
-- "-- workload: NAME" starts a query that is run as it stands.  Tables are those of tables/.
--
-- rows: 1000000
-- bytes-per-row: 1600
-- profile: reference

-- ==== The number of groups, and N ===========================================

-- shape: one_group
-- ways: row_number max_by duplicates
SELECT id, one AS g, score AS k FROM narrow;

-- shape: ten_groups
-- ways: row_number distinct_on limit
SELECT id, ten AS g, score AS k FROM narrow;

-- shape: thousand_groups
-- ways: row_number is_top prepared dense_rank max_by min_by_n limit
SELECT id, thousand AS g, score AS k FROM narrow;

-- shape: groups_of_50
-- k: time
-- ways: row_number is_top is_first max_by session_id session_end session_recipe streak_id
SELECT id, user_id AS g, ts AS k FROM narrow;

-- shape: groups_of_2
-- k: time
-- n: 1
-- ways: row_number distinct_on duplicates max_by
SELECT id, pair AS g, ts AS k FROM narrow;

-- shape: unique_keys
-- n: 1
-- ways: row_number prepared distinct_on max_by limit
SELECT id, id AS g, score AS k FROM narrow;

-- shape: skewed
-- k: time
-- n: 1
-- ways: row_number session_id
SELECT id, skewed AS g, ts AS k FROM narrow;

-- shape: n_of_100
-- n: 100
-- ways: row_number prepared min_by_n
SELECT id, thousand AS g, score AS k FROM narrow;

-- shape: n_of_5000
-- n: 5000
SELECT id, ten AS g, score AS k FROM narrow;

-- shape: n_beyond_any_group
-- n: 1000000000
-- ways: row_number prepared min_by_n
SELECT id, thousand AS g, score AS k FROM narrow;

-- shape: many_ties
-- k: tied
-- ways: rank
SELECT id, ten AS g, thousand AS k FROM narrow;

-- shape: all_tied
-- k: tied
-- ways: rank
SELECT id, thousand AS g, one AS k FROM narrow;

-- ==== Keys ==================================================================

-- shape: uuid_group
-- k: time
-- ways: row_number session_id
SELECT id, user_uuid AS g, ts AS k FROM typed;

-- shape: uuid_dedupe
-- n: 1
-- target: 2
-- ways: row_number distinct_on
SELECT id, unique_uuid AS g, ts AS k FROM typed;

-- shape: common_prefix_group
-- ways: row_number max_by
SELECT id, url AS g, score AS k FROM typed;

-- shape: common_prefix_order
SELECT id, thousand AS g, 'https://shop.example.com/catalog/departments/items/' || word AS k FROM typed;

-- shape: libc_group
-- k: time
-- ways: distinct_on session_id
SELECT id, user_name AS g, ts AS k FROM typed;

-- shape: libc_order
SELECT id, thousand AS g, word AS k FROM typed;

-- shape: icu_group
SELECT id, user_name COLLATE icu AS g, score AS k FROM typed;

-- shape: icu_order
-- ways: row_number max_by
SELECT id, thousand AS g, word COLLATE icu AS k FROM typed;

-- shape: numeric
-- ways: row_number duplicates
SELECT id, number AS g, price AS k FROM typed;

-- shape: several_keys
-- group: ten, thousand, one
-- ways: row_number distinct_on
SELECT id, ten, thousand, one, score AS k FROM narrow;

-- shape: jsonb_group
SELECT id, payload->>'k' AS g, score AS k FROM documents;

-- shape: jsonb_order
SELECT id, thousand AS g, (payload->>'score')::bigint AS k FROM documents;

-- shape: day_group
-- ways: row_number max_by
SELECT id, date_trunc('day', ts) AS g, score AS k FROM narrow;

-- shape: keys_behind_nulls
SELECT id, thousand AS g, score AS k FROM documents;

-- ==== Rows, and their order =================================================

-- shape: wide_rows
-- summary: sum(id), sum(user_id), max(ts), sum(length(title)), sum(octet_length(body))
-- ways: row_number duplicates
SELECT *, thousand AS g, score AS k FROM wide;

-- shape: wide_oldest_first
-- k: time
-- summary: sum(id), max(score), sum(thousand), sum(length(title)), sum(octet_length(body))
-- ways: row_number distinct_on
SELECT *, user_id AS g, ts AS k FROM wide;

-- shape: toasted_rows
-- summary: sum(id), sum(octet_length(outside)), sum(octet_length(compressed))
SELECT *, thousand AS g, score AS k FROM toasted;

-- shape: oldest_first
-- ways: row_number max_by
SELECT id, thousand AS g, id AS k FROM narrow;

-- shape: already_in_order
-- Stock's sort sees that it has nothing to do.
-- target: 0.91
-- ways: row_number distinct_on duplicates
SELECT id, thousand AS g, score AS k FROM ordered;

-- shape: index_few_groups
-- index: thousand, score DESC
-- ways: row_number limit
SELECT id, thousand AS g, score AS k FROM narrow;

-- shape: index_tiny_groups
-- index: id, score DESC
-- n: 1
-- ways: row_number distinct_on limit
SELECT id, id AS g, score AS k FROM narrow;

-- ==== What the rows come from ===============================================

-- shape: join
-- ways: row_number max_by
SELECT id, country AS g, score AS k FROM narrow JOIN users USING (user_id);

-- shape: filter_keeps_most
SELECT id, thousand AS g, score AS k FROM narrow WHERE ten > 0;

-- shape: filter_keeps_few
-- target: 0.91
-- ways: row_number distinct_on
SELECT id, ten AS g, score AS k FROM narrow WHERE thousand < 5;

-- shape: partitioned
-- k: time
-- ways: row_number max_by session_id
SELECT id, user_id AS g, ts AS k FROM partitioned;

-- shape: fresh_few_groups
SELECT id, thousand AS g, score AS k FROM fresh;

-- shape: fresh_many_groups
-- n: 1
-- ways: row_number distinct_on
SELECT id, pair AS g, score AS k FROM fresh;

-- shape: written_in_this_transaction
-- before: CREATE UNLOGGED TABLE loaded AS SELECT id, thousand, score FROM narrow
SELECT id, thousand AS g, score AS k FROM loaded;

-- shape: more_groups_than_estimated
-- n: 1
-- ways: row_number distinct_on max_by
SELECT id, id AS g, score AS k FROM misjudged;

-- shape: fewer_groups_than_estimated
-- ways: row_number distinct_on
SELECT id, ten AS g, score AS k FROM misjudged;

-- ==== Small tables, planning included, and queries that are none of topn's business

-- shape: rows_40
-- pgbench: simple prepared
-- ways: row_number is_first distinct_on max_by
SELECT id, few AS g, score AS k FROM small_40;

-- shape: rows_1500
-- pgbench: simple prepared
-- ways: row_number distinct_on
SELECT id, few AS g, score AS k FROM small_1500;

-- shape: rows_1500_unique
-- pgbench: simple
-- ways: row_number distinct_on
SELECT id, id AS g, score AS k FROM small_1500;

-- shape: rows_20000
-- pgbench: simple
-- ways: row_number duplicates
SELECT id, few AS g, score AS k FROM small_20000;

-- workload: pgbench_select_only
-- target: 0.91
-- pgbench: simple prepared
-- builtin: select-only
SELECT count(*) FROM pgbench_accounts;

-- workload: unrelated_join
-- target: 0.91
-- pgbench: simple
SELECT count(*), sum(n) FROM (
    SELECT a.few, count(*) n FROM small_40 a JOIN small_40 b USING (id) GROUP BY a.few ORDER BY n) t;
