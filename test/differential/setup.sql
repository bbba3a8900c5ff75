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

-- The outer side of joins and correlated subqueries.  Values repeat and fall as well as rise.
CREATE TABLE quotas (q int PRIMARY KEY, quota int, residue int);
INSERT INTO quotas VALUES (1, 1, 0), (2, 4, 1), (3, 2, 1), (4, NULL, 2), (5, 0, NULL), (6, 3, 0), (7, -1, 9);
GRANT SELECT ON quotas TO PUBLIC;
ANALYZE quotas;
