/*
 * batch_node.h
 *		How one of our nodes takes whole batches from another.
 */
#ifndef TOPN_BATCH_NODE_H
#define TOPN_BATCH_NODE_H

#include "nodes/extensible.h"

#include "values/batch.h"

/* The first member of each node's state. */
typedef struct BatchNode
{
	CustomScanState css;

	/*
	 * Gives the columns of the scan tuple, before the plan's qual and projection, and then NULL.
	 * The routine itself is NULL if the node gives its rows only through slots.
	 */
	const Batch *(*next_batch)(struct BatchNode *node);

	bool streams;	/* does it read its input only as its own rows are asked for? */
	bool may_raise; /* might computing one more row raise an error? */
} BatchNode;

/* The name in the nodes' CustomExecMethods.  Its address identifies them. */
extern const char batch_node_name[];

static inline BatchNode *
as_batch_node(PlanState *node)
{
	return IsA(node, CustomScanState) &&
				   ((CustomScanState *) node)->methods->CustomName == batch_node_name
			   ? (BatchNode *) node
			   : NULL;
}

#endif /* TOPN_BATCH_NODE_H */
