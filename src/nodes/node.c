/*
 * node.c
 *		The life cycle that the four nodes share.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "nodes/node.h"
#include "sort/radix.h"

#define KEPT_BLOCK_SIZE ((Size) 512 * 1024)

static int
count_scan_columns(const GroupNode *node)
{
	return node->spec.first_call_column + list_length(node->spec.calls);
}

List *
node_input_columns(const GroupNode *node)
{
	List *columns = NIL;

	for (int c = 0; c < node->ninput + (node->spec.position_column == node->ninput); c++)
		columns = lappend_int(columns, c);
	return columns;
}

const RowShape *
node_input_shape(const GroupNode *node)
{
	RowShape *shape = palloc(sizeof(RowShape));

	shape->count = node->ninput + (node->spec.position_column == node->ninput);
	shape->types = palloc(shape->count * sizeof(ColumnType));
	for (int c = 0; c < shape->count; c++)
		shape->types[c] = input_column_type(ExecGetResultType(node->input),
											c < node->ninput ? c : POSITION_COLUMN);
	return shape;
}

void
node_store_row(const GroupNode *node, ColumnStore *store, TupleTableSlot *slot, uint64 position)
{
	store_reserve(store, 1);
	slot_getallattrs(slot);
	for (int c = 0; c < node->ninput; c++)
		store_put(store, c, (NullableDatum){slot->tts_values[c], slot->tts_isnull[c]});
	if (store->shape->count > node->ninput)
		store_put(store, node->ninput, NOT_NULL(UInt64GetDatum(position)));
	store->count++;
}

List *
node_add_columns_read(const GroupNode *node, List *columns, Node *exprs)
{
	Bitmapset *read = add_columns_read(NULL, exprs);
	int column = -1;

	while ((column = bms_next_member(read, column)) >= 0 && column < node->ninput)
		columns = list_append_unique_int(columns, column);
	return columns;
}

List *
node_add_key_columns(const GroupNode *node, List *columns)
{
	ListCell *cell;

	foreach(cell, node->spec.keys)
		columns = list_append_unique_int(columns, ((PlanKey *) lfirst(cell))->spec.column);
	return columns;
}

void
node_hold(GroupNode *node, const List *columns)
{
	int first_added = node->spec.first_call_column - (node->spec.weight != NULL);
	ListCell *cell;

	node->nheld = list_length(columns);
	node->column_of = palloc(count_scan_columns(node) * sizeof(int));
	for (int c = 0; c < count_scan_columns(node); c++)
		node->column_of[c] = c < first_added ? -1 : node->nheld + c - first_added;
	foreach(cell, columns)
		if (lfirst_int(cell) == PACKED_COLUMN)
			node->packed_column = foreach_current_index(cell);
		else
			node->column_of[lfirst_int(cell)] = foreach_current_index(cell);
}

KeyListSpec
node_keys(const GroupNode *node, const List *columns)
{
	const NodeSpec *spec = &node->spec;
	KeySpec *keys = palloc(list_length(spec->keys) * sizeof(KeySpec));

	for (int k = 0; k < list_length(spec->keys); k++)
	{
		int column = 0;

		keys[k] = ((PlanKey *) list_nth(spec->keys, k))->spec;
		while (list_nth_int(columns, column) != keys[k].column)
			column++;
		keys[k].column = column;
	}
	return (KeyListSpec){spec->ngroup, spec->npeer, list_length(spec->keys), keys};
}

Reader *
node_create_reader(GroupNode *node, PlanState *input, const List *columns, const Bitmapset *late)
{
	const int missing = ExecGetResultType(input)->natts;
	List *wanted = NIL;
	ListCell *cell;

	foreach(cell, columns)
		wanted =
			lappend_int(wanted, lfirst_int(cell) == missing ? POSITION_COLUMN : lfirst_int(cell));
	return reader_create(input, &(ReaderSpec){wanted, late, node->spec.tables});
}

static const Batch *
read_input(void *source)
{
	GroupNode *node = source;

	node->max_rows = next_step_size(node->read_ahead, node->max_rows, BATCH_ROWS);
	return reader_next(node->reader, node->max_rows);
}

BatchFeed
node_input_feed(GroupNode *node)
{
	return (BatchFeed){read_input, node};
}

CallInput
node_call_input(const GroupNode *node)
{
	int position = node->spec.position_column;

	return (CallInput){node_estate(node), node->base.css.ss.ss_ScanTupleSlot->tts_tupleDescriptor,
					   node->column_of, position >= 0 ? node->column_of[position] : -1};
}

/* All processes must agree on this, so it depends on nothing but the plan and the settings. */
int
node_bucket_count(const GroupNode *node)
{
	const Plan *input = node->input->plan;
	Size row_bytes = input->plan_width + node->ninput * sizeof(bool) + RADIX_BYTES_PER_ROW;

	if (node->spec.ngroup == 0 || (!node->spec.uses_table && node->spec.method != ARRANGE_HASHED))
		return 1;
	return bucket_count(node->spec.rows * (double) row_bytes,
						get_hash_memory_limit() / (node->spec.kind == NODE_GROUP_AGG ? 2 : 1));
}

Pruner *
node_create_pruner(GroupNode *node, const List *columns)
{
	const NodeSpec *spec = &node->spec;
	PrunerSpec pruning = {node_keys(node, columns),
						  spec->ranking,
						  node_bound,
						  node,
						  spec->weight != NULL,
						  spec->groups,
						  get_hash_memory_limit()};

	return pruner_create(&pruning, node->reader, &node->stats.usage);
}

Arranger *
node_create_arranger(GroupNode *node, KeyListSpec keys, Size memory)
{
	const NodeSpec *spec = &node->spec;
	ArrangerSpec arranging = {
		spec->method,
		keys,
		spec->npresorted,
		spec->groups_in_order,
		{Max(spec_rows_per_group(spec), spec->rows_at_ends), spec->rows_at_ends > 0},
		node_bucket_count(node),
		memory};

	return arranger_create(&arranging, reader_shape(node->reader), node_input_feed(node),
						   &node->stats.usage);
}

dsa_area *
node_shared_area(const GroupNode *node)
{
	return node->exchange != NULL ? node_estate(node)->es_query_dsa : NULL;
}

int64
node_bound(void *source)
{
	GroupNode *node = source;
	const Expr *expr = node->spec.bound;

	if (likely(node->bound > 0))
		return node->bound;
	if (expr == NULL)
		node->bound = UNBOUNDED;
	else if (IsA(expr, Const))
		node->bound = bound_value(NOT_NULL(((Const *) expr)->constvalue), INT4OID);
	else
	{
		ExprContext *econtext = node->base.css.ss.ps.ps_ExprContext;
		MemoryContext caller = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
		NullableDatum value;

		value.value = ExecEvalExpr(node->bound_state, econtext, &value.isnull);
		node->bound = bound_value(value, exprType((const Node *) expr));
		MemoryContextSwitchTo(caller);
		ResetExprContext(econtext);
	}
	return node->bound;
}

/* A plan runs in parallel mode only if it is run to its end. */
static void
start(GroupNode *node)
{
	MemoryContext caller = MemoryContextSwitchTo(node_estate(node)->es_query_cxt);
	bool is_first = node->stats.loops++ == 0;

	node->is_eager = node->spec.demand == DEMAND_ALL ||
					 (node->spec.demand == DEMAND_ALL_UNLESS_CURSOR &&
					  (node_estate(node)->es_use_parallel_mode || IsParallelWorker()));
	if (node->is_eager || !node->base.streams)
		node->read_ahead = READ_AHEAD_FREELY;
	else if (is_first || node->read_ahead == READ_AHEAD_FREELY)
		node->read_ahead = next_row_can_fail(node->input) ? READ_AHEAD_NEVER : READ_AHEAD_GRADUALLY;
	node->max_rows = 0;
	node->bound = 0;
	node->is_started = true;
	node->is_done = false;
	node->routines->start(node, is_first);
	MemoryContextSwitchTo(caller);
}

static void
stop(GroupNode *node)
{
	if (node->is_started)
		node->routines->stop(node);
	node->is_started = false;
}

const Batch *
node_next(GroupNode *node)
{
	const Batch *batch;

	check_stack_depth();
	if (unlikely(!node->is_started))
		start(node);
	batch = node->is_done ? NULL : node->routines->next(node);
	node->is_done = batch == NULL;
	return batch;
}

static const Batch *
next_scan_batch(BatchNode *base)
{
	GroupNode *node = (GroupNode *) base;
	const Batch *batch = node_next(node);

	if (batch == NULL)
		return NULL;
	for (int c = 0; c < count_scan_columns(node); c++)
		if (node->column_of[c] >= 0)
			node->scan_batch.columns[c] = batch->columns[node->column_of[c]];
	node->scan_batch.count = batch->count;
	return &node->scan_batch;
}

/*
 * After each query, glibc returns free memory beyond 128 kB to the kernel, and the next has to
 * fault it in again.  That takes a sixth of the time of a short query with our nodes.  Once the
 * process has freed a larger block, as after any sizable sort, glibc keeps up to twice that.
 */
static void
keep_memory_between_queries(void)
{
	static bool is_done = false;

	if (!is_done)
		pfree(palloc(KEPT_BLOCK_SIZE));
	is_done = true;
}

static void
node_begin(CustomScanState *css, EState *estate, int eflags)
{
	GroupNode *node = (GroupNode *) css;
	const NodeSpec *spec = &node->spec;
	ListCell *cell;

	keep_memory_between_queries();
	foreach(cell, node_plan(node)->custom_plans)
		css->custom_ps = lappend(
			css->custom_ps,
			ExecInitNode(lfirst(cell), estate,
						 eflags & ~(EXEC_FLAG_REWIND | EXEC_FLAG_BACKWARD | EXEC_FLAG_MARK)));
	node->input = linitial(css->custom_ps);
	node->ninput = ExecGetResultType(node->input)->natts;
	node->eflags = eflags;
	if (spec->demand == DEMAND_OF_PLAN)
		node->spec.demand = demand_of_plan(node);
	node->packed_column = -1;
	if (spec->bound != NULL && !IsA(spec->bound, Const))
		node->bound_state = ExecInitExprWithParams(spec->bound, estate->es_param_list_info);
	node->routines->begin(node);
	node->output = row_output_create(node);
	if (node->packed_column < 0)
	{
		node->base.next_batch = next_scan_batch;
		node->scan_batch.columns = palloc(count_scan_columns(node) * sizeof(Column));
	}
}

static void
node_end(CustomScanState *css)
{
	GroupNode *node = (GroupNode *) css;
	ListCell *cell;

	stop(node);
	if (node->stats.loops > 0 && node->routines->end != NULL)
		node->routines->end(node);
	row_output_end(node);
	foreach(cell, css->custom_ps)
		ExecEndNode(lfirst(cell));
}

/* GroupSkip rescans its inputs itself, when it comes to use them. */
static void
node_rescan(CustomScanState *css)
{
	GroupNode *node = (GroupNode *) css;
	ListCell *cell;

	if (row_output_rescan(node))
		return;
	stop(node);
	foreach(cell, css->custom_ps)
	{
		PlanState *input = lfirst(cell);

		if (css->ss.ps.chgParam != NULL)
			UpdateChangedParamSet(input, css->ss.ps.chgParam);
		if (input->chgParam == NULL && node->spec.kind != NODE_GROUP_SKIP)
			ExecReScan(input);
	}
}

/* Do the processes of a parallel query need each other's rows? */
static bool
has_exchange(const GroupNode *node)
{
	const NodeSpec *spec = &node->spec;

	return (spec->kind == NODE_GROUP_SORT || spec->kind == NODE_GROUP_AGG) &&
		   (spec->uses_table || spec->method == ARRANGE_HASHED || spec->method == ARRANGE_SORTED);
}

static Size
worker_stats_size(int nworkers)
{
	return MAXALIGN(offsetof(WorkerStats, of) + nworkers * sizeof(ProcessStats));
}

static Size
node_estimate_shared(CustomScanState *css, ParallelContext *pcxt)
{
	GroupNode *node = (GroupNode *) css;

	return worker_stats_size(pcxt->nworkers) +
		   (has_exchange(node) ? exchange_size(pcxt->nworkers, node_bucket_count(node)) : 0);
}

static void
attach_shared(GroupNode *node, WorkerStats *shared)
{
	node->shared_stats = shared;
	if (has_exchange(node))
		node->exchange = (SharedExchange *) ((char *) shared + worker_stats_size(shared->count));
}

static void
node_initialize_shared(CustomScanState *css, ParallelContext *pcxt, void *shared)
{
	GroupNode *node = (GroupNode *) css;

	/* Without a segment there will be no workers. */
	if (pcxt->seg == NULL)
		return;
	memset(shared, 0, worker_stats_size(pcxt->nworkers));
	((WorkerStats *) shared)->count = pcxt->nworkers;
	attach_shared(node, shared);
	node->segment = pcxt->seg;
	if (node->exchange != NULL)
		exchange_initialize(node->exchange, pcxt->seg, pcxt->nworkers, node_bucket_count(node));
}

static void
node_reinitialize_shared(CustomScanState *css, ParallelContext *pcxt, void *shared)
{
	GroupNode *node = (GroupNode *) css;

	stop(node);
	if (node->exchange != NULL)
		exchange_reinitialize(node->exchange, node_shared_area(node));
}

static void
node_initialize_worker(CustomScanState *css, shm_toc *toc, void *shared)
{
	GroupNode *node = (GroupNode *) css;

	attach_shared(node, shared);
	if (node->exchange != NULL)
		exchange_attach_worker(node->exchange);
}

static void
copy_worker_stats(dsm_segment *segment, Datum arg)
{
	GroupNode *node = (GroupNode *) DatumGetPointer(arg);

	memcpy(node->worker_stats, node->shared_stats, worker_stats_size(node->shared_stats->count));
	node->shared_stats = NULL;
}

/* A serial node may be asked for more rows after this, as by the next FETCH. */
static void
node_shutdown(CustomScanState *css)
{
	GroupNode *node = (GroupNode *) css;
	WorkerStats *shared = node->shared_stats;

	if (node->exchange != NULL)
		stop(node);
	node->exchange = NULL;
	if (shared == NULL || css->ss.ps.instrument == NULL)
		return;
	if (IsParallelWorker())
	{
		/* Each rescan of the Gather starts new workers, which add to the old ones' figures. */
		ProcessStats *total = &shared->of[ParallelWorkerNumber];

		total->loops += node->stats.loops;
		total->usage.groups += node->stats.usage.groups;
		total->usage.dropped += node->stats.usage.dropped;
		total->usage.disk = Max(total->usage.disk, node->stats.usage.disk);
		usage_note_memory(&total->usage, node->stats.usage.memory);
		node->shared_stats = NULL;
	}
	else if (node->segment != NULL)
	{
		/* The Gather is shut down next.  It waits for the workers, and then detaches. */
		node->worker_stats = MemoryContextAllocZero(css->ss.ps.state->es_query_cxt,
													worker_stats_size(shared->count));
		on_dsm_detach(node->segment, copy_worker_stats, PointerGetDatum(node));
		node->segment = NULL;
	}
}

static const CustomExecMethods exec_methods = {
	.CustomName = batch_node_name,
	.BeginCustomScan = node_begin,
	.ExecCustomScan = node_next_row,
	.EndCustomScan = node_end,
	.ReScanCustomScan = node_rescan,
	.EstimateDSMCustomScan = node_estimate_shared,
	.InitializeDSMCustomScan = node_initialize_shared,
	.ReInitializeDSMCustomScan = node_reinitialize_shared,
	.InitializeWorkerCustomScan = node_initialize_worker,
	.ShutdownCustomScan = node_shutdown,
	.ExplainCustomScan = node_explain,
};

static Node *
node_create(CustomScan *plan)
{
	static const NodeRoutines *const routines[NUM_NODE_KINDS] = {
		[NODE_GROUP_LIMIT] = &group_limit_routines,
		[NODE_GROUP_SKIP] = &group_skip_routines,
		[NODE_GROUP_SORT] = &group_sort_routines,
		[NODE_GROUP_AGG] = &group_agg_routines};
	NodeSpec spec = spec_from_plan(plan);
	GroupNode *node = (GroupNode *) newNode(routines[spec.kind]->size, T_CustomScanState);

	node->base.css.methods = &exec_methods;
	node->spec = spec;
	node->routines = routines[spec.kind];
	node->base.streams =
		spec.kind == NODE_GROUP_SKIP || (spec.kind != NODE_GROUP_LIMIT && !has_exchange(node));
	return (Node *) node;
}

const CustomScanMethods node_methods[NUM_NODE_KINDS] = {
	[NODE_GROUP_LIMIT] = {"GroupLimit", node_create},
	[NODE_GROUP_SKIP] = {"GroupSkip", node_create},
	[NODE_GROUP_SORT] = {"GroupSort", node_create},
	[NODE_GROUP_AGG] = {"GroupAgg", node_create}};
