-- Rows of 400 bytes that arrive oldest first.
-- needs: narrow
CREATE UNLOGGED TABLE wide AS
SELECT id, thousand, user_id, score, timestamptz '2026-01-01 00:00+00' + id * interval '1 s' AS ts,
       'title ' || id AS title, rpad(id::text, 320, ' and so on') AS body
FROM narrow;
VACUUM (FREEZE, ANALYZE) wide;
