-- Page views in time order.  They come in bursts of ten from one visitor, and a few visitors have most of the bursts.
CREATE UNLOGGED TABLE hits AS
SELECT i::bigint AS id,
       'site-' || visitor % 20 || '.example.com' AS site,
       md5(visitor::text)::uuid AS visitor,
       timestamptz '2026-01-01 00:00+00' + (abs(hashint8extended(i / 10, 2)) % 7776000 + i % 10 * 90) * interval '1 s'
           + i * interval '1 us' AS ts,
       '/catalog/item-' || abs(hashint8extended(i / 2, 3)) % 5000 AS page,
       CASE WHEN abs(hashint8extended(i, 4)) % 50 = 0 THEN ((abs(hashint8extended(i, 5)) % 20000) / 100.0)::numeric(10, 2) END AS revenue,
       (abs(hashint8extended(i, 6)) % 3000)::int AS load_ms,
       jsonb_strip_nulls(jsonb_build_object(
           'device', (ARRAY['desktop', 'mobile', 'tablet'])[1 + visitor % 3], 'browser', 'browser ' || visitor % 7,
           'campaign', CASE WHEN i % 30 = 0 THEN 'campaign-' || i % 41 END)) AS properties
FROM generate_series(1, :rows) i,
     LATERAL (SELECT (:rows / 20 * (abs(hashint8extended(i / 10, 1)) % 1000000 / 1e6::float8) ^ 3)::int AS visitor) v
ORDER BY ts;
VACUUM (FREEZE, ANALYZE) hits;
