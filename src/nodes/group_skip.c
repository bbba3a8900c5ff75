/*
 * group_skip.c
 *		GroupSkip reads the best N of each group from a B-tree, and jumps to the next.
 *
 * The input is an index scan whose leading columns are the group keys, and
 * whose direction gives the order keys best first.  Like GroupLimit we may emit
 * a superset.  The rows come in the order of the scan.  Where the index fits the
 * job exactly they need no sort, and we can number them too.
 *
 * To leave a group we restart the scan on a narrower range.  With group keys
 * (a, b) and NULLs last, the entries after the group (1, 2) lie in the ranges
 *
 *		a = 1 AND b > 2,  a = 1 AND b IS NULL,  a > 1,  a IS NULL
 *
 * which we scan in turn.  A range's level is the column that it moves on.  If
 * the index has the NULLs of the first order key at the wrong end, that column
 * is one more level, with two values: NULL, and all the rest.  Each of these
 * halves of a group then gets its own N rows.
 *
 * A condition on an order key, as in "the latest as of", positions a B-tree
 * scan only when the group is known.  In that case we first peek into a range
 * for its first group, and then scan that group alone.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "nodes/calls.h"
#include "scan/index_control.h"

/* Reading this many unwanted rows costs about as much as a descent. */
#define MAX_STEPS 6

/* After stepping failed, we try it again after a number of groups that doubles up to this. */
#define MAX_STEP_PAUSE 256

/* Copies of the values of the keys. */
typedef struct KeyValues
{
	MemoryContext context;
	Datum *values;
	bool *isnull;
} KeyValues;

typedef struct GroupSkip
{
	JobNode node;
	IndexControl *control;
	Calls *calls;
	int nlevels;
	bool peeks;
	bool done;

	/* The range being scanned.  Its level is -1 for a whole pass. */
	int level;
	Condition condition;
	KeyValues sought; /* what its scan keys point to */

	/* The current group */
	bool in_group;
	KeyValues current; /* of the latest row, where that matters */
	Ranks ranks;
	bool must_leave;

	/* Stepping to the next group instead of seeking it */
	int steps_left;
	int groups_until_stepping;
	int step_pause;
} GroupSkip;

static void
init_key_values(KeyValues *values, int count)
{
	values->context =
		AllocSetContextCreate(CurrentMemoryContext, "GroupSkip keys", ALLOCSET_SMALL_SIZES);
	values->values = palloc(count * sizeof(Datum));
	values->isnull = palloc(count * sizeof(bool));
}

/* The source is indexed by input column, or else by key. */
static void
copy_key_values(const GroupSkip *state, KeyValues *to, int count, const Datum *values,
				const bool *isnull, bool by_column)
{
	MemoryContext caller = MemoryContextSwitchTo(to->context);

	MemoryContextReset(to->context);
	for (int k = 0; k < count; k++)
	{
		const RowKey *key = &state->node.keys.keys[k];
		int from = by_column ? key->column : k;

		to->isnull[k] = isnull[from];
		to->values[k] = values[from];
		if (!isnull[from] && key->field.kind == FIELD_OFFSET)
			to->values[k] = datumCopy(values[from], false, key->field.typlen);
	}
	MemoryContextSwitchTo(caller);
}

static bool
is_null_level(const GroupSkip *state, int level)
{
	return level == state->node.keys.ngroup;
}

/* Makes the scan keys of the range: the current group's values, then the level's condition. */
static int
make_keys(GroupSkip *state, ScanKeyData *keys)
{
	const KeyValues *sought = &state->sought;
	int count = state->level + 1;

	copy_key_values(state, &state->sought, count, state->current.values, state->current.isnull,
					false);
	for (int i = 0; i < count; i++)
	{
		Condition condition = i < state->level ? CONDITION_EQUAL : state->condition;

		if (condition == CONDITION_EQUAL && (sought->isnull[i] || is_null_level(state, i)))
			condition = sought->isnull[i] ? CONDITION_NULL : CONDITION_NOT_NULL;
		keys[i] = index_control_key(state->control, i, condition, sought->values[i]);
	}
	return count;
}

/*
 * Moves on to the next range that can have entries.  From CONDITION_EQUAL, that
 * is the first range after the current value of the level.
 */
static bool
choose_next_range(GroupSkip *state)
{
	for (; state->level >= 0; state->level--, state->condition = CONDITION_EQUAL)
	{
		int level = state->level;
		bool nulls_first = index_control_nulls_first(state->control, level);
		bool at_value = state->condition == CONDITION_EQUAL && !state->current.isnull[level];
		bool at_null = state->condition == CONDITION_EQUAL && state->current.isnull[level];

		if (index_control_is_pinned(state->control, level))
			continue;
		if (at_value && !is_null_level(state, level))
			state->condition = CONDITION_BEYOND;
		else if (!nulls_first && (at_value || state->condition == CONDITION_BEYOND))
			state->condition = CONDITION_NULL;
		else if (nulls_first && at_null)
			state->condition = CONDITION_NOT_NULL;
		else
			continue;
		return true;
	}
	return index_control_next_pass(state->control);
}

static void
set_range_to_current_group(GroupSkip *state)
{
	state->level = state->nlevels - 1;
	state->condition = CONDITION_EQUAL;
}

/* Narrows the range to its first group.  Returns false if it has none. */
static bool
narrow_to_first_group(GroupSkip *state)
{
	ScanKeyData keys[INDEX_MAX_KEYS];
	Datum values[INDEX_MAX_KEYS];
	bool isnull[INDEX_MAX_KEYS];
	int count = make_keys(state, keys);

	if (!index_control_peek(state->control, keys, count, state->node.keys.ngroup, values, isnull))
		return false;
	copy_key_values(state, &state->current, state->nlevels, values, isnull, false);
	set_range_to_current_group(state);
	return true;
}

/* Restarts the input on the next range. */
static void
scan_next_range(GroupSkip *state)
{
	ScanKeyData keys[INDEX_MAX_KEYS];

	state->in_group = state->must_leave = false;
	do
	{
		CHECK_FOR_INTERRUPTS();
		state->done = !choose_next_range(state);
	} while (!state->done && state->peeks && !narrow_to_first_group(state));
	if (!state->done)
		index_control_seek(state->control, keys, make_keys(state, keys));
}

/* Without group keys, or with conditions that fix them all, the scan positions itself. */
static bool
needs_peeking(const GroupSkip *state)
{
	int ngroup = state->node.keys.ngroup;

	for (int level = 0; level < ngroup; level++)
		if (!index_control_is_pinned(state->control, level))
			return index_control_has_keys_from(state->control, ngroup);
	return false;
}

static void
start(GroupSkip *state)
{
	JobNode *node = &state->node;

	if (node_start(node))
	{
		node_prepare(node, reader_all_columns(outerPlanState(node)), KEYS_COMPARE);
		state->nlevels = node->keys.ngroup + node->job.nulls_misplaced;
		state->control = index_control_create(outerPlanState(node), state->nlevels);
		state->calls = calls_create(node);
		state->peeks = needs_peeking(state);
		init_key_values(&state->current, node->keys.count);
		init_key_values(&state->sought, state->nlevels);
	}
	state->level = -1;
	state->groups_until_stepping = 0;
	state->step_pause = 1;
	scan_next_range(state);
}

/* Does the row have the current values of the keys from first up to end? */
static bool
has_current_values(GroupSkip *state, const TupleTableSlot *slot, int first, int end)
{
	for (int k = first; k < end; k++)
	{
		RowKey *key = &state->node.keys.keys[k];

		if (key_compare(&key->key, slot->tts_values[key->column], slot->tts_isnull[key->column],
						state->current.values[k], state->current.isnull[k]) != 0)
			return false;
	}
	return true;
}

static bool
continues_group(GroupSkip *state, const TupleTableSlot *slot)
{
	const RowKeys *keys = &state->node.keys;

	return state->in_group && has_current_values(state, slot, 0, keys->ngroup) &&
		   (!state->node.job.nulls_misplaced || slot->tts_isnull[keys->keys[keys->ngroup].column] ==
													state->current.isnull[keys->ngroup]);
}

static void
begin_group(GroupSkip *state)
{
	/* We reached this group by stepping, so groups are small here. */
	if (state->in_group)
	{
		state->groups_until_stepping = 0;
		state->step_pause = 1;
	}
	state->steps_left = 0;
	if (!state->peeks && state->groups_until_stepping-- == 0)
	{
		state->steps_left = MAX_STEPS;
		state->groups_until_stepping = state->step_pause - 1;
		state->step_pause = Min(state->step_pause * 2, MAX_STEP_PAUSE);
	}
	state->in_group = true;
	state->ranks = (Ranks){0};
	state->node.stats.groups++;
}

/* Numbers a row of the input, and says whether it is within the bound. */
static bool
admit(GroupSkip *state, const TupleTableSlot *slot)
{
	JobNode *node = &state->node;
	const RowKeys *keys = &node->keys;
	bool has_ties = node->job.ranking != RANKING_ROW_NUMBER;
	bool sees_ties = has_ties || node->job.calls != NIL;
	bool first = !continues_group(state, slot);
	bool tied = !first && sees_ties && has_current_values(state, slot, keys->ngroup, keys->count);
	int64 room;

	if (first)
		begin_group(state);
	if (first || (sees_ties && !tied))
		copy_key_values(state, &state->current, keys->count, slot->tts_values, slot->tts_isnull,
						true);
	ranks_advance(&state->ranks, tied);

	room = node_bound(node) - state->ranks.of[node->job.ranking];
	if (room < 0 || (room == 0 && !has_ties))
		state->must_leave = state->steps_left-- == 0;
	return room >= 0;
}

static TupleTableSlot *
group_skip_exec(CustomScanState *css)
{
	GroupSkip *state = (GroupSkip *) css;
	JobNode *node = &state->node;

	if (unlikely(!node->started))
		start(state);
	for (;;)
	{
		TupleTableSlot *slot = node_next_slot(node);
		TupleTableSlot *input;
		MemoryContext caller;
		bool admitted;

		if (state->must_leave)
		{
			set_range_to_current_group(state);
			scan_next_range(state);
		}
		if (state->done)
			return NULL;
		input = ExecProcNode(outerPlanState(node));
		if (TupIsNull(input))
		{
			scan_next_range(state);
			continue;
		}

		node_take_row(node, input);
		caller = MemoryContextSwitchTo(css->ss.ps.ps_ExprContext->ecxt_per_tuple_memory);
		admitted = admit(state, slot);
		MemoryContextSwitchTo(caller);
		if (!admitted)
			node->stats.dropped++;
		else if (calls_compute(state->calls, &state->ranks, 0))
			return node_project(node);
		else
			state->must_leave = true;
	}
}

/* The input is rescanned when the first pass starts. */
static void
group_skip_rescan(CustomScanState *css)
{
	GroupSkip *state = (GroupSkip *) css;

	state->node.started = false;
	if (state->control != NULL)
		index_control_release(state->control);
}

static void
group_skip_end(CustomScanState *css)
{
	group_skip_rescan(css);
	node_end(css);
}

static const CustomExecMethods exec_methods = {
	.CustomName = "GroupSkip",
	.BeginCustomScan = calls_begin_node,
	.ExecCustomScan = group_skip_exec,
	.EndCustomScan = group_skip_end,
	.ReScanCustomScan = group_skip_rescan,
	.ExplainCustomScan = node_explain,
};

static Node *
group_skip_create(CustomScan *plan)
{
	return node_create(plan, sizeof(GroupSkip), &exec_methods);
}

const CustomScanMethods group_skip_methods = {"GroupSkip", group_skip_create};
