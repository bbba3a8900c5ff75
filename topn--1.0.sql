\echo Use "CREATE EXTENSION topn" to load this file. \quit

-- Makes the planner load the library, and so offer its plan nodes, with nothing preloaded.
CREATE FUNCTION topn_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION topn_support(internal) IS 'planner support for the functions of topn';

--
-- First and top N
--

CREATE FUNCTION is_first() RETURNS boolean
    AS 'MODULE_PATHNAME', 'topn_is_first'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION is_first() IS 'is this the first row of its partition?';

CREATE FUNCTION is_top(n bigint, ranking text DEFAULT 'row_number') RETURNS boolean
    AS 'MODULE_PATHNAME', 'topn_is_top'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION is_top(bigint, text)
    IS 'is the row_number, rank or dense_rank of this row at most n?';

--
-- Streaks
--

CREATE FUNCTION streak_id(value anyelement) RETURNS bigint
    AS 'MODULE_PATHNAME', 'topn_streak_id'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION streak_id(anyelement)
    IS 'number of the run of equal values in its partition, from 1';

--
-- Sessions over timestamptz.  Days and months depend on TimeZone, hence STABLE.
--

CREATE FUNCTION session_id(ts timestamptz, gap interval, max_duration interval DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS bigint AS 'MODULE_PATHNAME', 'topn_session_id'
    LANGUAGE c WINDOW STABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_id(timestamptz, interval, interval, anyelement, boolean)
    IS 'number of the session in its partition, from 1';

CREATE FUNCTION session_row_number(ts timestamptz, gap interval, max_duration interval DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS bigint AS 'MODULE_PATHNAME', 'topn_session_row_number'
    LANGUAGE c WINDOW STABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_row_number(timestamptz, interval, interval, anyelement, boolean)
    IS 'position of the row in its session, from 1';

CREATE FUNCTION session_start(ts timestamptz, gap interval, max_duration interval DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS timestamptz AS 'MODULE_PATHNAME', 'topn_session_start'
    LANGUAGE c WINDOW STABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_start(timestamptz, interval, interval, anyelement, boolean)
    IS 'time of the first row of the session';

CREATE FUNCTION session_end(ts timestamptz, gap interval, max_duration interval DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS timestamptz AS 'MODULE_PATHNAME', 'topn_session_end'
    LANGUAGE c WINDOW STABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_end(timestamptz, interval, interval, anyelement, boolean)
    IS 'time of the last row of the session';

--
-- Sessions over timestamp
--

CREATE FUNCTION session_id(ts timestamp, gap interval, max_duration interval DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS bigint AS 'MODULE_PATHNAME', 'topn_session_id'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_id(timestamp, interval, interval, anyelement, boolean)
    IS 'number of the session in its partition, from 1';

CREATE FUNCTION session_row_number(ts timestamp, gap interval, max_duration interval DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS bigint AS 'MODULE_PATHNAME', 'topn_session_row_number'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_row_number(timestamp, interval, interval, anyelement, boolean)
    IS 'position of the row in its session, from 1';

CREATE FUNCTION session_start(ts timestamp, gap interval, max_duration interval DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS timestamp AS 'MODULE_PATHNAME', 'topn_session_start'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_start(timestamp, interval, interval, anyelement, boolean)
    IS 'time of the first row of the session';

CREATE FUNCTION session_end(ts timestamp, gap interval, max_duration interval DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS timestamp AS 'MODULE_PATHNAME', 'topn_session_end'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_end(timestamp, interval, interval, anyelement, boolean)
    IS 'time of the last row of the session';

--
-- Sessions over date.  A (date, integer) form would make session_id(day, '3 days') ambiguous.
--

CREATE FUNCTION session_id(ts date, gap interval, max_duration interval DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS bigint AS 'MODULE_PATHNAME', 'topn_session_id'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_id(date, interval, interval, anyelement, boolean)
    IS 'number of the session in its partition, from 1';

CREATE FUNCTION session_row_number(ts date, gap interval, max_duration interval DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS bigint AS 'MODULE_PATHNAME', 'topn_session_row_number'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_row_number(date, interval, interval, anyelement, boolean)
    IS 'position of the row in its session, from 1';

CREATE FUNCTION session_start(ts date, gap interval, max_duration interval DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS date AS 'MODULE_PATHNAME', 'topn_session_start'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_start(date, interval, interval, anyelement, boolean)
    IS 'time of the first row of the session';

CREATE FUNCTION session_end(ts date, gap interval, max_duration interval DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS date AS 'MODULE_PATHNAME', 'topn_session_end'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_end(date, interval, interval, anyelement, boolean)
    IS 'time of the last row of the session';

--
-- Sessions over integer
--

CREATE FUNCTION session_id(ts integer, gap integer, max_duration integer DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS bigint AS 'MODULE_PATHNAME', 'topn_session_id'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_id(integer, integer, integer, anyelement, boolean)
    IS 'number of the session in its partition, from 1';

CREATE FUNCTION session_row_number(ts integer, gap integer, max_duration integer DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS bigint AS 'MODULE_PATHNAME', 'topn_session_row_number'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_row_number(integer, integer, integer, anyelement, boolean)
    IS 'position of the row in its session, from 1';

CREATE FUNCTION session_start(ts integer, gap integer, max_duration integer DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS integer AS 'MODULE_PATHNAME', 'topn_session_start'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_start(integer, integer, integer, anyelement, boolean)
    IS 'time of the first row of the session';

CREATE FUNCTION session_end(ts integer, gap integer, max_duration integer DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS integer AS 'MODULE_PATHNAME', 'topn_session_end'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_end(integer, integer, integer, anyelement, boolean)
    IS 'time of the last row of the session';

--
-- Sessions over bigint
--

CREATE FUNCTION session_id(ts bigint, gap bigint, max_duration bigint DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS bigint AS 'MODULE_PATHNAME', 'topn_session_id'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_id(bigint, bigint, bigint, anyelement, boolean)
    IS 'number of the session in its partition, from 1';

CREATE FUNCTION session_row_number(ts bigint, gap bigint, max_duration bigint DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS bigint AS 'MODULE_PATHNAME', 'topn_session_row_number'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_row_number(bigint, bigint, bigint, anyelement, boolean)
    IS 'position of the row in its session, from 1';

CREATE FUNCTION session_start(ts bigint, gap bigint, max_duration bigint DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS bigint AS 'MODULE_PATHNAME', 'topn_session_start'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_start(bigint, bigint, bigint, anyelement, boolean)
    IS 'time of the first row of the session';

CREATE FUNCTION session_end(ts bigint, gap bigint, max_duration bigint DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS bigint AS 'MODULE_PATHNAME', 'topn_session_end'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_end(bigint, bigint, bigint, anyelement, boolean)
    IS 'time of the last row of the session';

--
-- Sessions over numeric
--

CREATE FUNCTION session_id(ts numeric, gap numeric, max_duration numeric DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS bigint AS 'MODULE_PATHNAME', 'topn_session_id'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_id(numeric, numeric, numeric, anyelement, boolean)
    IS 'number of the session in its partition, from 1';

CREATE FUNCTION session_row_number(ts numeric, gap numeric, max_duration numeric DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS bigint AS 'MODULE_PATHNAME', 'topn_session_row_number'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_row_number(numeric, numeric, numeric, anyelement, boolean)
    IS 'position of the row in its session, from 1';

CREATE FUNCTION session_start(ts numeric, gap numeric, max_duration numeric DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS numeric AS 'MODULE_PATHNAME', 'topn_session_start'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_start(numeric, numeric, numeric, anyelement, boolean)
    IS 'time of the first row of the session';

CREATE FUNCTION session_end(ts numeric, gap numeric, max_duration numeric DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS numeric AS 'MODULE_PATHNAME', 'topn_session_end'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_end(numeric, numeric, numeric, anyelement, boolean)
    IS 'time of the last row of the session';

--
-- Sessions over float8
--

CREATE FUNCTION session_id(ts float8, gap float8, max_duration float8 DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS bigint AS 'MODULE_PATHNAME', 'topn_session_id'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_id(float8, float8, float8, anyelement, boolean)
    IS 'number of the session in its partition, from 1';

CREATE FUNCTION session_row_number(ts float8, gap float8, max_duration float8 DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS bigint AS 'MODULE_PATHNAME', 'topn_session_row_number'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_row_number(float8, float8, float8, anyelement, boolean)
    IS 'position of the row in its session, from 1';

CREATE FUNCTION session_start(ts float8, gap float8, max_duration float8 DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS float8 AS 'MODULE_PATHNAME', 'topn_session_start'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_start(float8, float8, float8, anyelement, boolean)
    IS 'time of the first row of the session';

CREATE FUNCTION session_end(ts float8, gap float8, max_duration float8 DEFAULT NULL,
        split_on anyelement DEFAULT NULL::boolean, restart boolean DEFAULT false)
    RETURNS float8 AS 'MODULE_PATHNAME', 'topn_session_end'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION session_end(float8, float8, float8, anyelement, boolean)
    IS 'time of the last row of the session';

--
-- max_by and min_by
--
-- The key is anycompatible only so that its type is independent of the value's.  An aggregate
-- cannot have a support function, so its transition function has it.
--

CREATE FUNCTION topn_best_combine(internal, internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION topn_best_combine(internal, internal) IS 'aggregate combine function';

CREATE FUNCTION topn_best_serialize(internal) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION topn_best_serialize(internal) IS 'aggregate serial function';

CREATE FUNCTION topn_best_deserialize(bytea, internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION topn_best_deserialize(bytea, internal) IS 'aggregate deserial function';

CREATE FUNCTION topn_best_value(internal, anyelement, anycompatible) RETURNS anyelement
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION topn_best_value(internal, anyelement, anycompatible)
    IS 'aggregate final function';

CREATE FUNCTION topn_max_by_step(internal, anyelement, anycompatible) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION topn_max_by_step(internal, anyelement, anycompatible)
    IS 'aggregate transition function';

CREATE AGGREGATE max_by(value anyelement, key anycompatible) (
    SFUNC = topn_max_by_step, STYPE = internal, SSPACE = 144,
    FINALFUNC = topn_best_value, FINALFUNC_EXTRA, COMBINEFUNC = topn_best_combine,
    SERIALFUNC = topn_best_serialize, DESERIALFUNC = topn_best_deserialize, PARALLEL = SAFE);
COMMENT ON AGGREGATE max_by(anyelement, anycompatible)
    IS 'value of the row with the greatest key';

CREATE FUNCTION topn_min_by_step(internal, anyelement, anycompatible) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION topn_min_by_step(internal, anyelement, anycompatible)
    IS 'aggregate transition function';

CREATE AGGREGATE min_by(value anyelement, key anycompatible) (
    SFUNC = topn_min_by_step, STYPE = internal, SSPACE = 144,
    FINALFUNC = topn_best_value, FINALFUNC_EXTRA, COMBINEFUNC = topn_best_combine,
    SERIALFUNC = topn_best_serialize, DESERIALFUNC = topn_best_deserialize, PARALLEL = SAFE);
COMMENT ON AGGREGATE min_by(anyelement, anycompatible)
    IS 'value of the row with the least key';

CREATE FUNCTION topn_best_values(internal, anynonarray, anycompatible, bigint) RETURNS anyarray
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION topn_best_values(internal, anynonarray, anycompatible, bigint)
    IS 'aggregate final function';

CREATE FUNCTION topn_max_by_step(internal, anynonarray, anycompatible, bigint) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION topn_max_by_step(internal, anynonarray, anycompatible, bigint)
    IS 'aggregate transition function';

CREATE AGGREGATE max_by(value anynonarray, key anycompatible, n bigint) (
    SFUNC = topn_max_by_step, STYPE = internal, SSPACE = 512,
    FINALFUNC = topn_best_values, FINALFUNC_EXTRA, COMBINEFUNC = topn_best_combine,
    SERIALFUNC = topn_best_serialize, DESERIALFUNC = topn_best_deserialize, PARALLEL = SAFE);
COMMENT ON AGGREGATE max_by(anynonarray, anycompatible, bigint)
    IS 'values of the n rows with the greatest keys, best first';

CREATE FUNCTION topn_min_by_step(internal, anynonarray, anycompatible, bigint) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION topn_min_by_step(internal, anynonarray, anycompatible, bigint)
    IS 'aggregate transition function';

CREATE AGGREGATE min_by(value anynonarray, key anycompatible, n bigint) (
    SFUNC = topn_min_by_step, STYPE = internal, SSPACE = 512,
    FINALFUNC = topn_best_values, FINALFUNC_EXTRA, COMBINEFUNC = topn_best_combine,
    SERIALFUNC = topn_best_serialize, DESERIALFUNC = topn_best_deserialize, PARALLEL = SAFE);
COMMENT ON AGGREGATE min_by(anynonarray, anycompatible, bigint)
    IS 'values of the n rows with the least keys, best first';
