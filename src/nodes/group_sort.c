/*
 * group_sort.c
 *		GroupSort brings the rows of each group together in order, and computes window functions.
 *
 * The rows pass three steps.  For "lag(x) OVER (PARTITION BY g ORDER BY x)" and a bound of 2:
 *
 *		input		(b, 4)  (a, 9)  (a, 3)  (b, 1)  (a, 5)
 *		arranged	(b, 1)  (b, 4)  (a, 3)  (a, 5)  (a, 9)		sort/arranger.c
 *		bounded		(b, 1)  (b, 4)  (a, 3)  (a, 5)				here
 *		computed	 NULL      1     NULL      3				window/engine.c
 *
 * The arranger says on which key each row differs from the one before, which is all that the later
 * steps need to know about the keys.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "nodes/node.h"
#include "window/engine.h"

/* With more columns than this, moving each row as one value is quicker and takes less memory. */
#define MAX_SEPARATE_COLUMNS 32

typedef struct GroupSort
{
	GroupNode node;
	List *columns;
	Arranger *arranger;
	WindowEngine *engine; /* NULL if there are no calls */

	Ranks ranks;
	bool is_past_bound; /* for good, since there is only one group */
	Batch bounded;
} GroupSort;

static void
count_groups(GroupNode *node, const Batch *batch)
{
	for (int i = 0; i < batch->count; i++)
		node->stats.usage.groups += batch->changes[i] < node->spec.ngroup;
}

/* Returns NULL if no row of the batch is within the bound. */
static const Batch *
apply_bound(GroupSort *self, const Batch *batch)
{
	GroupNode *node = &self->node;
	const NodeSpec *spec = &node->spec;
	const int64 bound = node_bound(node);
	Ranks ranks = self->ranks;
	Selection within = {0};

	for (int i = 0; i < batch->count; i++)
	{
		if (batch->changes[i] < spec->ngroup)
			ranks = (Ranks){0};
		ranks_advance(&ranks, batch->changes[i] >= spec->npeer);
		within.rows[within.count] = i;
		within.count += ranks.of[spec->ranking] <= bound;
	}
	self->ranks = ranks;
	self->is_past_bound = spec->ngroup == 0 && ranks.of[spec->ranking] > bound;
	node->stats.usage.dropped += batch->count - within.count;
	if (within.count == batch->count || within.count == 0)
		return within.count > 0 ? batch : NULL;

	if (self->bounded.columns == NULL)
	{
		self->bounded.columns = columns_create(node->nheld, node_estate(node)->es_query_cxt);
		self->bounded.changes =
			MemoryContextAlloc(node_estate(node)->es_query_cxt, BATCH_ROWS * sizeof(int16));
	}
	for (int c = 0; c < node->nheld; c++)
		column_select(self->bounded.columns[c], batch->columns[c], &within);
	for (int i = 0; i < within.count; i++)
		self->bounded.changes[i] = batch->changes[within.rows[i]];
	self->bounded.count = within.count;
	return &self->bounded;
}

static const Batch *
next_bounded(void *source)
{
	GroupSort *self = source;
	GroupNode *node = &self->node;
	const Batch *batch;

	while (!self->is_past_bound && (batch = arranger_next(self->arranger)) != NULL)
	{
		if (node->base.css.ss.ps.instrument != NULL)
			count_groups(node, batch);
		if (node->spec.bound == NULL || (batch = apply_bound(self, batch)) != NULL)
			return batch;
	}
	return NULL;
}

static List *
choose_columns(const GroupNode *node)
{
	List *columns;
	ListCell *cell;

	if (node->ninput <= MAX_SEPARATE_COLUMNS)
		return node_input_columns(node);
	columns = node_add_key_columns(node, list_make1_int(PACKED_COLUMN));
	if (node->spec.position_column >= 0)
		columns = list_append_unique_int(columns, node->spec.position_column);
	foreach(cell, node->spec.calls)
	{
		const CallSpec *call = lfirst(cell);

		columns =
			node_add_columns_read(node, columns, (Node *) list_make2(call->args, call->filter));
	}
	return columns;
}

static void
group_sort_begin(GroupNode *node)
{
	GroupSort *self = (GroupSort *) node;
	CallInput *input;

	self->columns = choose_columns(node);
	node_hold(node, self->columns);
	node->reader = node_create_reader(node, node->input, self->columns, NULL);
	if (node->spec.calls == NIL)
		return;

	/* The rows come in the order of their positions already. */
	input = palloc(sizeof(CallInput));
	*input = node_call_input(node);
	input->position_column = -1;
	self->engine = window_engine_create(node->spec.calls, input, reader_shape(node->reader),
										node->spec.ngroup, (BatchFeed){next_bounded, self},
										(Size) work_mem * 1024 / 2, &node->stats.usage);
	node->base.may_raise = window_engine_may_raise(self->engine);
}

static void
group_sort_start(GroupNode *node, bool is_first)
{
	GroupSort *self = (GroupSort *) node;

	if (is_first)
		self->arranger =
			node_create_arranger(node, node_keys(node, self->columns), get_hash_memory_limit());
	reader_start(node->reader);
	arranger_start(self->arranger, node->read_ahead, node->exchange, node_shared_area(node));
	self->is_past_bound = false;

	/* The last row of a span may look at the next, and so have the input read another group. */
	if (self->engine != NULL)
		window_engine_start(self->engine, (node->base.may_raise && !node->is_eager) ||
											  node->read_ahead == READ_AHEAD_NEVER);
}

static const Batch *
group_sort_next(GroupNode *node)
{
	GroupSort *self = (GroupSort *) node;

	return self->engine != NULL ? window_engine_next(self->engine) : next_bounded(self);
}

static void
group_sort_stop(GroupNode *node)
{
	GroupSort *self = (GroupSort *) node;

	if (self->engine != NULL)
		window_engine_stop(self->engine);
	arranger_stop(self->arranger);
}

const NodeRoutines group_sort_routines = {sizeof(GroupSort), group_sort_begin, group_sort_start,
										  group_sort_next, group_sort_stop};
