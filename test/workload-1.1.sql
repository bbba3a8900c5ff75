-- What workload.sql lacks: views that call the functions of version 1.1.
CREATE VIEW v_last AS
    SELECT id FROM (SELECT id, is_last() OVER (PARTITION BY visitor ORDER BY step) FROM visits) s WHERE is_last;
CREATE VIEW v_fills AS
    SELECT id, forward_fill(CASE WHEN id % 5 = 0 THEN page END) OVER w, backward_fill(nullif(step % 3, 0)) OVER w
    FROM visits WHERE id <= 2000 WINDOW w AS (PARTITION BY visitor ORDER BY step);
