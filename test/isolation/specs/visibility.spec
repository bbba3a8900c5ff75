# A node sees the rows of its snapshot: no uncommitted winner, and every winner whose removal is
# not yet visible.

setup { CALL create_scores(); }
teardown { DROP TABLE scores CASCADE; }

session reader
step plans { SELECT plans_as_set('TABLE best') AND plans_as_set('TABLE first_keys') AND plans_as_set('TABLE last_rows') AS ok; }
step snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS taken; }
step read {
    SELECT (SELECT string_agg(id || note, ' ' ORDER BY id) FROM best)
    UNION ALL SELECT (SELECT string_agg(g || '/' || pos, ' ' ORDER BY g) FROM first_keys)
    UNION ALL SELECT (SELECT string_agg(id || note, ' ' ORDER BY id) FROM last_rows);
}
step group_plans { SELECT plans_as_set('TABLE ends', 'Skip Agg') AND plans_as_set('TABLE groups', 'Skip Agg') AS ok; }
step read_groups {
    SELECT (SELECT string_agg(e::text, ' ' ORDER BY g) FROM ends e)
    UNION ALL SELECT (SELECT string_agg(p::text, ' ' ORDER BY g) FROM picked p)
    UNION ALL SELECT (SELECT string_agg(g::text, ' ' ORDER BY g) FROM groups);
}
step release { COMMIT; }

session writer
step change {
    BEGIN;
    INSERT INTO scores VALUES (10001, 10, 1, 'new'), (15001, 15, 1, 'new'), (50900, 50, 900, 'new');
    DELETE FROM scores WHERE g = 20 OR id IN (30100, 30699);
    UPDATE scores SET note = 'hot' WHERE id IN (40100, 40699);
    UPDATE scores SET pos = 800 WHERE id = 40101;
    UPDATE scores SET g = 60 WHERE id = 50100;
}
step commit { COMMIT; }
step abort { ROLLBACK; }

# All-visible pages take other paths, in the heap and in an index-only scan.
session cleaner
step vacuum { VACUUM (TRUNCATE off) scores; }

permutation plans change read commit read vacuum read
permutation vacuum plans change read abort read
permutation vacuum snapshot change commit vacuum read release read
permutation group_plans change read_groups commit read_groups vacuum read_groups
permutation vacuum group_plans change read_groups abort read_groups
permutation vacuum snapshot change commit vacuum read_groups release read_groups
