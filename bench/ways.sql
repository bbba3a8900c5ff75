-- The ways to call each feature.  The shapes suite fills them in from each shape of suites/shapes.sql.
--
-- A way starts at "-- way: NAME", and may have these tags:
--   stock: NAME   stock PostgreSQL runs that way instead, for the same answer
--   sorts: yes    stock sorts every row, and the first column counts the rows kept
--   before: SQL   runs first, untimed

-- way: row_number
-- sorts: yes
SELECT count(*), {summary} FROM (
    SELECT *, row_number() OVER (PARTITION BY {group} ORDER BY k DESC) rn FROM ({shape}) s) t WHERE rn <= {n};

-- way: is_top
-- stock: row_number
-- sorts: yes
SELECT count(*), {summary} FROM (
    SELECT *, is_top({n}) OVER (PARTITION BY {group} ORDER BY k DESC) top FROM ({shape}) s) t WHERE top;

-- way: prepared
-- stock: row_number
-- sorts: yes
-- before: SET plan_cache_mode = force_generic_plan
-- before: PREPARE top(bigint) AS SELECT count(*), {summary} FROM (SELECT *, row_number() OVER (PARTITION BY {group} ORDER BY k DESC) rn FROM ({shape}) s) t WHERE rn <= $1
EXECUTE top({n});

-- way: rank
-- sorts: yes
SELECT count(*), {summary} FROM (
    SELECT *, rank() OVER (PARTITION BY {group} ORDER BY k DESC) r FROM ({shape}) s) t WHERE r <= {n};

-- way: dense_rank
-- sorts: yes
SELECT count(*), {summary} FROM (
    SELECT *, dense_rank() OVER (PARTITION BY {group} ORDER BY k DESC) r FROM ({shape}) s) t WHERE r <= {n};

-- way: is_first
-- sorts: yes
SELECT count(*), {summary} FROM (
    SELECT *, is_first() OVER (PARTITION BY {group} ORDER BY k DESC) best FROM ({shape}) s) t WHERE best;

-- way: distinct_on
-- sorts: yes
SELECT count(*), {summary} FROM (SELECT DISTINCT ON ({group}) * FROM ({shape}) s ORDER BY {group}, k DESC) t;

-- way: limit
SELECT count(*), {summary} FROM (
    SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY {group} ORDER BY k DESC) rn FROM ({shape}) s) t
    WHERE rn <= {n} ORDER BY {group}, k DESC LIMIT 10) page;

-- way: duplicates
SELECT count(*), {summary} FROM (
    SELECT *, row_number() OVER (PARTITION BY {group} ORDER BY k DESC) rn FROM ({shape}) s) t WHERE rn > 1;

-- way: max_by
SELECT count(*), sum(m) FROM (SELECT max_by(id, k) m FROM ({shape}) s GROUP BY {group}) t;

-- way: min_by_n
SELECT sum(cardinality(m)), sum(m[cardinality(m)]) FROM (SELECT min_by(id, k, {n}) m FROM ({shape}) s GROUP BY {group}) t;

-- way: streak_id
SELECT count(*), sum(streak) FROM (SELECT streak_id(id % 2) OVER (PARTITION BY {group} ORDER BY k) streak FROM ({shape}) s) t;

-- way: session_id
-- This and the next two need a shape whose k is a time.
SELECT count(*), sum(visit) FROM (
    SELECT session_id(k, '4 hours') OVER (PARTITION BY {group} ORDER BY k) visit FROM ({shape}) s) t;

-- way: session_end
SELECT count(*), sum(ends - k), sum(place) FROM (
    SELECT k, session_end(k, '4 hours', max_duration => '1 day') OVER w ends,
           session_row_number(k, '4 hours', max_duration => '1 day') OVER w place
    FROM ({shape}) s WINDOW w AS (PARTITION BY {group} ORDER BY k)) t;

-- way: session_recipe
SELECT count(*), sum(visit) FROM (
    SELECT sum(flag) OVER (PARTITION BY {group} ORDER BY k) visit FROM (
        SELECT *, CASE WHEN k - lag(k) OVER (PARTITION BY {group} ORDER BY k) <= interval '4 hours' THEN 0 ELSE 1 END flag
        FROM ({shape}) s) a) b;
