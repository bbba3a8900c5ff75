-- Chat messages.  A quarter of them are in 20 rooms of owner 7.
CREATE UNLOGGED TABLE notes AS
SELECT i AS id, CASE WHEN i % 4 = 0 THEN 7 + 500 * (i / 4 % 20) ELSE 1 + (hashint4(i) & 1048575) % (:rows / 20) END AS room,
       timestamp '2025-01-01' + i * interval '3 s' AS sent, repeat(md5(i::text), 3) AS body
FROM generate_series(1, :rows) i;
CREATE INDEX ON notes (room, sent);
VACUUM ANALYZE notes;
