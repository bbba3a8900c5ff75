-- The statistics give the unique column ten values, and call the column of ten values unique.
-- needs: narrow
CREATE UNLOGGED TABLE misjudged AS SELECT id, ten, score FROM narrow;
ALTER TABLE misjudged ALTER id SET (n_distinct = 10), ALTER ten SET (n_distinct = -1);
VACUUM (FREEZE, ANALYZE) misjudged;
