-- The functions need no more memory for the last row than for an early one.
\set ECHO none
\i sql/include/functions.sql
\set ECHO all

-- WindowAgg is under test, and rows that it cannot release must stay in memory to be seen.
SET LOCAL topn.enable = off;
SET LOCAL work_mem = '256MB';

CREATE FUNCTION memory() RETURNS numeric LANGUAGE sql
RETURN (SELECT sum(total_bytes) FROM pg_backend_memory_contexts);

-- Nothing under the function holds these rows.
CREATE VIEW stream AS SELECT i, repeat(i::text, 1 + i % 40) AS words FROM (SELECT generate_series(1, 100000) AS i) s;

-- A few bytes a row would add up to more than this.
CREATE FUNCTION is_flat(expression text, source text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    result record;
BEGIN
    EXECUTE format('SELECT max(memory()) FILTER (WHERE i = 99000)
                           - max(memory()) FILTER (WHERE i IN (1000, 2000)) AS growth, %s FROM %s',
                   expression, source) INTO result;
    RETURN result.growth < 300000;
END $$;

-- The last of each list is a control, which does grow.
SELECT call, is_flat('count(result)', format('(SELECT i, %s OVER () AS result FROM stream) s', call))
FROM unnest(ARRAY[
    'is_first()', $$is_top(3, 'rank')$$, 'streak_id(words)',
    'session_id(i::numeric, i % 3, 9, split_on => words)', 'session_start(i::numeric, 1)',
    'session_end(i::numeric, 1, 9, split_on => (i / 7)::text)',
    'forward_fill(words)', 'forward_fill(CASE WHEN i = 1 THEN words END)',
    'backward_fill(words)', 'backward_fill(CASE WHEN i % 9 = 0 THEN words END)',
    'session_end(CASE WHEN i > 99999 THEN i END, 1)', 'first_value(words)']) call;

-- Every row replaces the winner.
SELECT call, is_flat(call, 'stream')
FROM unnest(ARRAY[
    'max_by(words, i)', 'max_by(to_jsonb(words), i::numeric, 5)', 'min_by(nullif(words, i::text), (-i, words))',
    'max_by(i, NULL::int, 9223372036854775807)', 'max_by(i, i, 9223372036854775807) IS NULL']) call;

ROLLBACK;
