# A dedupe waits for a row that another transaction has changed.  NOT IN must then test the new
# version against all the kept ids, also when it runs as an anti-join.

setup {
    CREATE TABLE copies AS SELECT i AS id, i % 2 AS g, 'old' AS note FROM generate_series(1, 6) i;
    ALTER TABLE copies ALTER id SET NOT NULL;
}
teardown { DROP TABLE copies; }

session first
setup { BEGIN; }
step edit { UPDATE copies SET note = 'edited' WHERE id = 2; }
step take_a_kept_id { UPDATE copies SET id = 5, note = 'edited' WHERE id = 2; }
step take_another_id { UPDATE copies SET id = 7, note = 'edited' WHERE id = 2; }
step commit { COMMIT; }

session second
step dedupe { DELETE FROM copies WHERE id NOT IN (SELECT max(id) FROM copies GROUP BY g); }
step show { SELECT string_agg(id || ':' || note, ' ' ORDER BY id, note) AS rows FROM copies; }

permutation edit dedupe commit show
permutation take_a_kept_id dedupe commit show
permutation take_another_id dedupe commit show
