-- What the specs share.

-- Groups 10 to 50 have 600 rows each, so that each spans several heap and index pages.
-- A row's id is 1000 * g + pos, and pos runs from 100 in each group.
CREATE PROCEDURE create_scores() LANGUAGE plpgsql AS $$
BEGIN
    CREATE TABLE scores (id int, g int, pos int, note text, blanks char(200) DEFAULT '') WITH (fillfactor = 50);
    INSERT INTO scores SELECT 1000 * g + pos, g, pos, 'old' FROM generate_series(10, 50, 10) g, generate_series(699, 100, -1) pos;
    CREATE INDEX ON scores (g, pos);
    CREATE UNIQUE INDEX ON scores (id);
    ANALYZE scores;

    CREATE VIEW best AS
        SELECT id, g, note FROM (SELECT *, row_number() OVER (PARTITION BY g ORDER BY pos) n FROM scores) s WHERE n <= 2;
    CREATE VIEW first_keys AS SELECT DISTINCT ON (g) g, pos FROM scores ORDER BY g, pos;
    CREATE VIEW last_rows AS SELECT DISTINCT ON (g) id, note FROM scores ORDER BY g, pos DESC;
    CREATE VIEW gated_best AS
        SELECT id, note FROM (SELECT *, row_number() OVER (PARTITION BY g ORDER BY pos) n FROM scores WHERE gate(id)) s WHERE n <= 2;
    -- Of rows this wide GroupLimit keeps the positions, and fetches the winners again.
    CREATE VIEW gated_wide AS
        SELECT id, note || blanks AS note
        FROM (SELECT *, row_number() OVER (PARTITION BY g ORDER BY pos) n FROM scores WHERE gate(id)) s WHERE n <= 2;
END $$;

-- Holds a scan at the best row of group 30 while another session has the lock.
CREATE FUNCTION gate(id int) RETURNS bool LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF id = 30100 THEN
        PERFORM pg_advisory_xact_lock_shared(1);
    END IF;
    RETURN true;
END $$;

-- Whether the plan has the nodes that the settings allow, and no other.
CREATE FUNCTION plans_as_set(query text) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    plan text;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT json) ' || query INTO plan;
    RETURN (SELECT bool_and((plan LIKE '%Group' || node || '%') = current_setting('topn.enable_group_' || node)::bool)
            FROM unnest('{Limit,Skip,Sort}'::text[]) node);
END $$;
