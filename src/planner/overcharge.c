/*
 * overcharge.c
 *		Finds what the planner charges for subqueries that will not run.
 *
 * For "status = 'failed' AND ts = (SELECT max(ts) ...)", it charges the subquery to each row that
 * the scan reads.  But the executor tests the cheap condition first.  Taken at that price, the
 * statement as written would always lose to its rewritten form.
 *
 * It also prices each run of a subquery as if none of its pages were in memory.  One that reads a
 * few rows through an index meets the same pages again and again.
 */
#include "postgres.h"

#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"

#include "planner/overcharge.h"

/* The part of its price that such a subquery takes. */
#define REPEATED_LOOKUP_SHARE 0.2

Overcharge *current_overcharge = NULL;

void
note_overcharge(PlannerInfo *root, const RelOptInfo *rel)
{
	List *cheap_conditions = NIL;
	Cost per_row = 0;
	double runs;
	Cost scan_cost;
	Cost excess;
	ListCell *cell;

	if (current_overcharge == NULL || rel->rtekind != RTE_RELATION || rel->pathlist == NIL ||
		root->simple_rte_array[rel->relid]->inh)
		return;
	foreach(cell, rel->baserestrictinfo)
	{
		RestrictInfo *condition = lfirst(cell);

		if (contain_subplans((Node *) condition->clause))
			per_row += Max(condition->eval_cost.per_tuple, 0);
		else
			cheap_conditions = lappend(cheap_conditions, condition);
	}
	if (per_row == 0)
		return;
	runs = rel->tuples *
		   clauselist_selectivity(root, cheap_conditions, (int) rel->relid, JOIN_INNER, NULL);
	/* One that costs less than a scan of this table uses an index, or reads a smaller table. */
	if (per_row < rel->pages * seq_page_cost + rel->tuples * cpu_tuple_cost)
		runs *= REPEATED_LOOKUP_SHARE;
	scan_cost = ((Path *) linitial(rel->pathlist))->total_cost;
	excess = Min(per_row * rel->tuples, scan_cost) - per_row * runs;
	if (excess <= 0)
		return;
	current_overcharge->cost += excess;
	current_overcharge->share = Max(current_overcharge->share, excess / scan_cost);
}
