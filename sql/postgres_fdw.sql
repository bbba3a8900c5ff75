-- Partitions on postgres_fdw servers.  Both servers lead back to this database.
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS topn;
CREATE SCHEMA fdw;
SET search_path = fdw, public;
CREATE EXTENSION postgres_fdw;

CREATE SERVER north FOREIGN DATA WRAPPER postgres_fdw
    OPTIONS (host :'HOST', port :'PORT', dbname :'DBNAME', extensions 'topn');
CREATE SERVER south FOREIGN DATA WRAPPER postgres_fdw
    OPTIONS (host :'HOST', port :'PORT', dbname :'DBNAME', extensions 'topn');
CREATE USER MAPPING FOR CURRENT_USER SERVER north OPTIONS (user :'USER');
CREATE USER MAPPING FOR CURRENT_USER SERVER south OPTIONS (user :'USER');

-- No two sales tie in "ts", nor in an "amount" that is not NULL.
CREATE TABLE all_sales AS
SELECT i AS id, i % 12 AS shop_id, 'product ' || i % 7 AS product,
       CASE WHEN i % 101 <> 0 THEN i * 7919 % 6007 END AS amount,
       timestamp '2025-01-01' + i * 401 % 6007 * interval '1 minute' AS ts
FROM generate_series(1, 6000) i;
CREATE TABLE stored_north AS SELECT * FROM all_sales WHERE shop_id BETWEEN 0 AND 3;
CREATE TABLE stored_south AS SELECT * FROM all_sales WHERE shop_id BETWEEN 4 AND 7;

CREATE TABLE sales (LIKE all_sales) PARTITION BY RANGE (shop_id);
CREATE FOREIGN TABLE sales_north PARTITION OF sales FOR VALUES FROM (0) TO (4)
    SERVER north OPTIONS (table_name 'stored_north');
CREATE FOREIGN TABLE sales_south PARTITION OF sales FOR VALUES FROM (4) TO (8)
    SERVER south OPTIONS (table_name 'stored_south');
CREATE TABLE sales_here PARTITION OF sales FOR VALUES FROM (8) TO (12);
INSERT INTO sales_here SELECT * FROM all_sales WHERE shop_id BETWEEN 8 AND 11;
CREATE INDEX ON sales_here (shop_id, ts);
ANALYZE sales;

-- Runs a query over the partitions, and with no plan node over one table that has the same rows.
CREATE FUNCTION compare(query text, OUT rows int, OUT same_as_one_table boolean,
                        OUT nodes text, OUT remote_aggregations int)
LANGUAGE plpgsql AS $$
DECLARE
    sorted_rows text := format('SELECT array_agg(q::text ORDER BY q::text) FROM (%s) q', query);
    actual text[];
    expected text[];
    plan jsonb;
BEGIN
    EXECUTE format(sorted_rows, 'sales') INTO actual;
    EXECUTE 'EXPLAIN (VERBOSE, FORMAT JSON) ' || format(sorted_rows, 'sales') INTO plan;
    SET LOCAL topn.enable = off;
    EXECUTE format(sorted_rows, 'all_sales') INTO expected;

    rows := cardinality(actual);
    same_as_one_table := actual = expected;
    SELECT string_agg(DISTINCT node #>> '{}', ', ') INTO nodes
    FROM jsonb_path_query(plan, 'strict $.**."Custom Plan Provider"') node;
    SELECT count(*) INTO remote_aggregations
    FROM jsonb_path_query(plan, 'strict $.**."Remote SQL" ? (@ like_regex "(max|min)_by")');
END $$;

LOAD 'topn';
SET topn.enable = force;
SET enable_partitionwise_aggregate = on;

-- Windows and DISTINCT ON run here, over the rows of all servers.
SET topn.enable_group_sort = off;
SELECT * FROM compare($$
    SELECT * FROM (SELECT *, is_top(3) OVER (PARTITION BY shop_id ORDER BY amount DESC NULLS LAST) AS top
                   FROM %s) s WHERE top $$);
SELECT * FROM compare($$
    SELECT * FROM (SELECT *, rank() OVER (PARTITION BY product ORDER BY amount / 100) AS place
                   FROM %s) s WHERE place <= 2 $$);

-- Only the local partition has an index.
SELECT * FROM compare($$ SELECT DISTINCT ON (shop_id) * FROM %s ORDER BY shop_id, ts DESC $$);

-- Each rescan reaches the foreign scans.
SELECT * FROM compare($$
    SELECT cutoff, best.* FROM generate_series(1000, 3000, 1000) cutoff,
    LATERAL (SELECT count(*), sum(id) FROM (
        SELECT DISTINCT ON (product) id FROM %s WHERE amount < cutoff ORDER BY product, amount DESC) s) best $$);

RESET topn.enable_group_sort;
SELECT * FROM compare($$
    SELECT id, session_id(ts, '30 minutes') OVER (PARTITION BY product ORDER BY ts) FROM %s $$);

-- The servers may be read side by side.
SET topn.enable_group_sort = off;
ALTER SERVER north OPTIONS (ADD async_capable 'true');
ALTER SERVER south OPTIONS (ADD async_capable 'true');
SELECT * FROM compare($$ SELECT DISTINCT ON (product) * FROM %s ORDER BY product, ts DESC $$);

-- An aggregate goes to both servers when the grouping includes the partition key.
RESET topn.enable;
RESET topn.enable_group_sort;
SELECT * FROM compare($$
    SELECT shop_id, max_by(id, amount), min_by(product, ts, 3) FROM %s GROUP BY shop_id $$);

-- For another grouping it stays here, unless it is written in two steps.
SELECT rows, same_as_one_table, remote_aggregations FROM compare($$
    SELECT product, max_by(id, amount) FROM %s GROUP BY product $$);
SELECT rows, same_as_one_table, remote_aggregations FROM compare($$
    SELECT product, max_by(id, amount) FROM (
        SELECT product, max_by(id, amount) AS id, max(amount) AS amount
        FROM %s GROUP BY shop_id, product) s
    GROUP BY product $$);

-- It never goes to a server that is not declared to have topn.
ALTER SERVER south OPTIONS (DROP extensions);
SELECT rows, same_as_one_table, remote_aggregations FROM compare($$
    SELECT shop_id, max_by(id, amount) FROM %s GROUP BY shop_id $$);

DROP SCHEMA fdw CASCADE;
