-- The reference table: 1.0 GB at 10 million rows, and the same on every server.
CREATE UNLOGGED TABLE events AS
SELECT i::bigint AS id,
       (abs(hashint8extended(i, 1)) % (:rows / 50))::int AS user_id,     -- 50 rows each
       (abs(hashint8extended(i, 2)) % 1000)::int AS category_id,
       (abs(hashint8extended(i, 3)) % (:rows / 2))::bigint AS order_id,  -- 2.3 rows each
       timestamptz '2026-01-01 00:00+00' + (abs(hashint8extended(i, 4)) % 86400000) * interval '1 ms' AS ts,
       ((abs(hashint8extended(i, 5)) % 10000000) / 100.0)::float8 AS score,
       ((abs(hashint8extended(i, 6)) % 10000000) / 100.0)::numeric(10, 2) AS price,
       'category-' || abs(hashint8extended(i, 2)) % 1000 AS category,
       'product-' || abs(hashint8extended(i, 7)) % 100000 AS product
FROM generate_series(1, :rows) i;
VACUUM (FREEZE, ANALYZE) events;

-- The same whichever of several tied rows a query chose.
CREATE OR REPLACE FUNCTION total_score(ids bigint[]) RETURNS float8 LANGUAGE sql STABLE
    AS 'SELECT sum(score) FROM events JOIN unnest(ids) id USING (id)';
