-- is_first() and is_top().
\set ECHO none
\i sql/include/functions.sql
\set ECHO all

SELECT over_items('is_first()', 'int', '{5,5,NULL}', 't, i');
SELECT over_items('is_top(2)', 'int', '{5,6,7}', 't');

-- The rankings, in any letter case.  The order is by t alone, so 7 and 7 tie.
SELECT ranking, over_items(format('is_top(3, %L)', ranking), 'int', '{5,6,7,7,8}', 't'),
       over_items(format('is_top(3, %L)', ranking), 'int', '{5,5,6,7,8}', 't')
FROM unnest('{rank,Rank,dense_rank,DENSE_RANK}'::text[]) ranking;
SELECT over_items($$is_top(ranking => 'Row_Number', n => 2)$$, 'int', '{5,5,6}', 't');

-- Both arguments are read for each row, and ties are counted under every ranking.
SELECT over_items('is_top(t)', 'int', '{0,2,NULL,3,9}');
SELECT over_items($$is_top(2, CASE WHEN i = 4 THEN 'dense_rank' ELSE 'row_number' END)$$,
                  'int', '{5,5,6,6}', 't');

-- n is only a limit.
SELECT over_items('is_top(0)', 'int', '{1,2}');
SELECT over_items('is_top(NULL)', 'int', '{1,2}');
SELECT over_items('is_top(9223372036854775807)', 'int', '{1,2}');

-- Bad arguments, also on a late row, and also beside a null n.
SELECT over_items('is_top(-1)', 'int', '{1}');
SELECT over_items('is_top(t)', 'int', '{1,1,-1}');
SELECT over_items(format('is_top(NULL, %L)', ranking), 'int', '{1}')
FROM unnest('{NULL,"",best,"rank ",ran,dense_ranks}'::text[]) ranking;

-- The frame makes no difference.
SELECT outcome($$
    SELECT i, is_first() OVER w, is_top(2, 'rank') OVER w FROM generate_series(1, 3) i
    WINDOW w AS (ORDER BY i ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING EXCLUDE TIES) ORDER BY i$$);

-- They agree with the built-in rankings.  Rows, rows in the top 4 by rank, and disagreements:
SELECT outcome($$
    SELECT count(*), count(*) FILTER (WHERE r), count(*) FILTER (WHERE (f, n, r, d) <> (f2, n2, r2, d2))
    FROM (SELECT is_first() OVER w f, is_top(4) OVER w n, is_top(4, 'rank') OVER w r,
                 is_top(4, 'dense_rank') OVER w d, row_number() OVER w = 1 f2,
                 row_number() OVER w <= 4 n2, rank() OVER w <= 4 r2, dense_rank() OVER w <= 4 d2
          FROM generate_series(1, 3000) i
          WINDOW w AS (PARTITION BY draw(i, 1, 200) ORDER BY nullif(draw(i, 2, 8), 0) DESC)) s$$);

ROLLBACK;
