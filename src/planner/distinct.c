/*
 * distinct.c
 *		Offers paths for DISTINCT ON, which is a bound of one row a group.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/tlist.h"

#include "query/bound.h"
#include "planner/paths.h"

static Path *
create_first_rows_path(const Task *task, Path *input, bool hashed, List *pathkeys)
{
	Job job = task->job;
	Path *path;

	job.hashed = hashed;
	path = create_group_sort_path(task, &job, input, input->pathtarget, NIL);
	path->pathkeys = hashed ? NIL : pathkeys;
	return path;
}

/* What the outer plan is told must not rest on the job's hopes. */
static Path *
with_stock_estimate(const Task *task, Path *path)
{
	path->rows = clamp_row_est(task->groups / parallel_divisor(path));
	return path;
}

static Path *
add_unique(const Task *task, Path *sorted)
{
	return (Path *) create_upper_unique_path(
		task->root, task->rel, sorted, list_length(task->root->distinct_pathkeys), task->groups);
}

/* Workers sort their own shares, as in the stock plan, in case the rows turn out to be many. */
static void
offer_sorted(Task *task, Path *input, List *pathkeys)
{
	bool merges = path_is_partial(input) && task->root->distinct_pathkeys != NIL;
	Path *path =
		create_first_rows_path(task, merges ? input : task_gather(task, input), false, pathkeys);

	if (merges)
	{
		double rows = clamp_row_est(path->rows * parallel_divisor(input));

		path = add_unique(task, (Path *) create_gather_merge_path(task->root, task->rel, path,
																  path->pathtarget, pathkeys, NULL,
																  &rows));
	}
	task_offer(task, with_stock_estimate(task, path));
}

static void
offer_group_sorts(Task *task, List *pruned, List *pathkeys)
{
	const Query *parse = task->root->parse;
	Path *best_partial = NULL;
	ListCell *cell;

	foreach(cell, list_concat(task_plain_inputs(task), pruned))
	{
		Path *input = lfirst(cell);
		Path *hashed = create_first_rows_path(
			task, exchange_is_allowed(task) ? input : task_gather(task, input), true, NIL);

		if (parse->sortClause != NIL)
		{
			offer_sorted(task, input, pathkeys);

			/* Hashing first leaves less to sort, if the keys are known to repeat. */
			if (!task->groups_guessed && !list_member_ptr(pruned, input))
				offer_sorted(task, task_gather(task, hashed), pathkeys);
		}
		else if (!path_is_partial(hashed))
			task_offer(task, with_stock_estimate(task, hashed));
		else if (best_partial == NULL || hashed->total_cost < best_partial->total_cost)
			best_partial = hashed;
	}
	if (best_partial != NULL)
		task_offer_partial(task, with_stock_estimate(task, best_partial), !parse->hasTargetSRFs);
}

static void
offer_stock_sorts(Task *task, List *pruned, List *pathkeys)
{
	ListCell *cell;

	foreach(cell, pruned)
		task_offer(task, add_unique(task, (Path *) create_sort_path(task->root, task->rel,
																	task_gather(task, lfirst(cell)),
																	pathkeys, -1)));
}

void
plan_distinct_on(PlannerInfo *root, RelOptInfo *input_rel, RelOptInfo *rel)
{
	const Query *parse = root->parse;
	List *pathkeys = list_length(root->distinct_pathkeys) < list_length(root->sort_pathkeys)
						 ? root->sort_pathkeys
						 : root->distinct_pathkeys;
	Task task;
	List *pruned;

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

	pruned = task_pruned_inputs(&task);
	if (task.exact_input != NULL &&
		pathkeys_contained_in(root->sort_pathkeys, task.exact_input->pathkeys))
	{
		pruned = list_delete_ptr(pruned, task.exact_input);
		task_offer(&task,
				   with_stock_estimate(&task, (Path *) create_projection_path(
												  root, rel, task.exact_input, task.target)));
	}
	if (group_sort_is_allowed())
		offer_group_sorts(&task, pruned, pathkeys);
	else if (root->distinct_pathkeys != NIL)
		offer_stock_sorts(&task, pruned, pathkeys);
	task_report(&task);
}
