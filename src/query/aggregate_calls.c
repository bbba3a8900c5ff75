/*
 * aggregate_calls.c
 *		Recognizes aggregates, and chooses their kernels.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "aggregate/aggregate.h"
#include "entry_points.h"
#include "functions/key_order.h"
#include "query/aggregate_calls.h"
#include "query/keys.h"
#include "values/fallible.h"
#include "window/catalog.h"

/* How the names of the built-in aggregates start to which the order of their rows is nothing. */
static const char *const blind_to_order[] = {
	"avg", "bit_", "bool_",	 "corr",  "count",	"covar_", "every", "max",
	"min", "mode", "range_", "regr_", "stddev", "sum",	  "var",   "percentile_"};

static FormData_pg_aggregate
definition_of(Oid aggregate)
{
	HeapTuple tuple = lookup_aggregate(aggregate);
	FormData_pg_aggregate form = *(Form_pg_aggregate) GETSTRUCT(tuple);

	ReleaseSysCache(tuple);
	return form;
}

static Expr *
argument(const Aggref *call, int position)
{
	return list_nth_node(TargetEntry, call->args, position)->expr;
}

static bool
collect_calls(Node *node, List **calls)
{
	if (node == NULL || (!IsA(node, Aggref) && !IsA(node, GroupingFunc)))
		return expression_tree_walker(node, collect_calls, calls);
	*calls = list_append_unique(*calls, node);
	return false;
}

List *
find_aggregate_calls(const List *tlist, Node *having)
{
	List *calls = NIL;

	collect_calls((Node *) list_make2((List *) tlist, having), &calls);
	return calls;
}

Oid
aggregate_sort_operator(const Aggref *call)
{
	return list_length(call->args) == 1 ? definition_of(call->aggfnoid).aggsortop : InvalidOid;
}

bool
is_best_aggregate(Oid aggregate, bool *greatest)
{
	PGFunction step = aggregate >= FirstNormalObjectId
						  ? implementation_of(definition_of(aggregate).aggtransfn)
						  : NULL;

	*greatest = step == topn_max_by_step;
	return *greatest || step == topn_min_by_step;
}

bool
aggregate_sees_order(const Aggref *call)
{
	const char *name;
	bool greatest;

	if (call->aggorder != NIL || call->aggdistinct != NIL ||
		is_best_aggregate(call->aggfnoid, &greatest))
		return false;
	if (call->aggfnoid >= FirstGenbkiObjectId)
		return true;
	name = get_func_name(call->aggfnoid);
	for (Size i = 0; i < lengthof(blind_to_order); i++)
		if (strncmp(name, blind_to_order[i], strlen(blind_to_order[i])) == 0)
			return false;
	return true;
}

bool
aggregate_can_merge(const Aggref *call)
{
	FormData_pg_aggregate form = definition_of(call->aggfnoid);

	return OidIsValid(form.aggcombinefn) &&
		   (form.aggtranstype != INTERNALOID || OidIsValid(form.aggserialfn));
}

/* A NULL key is skipped, and a NULL field loses: both are NULLS LAST. */
static bool
append_best_key(List **keys, Expr *expr, Oid collation, bool greatest)
{
	Oid type = exprType((Node *) expr);
	PlanKey *key = make_key(expr, best_first_operator(type, greatest),
							type_is_collatable(type) ? collation : InvalidOid, false);

	*keys = lappend(*keys, key);
	return key != NULL;
}

bool
read_best_keys(const Aggref *call, bool greatest, List **keys)
{
	Expr *key = argument(call, BEST_ARG_KEY);
	ListCell *cell;

	if (!IsA(key, RowExpr) || ((RowExpr *) key)->row_typeid != RECORDOID)
		return !compares_by_fields(exprType((Node *) key)) &&
			   append_best_key(keys, key, call->inputcollid, greatest);
	foreach(cell, ((RowExpr *) key)->args)
		if (!append_best_key(keys, lfirst(cell), exprCollation(lfirst(cell)), greatest))
			return false;
	return *keys != NIL;
}

bool
read_own_keys(const Aggref *call, List **keys)
{
	ListCell *cell;

	foreach(cell, call->aggdistinct != NIL ? call->aggdistinct : call->aggorder)
	{
		SortGroupClause *clause = lfirst(cell);
		Node *expr = get_sortgroupclause_expr(clause, call->args);

		*keys = lappend(*keys, make_key((Expr *) expr, clause->sortop, exprCollation(expr),
										clause->nulls_first));
	}
	return !list_member_ptr(*keys, NULL);
}

static KernelKind
plain_kernel(const Aggref *call)
{
	Oid sortop;

	switch (call->aggfnoid)
	{
		case F_COUNT_:
		case F_COUNT_ANY:
			return KERNEL_COUNT;
		case F_SUM_INT2:
		case F_SUM_INT4:
		case F_SUM_INT8:
		case F_SUM_NUMERIC:
			return KERNEL_SUM;
		case F_AVG_INT2:
		case F_AVG_INT4:
		case F_AVG_INT8:
		case F_AVG_NUMERIC:
			return KERNEL_AVG;
		default:
			sortop =
				call->aggfnoid < FirstGenbkiObjectId ? aggregate_sort_operator(call) : InvalidOid;
			return make_key(call->args != NIL ? argument(call, 0) : NULL, sortop, call->inputcollid,
							false) != NULL
					   ? KERNEL_EXTREME
					   : KERNEL_GENERIC;
	}
}

/* Makes the keys refer to arguments, and adds those that are missing. */
static bool
set_keys(CallSpec *spec, const List *keys)
{
	ListCell *cell;

	if (list_length(keys) > MAX_CALL_KEYS)
		return false;
	foreach(cell, keys)
	{
		const PlanKey *key = lfirst(cell);
		KeySpec *stored = &spec->keys[spec->nkeys++];

		*stored = key->spec;
		spec->args = list_append_unique(spec->args, key->expr);
		stored->column = 0;
		while (!equal(list_nth(spec->args, stored->column), key->expr))
			stored->column++;
	}
	return true;
}

/* For any other n than a valid constant, the aggregate's own function must raise the errors. */
static CallSpec *
describe_best(CallSpec *spec, const Aggref *call, bool greatest)
{
	const Const *n =
		list_length(call->args) > BEST_ARG_N ? (Const *) argument(call, BEST_ARG_N) : NULL;
	List *keys = NIL;

	if (call->aggorder != NIL || call->aggdistinct != NIL ||
		(n != NULL && (!IsA(n, Const) || n->constisnull || DatumGetInt64(n->constvalue) < 0)) ||
		!read_best_keys(call, greatest, &keys))
		return NULL;
	spec->kernel = KERNEL_BEST;
	spec->args = list_make1(argument(call, BEST_ARG_VALUE));
	spec->needs_key = ((PlanKey *) linitial(keys))->expr == argument(call, BEST_ARG_KEY);
	spec->is_array = n != NULL;
	spec->n = n != NULL ? DatumGetInt64(n->constvalue) : 1;
	return set_keys(spec, keys) ? spec : NULL;
}

CallSpec *
describe_aggregate(Aggref *call, bool best_has_kernel, int64 prefix)
{
	CallSpec *spec = palloc0(sizeof(CallSpec));
	List *keys = NIL;
	bool greatest;
	ListCell *cell;

	spec->expr = (Expr *) call;
	spec->filter = call->aggfilter;
	spec->may_raise = can_fail((Node *) list_make2(call->args, call->aggfilter));
	if (best_has_kernel && is_best_aggregate(call->aggfnoid, &greatest))
		return describe_best(spec, call, greatest);
	if (call->aggkind != AGGKIND_NORMAL || !read_own_keys(call, &keys))
		return NULL;

	foreach(cell, call->args)
		spec->args = lappend(spec->args, lfirst_node(TargetEntry, cell)->expr);
	spec->kernel = prefix > 0 ? KERNEL_BEST : plain_kernel(call);
	spec->may_raise |= spec->kernel == KERNEL_GENERIC;
	spec->is_array = prefix > 0;
	spec->n = prefix;
	spec->is_distinct = call->aggdistinct != NIL;
	return set_keys(spec, keys) ? spec : NULL;
}
