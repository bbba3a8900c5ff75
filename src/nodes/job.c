/*
 * job.c
 *		Stores a job in a plan, which must consist of nodes, and evaluates its bound.
 *
 * A node's scan tuple is its input columns followed by the results of its calls.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/float.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"

#include "nodes/job.h"

/* The elements of custom_private. */
enum
{
	PRIVATE_GROUP_KEYS,
	PRIVATE_ORDER_KEYS,
	PRIVATE_RANKING,
	PRIVATE_BOUND,
	PRIVATE_REFETCHES,
	PRIVATE_HASHED,
	PRIVATE_CALL_KINDS,
	PRIVATE_NULLS_MISPLACED,
	PRIVATE_ROWS,
	PRIVATE_GROUPS,
	PRIVATE_INPUT_VARS,
	NUM_PRIVATE
};

static Node *
make_estimate(double value)
{
	return (Node *) makeFloat(psprintf(INT64_FORMAT ".0", (int64) Min(value, 1e15)));
}

CustomScan *
job_to_plan(const Job *job, const CustomScanMethods *methods, Plan *input, List *tlist, List *qual)
{
	CustomScan *plan = makeNode(CustomScan);
	void *private[NUM_PRIVATE];
	List *input_vars = NIL;
	List *calls = NIL;
	ListCell *cell;

	plan->scan.plan.targetlist = tlist;
	plan->scan.plan.qual = qual;
	plan->flags = CUSTOMPATH_SUPPORT_PROJECTION;
	plan->methods = methods;

	/* As the outer plan, the input learns of changed parameters without our help. */
	outerPlan(plan) = input;
	plan->custom_scan_tlist = copyObject(input->targetlist);
	foreach(cell, input->targetlist)
		input_vars = lappend(input_vars, makeVarFromTargetEntry(OUTER_VAR, lfirst(cell)));
	foreach(cell, job->calls)
	{
		WindowFunc *call = lfirst_node(WindowFunc, cell);
		AttrNumber column = (AttrNumber) (list_length(plan->custom_scan_tlist) + 1);

		plan->custom_scan_tlist =
			lappend(plan->custom_scan_tlist, makeTargetEntry((Expr *) call, column, NULL, false));
		calls =
			lappend(calls, makeFuncExpr(call->winfnoid, call->wintype, call->args, call->wincollid,
										call->inputcollid, COERCE_EXPLICIT_CALL));
	}

	/*
	 * Here the planner finds the parameters of the bound.  It may also turn
	 * them into references to input columns, so we evaluate a private copy.
	 */
	plan->custom_exprs = list_make2(calls, copyObject(job->bound));

	private[PRIVATE_GROUP_KEYS] = job->group_keys;
	private[PRIVATE_ORDER_KEYS] = job->order_keys;
	private[PRIVATE_RANKING] = makeInteger(job->ranking);
	private[PRIVATE_BOUND] = job->bound;
	private[PRIVATE_REFETCHES] = makeBoolean(job->refetches);
	private[PRIVATE_HASHED] = makeBoolean(job->hashed);
	private[PRIVATE_CALL_KINDS] = job->call_kinds;
	private[PRIVATE_NULLS_MISPLACED] = makeBoolean(job->nulls_misplaced);
	private[PRIVATE_ROWS] = make_estimate(job->rows);
	private[PRIVATE_GROUPS] = make_estimate(job->groups);
	private[PRIVATE_INPUT_VARS] = input_vars;
	for (int i = 0; i < NUM_PRIVATE; i++)
		plan->custom_private = lappend(plan->custom_private, private[i]);
	return plan;
}

/*
 * The planner needed custom_scan_tlist to hold the query's own expressions, to
 * resolve references to them.  EXPLAIN reads it next, and cannot print a window
 * function outside a WindowAgg.  No hook runs between the two, so we put in
 * expressions of the same types here.  That allocates nothing and can be
 * repeated, which makes it safe on a cached plan.
 */
static void
describe_scan_tuple(CustomScan *plan, List *input_vars, List *calls)
{
	int ninput = list_length(input_vars);
	ListCell *cell;

	foreach(cell, plan->custom_scan_tlist)
	{
		int i = foreach_current_index(cell);

		lfirst_node(TargetEntry, cell)->expr =
			i < ninput ? list_nth(input_vars, i) : list_nth(calls, i - ninput);
	}
}

Job
job_from_plan(CustomScan *plan)
{
	List *private = plan->custom_private;
	Job job = {
		.group_keys = list_nth(private, PRIVATE_GROUP_KEYS),
		.order_keys = list_nth(private, PRIVATE_ORDER_KEYS),
		.ranking = intVal(list_nth(private, PRIVATE_RANKING)),
		.bound = list_nth(private, PRIVATE_BOUND),
		.refetches = boolVal(list_nth(private, PRIVATE_REFETCHES)),
		.hashed = boolVal(list_nth(private, PRIVATE_HASHED)),
		.calls = linitial(plan->custom_exprs),
		.call_kinds = list_nth(private, PRIVATE_CALL_KINDS),
		.nulls_misplaced = boolVal(list_nth(private, PRIVATE_NULLS_MISPLACED)),
		.rows = floatVal(list_nth(private, PRIVATE_ROWS)),
		.groups = floatVal(list_nth(private, PRIVATE_GROUPS)),
	};

	describe_scan_tuple(plan, list_nth(private, PRIVATE_INPUT_VARS), job.calls);
	return job;
}

static Datum
to_numeric(Datum value, Oid type)
{
	switch (type)
	{
		case INT2OID:
			return DirectFunctionCall1(int2_numeric, value);
		case INT4OID:
			return DirectFunctionCall1(int4_numeric, value);
		case INT8OID:
			return DirectFunctionCall1(int8_numeric, value);
		case FLOAT4OID:
			return to_numeric(Float8GetDatum(DatumGetFloat4(value)), FLOAT8OID);
		case FLOAT8OID:
			return DirectFunctionCall1(float8_numeric, value);
		default:
			Assert(type == NUMERICOID);
			return value;
	}
}

static Datum
greatest_element(ArrayType *array, bool *isnull)
{
	ArrayIterator iterator = array_create_iterator(array, 0, NULL);
	Datum greatest = to_numeric(Float8GetDatum(-get_float8_infinity()), FLOAT8OID);
	Datum element;

	while (array_iterate(iterator, &element, isnull) && !*isnull)
		greatest = DirectFunctionCall2(numeric_larger, greatest,
									   to_numeric(element, getBaseType(ARR_ELEMTYPE(array))));
	return greatest;
}

/*
 * Gives a number or an array as a numeric, in which sums cannot overflow.  NULL
 * becomes NaN: the planner's proof assumed a comparison that is true or false.
 */
static Datum
evaluate_number(Expr *expr, ExprContext *econtext)
{
	Oid type = getBaseType(exprType((Node *) expr));
	Datum value;
	bool isnull;

	if (econtext == NULL || IsA(expr, Const))
	{
		value = castNode(Const, expr)->constvalue;
		isnull = castNode(Const, expr)->constisnull;
	}
	else
		value = ExecEvalExpr(ExecInitExprWithParams(expr, econtext->ecxt_param_list_info), econtext,
							 &isnull);
	if (!isnull)
		value = type_is_array(type) ? greatest_element(DatumGetArrayTypeP(value), &isnull)
									: to_numeric(value, type);
	return isnull ? to_numeric(Float8GetDatum(get_float8_nan()), FLOAT8OID) : value;
}

bool
bound_is_constant(List *bound)
{
	ListCell *cell;

	foreach(cell, bound)
	{
		Node *part = lfirst(cell);

		if (part != NULL && !IsA(part, Const) &&
			!(IsA(part, List) && bound_is_constant((List *) part)))
			return false;
	}
	return true;
}

int64
job_evaluate_bound(List *bound, ExprContext *econtext)
{
	Datum greatest;
	ListCell *cell;

	if (bound == NIL)
		return UNBOUNDED;
	greatest = to_numeric(Int32GetDatum(1), INT4OID);
	foreach(cell, bound)
	{
		List *term = lfirst(cell);
		Datum sum = evaluate_number(term_limit(term), econtext);
		ListCell *part;

		foreach(part, term_added(term))
			sum = DirectFunctionCall2(numeric_add, sum, evaluate_number(lfirst(part), econtext));
		foreach(part, term_subtracted(term))
			sum = DirectFunctionCall2(numeric_sub, sum, evaluate_number(lfirst(part), econtext));
		greatest = DirectFunctionCall2(numeric_larger, greatest, sum);
	}

	/* NaN is greater than any number.  Past 32 bits, a float limit may have been rounded down. */
	if (DatumGetBool(DirectFunctionCall2(numeric_gt, greatest,
										 to_numeric(Int32GetDatum(PG_INT32_MAX), INT4OID))))
		return UNBOUNDED;
	return DatumGetInt64(
		DirectFunctionCall1(numeric_int8, DirectFunctionCall1(numeric_floor, greatest)));
}

bool
job_needs_first_only(const Job *job)
{
	return job->ranking == RANKING_ROW_NUMBER && bound_is_constant(job->bound) &&
		   job_evaluate_bound(job->bound, NULL) == 1;
}
