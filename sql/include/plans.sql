-- The helpers of functions.sql, and more for testing plans.
\ir functions.sql
LOAD 'topn';
SET LOCAL max_parallel_workers_per_gather = 0;
SET LOCAL work_mem = '4MB';
-- ANALYZE reads every row of our tables, so that the plans do not depend on a sample.
SET LOCAL default_statistics_target = 400;

-- EXPLAIN, without what differs between runs or versions.
CREATE FUNCTION explain(query text, options text DEFAULT 'ANALYZE OFF')
RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    output text;
    line text;
BEGIN
    FOR output IN EXECUTE format(
        'EXPLAIN (%s, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) %s', options, query)
    LOOP
        FOREACH line IN ARRAY string_to_array(output, E'\n') LOOP
            CONTINUE WHEN line ~ '^ *(Window:|Storage:|Index Searches:|["<]?Disabled)';
            line = regexp_replace(line, '(Usage\D+)[1-9]\d*', '\1N', 'g');
            line = regexp_replace(line, '(\d)\.00\M', '\1');
            line = regexp_replace(line, 'OVER w\d', 'OVER (?)', 'g');
            RETURN NEXT rtrim(line);
        END LOOP;
    END LOOP;
END $$;

-- Our nodes in a plan, from the top, with their bounds.  Versions name a subquery's result differently.
CREATE FUNCTION nodes(query text) RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(string_agg(coalesce(substring(line FROM 'Custom Scan \((\w+)\)'),
                                        '[' || substring(line FROM 'Bound: (.*)') || ']'), ' '), 'stock')
    FROM explain(query) raw, regexp_replace(raw, '\$\d+|\(InitPlan \d+\)\.col1', '$n', 'g') line
$$;

-- A query may call nextval('calls') to show how often an expression is evaluated.
CREATE SEQUENCE calls MINVALUE 0;

-- Stands for the rows of a statement, in any order, and for its calls.
CREATE FUNCTION digest(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    r record;
    count bigint = 0;
    hash numeric = 0;
BEGIN
    DISCARD PLANS;
    PERFORM setval('calls', 0);
    FOR r IN EXECUTE query LOOP
        count = count + 1;
        hash = hash + hashtextextended(r::text, 0);
    END LOOP;
    RETURN concat(count, ' rows', ', ' || nullif(currval('calls'), 0) || ' calls', ' #', hash);
END $$;

-- The nodes of a query, and its number of rows or its error, which must be those of the stock plan.
CREATE FUNCTION verdict(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    mode text = current_setting('topn.enable');
    stock text = outcome_with('off', format('SELECT digest(%L)', query));
    ours text = outcome_with(mode, format('SELECT digest(%L)', query));
BEGIN
    PERFORM set_config('topn.enable', mode, true);
    IF stock <> ours THEN
        RETURN format('DIFFERENT: %s with topn.enable = off, but %s with %s', stock, ours, mode);
    END IF;
    DISCARD PLANS;
    RETURN nodes(query) || ': ' || regexp_replace(ours, '^\("(.*) #.*', '\1');
END $$;

-- The figures of EXPLAIN ANALYZE for the topmost node of a kind.
CREATE FUNCTION figures(node text, query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) ' || query INTO plan;
    RETURN jsonb_path_query_first(plan, 'strict $.** ? (@."Custom Plan Provider" == $node)',
                                  jsonb_build_object('node', node));
END $$;

-- What a query adds to the cumulative statistics of the test's tables and indexes.
CREATE VIEW counters AS
    SELECT sum(pg_stat_get_xact_numscans(oid)) AS scans,
           sum(pg_stat_get_xact_tuples_returned(oid)) AS returned,
           sum(pg_stat_get_xact_tuples_fetched(oid)) AS fetched
    FROM pg_class WHERE relnamespace = 'public'::regnamespace;

CREATE FUNCTION counted(query text) RETURNS counters LANGUAGE plpgsql AS $$
DECLARE
    before counters = (SELECT c FROM counters c);
BEGIN
    PERFORM digest(query);
    RETURN (SELECT (scans - before.scans, returned - before.returned, fetched - before.fetched)::counters
            FROM counters);
END $$;

-- The usual spelling of top N.
CREATE FUNCTION top(n int, source text, window_keys text, ranking text DEFAULT 'row_number')
RETURNS text LANGUAGE sql
RETURN format('SELECT * FROM (SELECT *, %s() OVER (%s) AS place FROM %s) s WHERE place <= %s',
              ranking, window_keys, source, n);

-- 10 groups of 300 rows.  x is unique, and each value of tied occurs twice in a group.
CREATE TABLE t AS
    SELECT i AS id, i % 10 AS g, i * 7919 % 10007 AS x, i / 20 AS tied, 'n' || i % 7 AS label
    FROM generate_series(0, 2999) i;
ANALYZE t;
