-- Opens a transaction, which the test rolls back, with helpers for testing the SQL functions.
BEGIN;
SET LOCAL client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS topn;
SET LOCAL timezone = 'UTC';
SET LOCAL datestyle = 'ISO';
SET LOCAL intervalstyle = 'postgres';
SET LOCAL jit = off;

-- The rows of a query on one line, or its error.
CREATE FUNCTION outcome_with(mode text, query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
    detail text;
    hint text;
BEGIN
    PERFORM set_config('topn.enable', mode, true);
    EXECUTE format($q$SELECT string_agg(q::text, ' ') FROM (%s) q$q$, query) INTO result;
    RETURN result;
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
    RETURN concat_ws(' | ', SQLSTATE, SQLERRM, nullif(detail, ''), nullif(hint, ''));
END $$;

-- The same, which must not depend on whether WindowAgg or a node of ours does the work.
CREATE FUNCTION outcome(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    stock text = outcome_with('off', query);
    forced text = outcome_with('force', query);
BEGIN
    IF stock IS DISTINCT FROM forced THEN
        RETURN format('DIFFERENT: %s with topn.enable = off, but %s with force', stock, forced);
    END IF;
    RETURN stock;
END $$;

-- A window function over the items of an array, which it sees as t, at position i.  The items form
-- each of two partitions, so any state left over from the first shows as a second result.
CREATE FUNCTION over_items(call text, type text, items text, ordering text DEFAULT 'i')
RETURNS text LANGUAGE sql
RETURN outcome(format($$
    SELECT DISTINCT string_agg(coalesce(result::text, '-'), ';' ORDER BY i) FROM (
        SELECT g, i, %s OVER (PARTITION BY g ORDER BY %s) AS result
        FROM unnest(%L::%s[]) WITH ORDINALITY AS items(t, i), generate_series(1, 2) g) s
    GROUP BY g$$, call, ordering, items, type));

-- A seeded number from 0 to n - 1 for row i, the same on every server.
CREATE FUNCTION draw(i bigint, seed int, n bigint) RETURNS bigint
    LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN abs(hashint8extended(i, seed) % n);

CREATE FUNCTION choose(i bigint, seed int, choices anyarray) RETURNS anyelement
    LANGUAGE sql IMMUTABLE AS 'SELECT choices[1 + draw(i, seed, cardinality(choices))]';

\pset format unaligned
\pset tuples_only on
