/*
 * aggregate.c
 *		Prunes under an Agg whose calls are all max_by(), or all min_by(), on one key.
 *
 * The job keeps the best n rows of each group in the aggregate's own order, for
 * the largest n.  It keeps at least one, so that every group survives and a bad
 * n still raises its error.  A max() or min() of the same key comes along free.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/prep.h"
#include "optimizer/tlist.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "compat.h"
#include "functions/functions.h"
#include "query/bound.h"
#include "query/effects.h"
#include "query/recognize.h"
#include "planner/task.h"

#define ARG_KEY 1
#define ARG_N 2

static Expr *
argument(const Aggref *call, int position)
{
	return list_nth_node(TargetEntry, call->args, position)->expr;
}

/* The transition function of an aggregate, by its number in the query, if it is one of ours. */
static PGFunction
our_step(const PlannerInfo *root, int number)
{
	PGFunction step =
		implementation_of(((AggTransInfo *) list_nth(root->aggtransinfos, number))->transfn_oid);

	return step == topn_max_by_step || step == topn_min_by_step ? step : NULL;
}

static bool
calls_our_aggregates(const PlannerInfo *root)
{
	for (int number = 0; number < list_length(root->aggtransinfos); number++)
		if (our_step(root, number) != NULL)
			return true;
	return false;
}

static List *
find_calls(const PlannerInfo *root)
{
	List *calls = pull_var_clause(
		(Node *) list_make2(root->processed_tlist, root->parse->havingQual),
		PVC_INCLUDE_AGGREGATES | PVC_RECURSE_WINDOWFUNCS | PVC_RECURSE_PLACEHOLDERS);
	ListCell *cell;

	foreach(cell, calls)
		if (!IsA(lfirst(cell), Aggref))
			calls = foreach_delete_current(calls, cell);
	return calls;
}

/* Appends an order key.  Returns false if the aggregate will raise an error over it. */
static bool
add_order_key(Task *task, Expr *expr, Oid collation, bool greatest)
{
	Oid type = exprType((Node *) expr);
	TypeCacheEntry *entry =
		lookup_type_cache(type, TYPECACHE_EQ_OPR | TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
	SortGroupClause *key = makeNode(SortGroupClause);

	if (!OidIsValid(entry->lt_opr) || !OidIsValid(entry->gt_opr))
		return false;
	if (type_is_collatable(type) && collation != exprCollation((Node *) expr))
		expr = (Expr *) makeRelabelType(expr, type, exprTypmod((Node *) expr), collation,
										COERCE_IMPLICIT_CAST);
	key->tleSortGroupRef = target_column(task->target, expr);
	key->eqop = entry->eq_opr;
	key->sortop = greatest ? entry->gt_opr : entry->lt_opr;
	task->job.order_keys = lappend(task->job.order_keys, key);
	return OidIsValid(collation) || !type_is_collatable(type);
}

/* A NULL key is skipped, and a NULL field loses: both are NULLS LAST. */
static bool
add_order_keys(Task *task, const Aggref *call, bool greatest)
{
	Expr *key = argument(call, ARG_KEY);
	ListCell *cell;

	if (!IsA(key, RowExpr) || ((RowExpr *) key)->row_typeid != RECORDOID)
		return !type_is_rowtype(exprType((Node *) key)) &&
			   add_order_key(task, key, call->inputcollid, greatest);
	foreach(cell, ((RowExpr *) key)->args)
		if (!add_order_key(task, lfirst(cell), exprCollation(lfirst(cell)), greatest))
			return false;
	return task->job.order_keys != NIL;
}

/* Is a call max() or min(), which needs only the row that comes first by the task's one key? */
static bool
takes_first_key(const Task *task, const Aggref *call)
{
	const SortGroupClause *key = linitial(task->job.order_keys);
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(call->aggfnoid));
	Oid sortop;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", call->aggfnoid);
	sortop = ((Form_pg_aggregate) GETSTRUCT(tuple))->aggsortop;
	ReleaseSysCache(tuple);
	return sortop == key->sortop && list_length(call->args) == 1 &&
		   equal(argument(call, 0), key_expr(key, task->target));
}

/* Returns why a call cannot do with the best rows by the key of a model call, or NULL. */
static const char *
find_obstacle(const Task *task, const Aggref *call, const Aggref *model)
{
	Node *key = (Node *) argument(model, ARG_KEY);

	if (call->aggfilter != NULL || call->aggdistinct != NIL || call->aggorder != NIL)
		return "an aggregate has FILTER, DISTINCT or ORDER BY";
	if (our_step(task->root, call->aggtransno) != our_step(task->root, model->aggtransno))
		return takes_first_key(task, call)
				   ? NULL
				   : "another aggregate needs the rows that would be dropped";
	if (!equal(argument(call, ARG_KEY), key) ||
		(call->inputcollid != model->inputcollid && type_is_collatable(exprType(key))))
		return "the aggregates differ in their keys or collations";
	if (is_volatile(task->root, (Node *) call->args) || contain_subplans(key))
		return "an aggregate has a volatile argument, or a subquery in its key";
	return NULL;
}

/* Fills in the task's order and bound, or returns why there is none. */
static const char *
read_calls(Task *task, List *calls)
{
	const Aggref *model = NULL;
	List *limits = NIL;
	Bound bound;
	ListCell *cell;

	foreach(cell, calls)
		if (our_step(task->root, lfirst_node(Aggref, cell)->aggtransno) != NULL)
			model = lfirst(cell);
	task->target = copy_pathtarget(task->target);
	if (model == NULL ||
		!add_order_keys(task, model, our_step(task->root, model->aggtransno) == topn_max_by_step))
		return "the key has no default order, or is a composite value not written as ROW(...)";
	set_pathtarget_cost_width(task->root, task->target);

	foreach(cell, calls)
	{
		const Aggref *call = lfirst(cell);
		const char *obstacle = find_obstacle(task, call, model);

		if (obstacle != NULL)
			return obstacle;
		if (list_length(call->args) > ARG_N)
			limits = list_append_unique(limits, argument(call, ARG_N));
	}
	bound = bound_of_limits(limits);
	task->job.bound = bound.terms;
	task->limit = bound.estimate;
	return bound.terms != NIL ? NULL : "n is not the same for all rows, or is no limit";
}

static Path *
create_aggregation_path(const Task *task, Path *input)
{
	PlannerInfo *root = task->root;
	List *clauses = effective_group_clause(root);
	AggStrategy strategy = root->parse->groupClause != NIL ? AGG_SORTED : AGG_PLAIN;
	AggClauseCosts costs = {0};

	if (clauses != NIL && grouping_is_hashable(clauses) &&
		(enable_hashagg || !grouping_is_sortable(clauses)))
		strategy = AGG_HASHED;
	else if (root->group_pathkeys != NIL)
		input = (Path *) create_sort_path(root, task->rel, input, root->group_pathkeys, -1);
	get_agg_clause_costs(root, AGGSPLIT_SIMPLE, &costs);
	return (Path *) create_agg_path(root, task->rel, input, task->rel->reltarget, strategy,
									AGGSPLIT_SIMPLE, clauses, (List *) root->parse->havingQual,
									&costs, task->groups);
}

void
plan_aggregates(PlannerInfo *root, RelOptInfo *input_rel, RelOptInfo *rel)
{
	const char *obstacle;
	Task task;
	ListCell *cell;

	if (IS_OTHER_REL(rel) || !calls_our_aggregates(root) || !task_init(&task, root, input_rel, rel))
		return;
	obstacle = read_calls(&task, find_calls(root));
	if (obstacle != NULL)
	{
		report_decision("no GroupLimit or GroupSkip: %s", obstacle);
		return;
	}
	task.job.group_keys = keys_in_target(effective_group_clause(root), task.target);
	task_estimate(&task);
	foreach(cell, task_pruned_inputs(&task))
		task_offer(&task, create_aggregation_path(&task, task_gather(&task, lfirst(cell))));
	task_report(&task);
}
