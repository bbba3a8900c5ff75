-- Stored in the order of the window, with no index to say so.
-- needs: narrow
CREATE UNLOGGED TABLE ordered AS SELECT id, thousand, score FROM narrow ORDER BY thousand, score DESC;
VACUUM (FREEZE, ANALYZE) ordered;
