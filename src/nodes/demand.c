/*
 * demand.c
 *		Learns from the finished plan whether the nodes above ours will read all its rows.
 *
 * A subquery is planned before the joins above it are chosen, so a node whose rows can raise an
 * error must be ready to compute them one at a time.  But most joins, once they have read a row,
 * read them all.  Then the node can work in batches.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "nodes/node.h"

typedef struct DemandSearch
{
	const PlannedStmt *statement;
	const Plan *target;
	bool is_found;
} DemandSearch;

static bool
keeps_outer_rows(const Join *join)
{
	return join->jointype == JOIN_LEFT || join->jointype == JOIN_ANTI ||
		   join->jointype == JOIN_FULL;
}

/* What a plan node asks of its first input, or of all if it has a list of them. */
static Demand
demand_on_input(const Plan *plan, Demand demand)
{
	switch (nodeTag(plan))
	{
		case T_Hash:
		case T_ModifyTable:
		case T_Sort:
			return DEMAND_ALL;
		case T_Agg:
			return ((const Agg *) plan)->aggstrategy == AGG_SORTED ? demand : DEMAND_ALL;
		case T_HashJoin:
			/* If the first row is cheap, the join takes it before it finds its table empty. */
			return keeps_outer_rows((const Join *) plan) ||
						   outerPlan(plan)->startup_cost >= innerPlan(plan)->total_cost
					   ? demand
					   : DEMAND_SOME;
		case T_MergeJoin:
			return keeps_outer_rows((const Join *) plan) ? demand : DEMAND_SOME;
		case T_WindowAgg:
			return ((const WindowAgg *) plan)->runCondition == NIL ? demand : DEMAND_SOME;
		case T_CustomScan:
			return is_node_plan(plan) && spec_from_plan((const CustomScan *) plan).ngroup > 0
					   ? demand
					   : DEMAND_SOME;
		case T_Append:
		case T_CteScan:
		case T_Gather:
		case T_GatherMerge:
		case T_Group:
		case T_IncrementalSort:
		case T_Material:
		case T_NestLoop:
		case T_Result:
		case T_SubqueryScan:
		case T_Unique:
			return demand;
		default:
			return DEMAND_SOME;
	}
}

static List *
inputs_of(const Plan *plan, const PlannedStmt *statement)
{
	if (IsA(plan, Append))
		return ((const Append *) plan)->appendplans;
	if (IsA(plan, CustomScan))
		return ((const CustomScan *) plan)->custom_plans;
	if (IsA(plan, CteScan))
		return list_make1(list_nth(statement->subplans, ((const CteScan *) plan)->ctePlanId - 1));
	return list_make1(IsA(plan, SubqueryScan) ? ((const SubqueryScan *) plan)->subplan
											  : outerPlan(plan));
}

/* Of a CTE's scans, the one that asks least counts, since the others might never run. */
static Demand
search_plan(DemandSearch *search, const Plan *plan, Demand demand)
{
	Demand found;
	ListCell *cell;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	search->is_found |= plan == search->target;
	if (plan == NULL || plan == search->target)
		return plan != NULL ? demand : DEMAND_ALL;
	found = search_plan(search, innerPlan(plan), DEMAND_SOME);
	foreach(cell, inputs_of(plan, search->statement))
	{
		Demand below = search_plan(search, lfirst(cell), demand_on_input(plan, demand));

		found = Max(found, below);
	}
	return found;
}

Demand
demand_of_plan(const GroupNode *node)
{
	DemandSearch search = {node_estate(node)->es_plannedstmt, node->base.css.ss.ps.plan};
	Demand demand = search_plan(&search, search.statement->planTree, DEMAND_ALL_UNLESS_CURSOR);

	return search.is_found ? demand : DEMAND_SOME;
}
