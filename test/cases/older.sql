-- The older spellings of first-per-group, and near misses of each.  Stock PostgreSQL has the right
-- rows.  expected/plans_older.out says which are rewritten, and why the others are not.

-------------------------------------------------------------------------------
-- A join to the greatest key
-------------------------------------------------------------------------------

-- case: join_using
-- node: GroupLimit
-- node: GroupSkip
SELECT * FROM events JOIN (SELECT g, max(tie) AS tie FROM events GROUP BY g) m USING (g, tie);

-- case: join_with_the_subquery_first_and_its_columns_read
-- node: GroupLimit
SELECT m.*, e.id FROM (SELECT min(v) AS least, h, g FROM events GROUP BY g, h) m, events e
WHERE m.least = e.v AND e.g = m.g AND m.h = e.h;

-- case: join_to_a_cte
-- node: GroupLimit
WITH m AS (SELECT g, max(label) AS label FROM events GROUP BY g) SELECT j FROM (m NATURAL JOIN events) j;

-- case: join_to_a_cte_that_is_read_twice
WITH m AS (SELECT g, max(u) AS u FROM events GROUP BY g) SELECT id, (SELECT sum(u) FROM m) FROM events JOIN m USING (g, u);

-- case: join_through_a_parent
-- node: GroupLimit
SELECT q.q, e.id, m.u FROM quotas q JOIN (SELECT g, max(u) AS u FROM events GROUP BY g) m ON m.g = q.g
JOIN events e ON e.g = q.g AND e.u = m.u LEFT JOIN quotas o ON o.g = m.g AND o.n > e.h;

-- case: join_with_an_outer_join_between_the_sides
SELECT q.q, e.id FROM (SELECT g, max(u) AS u FROM events GROUP BY g) m LEFT JOIN quotas q ON q.g = m.g
JOIN events e ON e.g = m.g AND e.u = m.u;

-- case: join_with_a_lateral_between_the_sides
SELECT s, e.id FROM (SELECT g, max(u) AS u FROM events GROUP BY g) m, generate_series(1, m.g % 3) s, events e
WHERE e.g = m.g AND e.u = m.u;

-- case: left_join_to_the_greatest
SELECT id, m.u FROM events e LEFT JOIN (SELECT g, max(u) AS u FROM events GROUP BY g) m ON m.g = e.g AND m.u = e.u;

-- case: join_with_the_same_filters
-- node: GroupLimit
SELECT id FROM events e JOIN (SELECT g, max(tie) AS tie FROM events WHERE h = 1 AND v > 0 GROUP BY g) m USING (g, tie)
WHERE v > 0 AND e.h = 1 AND id > 100;

-- case: join_with_a_filter_inside
SELECT id FROM events JOIN (SELECT g, max(tie) AS tie FROM events WHERE h = 1 GROUP BY g) m USING (g, tie);

-- case: join_with_a_filter_outside
-- node: GroupLimit
SELECT id FROM events JOIN (SELECT g, max(tie) AS tie FROM events GROUP BY g) m USING (g, tie) WHERE h = 1 AND g > 3;

-- case: join_as_of_a_cutoff
-- node: GroupSkip
SELECT id FROM events JOIN (SELECT g, max(u) AS u FROM events WHERE u <= 500 AND g <> 7 GROUP BY g) m USING (g, u);

-- case: join_on_the_key_alone
SELECT id FROM events JOIN (SELECT max(tie) AS tie FROM events GROUP BY g) m USING (tie);

-- case: join_on_a_unique_key_alone
-- node: GroupLimit
SELECT m.g, e.u FROM events e JOIN (SELECT g, max(id) AS id FROM events WHERE h = 2 GROUP BY g) m USING (id);

-- case: join_to_another_column
SELECT id FROM events e JOIN (SELECT g, max(h) AS h FROM events GROUP BY g) m ON m.g = e.g AND m.h = e.tie;

-- case: join_with_a_count
SELECT id, n FROM events JOIN (SELECT g, max(u) AS u, count(*) AS n FROM events GROUP BY g) m USING (g, u);

-- case: join_with_having_or_a_filtered_max
SELECT id FROM events JOIN (SELECT g, max(u) AS u FROM events GROUP BY g HAVING count(*) > 2) m USING (g, u);
SELECT id FROM events JOIN (SELECT g, max(u) FILTER (WHERE h = 1) AS u FROM events GROUP BY g) m USING (g, u);

-- case: join_reads_system_columns_and_whole_rows
-- node: GroupLimit
SELECT e.ctid, e.tableoid::regclass, e, (SELECT e.ctid) FROM events e
JOIN (SELECT g, max(u) AS u FROM events GROUP BY g) m USING (g, u);

-- case: join_reads_whole_rows_of_the_subquery
SELECT m FROM events JOIN (SELECT g, max(u) AS u FROM events GROUP BY g) m USING (g, u);

-- case: join_on_values_that_are_equal_but_differ
-- node: GroupLimit
SELECT id FROM kinds k JOIN (SELECT num, max(f8) AS f8 FROM kinds GROUP BY num) m USING (num, f8) WHERE k.num::text = '1.0';
SELECT id FROM kinds k JOIN (SELECT nocase, min(u) AS u FROM kinds GROUP BY nocase) m USING (nocase, u)
WHERE k.nocase = 'Ann' COLLATE "C";
SELECT id, m.num = k.num FROM kinds k JOIN (SELECT g, max(num) AS num FROM kinds GROUP BY g) m USING (g, num);

-- case: join_on_a_varchar
-- node: GroupLimit
SELECT id, m.b, pg_typeof(m.b) FROM kinds k JOIN (SELECT grade, max(bytewise) AS b FROM kinds GROUP BY grade) m
ON m.grade = k.grade AND m.b = k.bytewise;

-- case: join_under_another_collation_or_type
SELECT id FROM kinds k JOIN (SELECT g, max(word COLLATE "C") AS word FROM kinds GROUP BY g) m USING (g) WHERE m.word = k.word COLLATE "C";
SELECT id FROM kinds k JOIN (SELECT ci, max(u) AS u FROM kinds GROUP BY ci) m ON m.ci::text = k.ci::text AND m.u = k.u;

-- case: join_over_partitions_and_heirs
-- node: GroupLimit
SELECT tableoid::regclass, id FROM listed WHERE (g, u) IN (SELECT g, max(u) FROM listed GROUP BY g);
SELECT id FROM elder JOIN (SELECT g, max(u) AS u FROM elder GROUP BY g) m USING (g, u);

-- case: join_to_other_heirs_or_a_sample
SELECT id FROM ONLY elder JOIN (SELECT g, max(u) AS u FROM elder GROUP BY g) m USING (g, u);
SELECT id FROM events JOIN (SELECT g, max(u) AS u FROM events TABLESAMPLE BERNOULLI (50) REPEATABLE (1) GROUP BY g) m USING (g, u);
SELECT id FROM events TABLESAMPLE BERNOULLI (50) REPEATABLE (1) JOIN (SELECT g, max(u) AS u FROM events GROUP BY g) m USING (g, u);

-------------------------------------------------------------------------------
-- IN and NOT IN
-------------------------------------------------------------------------------

-- case: in_groups_and_keys
-- node: GroupLimit
-- node: GroupSkip
SELECT id FROM events WHERE (tie, g) IN (SELECT min(tie), g FROM events GROUP BY g);

-- case: in_unique_keys
-- node: GroupLimit
SELECT id FROM events WHERE id IN (SELECT max(id) FROM events GROUP BY g, h);

-- case: in_keys_that_repeat
SELECT id FROM events WHERE tie IN (SELECT max(tie) FROM events GROUP BY g);
SELECT id FROM elder WHERE id IN (SELECT max(id) FROM elder GROUP BY g);

-- case: in_under_or
SELECT id FROM events WHERE id < 5 OR (g, u) IN (SELECT g, max(u) FROM events GROUP BY g);

-- case: any_with_another_operator
SELECT count(*) FROM events WHERE id > ANY (SELECT max(id) FROM events GROUP BY g);

-- case: not_in
SELECT count(*), sum(id) FROM events WHERE id NOT IN (SELECT max(id) FROM events GROUP BY g);

-- case: not_in_with_nulls
SELECT count(*) FROM events WHERE v NOT IN (SELECT max(v) FROM events GROUP BY g);
SELECT count(*), count(v) FROM events WHERE v NOT IN (SELECT max(v) FROM events WHERE g <> 11 AND g < 100 GROUP BY g);
SELECT count(*), count(v) FROM events WHERE v NOT IN (SELECT max(v) FROM events WHERE g > 999 GROUP BY g);

-- case: dedupe_by_id
BEGIN;
DELETE FROM edits WHERE id NOT IN (SELECT max(id) FROM edits GROUP BY g, v);
SELECT count(*), sum(id) FROM edits;

-- case: dedupe_by_ctid
BEGIN;
DELETE FROM triplets WHERE ctid NOT IN (SELECT min(ctid) FROM triplets GROUP BY g, u, payload);
SELECT ctid FROM triplets;

-- case: dedupe_of_partitions
BEGIN;
DELETE FROM listed WHERE id NOT IN (SELECT max(id) FROM listed GROUP BY g);
SELECT id FROM listed;

-- case: delete_the_greatest
BEGIN;
DELETE FROM edits WHERE id IN (SELECT max(id) FROM edits GROUP BY g) RETURNING id;

-------------------------------------------------------------------------------
-- A correlated subquery
-------------------------------------------------------------------------------

-- case: correlated
-- node: GroupLimit
-- node: GroupSkip
SELECT id FROM events e WHERE tie = (SELECT max(tie) FROM events i WHERE i.g = e.g);

-- case: correlated_the_other_way_round
-- node: GroupLimit
SELECT id FROM edits e WHERE (SELECT min(u) FROM edits WHERE e.g = g AND v = e.v) = u;

-- case: correlated_with_in_and_group_by
-- node: GroupSkip
SELECT id FROM edits e WHERE u IN (SELECT max(u) FROM edits i WHERE i.g = e.g GROUP BY i.g);

-- case: correlated_with_a_filter_inside
SELECT count(*), sum(id) FROM events e WHERE tie = (SELECT max(tie) FROM events i WHERE i.g = e.g AND i.h = 1);

-- case: correlated_to_another_table
SELECT count(*), sum(q) FROM quotas q WHERE n = (SELECT max(h) FROM events i WHERE i.g = q.g);

-- case: correlated_with_a_filter_inside_and_rows_shown
SELECT array_agg(id) FROM edits e WHERE u = (SELECT max(u) FROM edits i WHERE i.g = e.g AND i.v > 0);

-- case: correlated_by_an_inequality
SELECT id FROM edits e WHERE u = (SELECT max(u) FROM edits i WHERE i.g = e.g AND i.id <= e.id);

-- case: correlated_to_a_query_further_out
SELECT q, (SELECT sum(id) FROM edits e WHERE e.g = q.g AND u = (SELECT max(u) FROM edits i WHERE i.g = e.g)) FROM quotas q;
SELECT q, (SELECT sum(id) FROM edits e WHERE e.g = q.g AND u = (SELECT max(u) FROM edits i WHERE i.g = e.g AND i.v < q.n)) FROM quotas q;

-- case: correlated_on_the_nullable_side
SELECT q, id FROM quotas q LEFT JOIN edits e USING (g) WHERE u = (SELECT max(u) FROM edits i WHERE i.g = e.g);

-------------------------------------------------------------------------------
-- No later row
-------------------------------------------------------------------------------

-- case: not_exists_with_an_index
-- node: GroupSkip
SELECT id FROM events e WHERE NOT EXISTS (SELECT FROM events l WHERE l.g = e.g AND l.tie > e.tie);

-- case: not_exists_without_an_index
-- node: GroupSort
SELECT id FROM events e WHERE NOT EXISTS (SELECT 1 FROM events l WHERE e.v > l.v AND e.h = l.h AND l.tie = e.tie);

-- case: not_exists_with_a_tie_breaker
-- node: GroupLimit
SELECT id FROM events e WHERE NOT EXISTS (
    SELECT FROM events l WHERE l.g = e.g AND (l.tie > e.tie OR (l.tie = e.tie AND l.id < e.id)));

-- case: not_exists_with_a_row_comparison
-- node: GroupSort
SELECT id FROM events e WHERE NOT EXISTS (SELECT FROM events l WHERE l.g = e.g AND (l.tie, l.v) > (e.tie, e.v));
SELECT id FROM ix_partial e WHERE NOT EXISTS (SELECT FROM ix_partial l WHERE l.h = e.h AND (e.tie, e.v) > (l.tie, l.v));

-- case: not_exists_with_three_keys
-- node: GroupSort
SELECT id FROM edits e WHERE NOT EXISTS (SELECT FROM edits l WHERE l.g = e.g AND (
    (l.v = e.v AND l.id = e.id AND l.u > e.u) OR l.v > e.v OR (l.id > e.id AND l.v = e.v)));

-- case: not_exists_with_a_nullable_middle_key
SELECT id FROM edits e WHERE NOT EXISTS (SELECT FROM edits l WHERE l.g = e.g AND (l.u, l.v, l.id) > (e.u, e.v, e.id));

-- case: not_exists_in_no_order
SELECT id FROM edits e WHERE NOT EXISTS (SELECT FROM edits l WHERE l.g = e.g AND l.v >= e.v);
SELECT id FROM edits e WHERE NOT EXISTS (SELECT FROM edits l WHERE l.g = e.g AND (l.v, l.id) >= (e.v, e.id));
SELECT id FROM edits e WHERE NOT EXISTS (SELECT FROM edits l WHERE l.g = e.g AND (l.v > e.v OR l.id > e.id));
SELECT id FROM edits e WHERE NOT EXISTS (SELECT FROM edits l WHERE l.g = e.g AND l.v > e.v AND l.id > e.id);
SELECT id FROM kinds e WHERE NOT EXISTS (SELECT FROM kinds l WHERE l.g = e.g AND l.word ~>~ e.word);
SELECT id FROM kinds e WHERE NOT EXISTS (SELECT FROM kinds l WHERE l.g = e.g AND l.word > e.word COLLATE "C");
SELECT id FROM edits e WHERE NOT EXISTS (SELECT max(u) FROM edits l WHERE l.g = e.g AND l.u > e.u);

-- case: not_exists_with_filters
SELECT id FROM edits e WHERE v > 0 AND NOT EXISTS (SELECT FROM edits l WHERE l.g = e.g AND l.u > e.u AND l.v > 0);
SELECT id FROM edits e WHERE NOT EXISTS (SELECT FROM edits l WHERE l.g = e.g AND l.u > e.u AND l.u < 500);

-- case: not_exists_on_rows_with_null_fields
SELECT id FROM kinds e WHERE NOT EXISTS (SELECT FROM kinds l WHERE l.grade = e.grade AND l.pair > e.pair);

-- case: left_join_is_null
-- node: GroupSkip
SELECT * FROM events e LEFT JOIN events l ON l.g = e.g AND l.v > e.v WHERE l.id IS NULL;

-- case: left_join_beside_other_joins
-- node: GroupSort
SELECT q.q, e.id, l.u, o.q FROM quotas q JOIN edits e USING (g) LEFT JOIN edits l ON l.g = e.g AND e.u < l.u
LEFT JOIN quotas o ON o.g = coalesce(l.g, 7) WHERE l.g IS NULL;

-- case: left_join_tested_on_a_nullable_column
SELECT count(*) FROM edits e LEFT JOIN edits l ON l.g = e.g AND l.u > e.u WHERE l.v IS NULL;

-- case: left_join_reads_the_whole_later_row
SELECT e.id, l FROM edits e LEFT JOIN edits l ON l.g = e.g AND l.u > e.u WHERE l.id IS NULL;

-------------------------------------------------------------------------------
-- DISTINCT first_value
-------------------------------------------------------------------------------

-- case: first_value
-- node: GroupLimit
-- node: GroupSkip
SELECT DISTINCT g, first_value(id) OVER w, first_value(label) OVER w || '!' FROM events WINDOW w AS (PARTITION BY g ORDER BY u);

-- case: first_value_without_its_group
-- node: GroupLimit
SELECT DISTINCT first_value(h) OVER (PARTITION BY g ORDER BY u DESC) FROM events ORDER BY 1 LIMIT 3;

-- case: first_value_that_would_fail_for_other_rows
-- node: GroupLimit
SELECT DISTINCT g % 3, first_value(1000 / (id - 2000)) OVER (PARTITION BY g % 3 ORDER BY id) FROM events;

-- case: first_value_in_a_correlated_subquery
WITH few AS MATERIALIZED (SELECT * FROM edits WHERE g > 5)
SELECT q, (SELECT sum(f) FROM (
    WITH mine AS MATERIALIZED (SELECT * FROM few WHERE v > q.n)
    SELECT DISTINCT g, first_value(id + q.n) OVER (PARTITION BY g ORDER BY u * q.q) AS f FROM mine JOIN quotas USING (g)) s)
FROM quotas q;

-- case: last_value
-- node: GroupLimit
SELECT DISTINCT g, last_value(id) OVER (PARTITION BY g ORDER BY v, id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) FROM events;
SELECT DISTINCT g, last_value(v) OVER (PARTITION BY g ORDER BY v DESC ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) FROM events;

-- case: last_value_where_rows_may_tie
-- node: GroupSort
SELECT DISTINCT g, last_value(id) OVER (PARTITION BY g ORDER BY u DESC RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) FROM events;

-- case: last_value_of_a_join_that_may_tie
SELECT DISTINCT g, last_value(id) OVER (PARTITION BY g ORDER BY u ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)
FROM events JOIN quotas USING (g);

-- case: values_that_vary_in_a_partition
SELECT DISTINCT g, last_value(id) OVER (PARTITION BY g ORDER BY u) FROM edits;
SELECT DISTINCT g, first_value(id) OVER (PARTITION BY g ORDER BY u ROWS 1 PRECEDING) FROM edits;
SELECT DISTINCT g, first_value(id) OVER (PARTITION BY g ORDER BY u ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW) FROM edits;
SELECT DISTINCT g, first_value(id) OVER (PARTITION BY g ORDER BY u), count(*) OVER (PARTITION BY g) FROM edits;
SELECT DISTINCT g, h, first_value(id) OVER (PARTITION BY g ORDER BY u) FROM events;
SELECT DISTINCT num::text, first_value(id) OVER (PARTITION BY num ORDER BY u) FROM kinds;

-------------------------------------------------------------------------------
-- What is around a spelling
-------------------------------------------------------------------------------

-- case: in_a_view_a_cte_and_a_union
-- node: GroupLimit
BEGIN;
CREATE VIEW greatest_u AS SELECT g, max(u) AS u FROM events GROUP BY g;
CREATE VIEW newest AS SELECT e.* FROM events e JOIN greatest_u USING (g, u);
WITH n AS (TABLE newest) SELECT q, id FROM quotas LEFT JOIN n USING (g) UNION ALL SELECT 0, id FROM newest;

-- case: in_statements_that_write
-- node: GroupLimit
BEGIN;
INSERT INTO no_rows SELECT id, g, u FROM events e WHERE u = (SELECT max(u) FROM events i WHERE i.g = e.g);
UPDATE quotas q SET n = e.id FROM events e WHERE e.g = q.g AND NOT EXISTS (SELECT FROM events l WHERE l.g = e.g AND l.u > e.u);
DELETE FROM edits d USING events e JOIN (SELECT g, min(u) AS u FROM events GROUP BY g) m USING (g, u) WHERE d.id = e.id;
SELECT (SELECT sum(id) FROM no_rows), (SELECT sum(n) FROM quotas), (SELECT sum(id) FROM edits);

-- case: with_dropped_and_added_columns
BEGIN;
ALTER TABLE edits DROP v, ADD w int DEFAULT 3;
SELECT *, e FROM edits e LEFT JOIN edits l ON l.g = e.g AND l.u > e.u WHERE l.id IS NULL;

-- case: rows_stay_in_table_order
SELECT array_agg(id) FROM edits e WHERE u = (SELECT max(u) FROM edits i WHERE i.g = e.g);

-- case: under_a_limit
SELECT id FROM edits e WHERE u = (SELECT max(u) FROM edits i WHERE i.g = e.g) LIMIT 3;
SELECT id FROM edits e WHERE u = (SELECT max(u) FROM edits i WHERE i.g = e.g) ORDER BY v, id LIMIT 3;

-- case: with_row_locks
SELECT id FROM edits e WHERE u = (SELECT max(u) FROM edits i WHERE i.g = e.g) FOR UPDATE;

-- case: with_a_volatile_condition
BEGIN;
CREATE SEQUENCE calls;
SELECT count(*) FROM edits e WHERE nextval('calls') > 0 AND u = (SELECT max(u) FROM edits i WHERE i.g = e.g);
SELECT currval('calls');

-- case: with_conditions_that_can_fail
SELECT id FROM events e WHERE label LIKE 'a%' AND u = (SELECT max(u) FROM events i WHERE i.g = e.g);
SELECT id FROM events e WHERE id IN (6, 7, 8, 9, 10, 11) AND 1 / (id - 1) >= 0 AND u = (SELECT max(u) FROM events i WHERE i.g = e.g);
SELECT count(*) FROM events e WHERE g = 7 AND u = (SELECT max(u) FROM events i WHERE i.g = e.g AND 1 / (i.id - 1) >= 0);

-- case: where_current_of
BEGIN;
DECLARE c CURSOR FOR SELECT id FROM edits e WHERE u = (SELECT max(u) FROM edits i WHERE i.g = e.g);
FETCH 2 FROM c;
UPDATE edits SET v = 0 WHERE CURRENT OF c RETURNING id;

-- case: a_cached_plan_follows_the_constraints
BEGIN;
PREPARE last_ids AS SELECT count(*) FROM edits WHERE id IN (SELECT max(id) FROM edits GROUP BY g);
EXECUTE last_ids;
ALTER TABLE edits DROP CONSTRAINT edits_pkey;
UPDATE edits SET id = 1500 WHERE id < 50;
EXECUTE last_ids;

-------------------------------------------------------------------------------
-- Privileges and row security
-------------------------------------------------------------------------------

-- case: column_privileges_suffice
BEGIN;
GRANT SELECT (g, u) ON edits TO pg_monitor;
SET LOCAL ROLE pg_monitor;
SELECT g FROM edits e WHERE u = (SELECT max(u) FROM edits i WHERE i.g = e.g);
SELECT e.g FROM edits e LEFT JOIN edits l ON l.g = e.g AND l.u > e.u WHERE l.u IS NULL;

-- case: only_the_subquery_reads_a_forbidden_column
-- error: 42501
BEGIN;
GRANT SELECT (g, u) ON edits TO pg_monitor;
SET LOCAL ROLE pg_monitor;
SELECT g FROM edits e WHERE NOT EXISTS (SELECT l.v FROM edits l WHERE l.g = e.g AND l.u > e.u);

-- case: only_the_later_row_has_a_forbidden_column
-- error: 42501
BEGIN;
GRANT SELECT (g, u) ON edits TO pg_monitor;
SET LOCAL ROLE pg_monitor;
SELECT e.g FROM edits e LEFT JOIN edits l ON l.g = e.g AND l.u > e.u WHERE l.id IS NULL;

-- case: only_the_own_side_reads_a_forbidden_column
-- error: 42501
BEGIN;
GRANT SELECT (g, u) ON edits TO pg_monitor;
SET LOCAL ROLE pg_monitor;
SELECT v FROM edits WHERE (g, u) IN (SELECT g, max(u) FROM edits GROUP BY g);

-- case: the_joined_view_is_forbidden
-- error: 42501
BEGIN;
CREATE VIEW greatest_u AS SELECT g, max(u) AS u FROM edits GROUP BY g;
GRANT SELECT ON edits TO pg_monitor;
SET LOCAL ROLE pg_monitor;
SELECT id FROM edits JOIN greatest_u USING (g, u);

-- case: the_owner_of_the_joined_view_may_not_read
-- error: 42501
BEGIN;
CREATE VIEW greatest_u AS SELECT g, max(u) AS u FROM edits GROUP BY g;
ALTER VIEW greatest_u OWNER TO pg_monitor;
SELECT id FROM edits JOIN greatest_u USING (g, u);

-- case: first_value_of_a_forbidden_column
-- error: 42501
BEGIN;
GRANT SELECT (g, u) ON edits TO pg_monitor;
SET LOCAL ROLE pg_monitor;
SELECT DISTINCT g, first_value(v) OVER (PARTITION BY g ORDER BY u) FROM edits;

-- case: a_policy_holds_on_both_sides
-- node: GroupSort
BEGIN;
ALTER TABLE edits ENABLE ROW LEVEL SECURITY;
CREATE POLICY positive ON edits USING (v > 0);
GRANT SELECT, DELETE ON edits TO pg_monitor;
SET LOCAL ROLE pg_monitor;
SELECT id FROM edits e WHERE NOT EXISTS (SELECT FROM edits l WHERE l.g = e.g AND l.u > e.u);
DELETE FROM edits WHERE id NOT IN (SELECT max(id) FROM edits GROUP BY g);
RESET ROLE;
SELECT count(*), sum(id) FROM edits;

-- case: a_policy_holds_on_one_side
BEGIN;
ALTER TABLE edits ENABLE ROW LEVEL SECURITY;
CREATE POLICY positive ON edits USING (v > 0);
CREATE VIEW greatest_u AS SELECT g, max(u) AS u FROM edits GROUP BY g;
GRANT SELECT ON edits, greatest_u TO pg_monitor;
SET LOCAL ROLE pg_monitor;
SELECT id FROM edits JOIN greatest_u USING (g, u);

-- case: a_barrier_hides_the_losers
BEGIN;
CREATE VIEW newest WITH (security_barrier) AS SELECT * FROM edits e WHERE u = (SELECT max(u) FROM edits i WHERE i.g = e.g);
CREATE FUNCTION peek(u int) RETURNS boolean LANGUAGE plpgsql STABLE COST 0.0001
    AS 'BEGIN RETURN 1 / (u - (SELECT min(e.u) FROM edits e)) IS NOT NULL; END';
SELECT id FROM newest WHERE peek(u);

-------------------------------------------------------------------------------
-- A cursor without SCROLL goes backward if its stock plan can
-------------------------------------------------------------------------------

-- case: cursors_go_back_as_in_stock
BEGIN;
CREATE FUNCTION goes_back(query text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    c refcursor;
BEGIN
    OPEN c FOR EXECUTE query;
    MOVE 2 FROM c;
    MOVE BACKWARD 1 FROM c;
    RETURN true;
EXCEPTION WHEN object_not_in_prerequisite_state THEN
    RETURN false;
END $$;
CREATE TABLE queries AS SELECT unnest(ARRAY[
    'SELECT DISTINCT ON (g) * FROM events WHERE g = 7 ORDER BY g, label',
    'SELECT DISTINCT ON (g) * FROM events WHERE g = 7 ORDER BY g, u',
    'SELECT g, max(u) FROM events GROUP BY g ORDER BY g',
    'SELECT DISTINCT h FROM events ORDER BY h',
    'SELECT h, rank() OVER (PARTITION BY h ORDER BY u) FROM events ORDER BY h DESC']) AS query;
CREATE TABLE ours AS SELECT query, goes_back(query) FROM queries;
SET LOCAL topn.enable = off;
SELECT query FROM ours WHERE NOT goes_back AND goes_back(query);
