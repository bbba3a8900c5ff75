-- What applications send when a fitting index exists, planning included.  Each baseline is the query that an expert
-- writes instead.  bench/README.md explains the tags.
-- rows: 1000000
-- bytes-per-row: 400
-- profile: cached

-- baseline: distinct_values_by_hand
SELECT meter FROM meters_by_hand WHERE meter IS NOT NULL;

-- workload: distinct_values
-- target: 1.5
-- stock: distinct_values_by_hand
SELECT DISTINCT meter FROM readings;

-- baseline: greatest_of_each_group_by_hand
SELECT meter, (SELECT max(taken) FROM readings r WHERE r.meter = m.meter) FROM meters_by_hand m WHERE meter IS NOT NULL;

-- workload: greatest_of_each_group
-- target: 2
-- stock: greatest_of_each_group_by_hand
SELECT meter, max(taken) FROM readings GROUP BY meter;

-- baseline: both_ends_of_each_group_by_hand
SELECT meter, (SELECT id FROM readings r WHERE r.meter = m.meter ORDER BY taken LIMIT 1),
       (SELECT id FROM readings r WHERE r.meter = m.meter ORDER BY taken DESC LIMIT 1) FROM meters_by_hand m WHERE meter IS NOT NULL;

-- workload: both_ends_of_each_group
-- target: 1.5
-- stock: both_ends_of_each_group_by_hand
SELECT meter, min_by(id, taken), max_by(id, taken) FROM readings GROUP BY meter;

-- baseline: last_value_that_is_not_null_by_hand
SELECT meter, (SELECT value FROM readings r WHERE r.meter = m.meter AND value IS NOT NULL ORDER BY taken DESC LIMIT 1)
FROM meters_by_hand m WHERE meter IS NOT NULL;

-- workload: last_value_that_is_not_null
-- target: 1
-- stock: last_value_that_is_not_null_by_hand
SELECT meter, max_by(value, taken) FILTER (WHERE value IS NOT NULL) FROM readings GROUP BY meter;

-- baseline: join_to_the_greatest_by_hand
SELECT r.* FROM meters_by_hand m, LATERAL (SELECT * FROM readings WHERE meter = m.meter ORDER BY taken DESC LIMIT 1) r;

-- workload: join_to_the_greatest
-- target: 1
-- stock: join_to_the_greatest_by_hand
SELECT r.* FROM readings r JOIN (SELECT meter, max(taken) AS taken FROM readings GROUP BY meter) m USING (meter, taken);

-- baseline: aggregate_over_a_join_by_hand
SELECT stage, id FROM meters m, LATERAL (SELECT id FROM readings WHERE meter = m.meter ORDER BY taken DESC LIMIT 1) r WHERE site = 3;

-- workload: aggregate_over_a_join
-- target: 0.4
-- stock: aggregate_over_a_join_by_hand
SELECT stage, max_by(id, taken) FROM readings JOIN meters USING (meter) WHERE site = 3 GROUP BY stage;

-- baseline: one_parent_joined_to_the_view_by_hand
SELECT title, body FROM rooms r, LATERAL (SELECT body FROM notes WHERE room = r.room ORDER BY sent DESC LIMIT 1) n WHERE title = 'room 777';

-- workload: one_parent_joined_to_the_view
-- target: 0.4
-- stock: one_parent_joined_to_the_view_by_hand
SELECT title, body FROM rooms JOIN last_note USING (room) WHERE title = 'room 777';

-- baseline: page_of_parents_by_hand
SELECT title, n.id FROM (SELECT * FROM rooms ORDER BY room DESC LIMIT 20) r
LEFT JOIN LATERAL (SELECT id FROM notes WHERE room = r.room ORDER BY sent DESC LIMIT 3) n ON true;

-- workload: page_of_parents
-- target: 0.4
-- stock: page_of_parents_by_hand
SELECT title, n.id FROM (SELECT * FROM rooms ORDER BY room DESC LIMIT 20) r
LEFT JOIN (SELECT *, row_number() OVER (PARTITION BY room ORDER BY sent DESC) rn FROM notes) n ON n.room = r.room AND rn <= 3;

-- baseline: parents_joined_to_distinct_on_by_hand
SELECT title, body FROM rooms r LEFT JOIN LATERAL (SELECT body FROM notes WHERE room = r.room ORDER BY sent DESC LIMIT 1) n ON true WHERE owner = 7;

-- workload: parents_joined_to_distinct_on
-- target: 0.6
-- stock: parents_joined_to_distinct_on_by_hand
SELECT title, body FROM rooms LEFT JOIN (SELECT DISTINCT ON (room) * FROM notes ORDER BY room, sent DESC) n USING (room) WHERE owner = 7;

-- baseline: groups_from_a_subquery_by_hand
SELECT id FROM rooms r, LATERAL (SELECT id FROM notes WHERE room = r.room ORDER BY sent DESC LIMIT 1) n WHERE owner = 7;

-- workload: groups_from_a_subquery
-- target: 0.6
-- stock: groups_from_a_subquery_by_hand
SELECT id FROM last_note WHERE room IN (SELECT room FROM rooms WHERE owner = 7);

-- baseline: window_over_a_join_by_hand
SELECT title, id FROM rooms r, LATERAL (SELECT id FROM notes WHERE room = r.room ORDER BY sent DESC LIMIT 4) n WHERE owner = 7;

-- workload: window_over_a_join
-- target: 0.6
-- stock: window_over_a_join_by_hand
SELECT title, id FROM (SELECT title, id, row_number() OVER (PARTITION BY room ORDER BY sent DESC) rn FROM rooms JOIN notes USING (room) WHERE owner = 7) s WHERE rn <= 4;

-- baseline: next_page_of_the_view_by_hand
SELECT room, id FROM rooms r, LATERAL (SELECT id FROM notes WHERE room = r.room ORDER BY sent DESC LIMIT 1) n WHERE room > :rows / 100 * 3 ORDER BY room LIMIT 50;

-- workload: next_page_of_the_view
-- target: 0.6
-- stock: next_page_of_the_view_by_hand
SELECT room, id FROM last_note WHERE room > :rows / 100 * 3 ORDER BY room LIMIT 50;

-- baseline: next_page_through_a_join_by_hand
SELECT title, id FROM rooms r, LATERAL (SELECT id FROM notes WHERE room = r.room ORDER BY sent DESC LIMIT 1) n WHERE room > :rows / 100 * 3 ORDER BY room LIMIT 50;

-- workload: next_page_through_a_join
-- target: 0.5
-- stock: next_page_through_a_join_by_hand
SELECT title, id FROM rooms r JOIN last_note USING (room) WHERE r.room > :rows / 100 * 3 ORDER BY r.room LIMIT 50;
