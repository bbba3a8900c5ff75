-- The types, collations and functions that generated schemas and queries use.
SET client_min_messages = warning;
DROP SCHEMA IF EXISTS differential CASCADE;
CREATE SCHEMA differential;
GRANT USAGE ON SCHEMA differential TO PUBLIC;
SET search_path = differential, public;
CREATE EXTENSION IF NOT EXISTS topn SCHEMA public;
CREATE EXTENSION IF NOT EXISTS citext SCHEMA public;

DO $$
BEGIN
    CREATE COLLATION english (provider = icu, locale = 'en');
    CREATE COLLATION digits (provider = icu, locale = 'en-u-kn');
    CREATE COLLATION nocase (provider = icu, locale = 'en-u-ks-level2', deterministic = false);
EXCEPTION WHEN feature_not_supported THEN -- a server without ICU
    CREATE COLLATION english FROM "C";
    CREATE COLLATION digits FROM "C";
    CREATE COLLATION nocase FROM "C";
END $$;

-- The labels' order is not that of their OIDs.
CREATE TYPE grade AS ENUM ('low', 'high');
ALTER TYPE grade ADD VALUE 'mid' BEFORE 'high';
ALTER TYPE grade ADD VALUE 'none' BEFORE 'low';
CREATE TYPE pair AS (n numeric, t text);
CREATE DOMAIN counter AS bigint;
-- Composite keys: one that sorts but does not hash, and one whose hash ignores its collation.
CREATE TYPE priced AS (n int, price money);
CREATE TYPE person AS (n name COLLATE nocase);

-- Gives a type its own default B-tree order.  Each template is a function's body, for an operator
-- (%1$s) or for the name that PostgreSQL gives to such functions (%2$s).
CREATE PROCEDURE define_order(type text, test text, comparison text) LANGUAGE plpgsql AS $$
DECLARE
    operator text;
    name text;
BEGIN
    FOR operator, name IN VALUES ('<', 'lt'), ('<=', 'le'), ('=', 'eq'), ('>=', 'ge'), ('>', 'gt'), ('<>', 'ne') LOOP
        EXECUTE format('CREATE FUNCTION %1$s_%2$s(%1$s, %1$s) RETURNS bool IMMUTABLE STRICT PARALLEL SAFE %3$s;
                        CREATE OPERATOR %4$s (LEFTARG = %1$s, RIGHTARG = %1$s, FUNCTION = %1$s_%2$s %5$s)',
                       type, name, format(test, operator, name), operator,
                       CASE name WHEN 'eq' THEN ', COMMUTATOR = =, MERGES, RESTRICT = eqsel, JOIN = eqjoinsel' END);
    END LOOP;
    EXECUTE format('CREATE FUNCTION %1$s_cmp(%1$s, %1$s) RETURNS int IMMUTABLE STRICT PARALLEL SAFE %2$s;
                    CREATE OPERATOR CLASS %1$s_ops DEFAULT FOR TYPE %1$s USING btree AS
                        OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >, FUNCTION 1 %1$s_cmp',
                   type, comparison);
END $$;

-- A composite type that is ordered by its bytes, and not by its fields.
CREATE TYPE imaged AS (n numeric);
CALL define_order('imaged', $$LANGUAGE internal AS 'record_image_%2$s'$$, $$LANGUAGE internal AS 'btrecordimagecmp'$$);

-- For odd indexes: a class with few operators, and a function that is not as immutable as it claims.
CREATE OPERATOR CLASS few_ops FOR TYPE int USING btree AS OPERATOR 1 <, OPERATOR 3 =, FUNCTION 1 btint4cmp(int, int);
CREATE FUNCTION drifting(n int) RETURNS int LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
    AS $$ BEGIN RETURN n % 3 - current_setting('differential.drift')::int; END $$;

CREATE FUNCTION stable(n int) RETURNS int LANGUAGE plpgsql STABLE PARALLEL SAFE AS 'BEGIN RETURN n; END';
CREATE FUNCTION leader_only(n int) RETURNS int LANGUAGE plpgsql STABLE PARALLEL RESTRICTED AS $$
BEGIN
    ASSERT pg_backend_pid() = current_setting('differential.leader')::int;
    RETURN n;
END $$;

-- Slows a scan, so that every parallel worker gets a share of a small table.
CREATE FUNCTION dawdle() RETURNS bool LANGUAGE plpgsql STABLE PARALLEL SAFE AS 'BEGIN PERFORM pg_sleep(0.001); RETURN true; END';

-- Counts the calls of a volatile expression.
CREATE SEQUENCE ticks;
GRANT ALL ON ticks TO PUBLIC;
CREATE FUNCTION tick() RETURNS int LANGUAGE plpgsql AS $$ BEGIN PERFORM nextval('ticks'); RETURN 0; END $$;

-- Aggregates that no kernel knows: one that cannot be split among workers, and one with a state by reference.
CREATE AGGREGATE serial_sum(int8) (SFUNC = int8pl, STYPE = int8, PARALLEL = SAFE);
CREATE AGGREGATE split_sum(numeric) (SFUNC = numeric_add, COMBINEFUNC = numeric_add, STYPE = numeric, INITCOND = '0', PARALLEL = SAFE);
CREATE FUNCTION sorted(int[]) RETURNS int[] LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN ARRAY(SELECT unnest($1) ORDER BY 1);

-- A cheap condition that is not leakproof, and fails on a row that it must never be shown.
CREATE FUNCTION unseen(id int, modulus int, residue int) RETURNS bool LANGUAGE plpgsql STABLE PARALLEL SAFE COST 0.001 AS $$
BEGIN
    ASSERT id % modulus IS DISTINCT FROM residue, 'a condition saw a hidden row';
    RETURN true;
END $$;

-- The same for an equality that an index can use: pg_monitor must never compare an odd code.
CREATE TYPE code AS (n int);
CALL define_order('code', $t$LANGUAGE plpgsql AS $$
    BEGIN
        ASSERT '%1$s' <> '=' OR current_user <> 'pg_monitor' OR ($1.n | $2.n) & 1 = 0, 'an operator saw a hidden row';
        RETURN $1.n %1$s $2.n;
    END $$ $t$, 'LANGUAGE sql RETURN btint4cmp(($1).n, ($2).n)');
CREATE TABLE secrets AS SELECT i AS id, ROW(i % 12)::code AS k FROM generate_series(1, 700) i;
CREATE INDEX ON secrets (k, id);
CREATE VIEW open_secrets WITH (security_barrier) AS SELECT * FROM secrets WHERE id % 2 = 0;
CREATE TABLE codes AS SELECT ROW(i)::code AS k FROM generate_series(0, 12, 4) i;
ALTER TABLE secrets ENABLE ROW LEVEL SECURITY;
CREATE POLICY even ON secrets USING (id % 2 = 0);
GRANT SELECT ON secrets, open_secrets, codes TO PUBLIC;
ANALYZE secrets, codes;

-- Only the owner may call private(), and another role may fetch from a cursor that does.
CREATE FUNCTION private(n int) RETURNS int LANGUAGE plpgsql STABLE AS 'BEGIN RETURN n; END';
REVOKE EXECUTE ON FUNCTION private FROM PUBLIC;
CREATE FUNCTION open_as_owner(c refcursor, query text) RETURNS refcursor LANGUAGE plpgsql SECURITY DEFINER
    AS 'BEGIN OPEN c FOR EXECUTE query; RETURN c; END';

-- The rows of a query in the order in which a loop meets them.
CREATE FUNCTION looped(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    r record;
BEGIN
    FOR r IN EXECUTE query LOOP
        RETURN NEXT r::text;
    END LOOP;
END $$;

-- The outer side of joins and correlated subqueries.  Values repeat and fall as well as rise.
CREATE TABLE quotas (q int PRIMARY KEY, quota int, residue int);
INSERT INTO quotas VALUES (1, 1, 0), (2, 4, 1), (3, 2, 1), (4, NULL, 2), (5, 0, NULL), (6, 3, 0), (7, -1, 9);
GRANT SELECT ON quotas TO PUBLIC;
ANALYZE quotas;
