/*
 * window.c
 *		Offers paths for a query's window functions.
 *
 * A path has up to three layers: GroupLimit or GroupSkip if there is a bound,
 * GroupSort, and the stock WindowAggs unless GroupSort can do their work.  Over
 * a partial input all three run in the workers, since the exchange gives each
 * of them whole partitions.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"

#include "compat.h"
#include "query/effects.h"
#include "query/outer_query.h"
#include "planner/paths.h"
#include "query/recognize.h"
#include "query/window_query.h"

#define FEW_GROUPS 32

typedef enum Method
{
	METHOD_HASHED, /* GroupSort, with the partitions in any order */
	METHOD_SORTED, /* GroupSort, in the order of a Sort */
	METHOD_STOCK,  /* Sort */
	METHOD_NONE	   /* the input is an exact GroupSkip */
} Method;

static WindowClause *
window_clause(const WindowQuery *query, int index)
{
	return ((Window *) list_nth(query->windows, index))->stock.winclause;
}

static List *
all_clauses(const WindowClause *clause)
{
	return list_concat_copy(clause->partitionClause, clause->orderClause);
}

static List *
window_pathkeys(PlannerInfo *root, const WindowQuery *query, int index)
{
	if (index == 0)
		return root->window_pathkeys;
	return make_pathkeys_for_sortclauses(root, all_clauses(window_clause(query, index)),
										 root->processed_tlist);
}

static bool
starts_with(List *list, List *prefix)
{
	return equal(list_truncate(list_copy(list), list_length(prefix)), prefix);
}

/*
 * Makes the job of the sort below a window, which also serves the later windows
 * whose keys are a prefix of its own.  Sets *end to the first window after those.
 */
static Job
sort_job(const Task *task, const WindowQuery *query, int index, const Path *input, int *end)
{
	List *clauses = all_clauses(window_clause(query, index));
	List *keys = keys_in_target(clauses, input->pathtarget);
	int ngroup = list_length(clauses);
	Job job = task->job;

	for (*end = index; *end < list_length(query->windows) &&
					   starts_with(clauses, all_clauses(window_clause(query, *end)));
		 ++*end)
		ngroup = Min(ngroup, list_length(window_clause(query, *end)->partitionClause));
	job.order_keys = list_copy_tail(keys, ngroup);
	job.group_keys = list_truncate(keys, ngroup);
	return job;
}

static bool
computes_functions(const WindowQuery *query, Method method)
{
	return query->computable && method != METHOD_STOCK;
}

static Path *
add_sort(const Task *task, const WindowQuery *query, Job job, int index, Path *input, Method method)
{
	List *pathkeys = window_pathkeys(task->root, query, index);
	bool computes = computes_functions(query, method);
	Path *path;
	ListCell *cell;

	if (!computes && (method == METHOD_NONE || (job.bound == NIL && !path_is_partial(input) &&
												pathkeys_contained_in(pathkeys, input->pathkeys))))
		return input;
	if (method == METHOD_STOCK)
		return pathkeys == NIL
				   ? input
				   : (Path *) create_sort_path(task->root, task->rel, input, pathkeys, -1);

	job.hashed = method == METHOD_HASHED && job.group_keys != NIL;
	job.calls = computes ? query->functions : NIL;
	foreach(cell, job.calls)
		job.call_kinds = lappend_int(job.call_kinds, call_kind(lfirst(cell)));
	if (method == METHOD_NONE)
		return create_numbering_skip_path(task, &job, input, query->target, query->run_condition);
	path = create_group_sort_path(task, &job, input, computes ? query->target : input->pathtarget,
								  computes ? query->run_condition : NIL);
	path->pathkeys = job.hashed ? NIL : pathkeys;
	return path;
}

/*
 * The outer query will apply its own guess for the conditions behind the bound.
 * We state a number that this turns into the rows that we expect.  Were that a
 * guess as well, too few rows could talk the planner into a nested loop.
 */
static double
reported_rows(const Task *task, const WindowQuery *query)
{
	if (task->groups_guessed || query->bound_selectivity <= 0)
		return task->job.rows;
	return Min(task->job.rows, task->kept / query->bound_selectivity);
}

static Path *
create_window_path(const Task *task, const WindowQuery *query, Path *path, Method method)
{
	for (int index = 0, end; index < list_length(query->windows);)
	{
		Job job = task->job;

		end = list_length(query->windows);
		if (!query->same_keys)
			job = sort_job(task, query, index, path, &end);

		path = add_sort(task, query, job, index, path, method);
		if (computes_functions(query, method))
			break;
		for (; index < end; index++)
		{
			Window *window = list_nth(query->windows, index);

			path = (Path *) make_windowagg_path(task->root, task->rel, path, window->functions,
												&window->stock);
			path->parallel_safe = path_is_partial(path);
		}
	}
	path->rows = clamp_row_est(reported_rows(task, query) / parallel_divisor(path));
	return path;
}

/* Might the plan above, in this query or the outer one, be spared a sort? */
static bool
order_may_help(const PlannerInfo *root)
{
	return root->sort_pathkeys != NIL || root->distinct_pathkeys != NIL ||
		   (root->parent_root != NULL && root->parent_root->query_pathkeys != NIL);
}

/* May the partitions come in any order? */
static bool
hashing_is_allowed(const Task *task, const WindowQuery *query)
{
	List *partition = window_clause(query, 0)->partitionClause;

	/* It would change which row gets which result of a volatile function. */
	if (partition == NIL || query->volatile_output)
		return false;

	/* It could put a Sort above a WindowAgg, which hides such a parameter's changes from it. */
	if (!query->computable && has_executor_param((Node *) query->run_condition))
		return false;

	/* The outer query takes "rn = 1" to leave few rows, and would underrate sorting many. */
	return !((task->groups_guessed || task->kept > task->job.rows / 4) &&
			 query->bound_selectivity < 1 &&
			 outer_query_sorts_by(task->root,
								  linitial_node(SortGroupClause, partition)->tleSortGroupRef));
}

static void
offer_group_sorts(Task *task, const WindowQuery *query, List *inputs)
{
	bool may_hash = hashing_is_allowed(task, query);

	/* With few groups, partitions too large for memory would be written twice. */
	bool may_sort = !may_hash || order_may_help(task->root) || task->job.groups < FEW_GROUPS;

	/* A Gather would shuffle input that is in order, and then many rows take many comparisons. */
	bool may_gather =
		!task->groups_guessed || !needs_comparisons(task->job.group_keys, task->target, false);
	Path *best_partial = NULL;
	ListCell *cell;

	foreach(cell, inputs)
	{
		Path *input = lfirst(cell);
		bool exchanges =
			may_hash && path_is_partial(input) && query->parallel_safe && exchange_is_allowed(task);

		if (exchanges)
		{
			Path *path = create_window_path(task, query, input, METHOD_HASHED);

			if (best_partial == NULL || path->total_cost < best_partial->total_cost)
				best_partial = path;
		}
		if (may_hash && !exchanges)
			task_offer(task,
					   create_window_path(task, query, task_gather(task, input), METHOD_HASHED));
		if (may_sort && (may_gather || !path_is_partial(input)))
			task_offer(task,
					   create_window_path(task, query, task_gather(task, input), METHOD_SORTED));
	}
	if (best_partial != NULL)
		task_offer_partial(task, best_partial, !task->root->parse->hasTargetSRFs);
}

void
plan_windows(PlannerInfo *root, RelOptInfo *input_rel, RelOptInfo *rel)
{
	Task task;
	WindowQuery query;
	WindowClause *clause;
	List *pruned;
	ListCell *cell;

	if (!task_init(&task, root, input_rel, rel) ||
		!read_window_query(&query, root, rel, task.target))
		return;
	clause = window_clause(&query, 0);
	if (clause->partitionClause == NIL && clause->orderClause == NIL)
	{
		report_decision("no node: the window has neither PARTITION BY nor ORDER BY");
		return;
	}
	task.job.group_keys = keys_in_target(clause->partitionClause, task.target);
	task.job.order_keys = keys_in_target(clause->orderClause, task.target);
	task.job.ranking = query.bound.ranking;
	task.job.bound = query.bound.terms;
	task.limit = query.bound.estimate;
	task.input_is_sorted =
		pathkeys_contained_in(root->window_pathkeys, input_rel->cheapest_total_path->pathkeys);
	task_estimate(&task);

	pruned = task_pruned_inputs(&task);
	if (task.exact_input != NULL)
	{
		task_offer(&task, create_window_path(&task, &query, task.exact_input, METHOD_NONE));
		if (!order_may_help(root))
			pruned = list_delete_ptr(pruned, task.exact_input);
	}

	/* Even for few rows GroupSort is no slower than Sort, and they may turn out to be many. */
	if (group_sort_is_allowed())
		offer_group_sorts(&task, &query, list_concat(task_plain_inputs(&task), pruned));
	else if (!query.bound_is_exact)
		foreach(cell, pruned)
			task_offer(&task, create_window_path(&task, &query, task_gather(&task, lfirst(cell)),
												 METHOD_STOCK));
	task_report(&task);
}
