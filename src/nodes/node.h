/*
 * node.h
 *		What the four nodes have in common.
 *
 * A node is a source of batches.  node.c does all that the executor asks of a custom scan around
 * that: it turns batches into rows, rescans, and shares state among the processes of a query.
 */
#ifndef TOPN_NODE_H
#define TOPN_NODE_H

#include "access/parallel.h"
#include "executor/executor.h"

#include "aggregate/aggregate.h"
#include "groups/pruner.h"
#include "nodes/spec.h"
#include "scan/batch_node.h"
#include "scan/reader.h"

typedef struct GroupNode GroupNode;

typedef struct NodeRoutines
{
	Size size; /* of the node's state, whose first member is a GroupNode */

	/* When the executor starts.  It must call node_hold(), and compile all expressions. */
	void (*begin)(GroupNode *node);

	/* Before the first batch, and again after each rescan.  is_first says which. */
	void (*start)(GroupNode *node, bool is_first);

	/* Gives the columns that the node holds, then a weight if it adds one, then its results. */
	const Batch *(*next)(GroupNode *node);

	/* Lets go of files and shared memory.  The node may then be started again. */
	void (*stop)(GroupNode *node);

	/* Optional.  Lets go of what it has kept across rescans. */
	void (*end)(GroupNode *node);
} NodeRoutines;

extern const NodeRoutines group_limit_routines;
extern const NodeRoutines group_skip_routines;
extern const NodeRoutines group_sort_routines;
extern const NodeRoutines group_agg_routines;

/* What one process has done, over all loops. */
typedef struct ProcessStats
{
	int64 loops;
	Usage usage;
} ProcessStats;

typedef struct WorkerStats
{
	int count;
	ProcessStats of[FLEXIBLE_ARRAY_MEMBER];
} WorkerStats;

typedef struct RowOutput RowOutput;

struct GroupNode
{
	BatchNode base;
	NodeSpec spec;
	const NodeRoutines *routines;
	PlanState *input;
	int ninput; /* its columns */
	int eflags;

	int nheld;
	int *column_of; /* for each column of the scan tuple, that of the node's batches or -1 */
	int packed_column;
	Reader *reader;
	int max_rows;
	ReadAhead read_ahead;

	bool is_started;
	bool is_done;
	bool is_eager; /* will all its rows be read? */
	ExprState *bound_state;
	int64 bound; /* 0 until node_bound() has evaluated it */
	Batch scan_batch;
	RowOutput *output;

	ProcessStats stats;
	WorkerStats *shared_stats; /* in shared memory, while that exists */
	SharedExchange *exchange;  /* the same, if the node has one */
	dsm_segment *segment;	   /* which holds them; known to the leader alone */
	WorkerStats *worker_stats; /* the leader's copy */
};

#define node_plan(node) ((CustomScan *) (node)->base.css.ss.ps.plan)
#define node_estate(node) ((node)->base.css.ss.ps.state)

/* The columns of the scan tuple that the input has, and the position if the node adds one. */
extern List *node_input_columns(const GroupNode *node);

extern const RowShape *node_input_shape(const GroupNode *node);

/* Appends a row of the input to a store of that shape. */
extern void node_store_row(const GroupNode *node, ColumnStore *store, TupleTableSlot *slot,
						   uint64 position);

/* Adds to a list the columns of the input that some expressions, or the node's keys, read. */
extern List *node_add_columns_read(const GroupNode *node, List *columns, Node *exprs);
extern List *node_add_key_columns(const GroupNode *node, List *columns);

/* Says which columns of the scan tuple, or PACKED_COLUMN, the node's batches start with. */
extern void node_hold(GroupNode *node, const List *columns);

/* The node's keys, for batches of some columns of the scan tuple. */
extern KeyListSpec node_keys(const GroupNode *node, const List *columns);

/* Reads some columns of the scan tuple from one of the node's inputs. */
extern Reader *node_create_reader(GroupNode *node, PlanState *input, const List *columns,
								  const Bitmapset *late);

/* The batches of node->reader, read no further ahead than node->read_ahead allows. */
extern BatchFeed node_input_feed(GroupNode *node);

extern CallInput node_call_input(const GroupNode *node);

/* A pruner for node->reader, which reads these columns of the scan tuple. */
extern Pruner *node_create_pruner(GroupNode *node, const List *columns);

/* An arranger for node->reader, as the spec describes it. */
extern Arranger *node_create_arranger(GroupNode *node, KeyListSpec keys, Size memory);
extern int node_bucket_count(const GroupNode *node);
extern dsa_area *node_shared_area(const GroupNode *node);

/* To be called only with a row in hand: without rows, a query does not evaluate its bound. */
extern int64 node_bound(void *source);

/* Gives the columns of the scan tuple, in the order of the node's own batches. */
extern const Batch *node_next(GroupNode *node);

/* rows.c */
extern RowOutput *row_output_create(GroupNode *node);
extern TupleTableSlot *node_next_row(CustomScanState *css);

/* Returns true if the same rows will be given again, so that the node need not start anew. */
extern bool row_output_rescan(GroupNode *node);
extern void row_output_end(GroupNode *node);

/* demand.c */
extern Demand demand_of_plan(const GroupNode *node);

/* explain.c */
extern void node_explain(CustomScanState *css, List *ancestors, ExplainState *es);

#endif /* TOPN_NODE_H */
