/*
 * aggregate.c
 *		Prunes under an Agg whose calls are all max_by(), or all min_by(), on one key.
 *
 * The job keeps the best n rows of each group in the aggregate's own order, for
 * the largest n.  It keeps at least one, so that every group survives and a bad
 * n still raises its error.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/prep.h"
#include "optimizer/tlist.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "compat.h"
#include "functions/functions.h"
#include "planner/bound.h"
#include "planner/recognize.h"
#include "planner/task.h"

#define ARG_KEY 1
#define ARG_N 2

static Expr *
argument(const Aggref *call, int position)
{
	return list_nth_node(TargetEntry, call->args, position)->expr;
}

/* The transition function of all the query's aggregates, if they agree on one of ours. */
static PGFunction
common_step(const PlannerInfo *root)
{
	PGFunction step = NULL;
	bool has_others = false;
	ListCell *cell;

	foreach(cell, root->aggtransinfos)
	{
		PGFunction this_step = implementation_of(((AggTransInfo *) lfirst(cell))->transfn_oid);

		if (step == NULL && (this_step == topn_max_by_step || this_step == topn_min_by_step))
			step = this_step;
		has_others |= step == NULL || this_step != step;
	}
	if (step != NULL && has_others)
		report_decision(
			"no GroupLimit or GroupSkip: another aggregate needs the rows that would be dropped");
	return has_others ? NULL : step;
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

/* Fills in the task's order and bound, or returns why there is none. */
static const char *
read_calls(Task *task, List *calls, bool greatest)
{
	const Aggref *first = linitial(calls);
	List *limits = NIL;
	Bound bound;
	ListCell *cell;

	foreach(cell, calls)
	{
		const Aggref *call = lfirst(cell);

		if (call->aggfilter != NULL || call->aggdistinct != NIL || call->aggorder != NIL)
			return "an aggregate has FILTER, DISTINCT or ORDER BY";
		if (!equal(argument(call, ARG_KEY), argument(first, ARG_KEY)) ||
			(call->inputcollid != first->inputcollid &&
			 type_is_collatable(exprType((Node *) argument(call, ARG_KEY)))))
			return "the aggregates differ in their keys or collations";
		if (contain_volatile_functions((Node *) call->args) ||
			contain_subplans((Node *) argument(call, ARG_KEY)))
			return "an aggregate has a volatile argument, or a subquery in its key";
		if (list_length(call->args) > ARG_N)
			limits = list_append_unique(limits, argument(call, ARG_N));
	}
	bound = bound_of_limits(task->root, limits);
	if (bound.terms == NIL)
		return "n is not the same for all rows, or is no limit";
	task->job.bound = bound.terms;
	task->limit = bound.estimate;
	task->target = copy_pathtarget(task->target);
	if (!add_order_keys(task, first, greatest))
		return "the key has no default order, or is a composite value not written as ROW(...)";
	set_pathtarget_cost_width(task->root, task->target);
	return NULL;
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
									&costs, task->job.groups);
}

void
plan_aggregates(PlannerInfo *root, RelOptInfo *input_rel, RelOptInfo *rel)
{
	PGFunction step = IS_OTHER_REL(rel) ? NULL : common_step(root);
	const char *obstacle;
	Task task;
	ListCell *cell;

	if (step == NULL || !task_init(&task, root, input_rel, rel))
		return;
	obstacle = root->parse->groupingSets != NIL
				   ? "the query has grouping sets"
				   : read_calls(&task, find_calls(root), step == topn_max_by_step);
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
