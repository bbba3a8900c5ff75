-- Plans that were cached before the extension was dropped follow whatever now bears the name.
SET client_min_messages = warning;
SET plan_cache_mode = force_generic_plan;
SET topn.enable = force;
CREATE EXTENSION topn;
CREATE TABLE t AS SELECT i AS id, i % 10 AS g FROM generate_series(1, 1000) i;
CREATE INDEX ON t (g, id);

PREPARE ours AS SELECT count(*) FROM (SELECT is_first() OVER (PARTITION BY g ORDER BY id) FROM t) s WHERE is_first::int > 0;
PREPARE best AS SELECT sum(m) FROM (SELECT max_by(id, id) m FROM t GROUP BY g) s;
PREPARE stock AS SELECT count(*) FROM (SELECT rank() OVER (PARTITION BY g ORDER BY id) FROM t) s WHERE rank <= 2;

-- The statement's value, or the SQLSTATE of its error.
CREATE FUNCTION outcome(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE 'EXECUTE ' || statement INTO result;
    RETURN result;
EXCEPTION WHEN undefined_function THEN
    RETURN SQLSTATE;
END $$;

CREATE PROCEDURE expect(expected text) LANGUAGE plpgsql AS $$
DECLARE
    actual text := concat_ws(' ', outcome('ours'), outcome('best'), outcome('stock'));
BEGIN
    ASSERT actual = expected, format('expected %s, got %s', expected, actual);
END $$;

CALL expect('10 9955 20');
DROP EXTENSION topn;
CALL expect('42883 42883 20');
CREATE EXTENSION topn;
CALL expect('10 9955 20');

BEGIN;
DROP EXTENSION topn;
CALL expect('42883 42883 20');
ROLLBACK;
CALL expect('10 9955 20');

-- Other functions of the same names need every row.
DROP EXTENSION topn;
CREATE FUNCTION is_first() RETURNS bigint LANGUAGE internal WINDOW AS 'window_row_number';
CREATE FUNCTION one_more(int, int, int) RETURNS int LANGUAGE sql RETURN $1 + 1;
CREATE AGGREGATE max_by(int, int) (sfunc = one_more, stype = int, initcond = 0);
CALL expect('1000 1000 20');
