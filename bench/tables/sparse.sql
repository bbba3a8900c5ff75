-- Of 150 columns, all but two are NULL.
SELECT 'CREATE UNLOGGED TABLE sparse (id int, ts int, ' || string_agg('c' || i || ' float8', ', ') || ')'
FROM generate_series(1, 150) i \gexec
INSERT INTO sparse (id, ts, c1, c77) SELECT i, hashint4(-i), i, i FROM generate_series(1, :rows / 10) i;
VACUUM ANALYZE sparse;
