-- A time series of 200 meters.
CREATE UNLOGGED TABLE readings AS
SELECT i::bigint AS id, i % 200 AS meter, timestamptz '2026-01-01' + i / 200 * interval '5 min' AS taken,
       CASE WHEN i % 7 > 0 THEN hashint4(i) / 1000.0::float8 END AS value
FROM generate_series(0, :rows - 1) i;
CREATE UNIQUE INDEX ON readings (meter, taken);
VACUUM ANALYZE readings;
