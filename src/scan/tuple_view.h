/*
 * tuple_view.h
 *		Lets expressions run over a batch of heap tuples.
 *
 * The attributes that they use are deformed for the whole batch, and shown to
 * them one row at a time in a virtual slot.
 */
#ifndef TOPN_TUPLE_VIEW_H
#define TOPN_TUPLE_VIEW_H

#include "executor/executor.h"

#include "scan/deform.h"

typedef struct TupleView
{
	Deformer *deformer;
	ExprContext *econtext;
	int count;
	int *attributes; /* from 0 */
	BatchColumn *columns;
} TupleView;

/* Not for system columns, whole rows or subqueries, which need the scan node itself. */
extern bool tuple_view_supports(Node *exprs);

extern TupleView *tuple_view_create(ScanState *node, Node *exprs);

/* After deformer_run() on the view's deformer, gives a context in which to evaluate one row. */
static inline ExprContext *
tuple_view_row(const TupleView *view, int row)
{
	ExprContext *econtext = view->econtext;
	TupleTableSlot *slot = econtext->ecxt_scantuple;

	if (!econtext->ecxt_per_tuple_memory->isReset)
		ResetExprContext(econtext);
	for (int i = 0; i < view->count; i++)
	{
		slot->tts_values[view->attributes[i]] = view->columns[i].values[row];
		slot->tts_isnull[view->attributes[i]] = view->columns[i].isnull[row];
	}
	return econtext;
}

#endif /* TOPN_TUPLE_VIEW_H */
