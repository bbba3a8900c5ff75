CREATE EXTENSION topn;

-- 40 shops of 5,000 sales.  No two sales tie in "ts", nor in an "amount" that is not NULL.
CREATE TABLE sales (
    id      int NOT NULL,
    shop_id int NOT NULL,
    product text NOT NULL,
    amount  int,
    ts      timestamptz NOT NULL
);
INSERT INTO sales
SELECT i, i % 40, 'product ' || i % 7,
       CASE WHEN i % 101 <> 0 THEN i * 7919 % 200003 END,
       timestamptz '2025-01-01 00:00+00' + i * 4001 % 200003 * interval '1 minute'
FROM generate_series(1, 200000) i;

CREATE INDEX ON sales (shop_id, id);
ANALYZE sales;
