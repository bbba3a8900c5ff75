-- A join picks the groups of a subquery, and a ranking over a join prunes one of its tables.
\set ECHO none
\i sql/include/plans.sql
\set ECHO all
SET topn.enable = on;

-- 2,000 rooms on 4 floors, with 30 notes each but none in the last.  x is unique.
CREATE TABLE rooms AS SELECT i AS room, i % 4 AS floor, 'r' || i AS name FROM generate_series(0, 1999) i;
CREATE TABLE notes AS
    SELECT i AS id, i % 1999 AS room, i * 7919 % 100003 AS x FROM generate_series(0, 59969) i;
ALTER TABLE rooms ADD PRIMARY KEY (room);
CREATE UNIQUE INDEX ON rooms (name);
CREATE INDEX by_room ON notes (room, x);
ANALYZE rooms, notes;
CREATE VIEW latest AS SELECT DISTINCT ON (room) * FROM notes ORDER BY room, x DESC;
CREATE VIEW best AS
    SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY room ORDER BY x) AS place FROM notes) s WHERE place <= 3;
CREATE VIEW ends AS SELECT room, min(x), max_by(id, x) FROM notes GROUP BY room;

CREATE FUNCTION reads(query text) RETURNS text LANGUAGE sql
RETURN verdict(query) || CASE WHEN (counted(query)).returned < 500 THEN ', few read' ELSE ', MANY READ' END;

-- Only the groups that the join asks for are read, whether or not they exist.
SELECT rpad(source, 8) || reads(format($$SELECT * FROM rooms LEFT JOIN %s USING (room)
                                         WHERE name IN ('r7', 'r8', 'r1999')$$, source))
FROM unnest('{latest,best,ends}'::text[]) source;
SELECT reads('SELECT * FROM (VALUES (7), (NULL), (7), (-1)) v(room) LEFT JOIN best USING (room)');
SELECT reads('SELECT * FROM (VALUES (7::bigint), (5000000000)) v(room) JOIN latest USING (room)');
SELECT reads($$SELECT * FROM rooms r WHERE name IN ('r7', 'r1999') AND NOT EXISTS (SELECT FROM best WHERE room = r.room)$$);
SELECT explain($$SELECT id FROM rooms JOIN latest USING (room) WHERE name = 'r7'$$);

-- No lookup: the join is not on a group key, or a group depends on the others.
SELECT reads($$SELECT * FROM rooms r JOIN best b ON b.id = r.room WHERE name = 'r7'$$);
SELECT reads($$SELECT * FROM rooms JOIN (SELECT * FROM latest ORDER BY x LIMIT 1000) s USING (room) WHERE name = 'r7'$$);
SELECT reads($$SELECT * FROM rooms JOIN (SELECT room, rank() OVER (ORDER BY max(x)) FROM notes GROUP BY room) s USING (room)
               WHERE name = 'r7'$$);
SELECT reads($$SELECT * FROM rooms JOIN (SELECT DISTINCT ON (room) room, nextval('calls') FROM notes ORDER BY room, x) s
               USING (room) WHERE name = 'r7'$$);

-- Is there a node between the join and the table?
CREATE FUNCTION below(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN regexp_replace(verdict(query), '.*\]: |^\w+: ', '') ||
           CASE WHEN plan @? 'strict $.** ? (exists (@."Join Type")).** ? (exists (@.Bound))'
                THEN ', pruned below the join' ELSE ', joined whole' END;
END $$;

-- The best of a floor are among the best of its rooms, however the join repeats or drops rows.
DROP INDEX by_room;
SET topn.enable = force;
SELECT rpad(source, 64) || below(top(2, source, 'PARTITION BY floor ORDER BY x'))
FROM unnest(ARRAY['notes JOIN rooms USING (room)',
                  'notes JOIN rooms USING (room) WHERE floor <> 2 AND id > 100',
                  'notes LEFT JOIN rooms USING (room)',
                  'rooms LEFT JOIN notes USING (room)',
                  'notes JOIN (TABLE rooms UNION ALL TABLE rooms) r USING (room)']) source;
SELECT below('SELECT DISTINCT ON (floor) * FROM notes JOIN rooms USING (room) ORDER BY floor, x DESC');
SELECT below('SELECT floor, max_by(id, x) FROM notes JOIN rooms USING (room) GROUP BY floor');

-- Not if the order, a condition or another aggregate needs the joined rows.
SELECT below(top(2, 'notes JOIN rooms USING (room)', 'PARTITION BY floor ORDER BY x * (floor - 2), id'));
SELECT below(top(2, 'notes JOIN rooms USING (room) WHERE x > floor * 1000', 'PARTITION BY floor ORDER BY x'));
SELECT below('SELECT floor, max_by(id, x), count(*) FROM notes JOIN rooms USING (room) GROUP BY floor');

-- With an index, each room's best are looked up.
SET topn.enable = on;
CREATE INDEX by_room ON notes (room, x);
INSERT INTO notes SELECT 100000 + i, 7, 200000 + i FROM generate_series(1, 1000) i;
SELECT top(2, $$notes JOIN rooms USING (room) WHERE name IN ('r7', 'r8', 'r11')$$, 'PARTITION BY floor ORDER BY x') AS few \gset
SELECT below(:'few'), reads(:'few');

-- A filter that most groups fail must not turn a join that reads a few groups into a whole scan.
CREATE TABLE floors AS SELECT DISTINCT floor, 'f' || floor AS name FROM generate_series(0, 29) floor;
CREATE TABLE calls_by_floor AS
    SELECT i AS id, i % 30 AS floor, i % 30 % 5 AS kind, i * 7919 % 100003 AS x, repeat('x', 200) AS body
    FROM generate_series(1, 30000) i;
CREATE INDEX ON calls_by_floor (floor, x);
ANALYZE floors, calls_by_floor;
SELECT below(query), (counted(query)).returned < 2000 AS read_one_floor
FROM top(1, $$calls_by_floor JOIN floors USING (floor) WHERE name = 'f3' AND kind = 3$$, 'PARTITION BY floor ORDER BY x') query;

ROLLBACK;
