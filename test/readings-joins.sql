-- Like readings.sql: the joins that spell a ranking, whose plans need not have the stages of stock's.

-- query: join_to_max
SELECT r.* FROM :table r JOIN (SELECT dev, max(ts) AS ts FROM :table GROUP BY dev) m USING (dev, ts);

-- query: lateral_limit
SELECT r.* FROM devices d, LATERAL (SELECT * FROM :table WHERE dev = d.dev ORDER BY ts DESC LIMIT 2) r;

-- query: no_later_row
SELECT * FROM :table r WHERE NOT EXISTS (SELECT FROM :table later WHERE later.dev = r.dev AND later.ts > r.ts);
