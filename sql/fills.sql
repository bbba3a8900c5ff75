-- is_last(), forward_fill() and backward_fill().
\set ECHO none
\i sql/include/functions.sql
\set ECHO all

SELECT over_items('is_last()', 'int', '{1}');
SELECT over_items('is_last()', 'int', '{1,1,1}');

CREATE FUNCTION fills(type text, items text, value text DEFAULT 't') RETURNS text LANGUAGE sql
RETURN over_items(format('forward_fill(%s)', value), type, items) || ' ' ||
       over_items(format('backward_fill(%s)', value), type, items);

-- Each line gives forward_fill, then backward_fill.
SELECT fills('int', '{NULL,0,NULL,NULL,2,3,NULL}');
SELECT fills('int', '{NULL}');
SELECT fills('text', '{NULL,NULL}');
SELECT fills('text', '{a,NULL,b}');
SELECT fills('name', '{NULL,a,NULL}');
SELECT fills('interval', '{NULL,01:00,NULL,02:00}');

-- The type needs neither equality nor order.
SELECT fills('json', '{1,NULL,[2]}');

-- An array that is built in place, and a row of NULLs, which is a value.
SELECT fills('int', '{1,NULL,2}', 'CASE WHEN t > 0 THEN array_append(ARRAY[t], t) END');
SELECT fills('int', '{NULL,1,NULL}', 'CASE WHEN t > 0 THEN ROW(NULL::int) END');

-- The frame is ignored.
SELECT over_items('backward_fill(t)', 'int', '{NULL,NULL,1}', 'i ROWS CURRENT ROW'),
       over_items('is_last()', 'int', '{1,2,3}', 'i ROWS CURRENT ROW');

-- A rescan starts afresh, also when the scan before it stopped within a gap.
SELECT outcome($$
    SELECT n, f, b FROM generate_series(1, 3) n, LATERAL (
        SELECT forward_fill(x) OVER w AS f, backward_fill(x) OVER w AS b
        FROM (SELECT i, CASE WHEN i = 2 * n THEN i::text END AS x FROM generate_series(1, 5) i) s
        WINDOW w AS (ORDER BY i) OFFSET 2 LIMIT 1) l$$);

-- The argument is computed once for each row.
CREATE SEQUENCE calls;
SELECT outcome_with('off', $$
    SELECT backward_fill(nullif(nextval('calls') % 4 / 3, 0) * i) OVER (ORDER BY i) FROM generate_series(1, 9) i$$);
SELECT currval('calls');

-- Long gaps in a partition that spills.  Quadratic time would take hours.
SET LOCAL work_mem = '64kB';
SET LOCAL statement_timeout = '5min';
SELECT outcome($$
    SELECT f, b, min(i), max(i), count(*), count(*) FILTER (WHERE last) FROM (
        SELECT i, forward_fill(x) OVER w AS f, backward_fill(x) OVER w AS b, is_last() OVER w AS last
        FROM (SELECT i, CASE WHEN i IN (50000, 150000) THEN i::text END AS x FROM generate_series(1, 200000) i) s
        WINDOW w AS (ORDER BY i)) s
    GROUP BY f, b ORDER BY 3$$);

ROLLBACK;
