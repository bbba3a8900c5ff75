/*
 * tuple_view.c
 *		Finds the attributes that some expressions of a scan node use.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/rel.h"

#include "scan/tuple_view.h"

/* Stops, with true, at the first thing that a view cannot supply. */
static bool
collect_attributes(Node *node, Bitmapset **attnos)
{
	if (node == NULL)
		return false;
	if (IsA(node, SubPlan) || IsA(node, CurrentOfExpr) ||
		(IsA(node, Var) && ((Var *) node)->varattno <= 0))
		return true;
	if (IsA(node, Var))
		*attnos = bms_add_member(*attnos, ((Var *) node)->varattno);
	return expression_tree_walker(node, collect_attributes, attnos);
}

bool
tuple_view_supports(Node *exprs)
{
	Bitmapset *attnos = NULL;

	return !collect_attributes(exprs, &attnos);
}

TupleView *
tuple_view_create(ScanState *node, Node *exprs)
{
	TupleView *view = palloc0(sizeof(TupleView));
	TupleDesc desc = RelationGetDescr(node->ss_currentRelation);
	Bitmapset *attnos = NULL;
	int attno = -1;

	collect_attributes(exprs, &attnos);
	view->deformer = deformer_create(desc);
	view->attributes = palloc(bms_num_members(attnos) * sizeof(int));
	view->columns = palloc(bms_num_members(attnos) * sizeof(BatchColumn));
	while ((attno = bms_next_member(attnos, attno)) >= 0)
	{
		deformer_add(view->deformer, (AttrNumber) attno, &view->columns[view->count]);
		view->attributes[view->count++] = attno - 1;
	}
	view->econtext = CreateExprContext(node->ps.state);
	view->econtext->ecxt_scantuple =
		ExecStoreAllNullTuple(ExecInitExtraTupleSlot(node->ps.state, desc, &TTSOpsVirtual));
	return view;
}
