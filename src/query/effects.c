/*
 * effects.c
 *		Each test here says "it may" of whatever it does not know.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "query/effects.h"

bool
is_volatile(PlannerInfo *root, Node *node)
{
	ListCell *cell;

	if (contain_volatile_functions(node))
		return true;

	/* A subquery may run others, so we look at all that have been planned. */
	if (root->glob->subroots != NIL && contain_subplans(node))
		foreach(cell, root->glob->subroots)
			if (contain_volatile_functions((Node *) lfirst_node(PlannerInfo, cell)->parse))
				return true;
	return false;
}

/* A leakproof function promises not to raise an error that depends on its arguments. */
static bool
is_not_leakproof(Oid function, void *context)
{
	return !get_func_leakproof(function);
}

static bool
can_fail_walker(Node *node, void *context)
{
	if (node == NULL)
		return false;
	switch (nodeTag(node))
	{
		case T_Param:
			/* It may be the result of an InitPlan, which runs when first needed. */
			return ((Param *) node)->paramkind != PARAM_EXTERN;
		case T_ArrayExpr:
			if (((ArrayExpr *) node)->multidims)
				return true;
			break;
		case T_DistinctExpr:
		case T_FuncExpr:
		case T_NullIfExpr:
		case T_OpExpr:
		case T_ScalarArrayOpExpr:
			if (check_functions_in_node(node, is_not_leakproof, NULL))
				return true;
			break;
		case T_ArrayCoerceExpr:
		case T_BooleanTest:
		case T_BoolExpr:
		case T_CaseExpr:
		case T_CaseTestExpr:
		case T_CoalesceExpr:
		case T_Const:
		case T_List:
		case T_NullTest:
		case T_RelabelType:
		case T_Var:
			break;
		default:
			return true;
	}
	return expression_tree_walker(node, can_fail_walker, context);
}

bool
can_fail(Node *node)
{
	return can_fail_walker(node, NULL);
}

static bool
executor_param_walker(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Param))
		return ((Param *) node)->paramkind != PARAM_EXTERN;
	return expression_tree_walker(node, executor_param_walker, context);
}

bool
has_executor_param(Node *node)
{
	return executor_param_walker(node, NULL);
}

/* A Gather runs the InitPlans of its workers at once, even if no row will need them. */
bool
can_run_in_workers(PlannerInfo *root, Node *node)
{
	return is_parallel_safe(root, node) && !has_executor_param(node);
}
