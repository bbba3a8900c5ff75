-- Half the rows are in one data set, which is the first column of the index.
CREATE UNLOGGED TABLE journal AS
SELECT i AS id, (ARRAY['planned', 'built', 'seen'])[1 + i % 3] AS kind,
       CASE WHEN i / 6 % 2 = 0 THEN 'ledger' ELSE 'set ' || i / 6 % 41 END AS dataset,
       (date '2024-01-01' + abs(hashint4(i / 6)) % 365)::text AS slice, repeat('x', 80) AS body
FROM generate_series(1, :rows / 10 * 9) i;
CREATE INDEX ON journal (dataset, kind, slice, id);
VACUUM ANALYZE journal;
