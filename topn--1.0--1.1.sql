\echo Use "ALTER EXTENSION topn UPDATE TO '1.1'" to load this file. \quit

CREATE FUNCTION is_last() RETURNS boolean
    AS 'MODULE_PATHNAME', 'topn_is_last'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION is_last() IS 'is this the last row of its partition?';

CREATE FUNCTION forward_fill(value anyelement) RETURNS anyelement
    AS 'MODULE_PATHNAME', 'topn_forward_fill'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION forward_fill(anyelement)
    IS 'the value, or if it is null the nearest earlier one of the partition that is not';

CREATE FUNCTION backward_fill(value anyelement) RETURNS anyelement
    AS 'MODULE_PATHNAME', 'topn_backward_fill'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT topn_support;
COMMENT ON FUNCTION backward_fill(anyelement)
    IS 'the value, or if it is null the nearest later one of the partition that is not';
