/*
 * fallible.c
 *		Knows the expressions that cannot raise an error.
 */
#include "postgres.h"

#include "catalog/pg_proc.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "values/fallible.h"

/* A leakproof function promises not to raise an error that depends on its arguments. */
static bool
function_can_fail(Oid function, void *context)
{
	switch (function)
	{
		case F_NUMERIC_EQ:
		case F_NUMERIC_NE:
		case F_NUMERIC_LT:
		case F_NUMERIC_LE:
		case F_NUMERIC_GT:
		case F_NUMERIC_GE:
		case F_LENGTH_TEXT:
		case F_NOW:
			return false;
		default:
			return !get_func_leakproof(function) || func_volatile(function) == PROVOLATILE_VOLATILE;
	}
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
			if (check_functions_in_node(node, function_can_fail, NULL))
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
		case T_RowExpr:
		case T_TargetEntry:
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
