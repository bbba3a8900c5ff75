# A statement waits for a row that another transaction has changed, and then rechecks its plan
# against the new version.  A node in a subquery is run again, or its row is remembered.

setup { CALL create_scores(); }
teardown { DROP TABLE scores CASCADE; }

session first
setup { BEGIN; }
step edit { UPDATE scores SET note = 'edited' WHERE id IN (20100, 40101); }
step move { UPDATE scores SET g = 30, pos = 0 WHERE id = 20100; }
step remove { DELETE FROM scores WHERE id = 20100; }
step commit { COMMIT; }

session second
setup {
    PREPARE update_joined AS UPDATE scores t SET note = t.note || '+' || b.note FROM best b WHERE b.id = t.id AND b.g = t.g;
    PREPARE update_correlated AS
        UPDATE scores t SET note = (SELECT sum(id) FROM (SELECT DISTINCT ON (g) id FROM scores WHERE g <= t.g ORDER BY g, pos) s)
        WHERE id IN (10100, 20100, 30100);
    PREPARE delete_listed AS DELETE FROM scores WHERE (g, pos) IN (TABLE first_keys);
    PREPARE merge_best AS MERGE INTO scores t USING best b ON b.id = t.id
        WHEN MATCHED AND t.note = 'old' THEN UPDATE SET note = 'merged' WHEN MATCHED THEN DELETE;
    PREPARE lock_best AS SELECT t.id, t.note, b.note FROM scores t JOIN best b USING (id, g) ORDER BY t.id FOR UPDATE OF t;
    PREPARE lock_free AS SELECT t.id FROM scores t JOIN best b USING (id) ORDER BY t.id FOR UPDATE OF t SKIP LOCKED;
    PREPARE ends_update AS UPDATE scores t SET note = t.note || '+' || e.max FROM ends e WHERE e.g = t.g AND e.min = t.pos;
    PREPARE ends_lock AS SELECT t.id, t.note FROM scores t JOIN ends e ON e.g = t.g AND e.min = t.pos ORDER BY t.id FOR UPDATE OF t;
}
step plans {
    SELECT bool_and(plans_as_set('EXECUTE ' || name)) AS ok FROM pg_prepared_statements WHERE from_sql AND name !~ '^ends';
}
step ends_update { EXECUTE ends_update; }
step ends_lock { EXECUTE ends_lock; }
step update_joined { EXECUTE update_joined; }
step update_correlated { EXECUTE update_correlated; }
step delete_listed { EXECUTE delete_listed; }
step merge_best { EXECUTE merge_best; }
step lock_best { EXECUTE lock_best; }
step lock_free { EXECUTE lock_free; }
step show { SELECT string_agg(id || ':' || note, ' ' ORDER BY id) FROM scores WHERE pos < 102; }
teardown {
    DEALLOCATE update_joined; DEALLOCATE update_correlated; DEALLOCATE delete_listed;
    DEALLOCATE merge_best; DEALLOCATE lock_best; DEALLOCATE lock_free;
    DEALLOCATE ends_update; DEALLOCATE ends_lock;
}

permutation plans edit update_joined commit show
permutation move update_joined commit show
permutation remove update_joined commit show
permutation move update_correlated commit show
permutation edit delete_listed commit show
permutation move delete_listed commit show
permutation edit merge_best commit show
permutation edit lock_best commit
permutation move lock_best commit
permutation edit lock_free commit
permutation edit ends_update commit show
permutation move ends_update commit show
permutation edit ends_lock commit
permutation move ends_lock commit
