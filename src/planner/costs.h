/*
 * costs.h
 *		Each function sets the rows and the costs of a path.
 */
#ifndef TOPN_COSTS_H
#define TOPN_COSTS_H

#include "planner/task.h"

/* What a GroupSkip is expected to do. */
typedef struct SkipEstimate
{
	double groups;
	double descents;
	double entries; /* in the range of the index conditions */
	double read;	/* of those */
	double rows;	/* emitted */
} SkipEstimate;

/* Also decides whether the job refetches its rows. */
extern void cost_group_limit(Path *path, const Task *task, Job *job, const Path *input);
extern void cost_group_sort(Path *path, const Task *task, const Job *job, const Path *input);
extern void cost_group_skip(Path *path, PlannerInfo *root, const IndexPath *input,
							const SkipEstimate *estimate);

/* Adds the work of a job's calls to a GroupSkip. */
extern void cost_numbering(Path *path, const Job *job);

/* Can the first of some keys only be sorted by comparisons? */
extern bool needs_comparisons(List *keys, const PathTarget *target, bool hashed);

/* Into how many shares the planner takes a partial path's rows to be divided. */
extern double parallel_divisor(const Path *path);

#endif /* TOPN_COSTS_H */
