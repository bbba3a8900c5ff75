/*
 * distinct.c
 *		Offers paths for DISTINCT ON, which is a bound of one row a group.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/tlist.h"

#include "planner/bound.h"
#include "planner/paths.h"

static Path *
create_first_rows_path(const Task *task, Path *input, bool hashed)
{
	Job job = task->job;
	Path *path;

	job.hashed = hashed;
	path = create_group_sort_path(task, &job, input, input->pathtarget, NIL);
	path->rows = clamp_row_est(task->job.groups / parallel_divisor(path));
	return path;
}

static void
offer_group_sorts(Task *task, List *pathkeys)
{
	const Query *parse = task->root->parse;
	Path *best_partial = NULL;
	ListCell *cell;

	foreach(cell, list_concat(task_plain_inputs(task), task_pruned_inputs(task)))
	{
		Path *input = lfirst(cell);
		Path *hashed = create_first_rows_path(task, input, true);
		Path *sorted = create_first_rows_path(task, task_gather(task, input), false);

		sorted->pathkeys = pathkeys;
		task_offer(task, sorted);
		if (!path_is_partial(input))
			task_offer(task, hashed);
		else if (best_partial == NULL || hashed->total_cost < best_partial->total_cost)
			best_partial = hashed;
	}
	if (best_partial != NULL)
		task_offer_partial(task, best_partial, !parse->hasTargetSRFs);
}

static void
offer_stock_sorts(Task *task, List *pathkeys)
{
	PlannerInfo *root = task->root;
	ListCell *cell;

	foreach(cell, task_pruned_inputs(task))
	{
		Path *sort = (Path *) create_sort_path(root, task->rel, task_gather(task, lfirst(cell)),
											   pathkeys, -1);

		task_offer(task, (Path *) create_upper_unique_path(root, task->rel, sort,
														   list_length(root->distinct_pathkeys),
														   task->job.groups));
	}
}

void
plan_distinct_on(PlannerInfo *root, RelOptInfo *input_rel, RelOptInfo *rel)
{
	const Query *parse = root->parse;
	List *pathkeys = list_length(root->distinct_pathkeys) < list_length(root->sort_pathkeys)
						 ? root->sort_pathkeys
						 : root->distinct_pathkeys;
	Task task;

	if (!parse->hasDistinctOn || !grouping_is_sortable(parse->distinctClause) ||
		!task_init(&task, root, input_rel, rel))
		return;

	/* The parser has made the DISTINCT ON list agree with the start of ORDER BY. */
	task.job.group_keys = keys_in_target(parse->distinctClause, task.target);
	task.job.order_keys = keys_in_target(
		list_copy_tail(parse->sortClause, list_length(parse->distinctClause)), task.target);
	task.job.bound = constant_bound(RANKING_ROW_NUMBER, 1).terms;
	task.limit = 1;
	task.input_is_sorted =
		pathkeys_contained_in(pathkeys, input_rel->cheapest_total_path->pathkeys);
	task_estimate(&task);

	if (group_sort_is_allowed())
		offer_group_sorts(&task, pathkeys);
	else if (root->distinct_pathkeys != NIL)
		offer_stock_sorts(&task, pathkeys);
	task_report(&task);
}
