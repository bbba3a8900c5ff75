/*
 * fallible.c
 *		Knows the expressions that cannot raise an error.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "catalog/pg_opclass.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "values/fallible.h"

/* A declared precision allows 2,000 digits before the point, and a numeric holds 131,072. */
#define MAX_MODEST_DEPTH 5

/* Times start 6,700 years before their epoch, which a few steps of this many years cannot reach. */
#define MODEST_YEARS 200
#define MODEST_DAYS (MODEST_YEARS * 365)

static bool
is_integer_to_numeric(Oid function)
{
	return function == F_NUMERIC_INT2 || function == F_NUMERIC_INT4 || function == F_NUMERIC_INT8;
}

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
		case F_JSONB_OBJECT_FIELD:
		case F_JSONB_OBJECT_FIELD_TEXT:
		case F_LENGTH_TEXT:
		case F_NOW:
			return false;
		default:
			return !is_integer_to_numeric(function) &&
				   (!get_func_leakproof(function) ||
					func_volatile(function) == PROVOLATILE_VOLATILE);
	}
}

/*
 * Is it an integer, a numeric of a declared precision, or a few sums and products of those?  Such a
 * value has far fewer digits than a numeric can hold.
 */
static bool
is_modest_numeric(const Node *node, int depth)
{
	const OpExpr *op = (const OpExpr *) node;

	if (IsA(node, Const))
		return !((const Const *) node)->constisnull &&
			   fabs(DatumGetFloat8(DirectFunctionCall1(
				   numeric_float8_no_overflow, ((const Const *) node)->constvalue))) < DBL_MAX;
	if (IsA(node, FuncExpr))
		return is_integer_to_numeric(((const FuncExpr *) node)->funcid);
	if (!IsA(node, OpExpr))
		return exprTypmod(node) >= 0;
	return depth < MAX_MODEST_DEPTH &&
		   (op->opfuncid == F_NUMERIC_ADD || op->opfuncid == F_NUMERIC_SUB ||
			op->opfuncid == F_NUMERIC_MUL) &&
		   is_modest_numeric(linitial(op->args), depth + 1) &&
		   is_modest_numeric(lsecond(op->args), depth + 1);
}

#define is_within(value, limit) ((value) > -(limit) && (value) < (limit))

static bool
is_modest_span(const Const *span)
{
	const Interval *interval;

	if (!IsA(span, Const) || span->constisnull)
		return false;
	if (span->consttype == INT4OID)
		return is_within(DatumGetInt32(span->constvalue), MODEST_DAYS);
	interval = DatumGetIntervalP(span->constvalue);
	return is_within(interval->month, MODEST_YEARS * MONTHS_PER_YEAR) &&
		   is_within(interval->day, MODEST_DAYS) &&
		   is_within(interval->time, MODEST_DAYS * USECS_PER_DAY);
}

/* Is it a cutoff such as now() - interval '7 days', which is far from the ends of its range? */
static bool
is_modest_time(const Node *node, int depth)
{
	const Const *constant = (const Const *) node;
	const OpExpr *op = (const OpExpr *) node;

	if (IsA(node, Const))
		return constant->consttype == TIMESTAMPTZOID && !constant->constisnull &&
			   is_within(DatumGetTimestampTz(constant->constvalue), MODEST_DAYS * USECS_PER_DAY);
	if (!IsA(node, OpExpr))
		return IsA(node, SQLValueFunction) ||
			   (IsA(node, FuncExpr) && ((const FuncExpr *) node)->funcid == F_NOW);
	switch (op->opfuncid)
	{
		case F_DATE_MII:
		case F_DATE_MI_INTERVAL:
		case F_DATE_PLI:
		case F_DATE_PL_INTERVAL:
		case F_TIMESTAMPTZ_MI_INTERVAL:
		case F_TIMESTAMPTZ_PL_INTERVAL:
		case F_TIMESTAMP_MI_INTERVAL:
		case F_TIMESTAMP_PL_INTERVAL:
			return depth < MAX_MODEST_DEPTH && is_modest_time(linitial(op->args), depth + 1) &&
				   is_modest_span(lsecond(op->args));
		default:
			return false;
	}
}

/* Dates and times of two types compare without an error, though not all are marked leakproof. */
static bool
operator_is_safe(const OpExpr *op)
{
	return is_modest_numeric((const Node *) op, 0) ||
		   op_in_opfamily(op->opno, get_opclass_family(TIMESTAMPTZ_BTREE_OPS_OID));
}

static bool
can_fail_walker(Node *node, void *context)
{
	if (node == NULL || is_modest_time(node, 0))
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
			if (check_functions_in_node(node, function_can_fail, NULL) &&
				!(IsA(node, OpExpr) && operator_is_safe((OpExpr *) node)))
				return true;
			break;
		case T_ArrayCoerceExpr:
		case T_BooleanTest:
		case T_BoolExpr:
		case T_CaseExpr:
		case T_CaseTestExpr:
		case T_CoalesceExpr:
		case T_Const:
		case T_FromExpr:
		case T_JoinExpr:
		case T_List:
		case T_NullTest:
		case T_RangeTblRef:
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
