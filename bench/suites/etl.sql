-- A table of sessions with a dozen aggregates, read and then written in three ways, with no setting changed.  The
-- queries are the views of tables/visits.sql and tables/visits_by_recipe.sql.  bench/README.md explains the tags.
-- rows: 1000000
-- bytes-per-row: 300
-- profile: defaults

-- baseline: session_table_by_recipe
SELECT count(*), sum(visit), min(began), max(ended - began), sum(hits), sum(pages), sum(purchases), sum(revenue), sum(load_ms),
       sum(slowest_ms), count(*) FILTER (WHERE on_mobile), sum(length(landing_page)), sum(length(exit_page)), count(campaign)
FROM visits_by_recipe;

-- workload: session_table
-- stock: session_table_by_recipe
-- target: 6
SELECT count(*), sum(visit), min(began), max(ended - began), sum(hits), sum(pages), sum(purchases), sum(revenue), sum(load_ms),
       sum(slowest_ms), count(*) FILTER (WHERE on_mobile), sum(length(landing_page)), sum(length(exit_page)), count(campaign)
FROM visits;

-- baseline: create_table_as_by_recipe
-- check: SELECT count(*), sum(hashtext(s::text)) FROM stored s
CREATE TABLE stored AS SELECT * FROM visits_by_recipe;

-- workload: create_table_as
-- stock: create_table_as_by_recipe
-- check: SELECT count(*), sum(hashtext(s::text)) FROM stored s
CREATE TABLE stored AS SELECT * FROM visits;

-- baseline: insert_select_by_recipe
-- before: CREATE TABLE stored (LIKE visits_by_recipe)
-- check: SELECT count(*), sum(hashtext(s::text)) FROM stored s
INSERT INTO stored SELECT * FROM visits_by_recipe;

-- workload: insert_select
-- stock: insert_select_by_recipe
-- before: CREATE TABLE stored (LIKE visits)
-- check: SELECT count(*), sum(hashtext(s::text)) FROM stored s
INSERT INTO stored SELECT * FROM visits;

-- baseline: refresh_by_recipe
-- before: CREATE MATERIALIZED VIEW stored AS SELECT * FROM visits_by_recipe WITH NO DATA
-- check: SELECT count(*), sum(hashtext(s::text)) FROM stored s
REFRESH MATERIALIZED VIEW stored;

-- workload: refresh
-- stock: refresh_by_recipe
-- before: CREATE MATERIALIZED VIEW stored AS SELECT * FROM visits WITH NO DATA
-- check: SELECT count(*), sum(hashtext(s::text)) FROM stored s
REFRESH MATERIALIZED VIEW stored;
