-- Of every 50 rows, one has a value out of line and one a compressed value.
-- needs: narrow
CREATE UNLOGGED TABLE toasted (id bigint, outside text, compressed text, thousand int, score float8);
ALTER TABLE toasted ALTER outside SET STORAGE EXTERNAL;
INSERT INTO toasted
SELECT id, repeat(id::text || ' ', CASE id % 50 WHEN 0 THEN 600 ELSE 1 END),
       repeat(id::text || ' ', CASE id % 50 WHEN 1 THEN 600 ELSE 1 END), thousand, score
FROM narrow;
VACUUM (FREEZE, ANALYZE) toasted;
