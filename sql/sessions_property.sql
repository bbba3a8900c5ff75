-- The session functions against a plain statement of their rule, on seeded data.
\set ECHO none
\i sql/include/functions.sql
\set ECHO all

-- The rule in stock SQL and PostgreSQL's own arithmetic, one row at a time, over table input.
-- It gives the rows, the sessions, and the rows on which any of the four functions disagrees.
CREATE FUNCTION compare() RETURNS text LANGUAGE sql RETURN outcome($$
    WITH RECURSIVE timed AS (
        SELECT *, row_number() OVER (PARTITION BY g ORDER BY i) AS step FROM input WHERE ts IS NOT NULL),
    walk AS (
        SELECT g, i, step, ts, split_on, 1 AS id, ts AS start, greatest(ts, ts + gap) AS reach
        FROM timed WHERE step = 1
        UNION ALL
        SELECT r.g, r.i, r.step, r.ts, r.split_on, id + opens::int,
               CASE WHEN opens THEN r.ts ELSE start END,
               greatest(r.ts, r.ts + gap, CASE WHEN NOT opens THEN reach END)
        FROM walk JOIN timed r ON r.g = walk.g AND r.step = walk.step + 1, LATERAL (
            SELECT (r.ts > reach OR r.ts > start + max_duration
                    OR r.split_on IS DISTINCT FROM walk.split_on OR restart) IS TRUE AS opens) rule),
    plain AS (
        SELECT i, id, row_number() OVER (PARTITION BY g, id ORDER BY i) AS place, start,
               max(ts) OVER (PARTITION BY g, id) AS finish
        FROM walk),
    ours AS (
        SELECT i, session_id(ts, gap, max_duration, split_on, restart) OVER w AS id,
               session_row_number(ts, gap, max_duration, split_on, restart) OVER w AS place,
               session_start(ts, gap, max_duration, split_on, restart) OVER w AS start,
               session_end(ts, gap, max_duration, split_on, restart) OVER w AS finish
        FROM input WINDOW w AS (PARTITION BY g ORDER BY i))
    SELECT count(*), count(*) FILTER (WHERE p.place = 1),
           count(*) FILTER (WHERE (o.id, o.place, o.start, o.finish)
                                  IS DISTINCT FROM (p.id, p.place, p.start, p.finish))
    FROM ours o LEFT JOIN plain p USING (i)$$);

-- Times in small whole steps, so that they often tie and often fall exactly on a reach.  The bits
-- of g say which optional arguments a partition uses.
CREATE TABLE steps AS
SELECT i, g, CASE WHEN draw(i, 1, 12) > 0 THEN sum(draw(i, 2, 5)) OVER (PARTITION BY g ORDER BY i) - 30 END AS ts,
       CASE WHEN g & 1 > 0 THEN choose(i, 3, '{0,1,2,3,3,9}'::int[]) ELSE 3 END AS gap,
       CASE WHEN g & 2 > 0 THEN choose(i, 4, '{NULL,0,6,6,6,12}'::int[]) END AS max_duration,
       CASE WHEN g & 4 > 0 THEN choose(i, 5, '{NULL,NULL,NULL,NULL,a,a,b}'::text[]) END AS split_on,
       CASE WHEN g & 8 > 0 THEN choose(i, 6, '{NULL,f,f,f,f,t}'::bool[]) END AS restart
FROM generate_series(1, 3000) i, LATERAL (SELECT draw(i, 7, 96)::int) k(g);

-- Turns steps into times and spans, each by an expression of x.
CREATE FUNCTION compare(ts text, span text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    DROP TABLE IF EXISTS input;
    EXECUTE format('CREATE TABLE input AS SELECT i, g, split_on, restart,
                        (SELECT %1$s FROM (SELECT ts::int) _(x)) AS ts,
                        (SELECT %2$s FROM (SELECT gap) _(x)) AS gap,
                        (SELECT %2$s FROM (SELECT max_duration) _(x)) AS max_duration FROM steps', ts, span);
    ANALYZE input;
    RETURN compare();
END $$;

SET LOCAL timezone = 'America/New_York';
SELECT compare('x', 'x');
SELECT compare('x * 10000000000', 'x * 10000000000');
SELECT compare('x * 0.1', 'x * 0.1');
SELECT compare('x * 1e-20 - 1', 'x * 1e-20');
SELECT compare('x * 0.1::float8', 'x * 0.1::float8');
SELECT compare($$date '2000-01-01' + x$$, $$x * interval '20 hours'$$);
SELECT compare($$date '2024-01-31' + x * 30$$, $$x * interval '1 month'$$);
SELECT compare($$timestamp '2000-01-01' + x * interval '1 us'$$, $$x * interval '1 us'$$);
SELECT compare($$timestamp '2026-01-31' + x * interval '1 day'$$, $$x * interval '1 month -29 days'$$);
SELECT compare($$timestamptz '2026-11-01' + x * interval '1 hour'$$, $$x * interval '1 hour'$$);
SELECT compare($$timestamptz '2026-03-08 02:30' + x * interval '24 hours'$$, $$x * interval '1 day'$$);
SELECT compare($$timestamptz '2026-11-01 01:30' + x * interval '24 hours'$$, $$x * interval '1 day'$$);

-- Sums to the microsecond: a row at ts + gap continues the session, and one just after does not.
-- Most times lie near a change of some zone's clocks, or a month before one.
CREATE TABLE sums AS
SELECT i, choose(i, 1, '{2026-03-08,2026-03-29,2026-04-05,2026-10-04,2026-10-25,2026-11-01,2011-12-30,
                        2018-02-18,2018-11-04,1883-11-18,2400-03-12,0001-03-01 BC,200000-11-01}'::timestamp[])
          - draw(i, 2, 2) * interval '1 month' + (draw(i, 3, 240) - 168) * interval '30 minutes'
          + choose(i, 4, '{0,0,1 us,-1 us}'::interval[]) AS wall_time,
       make_interval(months => choose(i, 5, '{0,0,1,1,-1,7,12,4801}'::int[]),
                     days => choose(i, 6, '{0,1,1,2,-1,31,200}'::int[]),
                     secs => choose(i, 7, '{0,0,0.999999,-0.5,3600,-90000}'::float8[])) AS gap
FROM generate_series(1, 5000) i;
DELETE FROM sums WHERE gap < '0';

-- The rows compared, and those that disagree.
CREATE FUNCTION compare_sums(type text, zone text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('timezone', zone, true);
    RETURN outcome(format($q$
        SELECT count(*), count(*) FILTER (WHERE id <> 1 + late) FROM (
            SELECT place, late, session_id(t, gap) OVER (PARTITION BY i, late ORDER BY place) AS id
            FROM sums, LATERAL (SELECT wall_time::%1$s) _(ts), generate_series(0, 1) late,
                 LATERAL (VALUES (1, ts), (2, (greatest(ts, ts + gap) + late * %2$L::interval)::%1$s)) pair(place, t)) s
        WHERE place = 2$q$, type, CASE type WHEN 'date' THEN '1 day' ELSE '1 us' END));
END $$;

SELECT type, compare_sums(type, 'America/New_York') FROM unnest('{date,timestamp}'::text[]) type;
SELECT zone, compare_sums('timestamptz', zone)
FROM unnest('{UTC,America/New_York,America/Sao_Paulo,Europe/Dublin,Australia/Lord_Howe,Pacific/Apia,
              Asia/Kolkata}'::text[]) zone;

ROLLBACK;
