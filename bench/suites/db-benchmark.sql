-- Question 8 of the groupby task of db-benchmark: the two largest values of each group.  bench/README.md explains the tags.
-- rows: 10000000
-- bytes-per-row: 100
-- profile: defaults

-- workload: largest_two_by_row_number
-- target: 1 against DuckDB
-- engines: DuckDB
SELECT count(*), sum(id6), sum(v3) FROM (
    SELECT id6, v3, row_number() OVER (PARTITION BY id6 ORDER BY v3 DESC) rn FROM groupby WHERE v3 IS NOT NULL) t WHERE rn <= 2;

-- workload: largest_two_by_max_by
-- stock: largest_two_by_row_number
-- target: 1 against DuckDB
-- engines: DuckDB
SELECT count(*), sum(id6), sum(v3) FROM (SELECT id6, unnest(max_by(v3, v3, 2)) v3 FROM groupby GROUP BY id6) t;
