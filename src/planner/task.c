/*
 * task.c
 *		The steps that planning windows, DISTINCT ON and aggregates share.
 */
#include "postgres.h"

#include <float.h>

#include "access/table.h"
#include "catalog/pg_class.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"
#include "storage/bufmgr.h"
#include "utils/guc.h"
#include "utils/selfuncs.h"

#include "query/effects.h"
#include "query/outer_query.h"
#include "planner/paths.h"
#include "planner/skip.h"

/* For fewer rows than this, planning a node takes longer than the node would save. */
#define MIN_INPUT_ROWS 300

/* Generous for what a stored row takes beyond its columns. */
#define ROW_MARGIN 32

/* The size that the planner assumes for a smaller table that has never been vacuumed. */
#define ASSUMED_PAGES 10

/* The planner's estimate, without its allowance for new tables to grow. */
static double
rows_at_present(PlannerInfo *root, double rows)
{
	for (int relid = 1; relid < root->simple_rel_array_size; relid++)
	{
		const RelOptInfo *rel = root->simple_rel_array[relid];
		const RangeTblEntry *rte = root->simple_rte_array[relid];

		if (rel != NULL && rel->reloptkind == RELOPT_BASEREL && rel->pages == ASSUMED_PAGES &&
			rte->relkind == RELKIND_RELATION && !rte->inh)
		{
			Relation table = table_open(rte->relid, NoLock);

			rows *= (double) RelationGetNumberOfBlocks(table) / ASSUMED_PAGES;
			table_close(table, NoLock);
		}
	}
	return rows;
}

/*
 * References to our columns are resolved by expression, so two columns with the
 * same expression must have the same value.  Volatile functions break that, and
 * so do grouping sets, which can set any one column to NULL.
 */
static bool
columns_are_ambiguous(PlannerInfo *root, List *exprs)
{
	ListCell *cell;

	foreach(cell, exprs)
		if (!IsA(lfirst(cell), Var) && is_volatile(root, lfirst(cell)) &&
			list_member(list_copy_tail(exprs, foreach_current_index(cell) + 1), lfirst(cell)))
			return true;
	return root->parse->groupingSets != NIL;
}

bool
task_init(Task *task, PlannerInfo *root, RelOptInfo *input_rel, RelOptInfo *rel)
{
	Path *input = input_rel->cheapest_total_path;

	if (IS_DUMMY_REL(input_rel) ||
		(topn_settings.mode != MODE_FORCE && rows_at_present(root, input->rows) < MIN_INPUT_ROWS))
	{
		report_decision("no node: the input is expected to have fewer than %d rows",
						MIN_INPUT_ROWS);
		return false;
	}
	if (columns_are_ambiguous(root, input->pathtarget->exprs))
	{
		report_decision(
			"no node: the query has grouping sets, or the same volatile expression twice");
		return false;
	}
	*task = (Task){.root = root, .input_rel = input_rel, .rel = rel, .target = input->pathtarget};
	task->job.rows = clamp_row_est(input->rows);
	task->stock_cost = ((Path *) linitial(rel->pathlist))->total_cost;
	return true;
}

List *
keys_in_target(List *clauses, const PathTarget *target)
{
	List *keys = copyObject(clauses);
	ListCell *cell;

	foreach(cell, keys)
	{
		SortGroupClause *key = lfirst(cell);
		int column = 0;

		while (column < list_length(target->exprs) &&
			   get_pathtarget_sortgroupref(target, column) != key->tleSortGroupRef)
			column++;
		if (column == list_length(target->exprs))
			elog(ERROR, "sort or group key not found in the input's target");
		key->tleSortGroupRef = column + 1;
	}
	return keys;
}

Index
target_column(PathTarget *target, Expr *expr)
{
	ListCell *cell;

	foreach(cell, target->exprs)
		if (equal(lfirst(cell), expr))
			return foreach_current_index(cell) + 1;
	add_column_to_pathtarget(target, expr, 0);
	return list_length(target->exprs);
}

List *
key_exprs(List *keys, const PathTarget *target)
{
	List *exprs = NIL;
	ListCell *cell;

	foreach(cell, keys)
		exprs = lappend(exprs, key_expr(lfirst(cell), target));
	return exprs;
}

static double
count_distinct(const Task *task, List *keys, const PathTarget *target, EstimationInfo *info)
{
	return estimate_num_groups(task->root, key_exprs(keys, target), task->job.rows, NULL, info);
}

double
estimate_kept_per_group(const Task *task, const Job *job, const PathTarget *target)
{
	double peers;

	if (job->ranking == RANKING_ROW_NUMBER)
		return task->limit;
	/* The planner's estimate for all the keys together assumes that they are closely related. */
	peers = Max(1, task->job.rows / count_distinct(task, job->group_keys, target, NULL) /
					   count_distinct(task, job->order_keys, target, NULL));
	return job->ranking == RANKING_RANK ? task->limit + peers - 1 : task->limit * peers;
}

/* For an expression without statistics, the planner counts the values of the columns in it. */
static bool
lacks_statistics(const Task *task)
{
	ListCell *cell;

	foreach(cell, task->job.group_keys)
	{
		Node *expr = (Node *) key_expr(lfirst(cell), task->target);
		VariableStatData variable;
		bool lacks;

		if (IsA(expr, Var))
			continue;
		examine_variable(task->root, expr, 0, &variable);
		lacks = !HeapTupleIsValid(variable.statsTuple);
		ReleaseVariableStats(variable);
		if (lacks)
			return true;
	}
	return false;
}

/*
 * If the outer query sorts or joins, the planner compares a subquery's paths by
 * total cost alone.  Ours could then oust a stock path that would have stopped
 * early under the outer LIMIT.  Returns the cost of that path up to there.
 */
static Cost
estimate_patience(const Task *task)
{
	const PlannerInfo *root = task->root;
	double wanted = root->tuple_fraction > 0 ? 0 : outer_tuple_fraction(root);
	double fraction =
		wanted < 1 ? wanted : wanted / (task->groups_guessed ? task->job.rows : task->kept);
	Cost patience = DBL_MAX;
	ListCell *cell;

	if (fraction > 0 && fraction < 1 && topn_settings.mode != MODE_FORCE)
		foreach(cell, task->rel->pathlist)
		{
			const Path *stock = lfirst(cell);

			patience = Min(patience, stock->startup_cost +
										 fraction * (stock->total_cost - stock->startup_cost));
		}
	return patience;
}

void
task_estimate(Task *task)
{
	Job *job = &task->job;
	EstimationInfo info;

	task->groups = job->groups = count_distinct(task, job->group_keys, task->target, &info);
	task->groups_guessed = (info.flags & SELFLAG_USED_DEFAULT) != 0 || lacks_statistics(task);
	task->kept = job->rows;
	if (job->bound != NIL)
	{
		/* GroupLimit soon steps aside if it drops little, so in doubt it is worth a try. */
		if (task->groups_guessed)
			job->groups = Min(job->groups, DEFAULT_NUM_DISTINCT);
		task->kept = Min(job->rows, job->groups * estimate_kept_per_group(task, job, task->target));
	}
	task->patience = estimate_patience(task);
}

static Path *
with_target(const Task *task, Path *path)
{
	if (list_length(path->pathtarget->exprs) == list_length(task->target->exprs))
		return path;
	return (Path *) create_projection_path(task->root, task->input_rel, path, task->target);
}

List *
task_plain_inputs(const Task *task)
{
	List *partial_paths = task->input_rel->partial_pathlist;
	List *inputs;

	/*
	 * There is no sort to save.  Users also rely on the order of such input to
	 * settle ties, though SQL promises them nothing.
	 */
	if (task->input_is_sorted && topn_settings.mode != MODE_FORCE)
		return NIL;

	/* Not worth planning: whatever reads all the input will be refused. */
	if (task->input_rel->cheapest_total_path->total_cost > 2 * task->patience)
		return NIL;

	inputs = list_make1(with_target(task, task->input_rel->cheapest_total_path));
	if (partial_paths != NIL && can_run_in_workers(task->root, (Node *) task->job.bound))
	{
		Path *partial = with_target(task, linitial(partial_paths));

		if (partial->parallel_safe && path_is_partial(partial))
			inputs = lappend(inputs, partial);
	}
	return inputs;
}

List *
task_pruned_inputs(Task *task)
{
	List *inputs = NIL;
	Path *skipping;
	ListCell *cell;

	if (task->job.bound == NIL)
		return NIL;
	if (task->kept >= task->job.rows && topn_settings.mode != MODE_FORCE)
		report_decision("no GroupLimit: every row is expected to be within the bound");
	else if (topn_settings.group_limit)
		foreach(cell, task_plain_inputs(task))
			inputs = lappend(inputs, create_group_limit_path(task, lfirst(cell)));
	skipping = topn_settings.group_skip ? create_skipping_path(task) : NULL;
	return skipping != NULL ? lappend(inputs, skipping) : inputs;
}

Path *
task_gather(const Task *task, Path *path)
{
	double rows = clamp_row_est(path->rows * parallel_divisor(path));

	if (!path_is_partial(path))
		return path;
	return (Path *) create_gather_path(task->root, task->rel, path, path->pathtarget, NULL, &rows);
}

void
task_offer(Task *task, Path *path)
{
	if (path->startup_cost > task->patience)
		return;
	if (topn_settings.mode == MODE_FORCE && !task->offered)
		task->rel->pathlist = NIL;
	task->best_cost = task->offered ? Min(task->best_cost, path->total_cost) : path->total_cost;
	task->offered = true;
	add_path(task->rel, path);
}

void
task_offer_partial(Task *task, Path *path, bool stays_partial)
{
	task_offer(task, task_gather(task, path));

	/* add_partial_path() frees a path that loses, and the Gather still points to this one. */
	if (stays_partial && task->rel->partial_pathlist == NIL && path->startup_cost <= task->patience)
	{
		task->rel->consider_parallel = true;
		add_partial_path(task->rel, path);
	}
}

void
task_report(const Task *task)
{
	if (task->offered)
		report_decision("for %.0f rows in %.0f groups, the best plan with nodes costs %.0f, and "
						"the stock plan %.0f",
						task->job.rows, task->job.groups, task->best_cost, task->stock_cost);
	else if (task->patience < DBL_MAX)
		report_decision("no node: the stock plan may stop early under the enclosing query's LIMIT");
	else
		report_decision("no node: %s", task->input_is_sorted ? "the input is already sorted"
															 : "none applies, or it is disabled");
}

bool
group_sort_is_allowed(void)
{
	return topn_settings.group_sort && (enable_sort || topn_settings.mode == MODE_FORCE);
}

bool
exchange_is_allowed(const Task *task)
{
	return temp_file_limit < 0 ||
		   task->job.rows * (task->target->width + ROW_MARGIN) < 1024.0 * temp_file_limit;
}
