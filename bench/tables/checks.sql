-- Ten weeks of checks on 100 devices, of which only three ever fail.
CREATE UNLOGGED TABLE checks AS
SELECT i AS id, (hashint4(i) & 65535) % 100 AS device,
       timestamptz '2026-01-01' + i * (10000000 / :rows * interval '1 s') AS ts, md5(i::text) AS note,
       CASE WHEN (hashint4(i) & 65535) % 100 < 3 THEN 'failed' ELSE 'ok' END AS status
FROM generate_series(1, :rows / 10 * 6) i;
CREATE INDEX ON checks (device, ts);
VACUUM ANALYZE checks;
