-- It had 20 groups when it was analyzed.  Since then it has grown tenfold, by groups of a row or two.
CREATE UNLOGGED TABLE grown WITH (autovacuum_enabled = off) AS
SELECT i AS id, i % 20 AS g, hashint4(-i) AS ts, md5(i::text) AS note FROM generate_series(1, :rows / 20) i;
CREATE INDEX ON grown (g, ts);
ANALYZE grown;
INSERT INTO grown SELECT i, hashint4(i) & 1048575, hashint4(-i), md5(i::text) FROM generate_series(:rows / 20 + 1, :rows / 2) i;
