-- A rare status that has an index of its own, and that most devices never have.
-- needs: checks
CREATE UNLOGGED TABLE polls AS
SELECT id, device % 20 AS device, ts, note, CASE WHEN id % 20 = 0 AND device % 20 < 4 THEN 'failed' ELSE 'ok' END AS status
FROM checks WHERE id <= :rows / 10 * 3;
CREATE INDEX ON polls (device, ts);
CREATE INDEX ON polls (status);
VACUUM ANALYZE polls;
