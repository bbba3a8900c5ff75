/*
 * group_limit.c
 *		GroupLimit drops the rows that cannot be among the best N of their group.
 *
 * It feeds its input to a pruner, and at the end emits what that holds.  The
 * nodes above still number and filter the rows, so any superset of the best
 * rows, in any order, is a right answer.  That freedom covers the hard cases:
 *
 * - Each parallel worker prunes its own share, and knows nothing of the others.
 * - When memory is full, we emit what we hold and start a new round.
 * - After a round that dropped little, we pass rows on untouched for a while,
 *   longer each time.  A wrong estimate thus costs one short round.
 *
 * Copying wide rows is costly, above all when they arrive worst first and each
 * displaces another.  Of such rows we hold only the keys and a locator, and
 * fetch the survivors again, in page order so that each page is read once.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "groups/pruner.h"
#include "nodes/node.h"

/* A round is worth its cost if it drops at least one row in this many. */
#define WORTHWHILE_DROP_RATIO 4

/*
 * A round that holds this many rows, and twice what the planner expected, must
 * by then have dropped at least one row in PROMISING_DROP_RATIO.
 */
#define TRIAL_ROWS 65536
#define PROMISING_DROP_RATIO 16

/* A larger table would be slower than sorting, and growing it cannot be interrupted. */
#define MAX_GROUPS 1500000

/* After a poor round, this many times its rows pass untouched. */
#define FIRST_BYPASS_FACTOR 16
#define MAX_BYPASS_FACTOR 1024

/* Among the columns held, if there is a locator. */
#define LOCATOR_POSITION 0

typedef enum Phase
{
	PHASE_STARTING, /* before the first row, and so without a bound */
	PHASE_READING,
	PHASE_DRAINING,
	PHASE_LAST_DRAINING,
	PHASE_DONE
} Phase;

typedef struct GroupLimit
{
	JobNode node;
	Reader *reader;
	Pruner *pruner;
	Phase phase;

	int64 round_rows;  /* rows given to the pruner since it was last empty */
	int64 bypass_rows; /* rows still to pass untouched */
	int64 bypass_factor;

	/* Rows of the current batch to emit as they are */
	Batch *batch;
	Selection passing;
	int next_passing;

	/* With locators: those of the rows to emit */
	bool locates;
	uint64 *locators;
	int64 nlocators;
	int64 next_locator;
} GroupLimit;

#define ST_SORT sort_locators
#define ST_ELEMENT_TYPE uint64
#define ST_COMPARE(a, b) key_compare_words(*(a), *(b))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static void
prepare(GroupLimit *state)
{
	JobNode *node = &state->node;
	PlanState *input = outerPlanState(node);
	List *columns = list_make1_int(LOCATOR_COLUMN);
	ListCell *cell;

	foreach(cell, job_keys(&node->job))
		columns = list_append_unique_int(
			columns, (int) lfirst_node(SortGroupClause, cell)->tleSortGroupRef - 1);
	state->locates = node->job.refetches && reader_can_locate(input, columns);
	node_prepare(node, state->locates ? columns : reader_all_columns(input), KEYS_PRUNE);
	state->reader = reader_create(input, node->columns, pruner_early_columns(&node->keys));
	state->pruner = pruner_create(node->layout, &node->keys, node->job.ranking, node->job.groups,
								  get_hash_memory_limit());
	state->locators = palloc(0);
}

static void
start(GroupLimit *state)
{
	if (node_start(&state->node))
		prepare(state);
	reader_reset(state->reader);
	state->phase = PHASE_STARTING;
	state->round_rows = 0;
	state->bypass_factor = FIRST_BYPASS_FACTOR;
	state->passing.count = 0;
}

static void
collect_locators(GroupLimit *state, int64 count)
{
	const Field field = state->node.layout->fields[LOCATOR_POSITION];
	const Row *row;

	state->locators = repalloc_huge(state->locators, count * sizeof(uint64));
	state->nlocators = state->next_locator = 0;
	while ((row = pruner_drain(state->pruner)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		state->locators[state->nlocators++] = DatumGetUInt64(row_value(row, field));
	}
	sort_locators(state->locators, state->nlocators);
}

static void
end_round(GroupLimit *state, Phase next)
{
	NodeStats *stats = &state->node.stats;
	PrunerSize held = pruner_size(state->pruner);
	int64 dropped = state->round_rows - held.rows;

	stats->groups += held.groups;
	stats->dropped += dropped;
	usage_note_peak(&stats->peak, (Usage){.memory = held.memory});
	if (dropped < state->round_rows / WORTHWHILE_DROP_RATIO)
	{
		state->bypass_rows = state->round_rows * state->bypass_factor;
		state->bypass_factor = Min(state->bypass_factor * 2, MAX_BYPASS_FACTOR);
	}
	state->round_rows = 0;
	state->phase = next;
	if (state->locates)
		collect_locators(state, held.rows);
}

static bool
round_is_over(const GroupLimit *state)
{
	PrunerSize held = pruner_size(state->pruner);

	if (held.memory + held.growth > get_hash_memory_limit() || held.groups > MAX_GROUPS)
		return true;
	return held.rows > TRIAL_ROWS &&
		   (double) held.rows > 2 * state->node.job.groups * (double) state->node.bound &&
		   state->round_rows - held.rows < state->round_rows / PROMISING_DROP_RATIO;
}

static void
read_batch(GroupLimit *state)
{
	Batch *batch = state->batch = reader_next(state->reader);

	state->passing.count = state->next_passing = 0;
	if (batch == NULL)
	{
		if (state->phase == PHASE_READING)
			end_round(state, PHASE_LAST_DRAINING);
		else
			state->phase = PHASE_DONE;
		return;
	}
	if (state->phase == PHASE_STARTING)
	{
		pruner_reset(state->pruner, node_bound(&state->node));
		state->bypass_rows = state->node.bound == UNBOUNDED ? PG_INT64_MAX : 0;
		state->phase = PHASE_READING;
	}

	if (state->bypass_rows > 0)
	{
		state->bypass_rows -= batch->count;
		for (; state->passing.count < batch->count; state->passing.count++)
			state->passing.rows[state->passing.count] = state->passing.count;
		reader_keep(state->reader, &state->passing);
	}
	else
	{
		ExprContext *econtext = state->node.css.ss.ps.ps_ExprContext;
		MemoryContext caller = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);

		state->round_rows += batch->count;
		pruner_absorb(state->pruner, state->reader, batch, &state->passing);
		state->round_rows -= state->passing.count;
		MemoryContextSwitchTo(caller);
		if (round_is_over(state))
			end_round(state, PHASE_DRAINING);
	}
}

static void
load_passing_row(GroupLimit *state, TupleTableSlot *slot)
{
	const BatchColumn *columns = state->batch->columns;
	int index = state->passing.rows[state->next_passing++];

	if (state->locates)
		node_take_row(
			&state->node,
			reader_fetch(state->reader, DatumGetUInt64(columns[LOCATOR_POSITION].values[index])));
	else
		for (int i = 0; i < state->node.layout->nfields; i++)
		{
			slot->tts_values[i] = columns[i].values[index];
			slot->tts_isnull[i] = columns[i].isnull[index];
		}
}

/* Returns false after the last row of the round. */
static bool
load_held_row(GroupLimit *state, TupleTableSlot *slot)
{
	if (!state->locates)
	{
		const Row *row = pruner_drain(state->pruner);

		if (row != NULL)
			row_load(state->node.layout, row, slot->tts_values, slot->tts_isnull);
		return row != NULL;
	}
	if (state->next_locator == state->nlocators)
	{
		state->locators = repalloc(state->locators, 0);
		reader_release(state->reader);
		return false;
	}
	node_take_row(&state->node,
				  reader_fetch(state->reader, state->locators[state->next_locator++]));
	return true;
}

static TupleTableSlot *
group_limit_exec(CustomScanState *css)
{
	GroupLimit *state = (GroupLimit *) css;
	JobNode *node = &state->node;

	if (unlikely(!node->started))
		start(state);
	while (state->phase != PHASE_DONE)
	{
		TupleTableSlot *slot = node_next_slot(node);

		CHECK_FOR_INTERRUPTS();
		if (state->next_passing < state->passing.count)
		{
			load_passing_row(state, slot);
			return node_project(node);
		}
		if (state->phase <= PHASE_READING)
			read_batch(state);
		else if (load_held_row(state, slot))
			return node_project(node);
		else
			state->phase = state->phase == PHASE_DRAINING ? PHASE_READING : PHASE_DONE;
	}
	return NULL;
}

static void
group_limit_rescan(CustomScanState *css)
{
	JobNode *node = (JobNode *) css;

	node->started = false;
	node_rescan_input(node);
}

static const CustomExecMethods exec_methods = {
	.CustomName = "GroupLimit",
	.BeginCustomScan = node_begin,
	.ExecCustomScan = group_limit_exec,
	.EndCustomScan = node_end,
	.ReScanCustomScan = group_limit_rescan,
	.EstimateDSMCustomScan = node_estimate_shared,
	.InitializeDSMCustomScan = node_initialize_shared,
	.InitializeWorkerCustomScan = node_initialize_worker,
	.ShutdownCustomScan = node_shutdown,
	.ExplainCustomScan = node_explain,
};

static Node *
group_limit_create(CustomScan *plan)
{
	return node_create(plan, sizeof(GroupLimit), &exec_methods);
}

const CustomScanMethods group_limit_methods = {"GroupLimit", group_limit_create};
