-- What the extension declares.
\set ECHO none
\i sql/include/functions.sql
\set ECHO all

CREATE VIEW ours AS
SELECT p.* FROM pg_proc p
JOIN pg_depend d ON d.classid = 'pg_proc'::regclass AND d.objid = p.oid AND d.deptype = 'e'
JOIN pg_extension e ON e.oid = d.refobjid AND e.extname = 'topn';

SELECT proname, prokind, count(*) FROM ours GROUP BY 1, 2 ORDER BY 1;

-- None is unsafe in parallel or without a comment.
SELECT oid::regprocedure FROM ours WHERE proparallel <> 's' OR obj_description(oid, 'pg_proc') IS NULL;

-- Only those that depend on TimeZone are not immutable.
SELECT oid::regprocedure, provolatile FROM ours WHERE provolatile <> 'i' ORDER BY proname;

-- None fails to get the library loaded while it is planned.
SELECT oid::regprocedure FROM ours
WHERE (prokind = 'w' OR oid IN (SELECT aggtransfn FROM pg_aggregate)) AND prosupport = 0;

-- None has a name of the other extension called topn.
SELECT proname FROM ours WHERE proname ~ '^topn(_add.*|_union.*|_pack|_serialize|_deserialize|_record)?$';

ROLLBACK;
