/*
 * group_sort.c
 *		GroupSort brings the rows of each group together in order, and numbers them.
 *
 * If the groups may come in any order, the input is first dealt into partitions
 * that hold whole groups, and these are sorted one at a time, as the rows are
 * wanted.  In a parallel plan the processes exchange partitions, so each group
 * is emitted by one process and the work above can be parallel too.  If the
 * groups must be in order, all the input goes to the sorter at once, and in a
 * parallel plan each process sorts its own share.
 *
 * The sorter says on which key each row differs from the one before, which is
 * all that numbering needs.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "sort/exchange.h"
#include "nodes/calls.h"

typedef struct GroupSort
{
	JobNode node;
	Reader *reader;
	Calls *calls;
	SharedExchange *shared; /* NULL unless the node is hashed and running in parallel */

	Sorter *sorter;

	/* The input.  All of this goes with input_context. */
	MemoryContext input_context;
	bool has_input;
	Partitioner *partitioner;
	Exchange *exchange;
	SpillFile file;
	int npartitions;

	/* The output */
	int next_partition;
	SortCursor cursor;
	int64 position; /* of the latest row, among the cursor's */
	Ranks ranks;
	bool group_ended;
} GroupSort;

/* The partitioner and the sorter get half each. */
static Size
hashed_memory(void)
{
	return get_hash_memory_limit() / 2;
}

static int
choose_partition_count(const GroupSort *state)
{
	return partition_count(state->node.job.rows, outerPlanState(state)->plan->plan_width,
						   hashed_memory());
}

static SpillFile *
partition_file(GroupSort *state)
{
	return state->exchange != NULL ? exchange_file(state->exchange) : &state->file;
}

static void
note_usage(GroupSort *state)
{
	Usage usage = sorter_usage(state->sorter);

	if (state->partitioner != NULL)
	{
		usage.memory += partitioner_memory(state->partitioner);
		usage.disk += partition_file(state)->end;
	}
	usage_note_peak(&state->node.stats.peak, usage);
}

static void
add_batch(GroupSort *state, const Batch *batch)
{
	JobNode *node = &state->node;
	MemoryContext caller = MemoryContextSwitchTo(state->input_context);

	if (node->job.hashed && state->partitioner == NULL)
		state->partitioner =
			partitioner_create(node->layout, &node->keys, state->npartitions, hashed_memory(),
							   partition_file(state), state->exchange != NULL);
	if (node->job.hashed)
		partitioner_add(state->partitioner, batch);
	else
		sorter_add_batch(state->sorter, batch);
	MemoryContextSwitchTo(caller);
}

static void
read_input(GroupSort *state)
{
	JobNode *node = &state->node;
	MemoryContext caller = MemoryContextSwitchTo(state->input_context);
	bool input_is_open = true;
	Batch *batch;

	state->has_input = true;
	if (state->shared != NULL)
	{
		state->exchange = exchange_join(state->shared, &input_is_open);
		state->npartitions = exchange_partition_count(state->shared);
	}
	else
		state->npartitions = node->job.hashed ? choose_partition_count(state) : 1;
	MemoryContextSwitchTo(caller);
	if (!input_is_open)
		return;

	reader_reset(state->reader);
	while ((batch = reader_next(state->reader)) != NULL)
		add_batch(state, batch);
	if (state->exchange != NULL)
		exchange_publish(state->exchange, state->partitioner);
	else if (!node->job.hashed)
		sorter_finish(state->sorter);
}

static void
release_input(GroupSort *state)
{
	if (!state->has_input)
		return;
	if (state->exchange != NULL)
		exchange_leave(state->exchange);
	sorter_release(state->sorter);
	spill_close(&state->file);
	MemoryContextReset(state->input_context);
	state->has_input = false;
	state->partitioner = NULL;
	state->exchange = NULL;
	state->cursor = (SortCursor){0};
}

static void
start(GroupSort *state)
{
	JobNode *node = &state->node;

	if (node_start(node))
	{
		node_prepare(node, reader_all_columns(outerPlanState(node)), KEYS_SORT);
		state->reader = reader_create(outerPlanState(node), node->columns,
									  bms_add_range(NULL, 0, node->layout->nfields - 1));
		state->calls = calls_create(node);
		state->sorter = sorter_create(node->layout, &node->keys,
									  node->job.hashed ? hashed_memory() : get_hash_memory_limit(),
									  1 + calls_count_cursors(&node->job));
		if (job_needs_first_only(&node->job))
			sorter_keep_first_only(state->sorter, &node->stats.dropped);
		state->input_context =
			AllocSetContextCreate(CurrentMemoryContext, "GroupSort", ALLOCSET_DEFAULT_SIZES);
	}
	if (!state->has_input)
		read_input(state);
	state->next_partition = 0;
	state->cursor = (SortCursor){0};
}

/* Adds the next partition's rows to the sorter. */
static void
load_partition(GroupSort *state)
{
	if (state->exchange == NULL && state->partitioner != NULL)
		partitioner_load(state->partitioner, state->next_partition++, state->sorter);
	else if (state->exchange == NULL || !exchange_load_next(state->exchange, state->sorter))
		state->next_partition = state->npartitions;
}

/* Leaves the rows of the next partition, or of several small ones, sorted in the sorter. */
static bool
sort_next_partition(GroupSort *state)
{
	if (!state->has_input || state->next_partition == state->npartitions)
		return false;
	if (!state->node.job.hashed)
	{
		state->next_partition++;
		return true;
	}
	sorter_reset(state->sorter);
	while (state->next_partition < state->npartitions && sorter_is_nearly_empty(state->sorter))
		load_partition(state);
	sorter_finish(state->sorter);
	return true;
}

static pg_noinline bool
open_next_partition(GroupSort *state)
{
	state->cursor = (SortCursor){0};
	if (!sort_next_partition(state))
		return false;
	note_usage(state);
	state->cursor = sorter_open(state->sorter);
	state->position = -1;
	calls_begin_rows(state->calls, state->sorter);
	return true;
}

static TupleTableSlot *
group_sort_exec(CustomScanState *css)
{
	GroupSort *state = (GroupSort *) css;
	JobNode *node = &state->node;

	if (unlikely(!node->started))
		start(state);
	for (;;)
	{
		SortItem item = sort_cursor_next(&state->cursor);
		TupleTableSlot *slot;

		CHECK_FOR_INTERRUPTS();
		if (unlikely(item.row == NULL))
		{
			if (!open_next_partition(state))
				return NULL;
			continue;
		}
		if (item.change < node->keys.ngroup)
		{
			state->ranks = (Ranks){0};
			state->group_ended = false;
			node->stats.groups++;
		}
		state->position++;
		ranks_advance(&state->ranks, item.change == node->keys.count);
		if (state->group_ended || state->ranks.of[node->job.ranking] > node_bound(node))
		{
			node->stats.dropped++;
			continue;
		}

		slot = node_next_slot(node);
		row_load(node->layout, item.row, slot->tts_values, slot->tts_isnull);
		if (calls_compute(state->calls, &state->ranks, state->position))
			return node_project(node);
		state->group_ended = true;
	}
}

static void
group_sort_end(CustomScanState *css)
{
	release_input((GroupSort *) css);
	node_end(css);
}

/* A parameter in a WindowAgg's run condition can change without the nodes above being told. */
static bool
has_run_condition(PlanState *node, void *context)
{
	return (IsA(node, WindowAggState) && ((WindowAgg *) node->plan)->runCondition != NIL) ||
		   planstate_tree_walker(node, has_run_condition, context);
}

/* We keep the rows only when a Sort would, since the input may be volatile. */
static void
group_sort_rescan(CustomScanState *css)
{
	GroupSort *state = (GroupSort *) css;

	state->node.started = false;
	if (!state->has_input || !state->node.rewinds || css->ss.ps.plan->parallel_aware ||
		outerPlanState(css)->chgParam != NULL || has_run_condition(outerPlanState(css), NULL))
	{
		release_input(state);
		node_rescan_input(&state->node);
	}
	else
		sorter_close_cursors(state->sorter);
}

static Size
group_sort_estimate_shared(CustomScanState *css, ParallelContext *pcxt)
{
	return add_size(node_estimate_shared(css, pcxt),
					exchange_size(pcxt->nworkers, choose_partition_count((GroupSort *) css)));
}

static void
group_sort_initialize_shared(CustomScanState *css, ParallelContext *pcxt, void *shared)
{
	GroupSort *state = (GroupSort *) css;

	node_initialize_shared(css, pcxt, shared);

	/* Without a segment there will be no workers. */
	if (pcxt->seg == NULL || !state->node.job.hashed)
		return;
	state->shared = node_shared_extension(&state->node);
	exchange_initialize(state->shared, pcxt->seg, pcxt->nworkers, choose_partition_count(state));
}

static void
group_sort_reinitialize_shared(CustomScanState *css, ParallelContext *pcxt, void *shared)
{
	GroupSort *state = (GroupSort *) css;

	release_input(state);
	if (state->shared != NULL)
		exchange_reinitialize(state->shared);
}

static void
group_sort_initialize_worker(CustomScanState *css, shm_toc *toc, void *shared)
{
	GroupSort *state = (GroupSort *) css;

	node_initialize_worker(css, toc, shared);
	if (!state->node.job.hashed)
		return;
	state->shared = node_shared_extension(&state->node);
	exchange_attach_worker(state->shared);
}

/* A serial node may be asked for more rows after this, as by the next FETCH. */
static void
group_sort_shutdown(CustomScanState *css)
{
	GroupSort *state = (GroupSort *) css;

	if (state->shared != NULL)
		release_input(state);
	state->shared = NULL;
	node_shutdown(css);
}

static const CustomExecMethods exec_methods = {
	.CustomName = "GroupSort",
	.BeginCustomScan = calls_begin_node,
	.ExecCustomScan = group_sort_exec,
	.EndCustomScan = group_sort_end,
	.ReScanCustomScan = group_sort_rescan,
	.EstimateDSMCustomScan = group_sort_estimate_shared,
	.InitializeDSMCustomScan = group_sort_initialize_shared,
	.ReInitializeDSMCustomScan = group_sort_reinitialize_shared,
	.InitializeWorkerCustomScan = group_sort_initialize_worker,
	.ShutdownCustomScan = group_sort_shutdown,
	.ExplainCustomScan = node_explain,
};

static Node *
group_sort_create(CustomScan *plan)
{
	return node_create(plan, sizeof(GroupSort), &exec_methods);
}

const CustomScanMethods group_sort_methods = {"GroupSort", group_sort_create};
