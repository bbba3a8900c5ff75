-- max_by() and min_by().
\set ECHO none
\i sql/include/functions.sql
\set ECHO all

-- The positions of the best items: max_by, min_by, then both with n = 9.
CREATE FUNCTION best(type text, items text, key text DEFAULT 't') RETURNS text LANGUAGE sql
RETURN outcome(format('SELECT max_by(i, %1$s), min_by(i, %1$s), max_by(i, %1$s, 9), min_by(i, %1$s, 9)
                       FROM unnest(%2$L::%3$s[]) WITH ORDINALITY AS items(t, i)', key, items, type));

-- Null keys are skipped, and the ends of a range are not mistaken for them.
SELECT best('int', '{NULL,NULL}');
SELECT best('bigint', '{NULL,9223372036854775807,0,-9223372036854775808}');
SELECT best('float8', '{NaN,-Infinity,0,Infinity}');
SELECT best('numeric', '{NaN,1.00000000000000000001,1.00000000000000000002,-Infinity}');
SELECT best('text', '{long prefix b,long prefix a,"",long prefix}', 't COLLATE "C"');
SELECT best('interval', '{25 hours,1 day,1 month}');
SELECT best('jsonb', '{2,[1],10}');
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE DOMAIN score AS numeric;
SELECT best('mood', '{glad,sad}');
SELECT best('score', '{10,9}');

-- A null field loses in both directions, but a row of null fields is still a key.
SELECT best('int', '{1,NULL,2}', '(t, i)');
SELECT best('int', '{1,NULL,2}', '(0, t)');
SELECT best('bigint', '{NULL,9223372036854775807,-9223372036854775808}', '(t, i)');
SELECT best('int', '{NULL}', '(t, t)');
SELECT best('int', '{7}', 'ROW()');

-- So it does in a named type, with a dropped field, and under a domain; but not in a nested row.
CREATE TYPE version AS (old text, major int, minor int);
ALTER TYPE version DROP ATTRIBUTE old;
CREATE DOMAIN release AS version;
SELECT best('int', '{1,NULL,2}', '(0, t)::version');
SELECT best('int', '{1,NULL,2}', '(t, 0)::release');
SELECT best('int', '{1,NULL,2}', '(0, (0, t))');

-- Records may change their row type from one key to the next, but not their fields.
CREATE FUNCTION as_record(anyelement) RETURNS record LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
SELECT best('int', '{2,1,4,3}', 'CASE WHEN i % 2 = 0 THEN as_record((0, t)::version) ELSE (0, t) END');
SELECT best('int', '{1,2}', 'CASE WHEN i = 1 THEN (0, t) ELSE (0, t::text) END');
SELECT best('int', '{1,2}', 'CASE WHEN i = 1 THEN ROW(t) ELSE (t, t) END');

-- A composite type with a default operator class of its own is ordered by that class, here by the
-- second field and with NULL as zero.  The same goes for a domain over it, and for a field.
CREATE TYPE sized AS (label int, size int);
CREATE FUNCTION sized_cmp(a sized, b sized) RETURNS int LANGUAGE sql IMMUTABLE
RETURN btint4cmp(coalesce(a.size, 0), coalesce(b.size, 0));
CREATE FUNCTION sized_lt(a sized, b sized) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN sized_cmp(a, b) < 0;
CREATE FUNCTION sized_eq(a sized, b sized) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN sized_cmp(a, b) = 0;
CREATE FUNCTION sized_gt(a sized, b sized) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN sized_cmp(a, b) > 0;
CREATE OPERATOR < (FUNCTION = sized_lt, LEFTARG = sized, RIGHTARG = sized);
CREATE OPERATOR = (FUNCTION = sized_eq, LEFTARG = sized, RIGHTARG = sized);
CREATE OPERATOR > (FUNCTION = sized_gt, LEFTARG = sized, RIGHTARG = sized);
CREATE OPERATOR CLASS sized_ops DEFAULT FOR TYPE sized USING btree AS
    OPERATOR 1 <, OPERATOR 3 =, OPERATOR 5 >, FUNCTION 1 sized_cmp(sized, sized);
CREATE DOMAIN parcel AS sized;
SELECT array_agg(i ORDER BY (i, t)::sized DESC), array_agg(i ORDER BY (i, t)::sized)
FROM unnest('{2,NULL,-1,1}'::int[]) WITH ORDINALITY AS items(t, i);
SELECT best('int', '{2,NULL,-1,1}', '(i, t)::sized');
SELECT best('int', '{2,NULL,-1,1}', '(i, t)::parcel');
SELECT best('int', '{2,NULL,-1,1}', '(0, (i, t)::sized)');

-- A class with "<" alone serves min_by, as it does ORDER BY ... ASC, once it can compare.
CREATE TYPE rising AS (n int);
CREATE FUNCTION rising_cmp(a rising, b rising) RETURNS int LANGUAGE sql IMMUTABLE RETURN btint4cmp(a.n, b.n);
CREATE FUNCTION rising_lt(a rising, b rising) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN a.n < b.n;
CREATE OPERATOR < (FUNCTION = rising_lt, LEFTARG = rising, RIGHTARG = rising);
CREATE OPERATOR CLASS rising_ops DEFAULT FOR TYPE rising USING btree AS OPERATOR 1 <;
SELECT outcome('SELECT min_by(i, ROW(-i)::rising) FROM generate_series(1, 3) i');
DROP OPERATOR FAMILY rising_ops USING btree;
CREATE OPERATOR CLASS rising_ops DEFAULT FOR TYPE rising USING btree AS
    OPERATOR 1 <, FUNCTION 1 rising_cmp(rising, rising);
SELECT outcome('SELECT min_by(i, ROW(-i)::rising) FROM generate_series(1, 3) i');
SELECT outcome('SELECT max_by(i, ROW(-i)::rising) FROM generate_series(1, 3) i');

-- Keys without an order.
SELECT best('point', '{NULL}');
SELECT best('json', '{1}', 'ARRAY[t]');
SELECT best('json', '{1}', '(i, t)');

-- Conflicting collations matter only to a key that needs one.  Each field has its own.
CREATE TABLE labels (n int, c text COLLATE "C", posix text COLLATE "POSIX");
INSERT INTO labels VALUES (1, 'a', 'y'), (2, 'B', 'z');
SELECT outcome('SELECT max_by(c, posix) FROM labels');
SELECT outcome('SELECT max_by(n, (c || posix, n)) FROM labels');
SELECT outcome('SELECT max_by(c, posix COLLATE "C") FROM labels');
SELECT outcome('SELECT max_by(c || posix, n) FROM labels');
SELECT outcome('SELECT max_by(posix, (c, posix)) FROM labels');

-- Values: null, an array, a whole row, and arrays wrapped in rows.
SELECT outcome($$SELECT max_by(nullif(c, 'B'), n), max_by(nullif(c, 'B'), n, 2) FROM labels$$);
SELECT outcome('SELECT max_by(ARRAY[n], n), max_by(labels, n), max_by(ROW(ARRAY[n]), n, 2) FROM labels');
SELECT left(outcome('SELECT max_by(ARRAY[n], n, 2) FROM labels'), 5);

-- n: zero, huge, different for each group, and bad, also on rows that have no key.
SELECT outcome('SELECT max_by(n, n, 0), max_by(n, NULL::int, 0), min_by(n, n, 9223372036854775807) FROM labels');
SELECT outcome('SELECT g, max_by(i, i, g) FROM generate_series(0, 2) g, generate_series(1, 3) i GROUP BY g ORDER BY g');
SELECT outcome(format('SELECT min_by(n, nullif(n, 2), %s) FROM labels', n))
FROM unnest(ARRAY['-1', 'NULL', 'nullif(n, 2)', '3 - 2 * n', 'n']) n;

-- Growing and moving frames.  The final function must leave the state fit for more rows.
SELECT outcome($$
    SELECT i, max_by(k, k, 3) OVER (ORDER BY i), min_by(k::text, k) OVER (ORDER BY i ROWS 1 PRECEDING)
    FROM unnest('{3,1,4,5,2,9}'::int[]) WITH ORDINALITY r(k, i) ORDER BY i$$);

-- The support functions are of no use outside an aggregate.
SELECT left(outcome('SELECT topn_max_by_step(NULL, 1, 1) IS NULL'), 5) IN ('0A000', '42883');

-- Seeded data in three partitions.  Group 0 has no keys, and some values are toasted.
CREATE TABLE scores (id int, g int, h int, u int, tie int, value text) PARTITION BY RANGE (id);
CREATE TABLE scores_a PARTITION OF scores FOR VALUES FROM (0) TO (10);
CREATE TABLE scores_b PARTITION OF scores FOR VALUES FROM (10) TO (3000);
CREATE TABLE scores_c PARTITION OF scores DEFAULT;
ALTER TABLE scores_b ALTER value SET STORAGE EXTERNAL;
INSERT INTO scores
SELECT i, g, draw(i, 2, 3), CASE WHEN g > 0 AND draw(i, 3, 9) > 0 THEN i * 2731 % 6007 END,
       nullif(draw(i, 4, 4), 0), repeat(md5(i::text), choose(i, 5, '{NULL,1,1,1,1,1,1,300}'::int[]))
FROM generate_series(1, 6000) i, LATERAL (SELECT draw(i, 1, 40)) k(g);
ANALYZE scores;

-- The groups, and those on which the aggregates disagree with sorting, or with one another.
CREATE FUNCTION comparison(grouping_clause text) RETURNS text LANGUAGE sql RETURN format($$
    WITH ours AS (
        SELECT g, %2$s AS h, max_by(value, u) AS top, min_by(value, u, 5) AS bottom,
               max_by(id, (tie, id::text COLLATE "C"), 5) FILTER (WHERE h = 1) AS by_row,
               (max_by(ROW(id, makeaclitem(10, 10, 'SELECT', false)), u, 1))[1]::text LIKE '(' || max_by(id, u) || ',%%' AS unsendable,
               max_by(id, tie) AS one, max_by(id, tie, 3) AS few, max_by(id, tie, 30) AS many
        FROM scores GROUP BY %1$s),
    plain AS (
        SELECT g, %2$s AS h, (array_agg(value ORDER BY u DESC) FILTER (WHERE u IS NOT NULL))[1] AS top,
               (array_agg(value ORDER BY u) FILTER (WHERE u IS NOT NULL))[1:5] AS bottom,
               (array_agg(id ORDER BY tie DESC NULLS LAST, id::text COLLATE "C" DESC) FILTER (WHERE h = 1))[1:5] AS by_row
        FROM scores GROUP BY %1$s)
    SELECT count(*), count(*) FILTER (WHERE (o.top, o.bottom, o.by_row, one, few) IS DISTINCT FROM
                                            (p.top, p.bottom, p.by_row, few[1], many[1:3]) OR NOT unsendable)
    FROM ours o JOIN plain p ON (o.g, o.h) IS NOT DISTINCT FROM (p.g, p.h)$$,
    grouping_clause, CASE grouping_clause WHEN 'g' THEN '0' ELSE 'h' END);
CREATE FUNCTION compare(grouping_clause text) RETURNS text LANGUAGE sql RETURN outcome(comparison(grouping_clause));

-- Whether the settings lead to the kind of plan that is under test.  Only our aggregates can be
-- the partial ones, since the others have an ORDER BY.
CREATE FUNCTION partial_plan() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    SET LOCAL topn.enable = off;
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || comparison('g') INTO plan;
    RETURN format('partial: %s, parallel: %s', plan @? '$.**."Partial Mode" ? (@ == "Partial")',
                  plan @? '$.**."Workers Planned"');
END $$;

SET LOCAL max_parallel_workers_per_gather = 0;
SELECT partial_plan(), compare('g'), compare('CUBE (g, h)');

SET LOCAL enable_partitionwise_aggregate = on;
SET LOCAL cpu_operator_cost = 0.00001;
SELECT partial_plan(), compare('g');
-- An n that changes only from one partition to the next.
SELECT outcome('SELECT max_by(id, u, CASE WHEN id < 3000 THEN 1 ELSE 2 END) FROM scores GROUP BY g');

SET LOCAL enable_partitionwise_aggregate = off;
RESET cpu_operator_cost;
SET LOCAL max_parallel_workers_per_gather = 2;
SET LOCAL parallel_leader_participation = off;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SELECT partial_plan(), compare('g');

SET LOCAL work_mem = '64kB';
SELECT compare('g'), compare('g, h');

ROLLBACK;
