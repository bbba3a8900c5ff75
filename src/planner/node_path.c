/*
 * node_path.c
 *		Creates the paths of the nodes, and turns them into plans.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/tlist.h"
#include "utils/lsyscache.h"

#include "planner/node_path.h"
#include "query/effects.h"

static Cost
cost_per_row(PlannerInfo *root, Node *condition)
{
	QualCost cost;

	cost_qual_eval_node(&cost, condition, root);
	return cost.per_tuple;
}

/* The stock nodes test their cheapest conditions first, and one of those may guard another. */
static List *
cheapest_first(PlannerInfo *root, const List *conditions)
{
	List *ordered = NIL;
	ListCell *cell;

	foreach(cell, conditions)
	{
		Cost cost = cost_per_row(root, lfirst(cell));
		int place = list_length(ordered);

		while (place > 0 && cost_per_row(root, list_nth(ordered, place - 1)) > cost)
			place--;
		ordered = list_insert_nth(ordered, place, lfirst(cell));
	}
	return ordered;
}

static Plan *
create_node_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *custom, List *tlist, List *clauses,
				 List *inputs)
{
	const NodePath *path = (NodePath *) custom;
	Plan *input = linitial(inputs);

	/*
	 * GroupSkip must have the scan itself below it.  If there is a one-time filter in between, the
	 * planner is about to put the same one above us.
	 */
	if (path->spec.kind == NODE_GROUP_SKIP && IsA(input, Result))
	{
		outerPlan(input)->targetlist = input->targetlist;
		linitial(inputs) = outerPlan(input);
	}

	/* The scans below apply the clauses. */
	return &spec_to_plan(&path->spec, inputs, tlist, cheapest_first(root, path->qual))->scan.plan;
}

static const CustomPathMethods path_methods = {.CustomName = "topn",
											   .PlanCustomPath = create_node_plan};

NodePath *
create_node_path(PlannerInfo *root, RelOptInfo *rel, const NodeSpec *spec, List *inputs,
				 PathTarget *target)
{
	NodePath *node_path = (NodePath *) newNode(sizeof(NodePath), T_CustomPath);
	Path *path = &node_path->custom.path;
	const Path *first = linitial(inputs);
	ListCell *cell;

	path->pathtype = T_CustomScan;
	path->parent = rel;
	path->pathtarget = target;
	path->param_info = IS_UPPER_REL(rel) ? NULL : first->param_info;
	path->parallel_workers = first->parallel_workers;
	path->parallel_aware = first->parallel_workers > 0;
	path->parallel_safe = path->parallel_aware || (rel->consider_parallel &&
												   can_run_in_workers(root, (Node *) spec->bound));
	foreach(cell, inputs)
	{
		path->parallel_safe &= ((Path *) lfirst(cell))->parallel_safe;
		inherit_disabled_nodes(path, (Path *) lfirst(cell));
	}
	node_path->custom.flags = CUSTOMPATH_SUPPORT_PROJECTION;
	node_path->custom.custom_paths = inputs;
	node_path->custom.methods = &path_methods;
	node_path->spec = *spec;
	return node_path;
}

const NodePath *
as_node_path(const Path *path)
{
	return IsA(path, CustomPath) && ((const CustomPath *) path)->methods == &path_methods
			   ? (const NodePath *) path
			   : NULL;
}

bool
stands_on_node(const Path *path)
{
	if (IsA(path, ProjectionPath))
		return stands_on_node(((const ProjectionPath *) path)->subpath);
	if (IsA(path, SubqueryScanPath))
		return stands_on_node(((const SubqueryScanPath *) path)->subpath);
	return as_node_path(path) != NULL;
}

PathTarget *
target_with(PathTarget *target, const List *exprs)
{
	PathTarget *result = target;
	ListCell *cell;

	foreach(cell, exprs)
		if (lfirst(cell) != NULL && !list_member(result->exprs, lfirst(cell)))
		{
			result = result == target ? copy_pathtarget(target) : result;
			add_column_to_pathtarget(result, lfirst(cell), 0);
			result->width += get_typavgwidth(exprType(lfirst(cell)), exprTypmod(lfirst(cell)));
		}
	return result;
}
