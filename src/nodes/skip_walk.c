/*
 * skip_walk.c
 *		Finds the next group by stepping or by seeking.
 *
 * To leave a group we restart the scan on a narrower range.  With group columns (a, b) and NULLs
 * last, the entries after the group (1, 2) lie in the ranges
 *
 *		a = 1 AND b > 2,  a = 1 AND b IS NULL,  a > 1,  a IS NULL
 *
 * which we scan in turn.  Where groups are small, stepping through their entries is cheaper.
 */
#include "postgres.h"

#include "nodes/skip_walk.h"

/*
 * A descent costs about as much as 16 steps, but going from one way to the other reads a whole
 * page.  So we take to stepping at a group of few entries, and leave it only at one of many.
 */
#define FEW_STEPS 8
#define MANY_STEPS 32

/* After stepping failed, we try it again after a number of groups that doubles up to this. */
#define MAX_STEP_PAUSE 256

void
group_walk_init(GroupWalk *walk, SteeredScan *scan, int ngroup, int ncolumns,
				ScanDirection direction, SkipWork *work)
{
	*walk = (GroupWalk){.scan = scan, .ngroup = ngroup, .direction = direction, .work = work};
	for (int c = 0; c < ngroup && walk->cursor == NULL; c++)
		if (!steered_scan_pins(scan, c))
			walk->cursor = index_cursor_create(scan, ncolumns);
}

void
group_walk_start(GroupWalk *walk)
{
	steered_scan_start(walk->scan, walk->direction);
	walk->range = (IndexRange){&walk->sought, -1, COLUMN_EQUAL};
	walk->in_group = false;
	walk->ahead = NULL;
	walk->groups_until_stepping = 0;
	walk->step_pause = 1;
}

const IndexEntry *
group_walk_next_entry(GroupWalk *walk)
{
	const IndexEntry *entry;

	if (!walk->in_group)
		return NULL;
	walk->work->entries++;
	entry = index_cursor_next(walk->cursor);
	if (entry != NULL && steered_scan_equal(walk->scan, entry, &walk->group, 0, walk->ngroup))
		return entry;
	walk->in_group = index_cursor_is_cut_off(walk->cursor);
	walk->ahead = entry;
	return NULL;
}

static void
try_stepping(GroupWalk *walk)
{
	int steps = walk->is_stepping ? MANY_STEPS : FEW_STEPS;

	if (walk->in_group && walk->groups_until_stepping-- > 0)
		return;
	while (steps > 0 && group_walk_next_entry(walk) != NULL)
		steps--;
	if (walk->is_stepping && walk->in_group && steps > 0)
		return; /* the cursor was cut off */
	walk->is_stepping = !walk->in_group;
	walk->groups_until_stepping = walk->in_group ? walk->step_pause : 0;
	walk->step_pause = walk->in_group ? Min(walk->step_pause * 2, MAX_STEP_PAUSE) : 1;
}

static int
limit_of_descent(const GroupWalk *walk, int limit)
{
	if (walk->is_stepping || limit == 0)
		return 0;
	return walk->groups_until_stepping > 0 ? limit : Max(limit, FEW_STEPS + 1);
}

/*
 * Moves on to the next range that can have entries.  From COLUMN_EQUAL, that is the first range
 * after the current group's value in the column.  Returns false after the last pass.
 */
static bool
choose_next_range(GroupWalk *walk)
{
	const ColumnTest beyond =
		ScanDirectionIsForward(walk->direction) ? COLUMN_AFTER : COLUMN_BEFORE;
	IndexRange *range = &walk->range;

	for (; range->column >= 0; range->column--, range->test = COLUMN_EQUAL)
	{
		bool nulls_first = steered_scan_nulls_first(walk->scan, range->column, walk->direction);
		bool at_null = range->test == COLUMN_EQUAL && walk->group.values[range->column].isnull;
		bool at_value = range->test == COLUMN_EQUAL && !at_null;

		if (steered_scan_pins(walk->scan, range->column))
			continue;
		if (at_value)
			range->test = beyond;
		else if (!nulls_first && range->test == beyond)
			range->test = COLUMN_NULL;
		else if (nulls_first && at_null)
			range->test = COLUMN_NOT_NULL;
		else
			continue;
		return true;
	}
	return steered_scan_next_pass(walk->scan);
}

bool
group_walk_next_group(GroupWalk *walk, int limit)
{
	if (walk->cursor == NULL)
		return steered_scan_next_pass(walk->scan);

	try_stepping(walk);
	if (walk->in_group)
		walk->range = (IndexRange){&walk->sought, walk->ngroup - 1, COLUMN_EQUAL};
	while (walk->ahead == NULL)
	{
		if (!choose_next_range(walk))
			return false;
		steered_scan_save(walk->scan, &walk->sought, &walk->group, walk->range.column + 1);
		index_cursor_seek(walk->cursor, walk->range, walk->ngroup, walk->direction,
						  limit_of_descent(walk, limit));
		walk->work->descents++;
		walk->ahead = index_cursor_next(walk->cursor);
	}
	steered_scan_save(walk->scan, &walk->group, walk->ahead, walk->ngroup);
	walk->first = walk->ahead;
	walk->ahead = NULL;
	walk->in_group = true;
	return true;
}
