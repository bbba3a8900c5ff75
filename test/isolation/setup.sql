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
    CREATE VIEW ends AS SELECT g, min(pos), max(pos) FROM scores GROUP BY g;
    CREATE VIEW groups AS SELECT DISTINCT g FROM scores;
    -- A join can hand GroupSkip its groups, of which 35 does not exist yet.
    CREATE VIEW picked AS SELECT g, min, max FROM (VALUES (30), (35)) parents(g) LEFT JOIN ends USING (g);
    CREATE VIEW gated_ends AS SELECT g, min(pos), max(pos) FROM scores WHERE gate(id) GROUP BY g;
    CREATE VIEW gated_totals AS SELECT g, min(note), max(note), min(id) AS id FROM scores WHERE gate(id) GROUP BY g;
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

-- Whether the plan has those of the nodes that the settings allow, and no other of them.
CREATE FUNCTION plans_as_set(query text, nodes text DEFAULT 'Limit Skip Sort') RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    plan text;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT json) ' || query INTO plan;
    RETURN (SELECT bool_and((plan LIKE '%Group' || node || '%') = current_setting('topn.enable_group_' || node)::bool)
            FROM string_to_table(nodes, ' ') node);
END $$;
