-- A table, views over it that call every function of version 1.0, and a check of their answers under each node.
-- topn must be on the search_path.
CREATE TABLE visits (id int PRIMARY KEY, visitor int, page text, at timestamptz, step int);
INSERT INTO visits
SELECT i, nullif(i % 41, 0), md5((i % 7)::text), to_timestamp(1e9 + i * 997 % 20011 * 60), i * 997 % 20011
FROM generate_series(1, 20000) i;
CREATE INDEX ON visits (visitor, step);
VACUUM ANALYZE visits;

CREATE VIEW v_first AS
    SELECT id FROM (SELECT id, is_first() OVER (PARTITION BY visitor ORDER BY step) FROM visits) s WHERE is_first;
CREATE VIEW v_top AS
    SELECT id FROM (SELECT id, is_top(3, ranking => 'rank') OVER (PARTITION BY visitor ORDER BY step DESC) FROM visits) s
    WHERE is_top;
CREATE VIEW v_keys AS SELECT DISTINCT ON (visitor) visitor, step FROM visits ORDER BY visitor, step;
CREATE VIEW v_aggregates AS
    SELECT visitor, max_by(page, step), max_by(id, step, 3) AS latest, min_by(id, (page, id)), min_by(page, at, 2) AS earliest
    FROM visits GROUP BY visitor;
CREATE VIEW v_streaks AS SELECT id, streak_id(page) OVER (PARTITION BY visitor ORDER BY step) FROM visits;
SELECT format($$
    CREATE VIEW v_sessions_%1$s AS
    SELECT id, session_id(%2$s, %3$s) OVER w, session_row_number(%2$s, %3$s, max_duration => %3$s * 2) OVER w,
           session_start(%2$s, %3$s, split_on => page) OVER w, session_end(%2$s, %3$s, restart => id %% 9 = 0) OVER w
    FROM visits WHERE id <= 2000 WINDOW w AS (PARTITION BY visitor ORDER BY %2$s, id)$$,
    type, source || '::' || type, gap)
FROM (VALUES ('timestamptz', 'at', 'interval ''9 hours'''), ('timestamp', 'at', 'interval ''9 hours'''),
             ('date', 'at', 'interval ''1 day'''), ('int4', 'step', '400'), ('int8', 'step', '400::int8'),
             ('numeric', 'step', '400.0'), ('float8', 'step', '400::float8')) forms(type, source, gap) \gexec

-- Writes nothing, so it also runs on a standby.  Returns a digest of all the answers.
-- Each node of the library must be planned for some view, and for each view whose comment names it.
CREATE FUNCTION checked_answers() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    query text;
    node text;
    expected text;
    actual text;
    plan text;
    nodes text[];
    needed text[];
    planned text[];
    answers text := '';
BEGIN
    FOR query, needed IN SELECT format('SELECT sum(hashtext(v::text)) FROM %I v', relname),
                                string_to_array(obj_description(oid, 'pg_class'), ' ')
                         FROM pg_class WHERE relkind = 'v' AND relname LIKE 'v\_%' ORDER BY relname LOOP
        SET LOCAL topn.enable = off;
        EXECUTE query INTO expected;
        answers := answers || expected;
        SET LOCAL topn.enable = force;
        -- The first view has loaded the library.
        nodes := ARRAY(SELECT initcap(substring(name FROM 'group_(.*)')) FROM pg_settings WHERE name LIKE 'topn.enable\_group\_%');
        FOREACH node IN ARRAY nodes LOOP
            PERFORM set_config('topn.enable_group_' || other, (other = node)::text, true)
            FROM unnest(nodes) other;
            EXECUTE query INTO actual;
            ASSERT actual = expected, format('Group%s changed the answer of %s', node, query);
            EXECUTE 'EXPLAIN (FORMAT json) ' || query INTO plan;
            IF plan LIKE '%Group' || node || '%' THEN
                planned := planned || node;
            ELSE
                ASSERT ('Group' || node = ANY (needed)) IS NOT TRUE, format('Group%s is not planned for %s', node, query);
            END IF;
        END LOOP;
    END LOOP;
    ASSERT planned @> nodes, format('only these nodes were planned: %s', planned);
    RETURN md5(answers);
END $$;
