/*
 * task.h
 *		A job in its place in a query, and the paths that can be built for it.
 */
#ifndef TOPN_TASK_H
#define TOPN_TASK_H

#include "planner/planner.h"

typedef struct Task
{
	PlannerInfo *root;
	RelOptInfo *input_rel;
	RelOptInfo *rel;	/* where the finished paths go */
	PathTarget *target; /* the input columns, to which the job's keys refer */
	Job job;
	bool input_is_sorted; /* the stock plan needs no sort, even for its cheapest input */

	/* A pruned input that has just the rows within the bound, grouped and in order; else NULL. */
	Path *exact_input;

	/* Estimates */
	double limit;  /* the value of the bound */
	double kept;   /* the rows within it */
	double groups; /* as the stock plan has it; the job may hope for fewer */
	bool groups_guessed;
	Cost patience; /* a path that takes longer to start may lose to the stock plan under a LIMIT */

	bool offered; /* has any path of ours been offered? */
	Cost best_cost;
	Cost stock_cost;
} Task;

/* Returns false if the input is not for us. */
extern bool task_init(Task *task, PlannerInfo *root, RelOptInfo *input_rel, RelOptInfo *rel);

/* Turns clauses that refer to the query's target list into keys that refer to a target's columns.
 */
extern List *keys_in_target(List *clauses, const PathTarget *target);

static inline Expr *
key_expr(const SortGroupClause *key, const PathTarget *target)
{
	return list_nth(target->exprs, (int) key->tleSortGroupRef - 1);
}

extern List *key_exprs(List *keys, const PathTarget *target);

/* Returns the number, from 1, of a column with this expression.  Adds one if there is none. */
extern Index target_column(PathTarget *target, Expr *expr);

/* To be called once the job has its keys and its bound. */
extern void task_estimate(Task *task);

/* The rows of a group, on average, that are within the bound of a job over a target. */
extern double estimate_kept_per_group(const Task *task, const Job *job, const PathTarget *target);

/* Only partial paths have workers. */
#define path_is_partial(path) ((path)->parallel_workers > 0)

/* The input as it is: a complete path and, if there is one, a partial path. */
extern List *task_plain_inputs(const Task *task);

/* The same through GroupLimit or GroupSkip, for a job with a bound.  Sets exact_input. */
extern List *task_pruned_inputs(Task *task);

/* Turns a partial path into a complete one. */
extern Path *task_gather(const Task *task, Path *path);

extern void task_offer(Task *task, Path *path);

/*
 * Offers a partial path in which each row is final, both gathered and, if
 * stays_partial, for the plan above to continue in parallel.
 */
extern void task_offer_partial(Task *task, Path *path, bool stays_partial);

/* Says at DEBUG1 how our paths fared. */
extern void task_report(const Task *task);

extern bool group_sort_is_allowed(void);

/* An exchange always goes through files, even where a Sort would fit in memory. */
extern bool exchange_is_allowed(const Task *task);

#endif /* TOPN_TASK_H */
