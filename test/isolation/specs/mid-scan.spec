# Rows move while a scan is half done: HOT chains grow and are pruned, line pointers are reused, and
# index pages split.  The scan still returns the rows of its snapshot.

setup { CALL create_scores(); }
# Like an Index Only Scan, GroupSkip keeps its index page pinned, and VACUUM would wait for that.
setup {
    DO $$ BEGIN
        IF current_setting('topn.enable') = 'force' AND current_setting('topn.enable_group_skip')::bool THEN
            ALTER TABLE scores SET (vacuum_index_cleanup = off);
        END IF;
    END $$;
}
teardown { DROP TABLE scores CASCADE; }

session reader
step plans { SELECT plans_as_set('TABLE gated_best') AS ok; }
step read { SELECT string_agg(id || note, ' ' ORDER BY id) FROM gated_best; }
step read_wide { SELECT string_agg(id || note, ' ' ORDER BY id) FROM gated_wide; }
step group_plans { SELECT plans_as_set('TABLE gated_ends', 'Skip Agg') AND plans_as_set('TABLE gated_totals', 'Agg') AS ok; }
step read_ends { SELECT string_agg(e::text, ' ' ORDER BY g) FROM gated_ends e; }
step read_totals { SELECT string_agg(t::text, ' ' ORDER BY g) FROM gated_totals t; }
step open { BEGIN; DECLARE c NO SCROLL CURSOR FOR TABLE gated_best; FETCH 3 FROM c; }
step rest { FETCH ALL FROM c; COMMIT; }

session writer
# Versions that are dead before the scan starts, so that VACUUM can remove them under it.
step chain { UPDATE scores SET note = 'v1' WHERE pos < 110; UPDATE scores SET note = 'v2' WHERE pos < 110; }
step thin { DELETE FROM scores WHERE pos BETWEEN 101 AND 650; }
step close_gate { SELECT pg_advisory_lock(1); }
step update { UPDATE scores SET note = 'late' WHERE pos < 110; }
step delete { DELETE FROM scores WHERE g IN (10, 40); }
step vacuum { VACUUM (TRUNCATE off) scores; }
step fill { INSERT INTO scores SELECT -i, 10 + i % 45, -i, 'late' FROM generate_series(1, 4000) i; }
step open_gate { SELECT pg_advisory_unlock(1); }

permutation plans chain close_gate read update vacuum open_gate read
permutation thin close_gate read delete vacuum fill open_gate
permutation vacuum close_gate read update delete fill open_gate
permutation chain thin open update delete vacuum fill rest
permutation chain close_gate read_wide update vacuum open_gate
permutation thin close_gate read_wide delete vacuum fill open_gate
permutation group_plans thin close_gate read_ends delete vacuum fill open_gate
permutation vacuum close_gate read_ends update delete fill open_gate
permutation chain close_gate read_totals update vacuum open_gate
permutation thin close_gate read_totals delete vacuum fill open_gate
