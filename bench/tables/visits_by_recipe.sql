-- The rows of visits.sql, in stock SQL.
-- needs: hits
CREATE OR REPLACE VIEW visits_by_recipe AS
SELECT site, visitor, visit, min(ts) began, max(ts) ended, count(*) hits, count(DISTINCT page) pages, count(revenue) purchases,
       sum(revenue) revenue, avg(load_ms) load_ms, max(load_ms) slowest_ms, bool_or(properties->>'device' = 'mobile') on_mobile,
       (array_agg(page ORDER BY ts))[1] landing_page, (array_agg(page ORDER BY ts DESC))[1] exit_page,
       (array_agg(properties->>'campaign' ORDER BY ts))[1] campaign
FROM (SELECT *, sum(opens) OVER (PARTITION BY site, visitor ORDER BY ts) visit FROM (
    SELECT *, CASE WHEN ts - lag(ts) OVER (PARTITION BY site, visitor ORDER BY ts) <= interval '30 minutes' THEN 0 ELSE 1 END opens
    FROM hits) a) s
GROUP BY site, visitor, visit;
