-- Keys inside jsonb, and a key behind columns of variable width that are often NULL.
-- needs: narrow
CREATE UNLOGGED TABLE documents AS
SELECT CASE WHEN id % 3 > 0 THEN repeat('n', (id % 20)::int) END AS note, nullif(ten, 0) AS ten,
       jsonb_build_object('k', 'key-' || thousand, 'score', score::bigint, 'source', 'web') AS payload,
       id, nullif(thousand, 0) AS thousand, score
FROM narrow;
VACUUM (FREEZE, ANALYZE) documents;
