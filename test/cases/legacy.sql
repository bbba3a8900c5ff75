-- Older spellings of the same jobs, and joins that pick the groups.  They look alike and differ in NULLs, ties and
-- filters.  Stock PostgreSQL has the right rows.

-- case: distinct_values_of_an_indexed_column
-- node: GroupSkip
SELECT DISTINCT g FROM events;

-- case: greatest_of_each_group
-- node: GroupSkip
-- Group 11 has only NULLs, and must still appear.
SELECT g, max(v) FROM events GROUP BY g;

-- case: both_ends_of_each_group
-- node: GroupSkip
SELECT g, min(u), max(u), min_by(id, u), max_by(id, u) FROM events GROUP BY g;

-- case: filtered_aggregate_keeps_its_empty_groups
-- node: GroupSkip
SELECT g, max_by(v, u) FILTER (WHERE v IS NOT NULL) FROM events GROUP BY g;

-- case: count_of_distinct_values
-- node: GroupSkip
SELECT count(DISTINCT g) FROM events;

-- case: join_to_the_greatest
-- Ties stay; a NULL group or key matches nothing.
SELECT e.id FROM events e JOIN (SELECT g, max(tie) AS tie FROM events GROUP BY g) m USING (g, tie);

-- case: join_to_the_greatest_of_other_rows
SELECT e.id FROM events e JOIN (SELECT g, max(tie) AS tie FROM events WHERE h = 1 GROUP BY g) m USING (g, tie);

-- case: filter_outside_the_greatest
SELECT e.id FROM events e JOIN (SELECT g, max(tie) AS tie FROM events GROUP BY g) m USING (g, tie) WHERE e.h = 1;

-- case: join_on_the_greatest_alone
-- The key is not unique, so rows of other groups match too, some of them many times.
SELECT e.id FROM events e JOIN (SELECT max(tie) AS tie FROM events GROUP BY g) m USING (tie);

-- case: in_the_greatest_ids
-- Here the NULL group has a winner.
SELECT id FROM events WHERE id IN (SELECT max(id) FROM events GROUP BY g);

-- case: not_in_with_a_null
SELECT count(*) FROM events WHERE v NOT IN (SELECT max(v) FROM events GROUP BY g);

-- case: equal_to_a_correlated_greatest
SELECT id FROM events e WHERE tie = (SELECT max(tie) FROM events i WHERE i.g = e.g);

-- case: correlated_greatest_up_to_a_cutoff
SELECT id FROM events e WHERE u = (SELECT max(u) FROM events i WHERE i.g = e.g AND i.u <= 500);

-- case: no_later_row
-- Every row with a NULL group or key survives.
SELECT id FROM events e WHERE NOT EXISTS (SELECT FROM events l WHERE l.g = e.g AND l.tie > e.tie);

-- case: no_later_row_as_an_outer_join
SELECT e.id FROM events e LEFT JOIN events l ON l.g = e.g AND l.v > e.v WHERE l.id IS NULL;

-- case: outer_join_tested_on_a_nullable_column
-- Not an anti-join: h can be NULL in a matching row.
SELECT count(*) FROM events e LEFT JOIN events l ON l.g = e.g AND l.v > e.v WHERE l.h IS NULL;

-- case: the_two_sides_are_different_rows
SELECT id FROM ONLY elder e WHERE u = (SELECT max(u) FROM elder i WHERE i.g = e.g);

-- case: first_element_of_a_sorted_array
-- Unlike max_by, it lets a NULL key win.
SELECT g, (array_agg(id ORDER BY v DESC, id))[1], (array_agg(label ORDER BY u))[2], (array_agg(id ORDER BY u))[1:3],
       (array_agg(id ORDER BY u))[0], (array_agg(id ORDER BY u))[5:4], count(*)
FROM events GROUP BY g;

-- case: sorted_array_of_arrays
SELECT g, (array_agg(ARRAY[id, u] ORDER BY u))[1], (array_agg(ARRAY[id, u] ORDER BY u))[1][2] FROM events GROUP BY g;

-- case: distinct_first_value
SELECT DISTINCT g, first_value(id) OVER (PARTITION BY g ORDER BY u) FROM events;

-- case: distinct_last_value_under_the_default_frame
-- The frame ends at the current row, so every row has its own.
SELECT DISTINCT g, last_value(id) OVER (PARTITION BY g ORDER BY u) FROM events;

-- case: parents_pick_the_groups
-- The keys of quotas repeat, one is NULL and one matches nothing.
SELECT q.q, s.id FROM quotas q
LEFT JOIN (SELECT id, g, row_number() OVER (PARTITION BY g ORDER BY u) rn FROM events) s ON s.g = q.g AND s.rn <= q.n;

-- case: a_join_on_another_column_picks_no_group
SELECT q.q, s.id FROM quotas q JOIN (SELECT DISTINCT ON (g) * FROM events ORDER BY g, u) s ON s.h = q.g;

-- case: a_join_that_repeats_rows_below_the_window
SELECT id, count(*) FROM (SELECT e.id, row_number() OVER (PARTITION BY e.g ORDER BY e.u) rn FROM events e JOIN quotas q USING (g)) s
WHERE rn <= 4 GROUP BY id;

-- case: a_join_that_drops_rows_below_the_window
SELECT id FROM (SELECT e.id, dense_rank() OVER (PARTITION BY e.g ORDER BY e.u) r FROM events e JOIN quotas q ON q.g = e.g AND e.h < q.n) s WHERE r <= 2;

-- case: a_group_made_of_several_parents
SELECT DISTINCT ON (q.n) q.n, e.id FROM quotas q LEFT JOIN events e USING (g) ORDER BY q.n, e.u DESC NULLS LAST;

-- case: groups_above_a_window_with_null_times
-- Rows without a time have a NULL session, wherever they lie in their partition.
SELECT g, s, count(*), sum(u) FROM (
    SELECT *, session_id(CASE WHEN h <> 2 THEN u END, 40) OVER (PARTITION BY g ORDER BY u) s FROM events) a GROUP BY g, s;

-- case: groups_above_a_running_sum_that_falls
SELECT g, s, count(*) FROM (SELECT *, sum(sign(v)::int) OVER (PARTITION BY g ORDER BY u) s FROM events) a GROUP BY g, s;

-- case: sums_keep_their_scale_and_their_special_values
SELECT g, sum(num), avg(num), sum(i8), avg(i8), min(span) = min_by(span, span) FROM kinds GROUP BY g ORDER BY max_by(id, u) LIMIT 200;
SELECT id, sum(num) OVER w, avg(i4) OVER w, count(num) OVER w FROM kinds WINDOW w AS (PARTITION BY g ORDER BY u);
