-- Never vacuumed or analyzed: no page is all-visible, some rows are dead, and there are no statistics.
-- needs: narrow
CREATE UNLOGGED TABLE fresh WITH (autovacuum_enabled = off) AS SELECT id, thousand, pair, score FROM narrow;
UPDATE fresh SET score = -score WHERE id % 20 = 0;
