/*
 * paths.c
 *		Creates the paths of the nodes, and turns them into plans.
 */
#include "postgres.h"

#include "optimizer/pathnode.h"

#include "compat.h"
#include "query/effects.h"
#include "planner/paths.h"

typedef struct JobPath
{
	CustomPath custom;
	const CustomScanMethods *node;
	Job job;
	List *qual;
} JobPath;

static Plan *
create_job_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *custom, List *tlist, List *clauses,
				List *inputs)
{
	JobPath *path = (JobPath *) custom;
	Plan *input = linitial(inputs);

	/*
	 * GroupSkip must have the scan itself below it.  If there is a one-time
	 * filter in between, the planner is about to put the same one above us.
	 */
	if (path->node == &group_skip_methods && IsA(input, Result))
	{
		outerPlan(input)->targetlist = input->targetlist;
		input = outerPlan(input);
	}
	return &job_to_plan(&path->job, path->node, input, tlist, path->qual)->scan.plan;
}

static const CustomPathMethods path_methods = {.CustomName = "topn",
											   .PlanCustomPath = create_job_plan};

static JobPath *
create_job_path(PlannerInfo *root, RelOptInfo *rel, const CustomScanMethods *node, const Job *job,
				Path *input, PathTarget *target)
{
	JobPath *job_path = (JobPath *) newNode(sizeof(JobPath), T_CustomPath);
	Path *path = &job_path->custom.path;

	path->pathtype = T_CustomScan;
	path->parent = rel;
	path->pathtarget = target;
	path->parallel_aware = path_is_partial(input);
	path->parallel_safe = path->parallel_aware || (rel->consider_parallel && input->parallel_safe &&
												   can_run_in_workers(root, (Node *) job->bound));
	path->parallel_workers = input->parallel_workers;
	inherit_disabled_nodes(path, input);
	job_path->custom.flags = CUSTOMPATH_SUPPORT_PROJECTION;
	job_path->custom.custom_paths = list_make1(input);
	job_path->custom.methods = &path_methods;
	job_path->node = node;
	job_path->job = *job;
	return job_path;
}

Path *
create_group_limit_path(const Task *task, Path *input)
{
	JobPath *path = create_job_path(task->root, task->rel, &group_limit_methods, &task->job, input,
									task->target);

	cost_group_limit(&path->custom.path, task, &path->job, input);
	return &path->custom.path;
}

Path *
create_group_sort_path(const Task *task, const Job *job, Path *input, PathTarget *target,
					   List *run_condition)
{
	JobPath *path = create_job_path(task->root, task->rel, &group_sort_methods, job, input, target);

	/* The input may be pruned.  If that rests on a guess, be ready for all the rows. */
	if (!task->groups_guessed)
		path->job.rows = Min(job->rows, 2 * input->rows * parallel_divisor(input));
	path->qual = run_condition;
	cost_group_sort(&path->custom.path, task, job, input);
	return &path->custom.path;
}

Path *
create_group_skip_path(PlannerInfo *root, const Job *job, IndexPath *input, PathTarget *target,
					   const SkipEstimate *estimate)
{
	JobPath *path =
		create_job_path(root, input->path.parent, &group_skip_methods, job, &input->path, target);

	cost_group_skip(&path->custom.path, root, input, estimate);
	return &path->custom.path;
}

Path *
create_numbering_skip_path(const Task *task, const Job *job, const Path *skip, PathTarget *target,
						   List *run_condition)
{
	JobPath *job_path = palloc(sizeof(JobPath));
	Path *path = &job_path->custom.path;

	*job_path = *(const JobPath *) skip;
	job_path->job.calls = job->calls;
	job_path->job.call_kinds = job->call_kinds;
	job_path->qual = run_condition;
	path->pathtarget = target;
	path->parallel_safe = false;
	cost_numbering(path, job);

	/* The path itself must go on belonging to its table, for the sake of one-time filters. */
	return (Path *) create_projection_path(task->root, task->rel, path, target);
}
