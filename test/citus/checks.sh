# shellcheck shell=bash disable=SC2154
# What docs/clusters.md says of Citus.  "run" defines check and $shards.

# A window partitioned by the distribution column runs on the shards.

check 'row_number' "$shards" GroupLimit '
    SELECT * FROM (
        SELECT *, row_number() OVER (PARTITION BY shop_id ORDER BY amount DESC NULLS LAST) AS place
        FROM sales) s
    WHERE place <= 3'

check 'is_top, with a second key' "$shards" GroupLimit "
    SELECT * FROM (
        SELECT *, is_top(2, 'rank') OVER (PARTITION BY product, shop_id ORDER BY amount / 1000) AS top
        FROM sales) s
    WHERE top"

check 'is_first, with an index' "$shards" GroupSkip '
    SELECT * FROM (
        SELECT *, is_first() OVER (PARTITION BY shop_id ORDER BY id DESC) AS latest FROM sales) s
    WHERE latest'

check 'DISTINCT ON' "$shards" GroupLimit '
    SELECT DISTINCT ON (shop_id) * FROM sales ORDER BY shop_id, ts DESC'

check 'DISTINCT ON, with an index' "$shards" GroupSkip '
    SELECT DISTINCT ON (shop_id) * FROM sales ORDER BY shop_id, id DESC'

check 'sessions' "$shards" GroupSort "
    SELECT id, session_id(ts, '30 minutes') OVER w,
           session_row_number(ts, '2 hours', max_duration => '6 hours', split_on => amount % 2) OVER w,
           streak_id(product) OVER w
    FROM sales WINDOW w AS (PARTITION BY shop_id ORDER BY ts)"

check 'one shop' 1 GroupLimit '
    SELECT * FROM (
        SELECT *, is_first() OVER (PARTITION BY product ORDER BY ts) AS earliest
        FROM sales WHERE shop_id = 7) s
    WHERE earliest'

# So do the aggregates, when the grouping includes that column.

check 'max_by' "$shards" 'max_by(' '
    SELECT shop_id, max_by(id, amount), max_by(product, amount, 3) FROM sales GROUP BY shop_id'

check 'min_by, with a second key' "$shards" 'min_by(' '
    SELECT shop_id, product, min_by(id, (amount / 1000, ts)), min_by(ts, amount, 2)
    FROM sales GROUP BY product, shop_id'

check 'max_by of a whole row' "$shards" 'max_by(' '
    SELECT shop_id, max_by(sales, amount) FROM sales GROUP BY shop_id'

# Other groupings are right too, but the coordinator does the work.

check 'window by product' 0 WindowAgg '
    SELECT * FROM (
        SELECT *, is_top(3) OVER (PARTITION BY product ORDER BY amount DESC NULLS LAST) AS top
        FROM sales) s
    WHERE top'

check 'max_by by product' 0 'max_by(' '
    SELECT product, max_by(id, amount), min_by(id, amount, 3) FROM sales GROUP BY product'

# In two steps, the shards prune first.

check 'window by product, in two steps' "$shards" GroupLimit '
    WITH candidates AS (
        SELECT id, product, amount FROM (
            SELECT *, is_top(3) OVER (PARTITION BY shop_id, product
                                      ORDER BY amount DESC NULLS LAST) AS top
            FROM sales) s
        WHERE top)
    SELECT id, product, amount FROM (
        SELECT *, is_top(3) OVER (PARTITION BY product ORDER BY amount DESC NULLS LAST) AS top
        FROM candidates) s
    WHERE top' '
    SELECT id, product, amount FROM (
        SELECT *, row_number() OVER (PARTITION BY product ORDER BY amount DESC NULLS LAST) AS place
        FROM sales) s
    WHERE place <= 3'

check 'max_by by product, in two steps' "$shards" 'max_by(' '
    SELECT product, max_by(id, amount) FROM (
        SELECT product, max_by(id, amount) AS id, max(amount) AS amount
        FROM sales GROUP BY shop_id, product) s
    GROUP BY product' '
    SELECT product, max_by(id, amount) FROM sales GROUP BY product'

# A setting of the database reaches the workers.

sql_on coordinator -c 'ALTER DATABASE postgres SET topn.enable = off'
check 'topn.enable = off' 0 GroupLimit '
    SELECT DISTINCT ON (shop_id) * FROM sales ORDER BY shop_id, ts DESC'
