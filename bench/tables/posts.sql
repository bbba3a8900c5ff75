-- The index on the group key lets a stock plan stop early.
CREATE UNLOGGED TABLE posts AS
SELECT i AS id, (hashint4(i) & 65535) % (:rows / 200) AS author, hashint4(-i) AS score, md5(i::text) AS note
FROM generate_series(1, :rows / 2) i;
CREATE INDEX ON posts (author);
VACUUM ANALYZE posts;
