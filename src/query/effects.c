/*
 * effects.c
 *		Each test here says "it may" of whatever it does not know.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"

#include "query/aggregate_calls.h"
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

static bool
has_param(Node *node, bool *of_statement)
{
	if (node == NULL)
		return false;
	if (IsA(node, Param))
		return (((Param *) node)->paramkind == PARAM_EXTERN) == *of_statement;
	return expression_tree_walker(node, has_param, of_statement);
}

bool
has_executor_param(Node *node)
{
	return has_param(node, &(bool){false});
}

bool
has_statement_parameter(Node *node)
{
	return has_param(node, &(bool){true});
}

bool
can_run_in_workers(PlannerInfo *root, Node *node)
{
	return is_parallel_safe(root, node) && !has_executor_param(node);
}

static bool
is_harmless_output(const TargetEntry *output)
{
	const Aggref *call = (Aggref *) output->expr;

	return IsA(call, Aggref) &&
		   (call->aggfnoid == F_COUNT_ || OidIsValid(aggregate_sort_operator(call))) &&
		   !can_fail((Node *) list_make2(call->args, call->aggfilter));
}

/* We know EXISTS, and one minimum, maximum or count, over a table with a plain filter. */
static bool
subquery_can_fail(PlannerInfo *root, const SubPlan *subplan)
{
	const Query *query =
		list_nth_node(PlannerInfo, root->glob->subroots, subplan->plan_id - 1)->parse;
	const FromExpr *from = query->jointree;
	const RangeTblRef *item = list_length(from->fromlist) == 1 ? linitial(from->fromlist) : NULL;
	const RangeTblEntry *table =
		item != NULL && IsA(item, RangeTblRef) ? rt_fetch(item->rtindex, query->rtable) : NULL;

	if (table == NULL || table->rtekind != RTE_RELATION || table->tablesample != NULL ||
		query->groupClause != NIL ||
		can_fail((Node *) list_make5(from->quals, table->securityQuals, query->havingQual,
									 query->limitCount, query->limitOffset)))
		return true;
	if (subplan->subLinkType == EXISTS_SUBLINK)
		return can_fail((Node *) query->targetList);
	return list_length(query->targetList) != 1 || !is_harmless_output(linitial(query->targetList));
}

bool
has_fallible_init_plan(PlannerInfo *root)
{
	ListCell *cell;

	for (PlannerInfo *level = root; level != NULL; level = level->parent_root)
		foreach(cell, level->init_plans)
			if (lfirst_node(SubPlan, cell)->subLinkType != CTE_SUBLINK &&
				subquery_can_fail(root, lfirst(cell)))
				return true;
	return false;
}
