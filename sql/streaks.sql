-- streak_id(), whose comparison split_on shares.
\set ECHO none
\i sql/include/functions.sql
\set ECHO all

CREATE FUNCTION streaks(type text, items text, value text DEFAULT 't') RETURNS text LANGUAGE sql
RETURN over_items(format('streak_id(%s)', value), type, items) || ' ' ||
       over_items(format('session_id(0, 0, split_on => %s)', value), type, items);

-- Each line gives streak_id, then session_id with the same value as split_on.
SELECT streaks('int', '{0,0,NULL,NULL,0,1,0}');
SELECT streaks('text', '{NULL,a,a,"",NULL}');

-- Equal is not identical.
SELECT streaks('float8', '{0,-0,NaN,NaN,1}');
SELECT streaks('numeric', '{1.0,1.00,2}');
SELECT streaks('interval', '{1 day,24 hours,25 hours}');
SELECT streaks('bpchar', '{a,"a  ",b}');
SELECT streaks('jsonb', '{1,1.0,[1]}');
SELECT streaks('int', '{1,1,NULL,NULL,2}', 'ARRAY[t * 1.0 ^ i]');

-- A null field equals a null field, and a row of them is not a null row.
SELECT streaks('int', '{1,1,NULL,NULL,2}', '(t, NULL::text)');
SELECT streaks('int', '{1,2}', 'CASE WHEN t = 1 THEN ROW(NULL::int) END');

-- Domains, enums, and a type that has equality but no order.
CREATE DOMAIN word AS varchar(9);
CREATE TYPE mood AS ENUM ('sad', 'glad');
SELECT streaks('word', '{a,a,b}');
SELECT streaks('mood', '{sad,sad,glad}');
SELECT streaks('xid', '{7,7,8}');

-- Toasted values equal plain ones.
CREATE TABLE pages (t int, body text);
INSERT INTO pages VALUES (1, repeat('ab', 9000));
ALTER TABLE pages ALTER body SET STORAGE EXTERNAL;
INSERT INTO pages VALUES (2, repeat('ab', 9000)), (3, repeat('ba', 9000));
SELECT outcome($$
    SELECT streak_id(body) OVER w, session_end(t, 9, split_on => body) OVER w FROM pages
    WINDOW w AS (PARTITION BY length(body) ORDER BY t) ORDER BY t$$);

-- The call's collation reaches the comparison: with two that conflict, there is none.
CREATE TABLE labels (t int, c text COLLATE "C", posix text COLLATE "POSIX");
INSERT INTO labels VALUES (1, 'a', 'b'), (2, 'a', 'b');
SELECT outcome('SELECT streak_id(c || posix) OVER (PARTITION BY c ORDER BY t) FROM labels');
SELECT outcome('SELECT streak_id(c || posix COLLATE "C") OVER (PARTITION BY c ORDER BY t) FROM labels');

-- A type without equality.
SELECT over_items('streak_id(t)', 'json', '{1,1}');
SELECT over_items('session_id(0, 0, split_on => t)', 'json', '{1,1}');

ROLLBACK;
