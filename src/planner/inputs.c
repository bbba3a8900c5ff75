/*
 * inputs.c
 *		Lists the candidates for a stage's input.
 */
#include "postgres.h"

#include "planner/arrangement.h"
#include "planner/early_stop.h"
#include "planner/index_scans.h"
#include "planner/inputs.h"
#include "planner/join_below.h"
#include "planner/limit.h"
#include "planner/skip.h"
#include "planner/tables.h"

static bool
has_useful_order(const UpperStage *stage, const Path *path, List *keys, int ngroup)
{
	if (stage->skip_beats_index_scan && stage->input_order == NULL && path->pathkeys != NIL)
		return false;

	/* An order that takes a Sort, or as long, we can make faster ourselves. */
	if (stage->input_order == NULL &&
		path->startup_cost > stage->input_rel->cheapest_total_path->total_cost)
		return false;
	return find_presorting(stage, path, keys, ngroup, false).count > 0;
}

List *
plain_inputs(const UpperStage *stage, List *keys, int ngroup)
{
	const RelOptInfo *rel = stage->input_rel;
	List *inputs;
	ListCell *cell;

	if (stage->skip_beats_all)
		return NIL;
	if (stage->lookup_conditions != NIL)
		return lookup_scans(stage);
	inputs = cheapest_inputs(stage);
	foreach(cell,
			list_concat_copy(rel->pathlist, stage->may_use_workers ? rel->partial_pathlist : NIL))
	{
		Path *path = lfirst(cell);

		if ((path == rel->cheapest_total_path && stage->input_order == NULL) ||
			list_member_ptr(inputs, path) || path->param_info != NULL ||
			(path_is_partial(path) && !path->parallel_safe) ||
			!has_useful_order(stage, path, keys, ngroup))
			continue;
		path = stage->input_order != NULL
				   ? with_positions_in_order(stage->root, path, stage->positions)
				   : with_positions(stage->root, path, stage->positions);
		if (path != NULL)
			inputs = lappend(inputs, path);
	}
	return permitted_inputs(stage, inputs);
}

List *
pruned_inputs(UpperStage *stage)
{
	List *inputs;

	if (stage->pruning.ends == NIL)
		return NIL;
	inputs = group_skip_paths(stage, false);
	if (stage->lookup_conditions == NIL && !stage->only_skips && !stage->skip_beats_all &&
		stage->input_order == NULL)
	{
		List *joins = joins_of_pruned_table(stage);

		inputs = list_concat(list_concat(inputs, joins),
							 group_limit_paths(stage, list_concat(cheapest_inputs(stage), joins)));
	}
	return permitted_inputs(stage, inputs);
}
