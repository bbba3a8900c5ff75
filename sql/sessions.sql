-- The session functions at the edges of their rules.
\set ECHO none
\i sql/include/functions.sql
\set ECHO all

CREATE FUNCTION ids(type text, times text, arguments text) RETURNS text LANGUAGE sql
RETURN over_items(format('session_id(t, %s)', arguments), type, times);

-- All four functions, with null times everywhere, for a time passed by value and one by reference.
SELECT function, type, over_items(function || '(t, 5)', type, '{NULL,NULL,1,NULL,6,NULL,12,20,21,NULL}')
FROM unnest('{session_id,session_row_number,session_start,session_end}'::text[]) function,
     unnest('{int,numeric}'::text[]) type
ORDER BY function COLLATE "C", type;
SELECT over_items('session_end(t, 5)', 'int', '{NULL,NULL}');

-- The start and end are the rows' own values, and have the type of ts.
SELECT over_items('session_start(t, 0)', 'numeric', '{1.0,1.00,2}'),
       over_items('session_end(t, 0)', 'numeric', '{1.0,1.00,2}'),
       over_items('session_start(t, 0)', 'float8', '{-0,0,-0,0}'),
       over_items($$session_end(t, '36 hours')$$, 'date', '{2026-01-01,2026-01-02,2026-01-04}');
CREATE DOMAIN tick AS bigint;
SELECT ids('tick', '{1,2,9}', '1');

-- The reach is the greatest so far, and does not outlive its session.
SELECT ids('int', '{0,10,100,101}', 'CASE i WHEN 1 THEN 100 ELSE 0 END');
SELECT ids('int', '{0,10,20}', 'CASE i WHEN 1 THEN 100 ELSE 0 END, restart => i = 2');

-- max_duration is that of the row that is being placed, and may be reached exactly.
SELECT ids('int', '{0,5,10,11,21,22}', '99, max_duration => 10');
SELECT ids('int', '{0,50,60}', '99, max_duration => CASE i WHEN 1 THEN 1 WHEN 3 THEN 55 END');
SELECT ids('int', '{1,1,2}', '99, max_duration => 0');

-- split_on going to null and back, and restart being null.
SELECT ids('int', '{1,2,3,4,5}', '9, split_on => CASE WHEN i = 3 THEN true END');
SELECT ids('int', '{1,2,3,4}', '9, restart => nullif(i % 2 = 1, false)');

-- A row with a null ts is invisible, and its other arguments go unchecked.
SELECT ids('int', '{1,NULL,2}', $$CASE WHEN t > 0 THEN 5 END, max_duration => coalesce(t, -1),
                                  split_on => t IS NULL, restart => t IS NULL$$);

-- Calendar arithmetic: the end of a month, a leap day, and a fraction of a day after a date.
SELECT ids('timestamp', '{2026-01-31,2026-02-28,2026-03-28 00:00:00.000001}', $$'1 month'$$);
SELECT ids('date', '{2024-02-29,2025-02-28,2026-03-01}', $$'1 year'$$);
SELECT ids('date', '{1999-12-29,1999-12-30,2000-01-01}', $$'47:59:59.999999'$$);

-- This gap is not negative, yet leads from February into January.  The reach stays at ts.
SELECT ids('date', '{2026-02-01,2026-02-01,2026-02-02}', $$'1 month -30 days'$$);

-- A sum past the end of the type is later than every finite time, but not than infinity.
SELECT ids('int', '{-2147483648,-1,2147483646,2147483647}', '2147483647');
SELECT ids('bigint', '{-9223372036854775808,0,9223372036854775807,9223372036854775807}',
           '9223372036854775807, max_duration => 9223372036854775807');
SELECT ids('bigint', '{-9223372036854775808,-9223372036854775808,-9223372036854775807}', '0');
SELECT ids('float8', '{1e308,1.7976931348623157e308,Infinity}', '1.7e308');
SELECT ids('numeric', '{9e131071,9.9e131071,Infinity}', '9e131071');
SELECT type, gap, ids(type, '{-infinity,2026-01-01,294276-12-31 23:59:59.999999,infinity}', quote_literal(gap))
FROM unnest('{timestamp,timestamptz}'::text[]) type,
     unnest('{178000000 years,2147483647 days,2562047788 hours}'::text[]) gap
ORDER BY type, gap COLLATE "C";
SELECT ids('date', '{2026-01-01,5874897-12-31,infinity}', $$'178000000 years'$$);

-- Dates go on where timestamps end.
SELECT ids('date', '{300000-01-31,300000-02-29,300000-03-30,5874897-12-01,5874897-12-31}', $$'1 month'$$);

-- Only the whole sum counts, though a step of it leaves the range.
SELECT ids('timestamp', '{294276-12-15,294276-12-16,294276-12-18}', $$'1 month -30 days'$$);
SELECT ids('timestamptz', '{4714-11-24 BC,4714-11-25 BC,4714-11-27 BC}', $$'-1 month 32 days'$$);

-- Infinite times, and an infinite gap or max_duration.
SELECT type, ids(type, '{-infinity,-infinity,2026-01-01,infinity,infinity}', $$'1 day', '1 day'$$)
FROM unnest('{date,timestamp,timestamptz}'::text[]) type;
SELECT type, ids(type, '{-Infinity,-Infinity,0,Infinity,Infinity}', '1'),
       ids(type, '{-Infinity,0,Infinity}', $$'Infinity', 'Infinity'$$),
       ids(type, '{-Infinity,0,1,Infinity}', $$'Infinity', 1$$)
FROM unnest('{float8,numeric}'::text[]) type;

-- Intervals can be infinite from version 17 on.  Before that, the literal is refused.
SELECT type, ids(type, '{-infinity,2026-01-01,infinity}', $$'infinity', 'infinity'$$) LIKE good,
       ids(type, '{2026-01-01}', $$'-infinity'$$) LIKE bad
FROM unnest('{date,timestamp,timestamptz}'::text[]) type,
     (VALUES (true, '(1;1;1)', '22023%'), (false, '22007%', '22007%')) wanted(has_them, good, bad)
WHERE has_them = (current_setting('server_version_num')::int >= 170000);

-- Time running backward: also past a null, after a restart, and while looking ahead.
SELECT ids('int', '{2,NULL,1}', '5');
SELECT ids('bigint', '{2,1}', '5, restart => true');
SELECT ids('numeric', '{0.1,0.09}', '5');
SELECT ids('float8', '{-1,-2}', '5');
SELECT ids('date', '{infinity,2026-01-01}', $$'1 day'$$);
SELECT over_items($$session_end(t, '1 hour')$$, 'timestamptz', '{2026-01-02,2026-01-01}');

-- Bad gaps and durations, from the first row on, and for every type alike.
SELECT DISTINCT ids(type, '{1}', arguments) COLLATE "C"
FROM unnest('{int,bigint,float8,numeric}'::text[]) type, unnest(ARRAY['NULL', '-1', '1, -1']) arguments
ORDER BY 1;
SELECT DISTINCT ids(type, '{2026-01-01}', arguments) COLLATE "C"
FROM unnest('{date,timestamp,timestamptz}'::text[]) type,
     unnest(ARRAY['NULL', $$'-1 us'$$, $$'1 month -31 days'$$, $$'0', '1 day -25 hours'$$]) arguments
ORDER BY 1;
SELECT DISTINCT ids(type, times, arguments) COLLATE "C"
FROM unnest('{float8,numeric}'::text[]) type,
     (VALUES ('{1,NaN}', '1'), ('{1}', $$'NaN'$$), ('{1}', $$1, 'NaN'$$), ('{1}', $$'-Infinity'$$)) c(times, arguments)
ORDER BY 1;
SELECT ids('float8', '{1,1}', $$'-0'$$);

-- Beside functions that look elsewhere in the partition, and run again for each outer row.
SELECT outcome($$
    SELECT gap, t, s.finish, next, total FROM generate_series(1, 2) gap, LATERAL (
        SELECT t, session_end(t, gap) OVER w AS finish, lead(t) OVER w AS next, sum(t) OVER w AS total
        FROM unnest('{1,2,4}'::numeric[]) t WINDOW w AS (PARTITION BY t > 0 ORDER BY t)) s
    ORDER BY gap, t$$);

-- Sessions far larger than work_mem.
SET LOCAL work_mem = '64kB';
SELECT outcome($$
    SELECT start, finish, count(*) FROM (
        SELECT session_start(t, 1, split_on => (t / 15000)::text) OVER w AS start,
               session_end(t, 1, split_on => (t / 15000)::text) OVER w AS finish
        FROM generate_series(1, 40000) t WINDOW w AS (PARTITION BY t > 0 ORDER BY t)) s
    GROUP BY 1, 2 ORDER BY 1$$);

ROLLBACK;
