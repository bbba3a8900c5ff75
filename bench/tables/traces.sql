-- Compressed values that share their first 9,000 bytes.
CREATE UNLOGGED TABLE traces AS
SELECT i / 4 AS g, (repeat('at com.example.Service.call() ', 300) || md5(i::text)) COLLATE "C" AS trace
FROM generate_series(1, :rows / 500 * 3) i;
VACUUM ANALYZE traces;
