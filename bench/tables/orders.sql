-- Skewed customers, with an index on the group key alone.
CREATE UNLOGGED TABLE orders AS
SELECT i AS id, (:rows / 10 * ((hashint4(i) & 1048575) / 1048576.0::float8) ^ 2.5)::int AS customer,
       timestamptz '2025-01-01' + i * interval '30 s' AS placed,
       (ARRAY['sent', 'paid', 'void'])[1 + i % 3] AS status, ((hashint4(-i) & 16777215) / 100.0)::numeric(10, 2) AS total
FROM generate_series(1, :rows) i;
CREATE INDEX ON orders (customer);
VACUUM ANALYZE orders;
