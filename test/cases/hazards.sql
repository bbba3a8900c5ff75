-- Inputs on which a careless plan node differs from stock PostgreSQL.  Each stands for a kind of fault.

-- case: one_branch_of_a_union_is_left
-- The union's column has the second branch's collation, though only the first branch is read.
BEGIN;
CREATE TABLE plain AS SELECT i % 2 AS g, (ARRAY['apple', 'Zebra', 'Mango'])[1 + i % 3] AS s FROM generate_series(1, 6000) i;
CREATE TABLE worded AS SELECT 0 AS g, 'pear' COLLATE icu_english AS s;
ANALYZE plain, worded;
CREATE VIEW both_kinds AS SELECT 'a' AS source, * FROM plain UNION ALL SELECT 'b', * FROM worded;
SELECT DISTINCT ON (g) g, s FROM both_kinds WHERE source = 'a' ORDER BY g, s;
SELECT g, min_by(s, s) FROM both_kinds WHERE source = 'a' GROUP BY g;
ROLLBACK;

-- case: a_branch_has_an_index_in_its_own_collation
BEGIN;
CREATE TABLE plain AS SELECT i % 2 AS g, (ARRAY['apple', 'Zebra', 'Mango'])[1 + i % 3] AS s FROM generate_series(1, 6000) i;
CREATE TABLE worded AS SELECT 0 AS g, 'pear' COLLATE icu_english AS s;
CREATE INDEX ON plain (g, s);
ANALYZE plain, worded;
SELECT DISTINCT ON (g) g, s FROM (TABLE plain UNION ALL TABLE worded) u ORDER BY g, s;
ROLLBACK;

-- case: a_cursor_outlives_its_security_definer
-- Privileges are checked when the cursor opens, not at its first FETCH.
BEGIN;
CREATE FUNCTION private(int) RETURNS int LANGUAGE plpgsql STABLE AS 'BEGIN RETURN $1; END';
REVOKE EXECUTE ON FUNCTION private FROM PUBLIC;
CREATE FUNCTION open_as_owner(c refcursor, query text) RETURNS refcursor LANGUAGE plpgsql SECURITY DEFINER
    AS 'BEGIN OPEN c FOR EXECUTE query; RETURN c; END';
SET LOCAL ROLE pg_monitor;
SELECT open_as_owner('a', 'SELECT DISTINCT ON (g) g, u FROM events WHERE private(u) > 0 ORDER BY g, u');
SELECT open_as_owner('b', 'SELECT DISTINCT ON (g) g, u FROM events ORDER BY g, private(u)');
SELECT open_as_owner('c', 'SELECT id FROM (SELECT id, row_number() OVER (PARTITION BY g ORDER BY u) rn FROM events) s WHERE rn <= private(1)');
SELECT open_as_owner('d', 'SELECT streak_id(private(v)) OVER (PARTITION BY g ORDER BY u) FROM events');
FETCH ALL a; FETCH ALL b; FETCH ALL c; FETCH ALL d;
ROLLBACK;

-- case: an_index_expression_that_the_query_never_mentions
-- The function is not as immutable as it claims, so computing it again gives other values than the stored ones.
BEGIN;
SET LOCAL statement_timeout = '3s';
CREATE TABLE pings AS SELECT i % 5 AS g, timestamptz '2026-01-01 00:00Z' + i * interval '9 s' AS ts, 'p' AS note FROM generate_series(1, 20000) i;
CREATE FUNCTION day_of(timestamptz) RETURNS date LANGUAGE sql IMMUTABLE AS 'SELECT $1::date';
CREATE INDEX ON pings (day_of(ts), g, ts);
ANALYZE pings;
SET LOCAL timezone = 'America/New_York';
SELECT DISTINCT ON (g) * FROM pings ORDER BY g, ts;
ROLLBACK;

-- case: an_operator_class_without_greater_than
BEGIN;
CREATE OPERATOR CLASS few_ops FOR TYPE int USING btree AS OPERATOR 1 <, OPERATOR 3 =, FUNCTION 1 btint4cmp(int, int);
CREATE TABLE few AS SELECT i % 5 AS g, i AS x FROM generate_series(1, 20000) i;
CREATE INDEX ON few (g few_ops, x);
ANALYZE few;
SELECT DISTINCT ON (g) g, x FROM few ORDER BY g, x;
ROLLBACK;

-- case: a_view_remembers_that_its_key_could_be_hashed
BEGIN;
CREATE TYPE item AS (id int);
CREATE TABLE items AS SELECT ROW(i % 500)::item AS k, i AS x FROM generate_series(1, 6000) i;
ANALYZE items;
CREATE VIEW numbered AS SELECT row_number() OVER (PARTITION BY k ORDER BY x) rn FROM items;
ALTER TYPE item ADD ATTRIBUTE price money;
SELECT max(rn) FROM numbered;
ROLLBACK;

-- case: a_field_whose_hash_ignores_its_collation
BEGIN;
CREATE TYPE who AS (n name COLLATE icu_nocase);
CREATE TABLE people AS SELECT ROW((CASE WHEN i % 2 = 0 THEN 'u' ELSE 'U' END || i / 2 % 50)::name)::who AS k FROM generate_series(1, 6000) i;
ANALYZE people;
SELECT count(*) FROM (SELECT DISTINCT ON (k) * FROM people) s;
ROLLBACK;

-- case: a_cursor_goes_back_without_scroll
-- Allowed wherever the stock plan can scan backward, as this one can on 18.
BEGIN;
CREATE TABLE digests AS SELECT i % 5 AS g, md5(i::text) AS s FROM generate_series(1, 5000) i;
ANALYZE digests;
DO $$
DECLARE
    c CURSOR FOR SELECT DISTINCT ON (g) * FROM digests WHERE g = 1 ORDER BY g, s;
    r record;
BEGIN
    OPEN c;
    FETCH c INTO r;
    FETCH FIRST FROM c INTO r;
EXCEPTION WHEN object_not_in_prerequisite_state THEN
    INSERT INTO digests VALUES (-1, 'refused');
END $$;
SELECT count(*) FROM digests WHERE g = -1;
ROLLBACK;

-- case: mostly_null_columns_take_no_more_disk_than_in_stock
BEGIN;
DO $$ BEGIN
    EXECUTE (SELECT 'CREATE TABLE sparse (id int, g int, u int, ' || string_agg('c' || i || ' float8', ', ') || ')' FROM generate_series(1, 150) i);
END $$;
INSERT INTO sparse (id, g, u, c1, c77) SELECT i, hashint4(i) & 4095, i, i, i FROM generate_series(1, 30000) i;
ANALYZE sparse;
SET LOCAL temp_file_limit = '12MB';
CREATE TABLE numbered AS SELECT *, row_number() OVER (PARTITION BY g ORDER BY u) rn FROM sparse;
SELECT sum(rn), sum(c77) FROM numbered;
ROLLBACK;

-- case: a_one_time_filter_above_the_way_out
-- The index has a column that the query lacks, and the dropped one makes the scan project.
BEGIN;
CREATE TABLE d AS SELECT 0 AS junk, i % 3 AS g, 1 AS a, i AS x FROM generate_series(1, 3000) i;
ALTER TABLE d DROP junk;
CREATE INDEX ON d (g, a, x);
ANALYZE d;
SELECT g, max(x) FROM d WHERE current_user <> '' GROUP BY g;
ROLLBACK;

-- case: an_index_column_that_is_no_output_gives_no_order
BEGIN;
CREATE TABLE p (g int, a int, b int, x int, k int) PARTITION BY LIST (k);
CREATE TABLE p0 PARTITION OF p FOR VALUES IN (0);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
INSERT INTO p SELECT i % 3, 1, 1, i, i / 7 % 2 FROM generate_series(1, 6000) i;
CREATE INDEX ON p (g, a, x);
ANALYZE p;
SELECT DISTINCT ON (g) g, x FROM p WHERE a = b ORDER BY g, x LIMIT 2;
SELECT g, max(x) FROM p WHERE a = b AND k = 1 GROUP BY g;
ROLLBACK;

-- case: a_lookup_keeps_the_guard_of_its_key
BEGIN;
CREATE TABLE rooms AS SELECT i AS id, i % 5 AS r FROM generate_series(1, 100) i;
CREATE TABLE e AS
    SELECT i % 100 AS g, i AS x, CASE WHEN i % 7 = 0 THEN 'n/a' ELSE (i % 3)::text END AS txt FROM generate_series(1, 4000) i;
CREATE INDEX ON e (g, x);
ANALYZE rooms, e;
CREATE FUNCTION is_number(t text) RETURNS bool LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN RETURN t ~ '^[0-9]+$'; END $$;
SELECT * FROM rooms JOIN (SELECT g, txt::int AS n, max(x) FROM e WHERE is_number(txt) GROUP BY 1, 2) s
    ON s.g = rooms.id AND s.n = rooms.r WHERE rooms.id < 3;
ROLLBACK;

-- case: repeated_lookups_do_not_read_their_groups_again
-- expect: 2000
-- expect: t
-- A Memoize that is emptied for each outer row would read 400,000 rows.
BEGIN;
SET LOCAL topn.enable = on; -- force would choose lookups at any cost
CREATE TABLE e AS SELECT i / 200 AS g, i AS x, md5(i::text) AS txt FROM generate_series(1, 20000) i;
CREATE TABLE o AS SELECT 1 + i % 5 AS g FROM generate_series(1, 2000) i;
CREATE INDEX ON e (g);
ANALYZE e, o;
SELECT count(x) FROM o LEFT JOIN (SELECT DISTINCT ON (g) g, x FROM e ORDER BY g, txt) s USING (g);
SELECT pg_stat_get_xact_tuples_returned('e'::regclass) + pg_stat_get_xact_tuples_returned('e_g_idx'::regclass) < 100000;
ROLLBACK;

-- case: an_aggregate_keeps_its_groups_for_a_rescan
-- expect: 10
-- expect: t
-- The planner expects one outer row, and there are 2,000.
BEGIN;
CREATE TABLE e AS SELECT i / 200 AS g, i AS x FROM generate_series(1, 10000) i;
CREATE TABLE o AS SELECT i AS id, 0 AS a, 0 AS b FROM generate_series(1, 2000) i;
CREATE INDEX ON e (g, x);
ANALYZE e, o;
SELECT count(*) FROM o JOIN (SELECT g, max(x) AS m FROM e GROUP BY g) s ON s.m = o.id WHERE a + 0 = 0 AND b + 0 = 0;
SELECT pg_stat_get_xact_tuples_returned('e'::regclass) + pg_stat_get_xact_tuples_returned('e_g_x_idx'::regclass) < 50000;
ROLLBACK;

-- case: a_volatile_having_runs_at_each_rescan
BEGIN;
CREATE SEQUENCE calls;
SET LOCAL enable_material = off;
SELECT count(*) FROM (VALUES (1), (2), (3)) o(i)
LEFT JOIN (SELECT h, max(u) AS m FROM events GROUP BY h HAVING nextval('calls') > 0 * max(u)) s ON s.m > o.i;
SELECT 'calls', currval('calls');
ROLLBACK;

-- case: having_tests_its_cheapest_condition_first
SELECT id % 37, max(id % 101) FROM events GROUP BY 1 HAVING max(id % 101) / min(id % 101) > 1 AND min(id % 101) > 0;

-- case: a_long_run_of_ties_is_read_backward
BEGIN;
CREATE TABLE t AS SELECT i AS id, i % 3 AS g, i % 2 AS x FROM generate_series(1, 3000) i;
CREATE INDEX ON t (g, x) WITH (deduplicate_items = off);
ANALYZE t;
SELECT DISTINCT ON (g) g, x, id > 0 FROM t ORDER BY g, x DESC;
ROLLBACK;

-- case: explain_names_the_fields_of_a_record
BEGIN;
CREATE FUNCTION plan_of(query text) RETURNS SETOF text LANGUAGE plpgsql AS
    $$ BEGIN RETURN QUERY EXECUTE 'EXPLAIN (VERBOSE) ' || query; END $$;
SELECT count(*) > 0 FROM plan_of(
    'SELECT (r).f1, row_number() OVER (PARTITION BY g ORDER BY id) FROM (SELECT id, g, ROW(u, id) AS r FROM events OFFSET 0) s');
SELECT bool_or(line ~ '\.key'), bool_or(line ~ '\.f1') FROM plan_of(
    $$SELECT (e).key, max((e).value::text) FROM (SELECT jsonb_each(jsonb_build_object('k', u)) AS e FROM events) s GROUP BY 1$$) line;
ROLLBACK;

-- case: a_range_whose_subtype_has_no_hash
BEGIN;
CREATE TYPE prices AS RANGE (subtype = money);
CREATE TABLE o AS SELECT i AS id, prices((i % 5)::money, 9::money) AS p FROM generate_series(1, 3000) i;
ANALYZE o;
SELECT sum(r) FROM (SELECT rank() OVER (PARTITION BY p ORDER BY id) AS r FROM o) s;
ROLLBACK;

-- case: a_sorted_subquery_settles_ties_under_the_stock_sort
SELECT * FROM (SELECT id, row_number() OVER (PARTITION BY h ORDER BY tie) AS r
               FROM (SELECT * FROM events ORDER BY h, tie, u DESC) sorted) s WHERE r <= 17;

-- case: later_windows_settle_ties_by_the_input_order
-- ties: repeatable
-- expect: 0
SELECT count(*) FILTER (WHERE (a, b, c) <> (a1, b1, c1)) FROM (
    SELECT *, row_number() OVER (PARTITION BY i % 3 ORDER BY i % 2, i) AS a1,
              row_number() OVER (PARTITION BY i % 5 ORDER BY i % 7, i) AS b1,
              row_number() OVER (PARTITION BY i % 2 ORDER BY i % 11, i) AS c1
    FROM (SELECT i, row_number() OVER (PARTITION BY i % 3 ORDER BY i % 2) AS a,
                    row_number() OVER (PARTITION BY i % 5 ORDER BY i % 7) AS b,
                    row_number() OVER (PARTITION BY i % 2 ORDER BY i % 11) AS c,
                    row_number() OVER (PARTITION BY i % 4 ORDER BY i % 13) AS d
          FROM generate_series(1, 1000) i OFFSET 0) r WHERE d > 0) s;

-- case: first_or_last_row
-- node: GroupSort
CREATE TEMP VIEW ends AS
    SELECT id, g, row_number() OVER (PARTITION BY g ORDER BY tie, id) AS a,
           row_number() OVER (PARTITION BY g ORDER BY tie DESC, id) AS z FROM events;
SELECT 'one each', id FROM ends WHERE a = 1 OR z = 1;
SELECT 'more', id FROM ends WHERE (a <= 3 OR z = 2) AND id > 10;
SELECT 'a number shows', id, z FROM ends WHERE a = 1 OR z = 1;
SELECT 'a whole row shows', e FROM ends e WHERE a = 1 OR z = 1;
SELECT 'another test', id FROM ends WHERE (a = 1 OR z = 1) AND a + z > 20;
SELECT 'mixed arm', id FROM ends WHERE (a = 1 AND z > 20) OR z = 1;
SELECT 'flags', id, f, l FROM (
    SELECT id, is_first() OVER w AS f, is_last() OVER w AS l FROM events
    WINDOW w AS (PARTITION BY h ORDER BY tie, id)) s WHERE f OR l;
SELECT 'ranks', id FROM (
    SELECT id, rank() OVER (PARTITION BY h ORDER BY tie) AS a, rank() OVER (PARTITION BY h ORDER BY tie DESC) AS z
    FROM events) s WHERE a <= 2 OR z <= 2;
SELECT 'nulls last both ways', id FROM (
    SELECT id, row_number() OVER (PARTITION BY h ORDER BY nullif(tie, 1), id) AS a,
           row_number() OVER (PARTITION BY h ORDER BY nullif(tie, 1) DESC NULLS LAST, id) AS z
    FROM events) s WHERE a = 1 OR z = 1;
