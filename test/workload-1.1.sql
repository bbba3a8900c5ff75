-- What workload.sql lacks: views that call the functions of version 1.1, or need its plans.
CREATE VIEW v_last AS
    SELECT id FROM (SELECT id, is_last() OVER (PARTITION BY visitor ORDER BY step) FROM visits) s WHERE is_last;
CREATE VIEW v_fills AS
    SELECT id, forward_fill(CASE WHEN id % 5 = 0 THEN page END) OVER w, backward_fill(nullif(step % 3, 0)) OVER w
    FROM visits WHERE id <= 2000 WINDOW w AS (PARTITION BY visitor ORDER BY step);
CREATE VIEW v_greatest AS SELECT visitor, min(step), max(step) FROM visits GROUP BY visitor;
COMMENT ON VIEW v_greatest IS 'GroupSkip GroupAgg';
CREATE VIEW v_groups AS SELECT DISTINCT visitor FROM visits;
COMMENT ON VIEW v_groups IS 'GroupSkip GroupAgg';
CREATE VIEW v_profiles AS
    SELECT visitor, min_by(page, step), max_by(page, step), count(*), sum(step * 0.25), avg(id), bit_or(id)
    FROM visits GROUP BY visitor;
COMMENT ON VIEW v_profiles IS 'GroupAgg';
CREATE VIEW v_session_table AS
    SELECT visitor, visit, min(at), max(at), count(DISTINCT page)
    FROM (SELECT *, session_id(at, '9 hours') OVER (PARTITION BY visitor ORDER BY at) AS visit FROM visits) s
    GROUP BY visitor, visit;
