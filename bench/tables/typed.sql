-- Keys of other types.  Without ICU, "icu" is libc's collation.
-- needs: narrow
DO $$
BEGIN
    CREATE COLLATION IF NOT EXISTS icu (provider = icu, locale = 'en');
EXCEPTION WHEN feature_not_supported THEN
    CREATE COLLATION IF NOT EXISTS icu (locale = 'C.UTF-8');
END $$;

CREATE UNLOGGED TABLE typed AS
SELECT id, score, ts, thousand,
       md5(user_id::text)::uuid AS user_uuid,
       md5(id::text)::uuid AS unique_uuid,
       thousand::numeric / 4 AS number,
       score::bigint * 0.01 AS price,
       'user-' || user_id AS user_name,
       left(md5(id::text), 20) AS word,
       'https://shop.example.com/catalog/departments/items/' || thousand AS url
FROM narrow;
VACUUM (FREEZE, ANALYZE) typed;
