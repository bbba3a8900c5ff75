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
