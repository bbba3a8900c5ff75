/*
 * node.h
 *		What the three nodes have in common.
 */
#ifndef TOPN_NODE_H
#define TOPN_NODE_H

#include "access/parallel.h"
#include "executor/executor.h"

#include "scan/reader.h"
#include "values/row_keys.h"
#include "values/usage.h"
#include "nodes/job.h"

/* What EXPLAIN ANALYZE reports of one process, over all loops. */
typedef struct NodeStats
{
	int64 loops;
	int64 groups;
	int64 dropped;
	Usage peak;
} NodeStats;

typedef struct WorkerStats
{
	int count;
	NodeStats of[FLEXIBLE_ARRAY_MEMBER];
} WorkerStats;

/* The first member of each node's state. */
typedef struct JobNode
{
	CustomScanState css;
	Job job;
	List *columns; /* the input columns, from 0, that the node holds of a row */
	RowLayout *layout;
	RowKeys keys;
	bool rewinds; /* does the parent want the same rows again from a rescan? */
	bool started; /* false again after a rescan */
	int64 bound;  /* 0 until node_bound() has evaluated it */

	NodeStats stats;
	WorkerStats *shared_stats; /* in shared memory, while that exists */
	dsm_segment *segment;	   /* which holds them; known to the leader alone */
	WorkerStats *worker_stats; /* the leader's copy */
} JobNode;

/* What a node does with its keys, which decides how they become words. */
typedef enum KeyUse
{
	KEYS_COMPARE,
	KEYS_PRUNE, /* groups by image */
	KEYS_SORT	/* groups by equality if the job is hashed */
} KeyUse;

extern Node *node_create(CustomScan *plan, Size size, const CustomExecMethods *methods);
extern void node_begin(CustomScanState *css, EState *estate, int eflags);
extern void node_end(CustomScanState *css);

/* Sets up the layout and the keys, for rows of some columns that include the keys. */
extern void node_prepare(JobNode *node, List *columns, KeyUse use);

/* Marks the node as running.  Returns true if it has yet to be prepared. */
extern bool node_start(JobNode *node);

/* Rescans the input, unless it is due to rescan itself. */
extern void node_rescan_input(JobNode *node);

extern void node_evaluate_bound(JobNode *node);

/* Callbacks that collect the workers' statistics.  A node may append shared state of its own. */
extern Size node_estimate_shared(CustomScanState *css, ParallelContext *pcxt);
extern void node_initialize_shared(CustomScanState *css, ParallelContext *pcxt, void *shared);
extern void node_initialize_worker(CustomScanState *css, shm_toc *toc, void *shared);
extern void node_shutdown(CustomScanState *css);
extern void *node_shared_extension(JobNode *node);

extern void node_explain(CustomScanState *css, List *ancestors, ExplainState *es);

/* To be called only with a row in hand: without rows, a query does not evaluate its bound. */
static inline int64
node_bound(JobNode *node)
{
	if (unlikely(node->bound == 0))
		node_evaluate_bound(node);
	return node->bound;
}

/*
 * Frees what the last row used, and gives the scan slot for the caller to set
 * the next row's values.  The slot stays full between rows, unless the parent
 * node cleared or materialized it.
 */
static inline TupleTableSlot *
node_next_slot(JobNode *node)
{
	TupleTableSlot *slot = node->css.ss.ss_ScanTupleSlot;
	MemoryContext row_memory = node->css.ss.ps.ps_ExprContext->ecxt_per_tuple_memory;

	if (!row_memory->isReset)
		MemoryContextReset(row_memory);
	if (unlikely(slot->tts_flags & (TTS_FLAG_EMPTY | TTS_FLAG_SHOULDFREE)))
		ExecStoreAllNullTuple(slot);
	return slot;
}

/* Puts a row of the input in the scan slot. */
static inline void
node_take_row(JobNode *node, TupleTableSlot *input)
{
	TupleTableSlot *slot = node->css.ss.ss_ScanTupleSlot;
	int count = input->tts_tupleDescriptor->natts;

	slot_getallattrs(input);
	memcpy(slot->tts_values, input->tts_values, count * sizeof(Datum));
	memcpy(slot->tts_isnull, input->tts_isnull, count * sizeof(bool));
}

static inline TupleTableSlot *
node_project(JobNode *node)
{
	ProjectionInfo *projection = node->css.ss.ps.ps_ProjInfo;

	return projection != NULL ? ExecProject(projection) : node->css.ss.ss_ScanTupleSlot;
}

#endif /* TOPN_NODE_H */
