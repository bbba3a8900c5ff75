/*
 * node.c
 *		The life cycle that the three nodes share.
 */
#include "postgres.h"

#include "nodes/node.h"

Node *
node_create(CustomScan *plan, Size size, const CustomExecMethods *methods)
{
	JobNode *node = (JobNode *) newNode(size, T_CustomScanState);

	node->css.methods = methods;
	node->job = job_from_plan(plan);
	return (Node *) node;
}

void
node_begin(CustomScanState *css, EState *estate, int eflags)
{
	((JobNode *) css)->rewinds = (eflags & EXEC_FLAG_REWIND) != 0;
	css->ss.ps.ps_ExprContext->ecxt_scantuple = css->ss.ss_ScanTupleSlot;
	outerPlanState(css) =
		ExecInitNode(outerPlan(css->ss.ps.plan), estate,
					 eflags & ~(EXEC_FLAG_REWIND | EXEC_FLAG_BACKWARD | EXEC_FLAG_MARK));
}

void
node_end(CustomScanState *css)
{
	ExecEndNode(outerPlanState(css));
}

static void
add_key(JobNode *node, TupleDesc desc, SortGroupClause *clause, KeyUse use, bool is_group_key)
{
	RowKey *key = &node->keys.keys[node->keys.count++];
	Form_pg_attribute type;

	key->column = 0;
	while (list_nth_int(node->columns, key->column) != (int) clause->tleSortGroupRef - 1)
		key->column++;
	key->field = node->layout->fields[key->column];
	type = TupleDescAttr(desc, key->column);

	if (is_group_key && use == KEYS_PRUNE)
		key_init_image(&key->key, type->attlen, type->attbyval);
	else if (is_group_key && node->job.hashed)
		key_init_equality(&key->key, clause->sortop, clause->hashable ? clause->eqop : InvalidOid,
						  type->attcollation);
	else
	{
		key_init_order(&key->key, clause->sortop, type->attcollation, clause->nulls_first);
		if (use == KEYS_SORT)
			key_try_abbreviation(&key->key, clause->sortop);
	}
}

void
node_prepare(JobNode *node, List *columns, KeyUse use)
{
	TupleDesc desc = reader_describe(outerPlanState(node), columns);
	List *clauses = job_keys(&node->job);
	ListCell *cell;

	node->columns = columns;
	node->layout = row_layout_create(desc);
	node->keys.ngroup = list_length(node->job.group_keys);
	node->keys.keys = palloc(list_length(clauses) * sizeof(RowKey));
	foreach(cell, clauses)
		add_key(node, desc, lfirst(cell), use, foreach_current_index(cell) < node->keys.ngroup);
}

/* Preparing waits until now, so that a node that never runs costs nothing and raises nothing. */
bool
node_start(JobNode *node)
{
	node->started = true;
	node->bound = 0;
	node->stats.loops++;
	return node->layout == NULL;
}

void
node_rescan_input(JobNode *node)
{
	if (outerPlanState(node)->chgParam == NULL)
		ExecReScan(outerPlanState(node));
}

void
node_evaluate_bound(JobNode *node)
{
	ExprContext *econtext = node->css.ss.ps.ps_ExprContext;
	MemoryContext caller = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);

	node->bound = job_evaluate_bound(node->job.bound, econtext);
	MemoryContextSwitchTo(caller);
}

static Size
worker_stats_size(int nworkers)
{
	return MAXALIGN(offsetof(WorkerStats, of) + nworkers * sizeof(NodeStats));
}

Size
node_estimate_shared(CustomScanState *css, ParallelContext *pcxt)
{
	return worker_stats_size(pcxt->nworkers);
}

void
node_initialize_shared(CustomScanState *css, ParallelContext *pcxt, void *shared)
{
	JobNode *node = (JobNode *) css;

	node->shared_stats = memset(shared, 0, worker_stats_size(pcxt->nworkers));
	node->shared_stats->count = pcxt->nworkers;
	node->segment = pcxt->seg;
}

void
node_initialize_worker(CustomScanState *css, shm_toc *toc, void *shared)
{
	((JobNode *) css)->shared_stats = shared;
}

void *
node_shared_extension(JobNode *node)
{
	return (char *) node->shared_stats + worker_stats_size(node->shared_stats->count);
}

static void
copy_worker_stats(dsm_segment *segment, Datum arg)
{
	JobNode *node = (JobNode *) DatumGetPointer(arg);

	memcpy(node->worker_stats, node->shared_stats, worker_stats_size(node->shared_stats->count));
	node->shared_stats = NULL;
}

void
node_shutdown(CustomScanState *css)
{
	JobNode *node = (JobNode *) css;
	WorkerStats *shared = node->shared_stats;

	if (shared == NULL || css->ss.ps.instrument == NULL)
		return;
	if (IsParallelWorker())
	{
		/* Each rescan of the Gather starts new workers, which add to the old ones' figures. */
		NodeStats *total = &shared->of[ParallelWorkerNumber];

		total->loops += node->stats.loops;
		total->groups += node->stats.groups;
		total->dropped += node->stats.dropped;
		usage_note_peak(&total->peak, node->stats.peak);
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
