/*
 * spec.c
 *		Stores a NodeSpec in a plan, which must consist of nodes, and reads it back.
 *
 * A struct is stored as a bytea constant, and what it points to beside it.  A plan never outlives
 * the library that made it, so the bytes need no stable format.
 *
 * custom_scan_tlist describes the scan tuple, and serves two masters.  The planner resolves the
 * expressions above the node by finding equal ones in it, so it must hold the query's own window
 * functions.  EXPLAIN prints from it, and cannot print a window function outside a WindowAgg.  So a
 * column with one has two entries with the same resno: first a stand-in, which EXPLAIN finds by
 * that number, and at the end of the list the real expression, which the planner finds by
 * comparing.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "utils/array.h"
#include "utils/fmgrprotos.h"
#include "utils/numeric.h"

#include "groups/pruner.h"
#include "nodes/spec.h"

/* The elements of custom_private. */
enum
{
	PRIVATE_SPEC,
	PRIVATE_KEYS,
	PRIVATE_CALLS,
	PRIVATE_STAND_INS,
	PRIVATE_BOUND,
	PRIVATE_TABLES,
	NUM_PRIVATE
};

/* The elements of custom_exprs, whose references the planner resolves. */
enum
{
	EXPRS_CALLS,
	EXPRS_SKIP_FILTERS,
	EXPRS_BOUND
};

static Node *
store_struct(const void *data, Size size)
{
	bytea *bytes = palloc(VARHDRSZ + size);

	SET_VARSIZE(bytes, VARHDRSZ + size);
	memcpy(VARDATA(bytes), data, size);
	return (Node *) makeConst(BYTEAOID, -1, InvalidOid, -1, PointerGetDatum(bytes), false, false);
}

static void *
load_struct(void *to, const Const *stored, Size size)
{
	Assert(VARSIZE(DatumGetPointer(stored->constvalue)) == VARHDRSZ + size);
	return memcpy(to, VARDATA(DatumGetPointer(stored->constvalue)), size);
}

Aggref *
window_call_as_aggregate(const WindowFunc *window_call)
{
	Aggref *call = makeNode(Aggref);
	ListCell *cell;

	call->aggfnoid = window_call->winfnoid;
	call->aggtype = window_call->wintype;
	call->aggcollid = window_call->wincollid;
	call->inputcollid = window_call->inputcollid;
	call->aggfilter = window_call->aggfilter;
	call->aggstar = window_call->winstar;
	call->aggkind = 'n';
	call->aggno = call->aggtransno = call->location = -1;
	foreach(cell, window_call->args)
	{
		call->aggargtypes = lappend_oid(call->aggargtypes, exprType(lfirst(cell)));
		call->args = lappend(
			call->args,
			makeTargetEntry(lfirst(cell), (AttrNumber) (list_length(call->args) + 1), NULL, false));
	}
	return call;
}

static Node *
replace_window_functions(Node *node, void *context)
{
	const WindowFunc *call = (WindowFunc *) node;

	if (node == NULL || !IsA(node, WindowFunc))
		return expression_tree_mutator(node, replace_window_functions, context);
	if (call->winagg)
		return (Node *) copyObject(window_call_as_aggregate(call));
	return (Node *) makeFuncExpr(call->winfnoid, call->wintype, copyObject(call->args),
								 call->wincollid, call->inputcollid, COERCE_EXPLICIT_CALL);
}

/* The executor needs only the types of a call's arguments here, and cannot take all their nodes. */
static Node *
call_without_arguments(Expr *expr)
{
	Node *call = replace_window_functions((Node *) expr, NULL);
	ListCell *cell;

	if (IsA(call, FuncExpr))
	{
		((FuncExpr *) call)->args = NIL;
		return call;
	}
	castNode(Aggref, call)->aggfilter = NULL;
	foreach(cell, ((Aggref *) call)->args)
	{
		TargetEntry *arg = lfirst(cell);
		Node *value = (Node *) arg->expr;

		arg->expr =
			(Expr *) makeNullConst(exprType(value), exprTypmod(value), exprCollation(value));
	}
	return call;
}

static List *
describe_scan_tuple(List *columns)
{
	List *tlist = NIL;
	List *aliases = NIL;
	ListCell *cell;

	foreach(cell, columns)
	{
		AttrNumber resno = (AttrNumber) (foreach_current_index(cell) + 1);
		Node *shown = replace_window_functions(lfirst(cell), NULL);

		tlist = lappend(tlist, makeTargetEntry((Expr *) shown, resno, NULL, false));
		if (contain_window_function(lfirst(cell)))
			aliases =
				lappend(aliases, makeTargetEntry(copyObject(lfirst(cell)), resno, NULL, true));
	}
	return list_concat(tlist, aliases);
}

/* Returns -1 if there is none. */
static int
find_column(const List *columns, const Expr *expr)
{
	ListCell *cell;

	foreach(cell, columns)
		if (equal(lfirst(cell), expr))
			return foreach_current_index(cell);
	return -1;
}

static List *
store_keys(const List *keys, const List *columns)
{
	List *stored = NIL;
	ListCell *cell;

	foreach(cell, keys)
	{
		const PlanKey *key = lfirst(cell);
		KeySpec spec = key->spec;

		spec.column = find_column(columns, key->expr);
		if (spec.column < 0)
			elog(ERROR, "sort or group key not found in the input's target list");
		stored = lappend(stored, store_struct(&spec, sizeof(spec)));
	}
	return stored;
}

CustomScan *
spec_to_plan(const NodeSpec *spec, List *inputs, List *tlist, List *qual)
{
	CustomScan *plan = makeNode(CustomScan);
	NodeSpec stored = *spec;
	void *private[NUM_PRIVATE] = {NULL};
	List *columns = NIL;
	List *call_exprs = NIL;
	List *filters = NIL;
	ListCell *cell;

	foreach(cell, ((Plan *) linitial(inputs))->targetlist)
		columns = lappend(columns, lfirst_node(TargetEntry, cell)->expr);
	if (spec->position != NULL)
		columns = list_append_unique(columns, spec->position);
	if (spec->weight != NULL)
		columns = lappend(columns, spec->weight);
	stored.position_column = spec->position != NULL ? find_column(columns, spec->position) : -1;
	stored.first_call_column = list_length(columns);
	private[PRIVATE_KEYS] = store_keys(spec->keys, columns);
	foreach(cell, spec->calls)
	{
		const CallSpec *call = lfirst(cell);

		columns = lappend(columns, call->expr);
		call_exprs = lappend(call_exprs, list_make2(call->args, call->filter));
		private[PRIVATE_CALLS] = lappend(private[PRIVATE_CALLS], store_struct(call, sizeof(*call)));
		private[PRIVATE_STAND_INS] =
			lappend(private[PRIVATE_STAND_INS], call_without_arguments(call->expr));
	}
	for (int e = 0; e < spec->skip.nends; e++)
		filters = lappend(filters, spec->skip.ends[e].filter);

	plan->scan.plan.targetlist = tlist;
	plan->scan.plan.qual = qual;
	plan->flags = CUSTOMPATH_SUPPORT_PROJECTION;
	plan->methods = &node_methods[spec->kind];
	plan->custom_plans = inputs;
	plan->custom_scan_tlist = describe_scan_tuple(columns);

	/*
	 * In custom_exprs the planner finds the parameters of the bound.  It may also turn them into
	 * references to input columns, so we evaluate a private copy.
	 */
	plan->custom_exprs = copyObject(list_make3(call_exprs, filters, spec->bound));
	private[PRIVATE_BOUND] = spec->bound;
	private[PRIVATE_TABLES] = spec->tables;
	private[PRIVATE_SPEC] = store_struct(&stored, sizeof(stored));
	for (int i = 0; i < NUM_PRIVATE; i++)
		plan->custom_private = lappend(plan->custom_private, private[i]);
	return plan;
}

static Expr *
scan_column(const CustomScan *plan, int column)
{
	return list_nth_node(TargetEntry, plan->custom_scan_tlist, column)->expr;
}

NodeSpec
spec_from_plan(const CustomScan *plan)
{
	const List *private = plan->custom_private;
	NodeSpec spec;
	ListCell *cell;

	load_struct(&spec, list_nth(private, PRIVATE_SPEC), sizeof(spec));
	spec.bound = list_nth(private, PRIVATE_BOUND);
	spec.tables = list_nth(private, PRIVATE_TABLES);
	spec.position = spec.position != NULL ? scan_column(plan, spec.position_column) : NULL;
	spec.weight = spec.weight != NULL ? scan_column(plan, spec.first_call_column - 1) : NULL;
	spec.keys = spec.calls = NIL;
	foreach(cell, (List *) list_nth(private, PRIVATE_KEYS))
	{
		PlanKey *key = palloc0(sizeof(PlanKey));

		load_struct(&key->spec, lfirst(cell), sizeof(KeySpec));
		key->expr = scan_column(plan, key->spec.column);
		spec.keys = lappend(spec.keys, key);
	}
	foreach(cell, (List *) list_nth(private, PRIVATE_CALLS))
	{
		CallSpec *call = load_struct(palloc(sizeof(CallSpec)), lfirst(cell), sizeof(CallSpec));
		const List *exprs =
			list_nth(list_nth(plan->custom_exprs, EXPRS_CALLS), foreach_current_index(cell));

		call->expr = list_nth(list_nth(private, PRIVATE_STAND_INS), foreach_current_index(cell));
		call->args = linitial(exprs);
		call->filter = lsecond(exprs);
		spec.calls = lappend(spec.calls, call);
	}
	for (int e = 0; e < spec.skip.nends; e++)
		spec.skip.ends[e].filter = list_nth(list_nth(plan->custom_exprs, EXPRS_SKIP_FILTERS), e);
	return spec;
}

/* NaN is greater than any number.  Past 32 bits, a float limit may have been rounded down. */
static int64
numeric_bound(Datum value)
{
	if (DatumGetBool(DirectFunctionCall2(numeric_gt, value,
										 NumericGetDatum(int64_to_numeric(PG_INT32_MAX)))))
		return UNBOUNDED;
	value = DirectFunctionCall2(numeric_larger, value, NumericGetDatum(int64_to_numeric(1)));
	return DatumGetInt64(
		DirectFunctionCall1(numeric_int8, DirectFunctionCall1(numeric_floor, value)));
}

/* The planner's proof assumed a comparison that is true or false, so a NULL bounds nothing. */
int64
bound_value(NullableDatum value, Oid type)
{
	ArrayIterator elements;
	int64 greatest = 1;

	if (value.isnull)
		return UNBOUNDED;
	if (type == INT4OID)
		return DatumGetInt32(value.value);
	if (type == NUMERICOID)
		return numeric_bound(value.value);
	Assert(type == NUMERICARRAYOID);
	elements = array_create_iterator(DatumGetArrayTypeP(value.value), 0, NULL);
	while (array_iterate(elements, &value.value, &value.isnull))
	{
		int64 element = bound_value(value, NUMERICOID);

		greatest = Max(greatest, element);
	}
	return greatest;
}
