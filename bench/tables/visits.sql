-- One row for each session, with topn's functions.
-- needs: hits
CREATE OR REPLACE VIEW visits AS
SELECT site, visitor, visit, min(ts) began, max(ts) ended, count(*) hits, count(DISTINCT page) pages, count(revenue) purchases,
       sum(revenue) revenue, avg(load_ms) load_ms, max(load_ms) slowest_ms, bool_or(properties->>'device' = 'mobile') on_mobile,
       min_by(page, ts) landing_page, max_by(page, ts) exit_page, min_by(properties->>'campaign', ts) campaign
FROM (SELECT *, session_id(ts, '30 minutes') OVER (PARTITION BY site, visitor ORDER BY ts) visit FROM hits) s
GROUP BY site, visitor, visit;
