/*
 * early_stop.c
 *		Finds the stages that must do their work no sooner than the stock plan does.
 *
 * A LIMIT stops reading its input.  So does a merge join whose other side has ended, a semi-join
 * at its first match, any join with an empty side, and a window without partitions at "rn <= 3".
 * This query works in stock, because the join ends before the window comes to g = 30:
 *
 *		SELECT * FROM (SELECT g, sum(100 / (g - 30)) OVER (PARTITION BY g) FROM t) s
 *		JOIN u USING (g) WHERE u.g < 3
 *
 * If a row can raise an error and may not be read, its stage is lazy.  It gives its groups in the
 * stock plan's order, and computes each row when asked for it.  If the stock plan reads a fallible
 * input only as far as it needs, so do we.  Below a join, a lazy stage also reports the stock
 * plan's cost and rows, since with others the planner might choose a join that reads further.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "optimizer/restrictinfo.h"

#include "planner/costs.h"
#include "planner/early_stop.h"
#include "planner/node_path.h"
#include "query/effects.h"
#include "query/keys.h"
#include "query/outer_query.h"

/* Where skipping is safer, it may cost this many times as much as reading its index. */
#define PRICE_OF_SAFETY 2

/* Does a node read all its input before it gives a row? */
static bool
reads_all_first(const Path *path)
{
	if (IsA(path, GatherMergePath))
		return IsA(path_input(path), SortPath);
	return IsA(path, SortPath) ||
		   (IsA(path, AggPath) && ((const AggPath *) path)->aggstrategy != AGG_SORTED);
}

/* Does the stock plan aggregate all rows before it gives the first group? */
static bool
stock_works_ahead(const UpperStage *stage)
{
	for (const Path *path = stage->stock; path != NULL && path->parent != stage->input_rel;
		 path = path_input(path))
		if (IsA(path, AggPath) && reads_all_first(path))
			return true;
	return false;
}

/* The first key of the order in which the stock plan streams its input.  NULL if it does not. */
static PathKey *
streaming_order(const UpperStage *stage)
{
	const Path *path = stage->stock;

	while (path != NULL && path->parent != stage->input_rel && !reads_all_first(path))
		path = path_input(path);
	return path != NULL && !reads_all_first(path) && path->pathkeys != NIL
			   ? linitial(path->pathkeys)
			   : NULL;
}

/* Might it raise an error that the query's own expressions do not show? */
static bool
source_can_fail(const RangeTblEntry *rte)
{
	switch (rte->rtekind)
	{
		case RTE_RELATION:
			return rte->relkind == RELKIND_FOREIGN_TABLE || can_fail((Node *) rte->securityQuals);
		case RTE_SUBQUERY:
			return rte->subquery != NULL;
		case RTE_CTE:
		case RTE_FUNCTION:
		case RTE_TABLEFUNC:
		case RTE_VALUES:
			return true;
		default:
			return false;
	}
}

static bool
input_can_fail(const UpperStage *stage)
{
	const Query *parse = stage->root->parse;
	ListCell *cell;

	foreach(cell, parse->rtable)
		if (source_can_fail(lfirst(cell)))
			return true;
	return IS_UPPER_REL(stage->input_rel) ||
		   can_fail((Node *) list_make2(stage->target->exprs, parse->jointree));
}

/* They are tested below the join, on just the rows that it reads. */
static bool
outer_conditions_can_fail(const UpperStage *stage)
{
	const RelOptInfo *outer = outer_relation(stage->root);

	return outer != NULL &&
		   can_fail((Node *) extract_actual_clauses(outer->baserestrictinfo, false));
}

void
guard_early_stop(UpperStage *stage, bool work_can_fail)
{
	Consumer *consumer = &stage->consumer;

	if ((consumer->demand != DEMAND_SOME && !consumer->plan_may_stop) || stock_works_ahead(stage))
		return;

	/* To give the groups in reverse, the stock plan must read them all. */
	stage->input_order = consumer->reverses ? NULL : streaming_order(stage);
	if (stage->input_order != NULL && !input_can_fail(stage))
		stage->input_order = NULL;
	stage->is_lazy = work_can_fail || stage->input_order != NULL ||
					 (consumer->plan_may_stop && outer_conditions_can_fail(stage));
	if (stage->is_lazy && consumer->demand != DEMAND_SOME)
		consumer->demand = DEMAND_OF_PLAN;
}

/* If there is only one group, GroupSkip reads its first rows and claims no order. */
static bool
streams_in_order(const UpperStage *stage, const Path *input)
{
	const NodePath *node = as_node_path(input);

	if (node != NULL && node->spec.kind == NODE_GROUP_SKIP &&
		key_pathkeys(stage->group_keys) == NIL)
		return true;
	return !path_is_partial(input) && input->pathkeys != NIL &&
		   linitial(input->pathkeys) == stage->input_order;
}

List *
permitted_inputs(const UpperStage *stage, List *inputs)
{
	ListCell *cell;

	foreach(cell, inputs)
		if (stage->input_order != NULL && !streams_in_order(stage, lfirst(cell)))
			inputs = foreach_delete_current(inputs, cell);
	return inputs;
}

/* GroupSkip sees in the index where ties end, and so tests no filter on the row after them. */
bool
skipping_is_safer(const UpperStage *stage, const List *pruned)
{
	const NodePath *skip = pruned != NIL ? as_node_path(linitial(pruned)) : NULL;

	return stage->input_order != NULL && skip != NULL && skip->spec.kind == NODE_GROUP_SKIP &&
		   skip->spec.skip.expected_cost < PRICE_OF_SAFETY * cost_of_not_skipping(skip);
}
