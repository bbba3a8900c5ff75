/*
 * limit.c
 *		Builds the paths of GroupLimit.
 */
#include "postgres.h"

#include "optimizer/pathnode.h"

#include "planner/costs.h"
#include "planner/limit.h"
#include "planner/tables.h"
#include "query/effects.h"
#include "query/keys.h"

List *
cheapest_inputs(const UpperStage *stage)
{
	const RelOptInfo *rel = stage->input_rel;
	Path *complete = with_positions(stage->root, rel->cheapest_total_path, stage->positions);
	Path *partial =
		stage->may_use_workers && rel->partial_pathlist != NIL
			? with_positions(stage->root, linitial(rel->partial_pathlist), stage->positions)
			: NULL;

	Assert(complete != NULL);
	if (partial == NULL || !partial->parallel_safe || !path_is_partial(partial))
		return list_make1(complete);
	return list_make2(complete, partial);
}

PathTarget *
pruning_target(const UpperStage *stage)
{
	const Pruning *pruning = &stage->pruning;
	List *keys = list_copy(pruning->group_keys);

	if (pruning_has_one_plain_end(pruning))
	{
		const GroupEnd *end = linitial(pruning->ends);

		keys = list_concat(list_concat(keys, end->order_keys), end->tie_keys);
	}
	return target_with(stage->target, list_delete(key_exprs(keys), stage->positions.expr));
}

Path *
with_columns(const UpperStage *stage, Path *path, PathTarget *target)
{
	if (list_member(path->pathtarget->exprs, stage->positions.expr))
		target = target_with(target, list_make1(stage->positions.expr));
	if (equal(path->pathtarget->exprs, target->exprs))
		return path;
	return (Path *) create_projection_path(stage->root, path->parent, path, target);
}

void
describe_pruning(NodeSpec *spec, const UpperStage *stage, List *group_keys)
{
	const Pruning *pruning = &stage->pruning;
	const GroupEnd *end = linitial(pruning->ends);

	spec->keys = list_copy(group_keys);
	spec->ngroup = spec->npeer = list_length(group_keys);
	if (pruning_has_one_plain_end(pruning))
	{
		spec->npeer += list_length(end->order_keys);
		spec->keys = list_concat(spec->keys, end->order_keys);
		if (pruning->bound.ranking == RANKING_ROW_NUMBER)
			spec->keys = list_concat(spec->keys, end->tie_keys);
	}
	spec->demand = stage->consumer.demand;
	spec->bound = pruning->bound.expr;
	spec->ranking = pruning->bound.ranking;
	spec->position = stage->positions.expr;
	spec->tables = stage->positions.tables;
	spec->rows = stage->rows;
	spec->groups = stage->groups;
}

static Path *
create_group_limit_path(const UpperStage *stage, Path *input, PathTarget *target)
{
	NodeSpec spec = {NODE_GROUP_LIMIT};
	Positions positions = stage->positions;
	NodePath *path;

	input = with_columns(stage, input, target);
	describe_pruning(&spec, stage, stage->pruning.group_keys);
	spec.weight = stage->pruning.weight;
	path = create_node_path(stage->root, stage->rel, &spec, list_make1(input),
							target_with(target, list_make2(spec.position, spec.weight)));

	/* Fetching again takes positions in the tables, whether or not the stage has a use for them. */
	if (positions.expr == NULL && stage->input_rel == input->parent)
		positions = find_table_positions(stage);
	cost_group_limit(path, stage,
					 positions.tables != NIL && shows_positions(input) && spec.weight == NULL);
	if (path->spec.refetches)
	{
		path->spec.position = positions.expr;
		path->spec.tables = positions.tables;
	}
	return &path->custom.path;
}

List *
group_limit_paths(const UpperStage *stage, const List *inputs)
{
	PathTarget *target = pruning_target(stage);
	List *paths = NIL;
	ListCell *cell;

	if (!topn_settings.group_limit || !pruning_has_one_plain_end(&stage->pruning))
		return NIL;
	if (stage->kept >= stage->rows && !stage->groups_guessed && !nodes_are_forced())
	{
		report_decision("no GroupLimit: every row is expected to be within the bound");
		return NIL;
	}
	foreach(cell, inputs)
	{
		Path *input = lfirst(cell);

		if (!path_is_partial(input) ||
			(can_run_in_workers(stage->root, (Node *) stage->pruning.bound.expr) &&
			 (target == stage->target ||
			  can_run_in_workers(stage->root,
								 (Node *) list_difference(target->exprs, stage->target->exprs)))))
			paths = lappend(paths, create_group_limit_path(stage, input, target));
	}
	return paths;
}
