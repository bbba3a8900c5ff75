/*
 * paths.h
 *		Paths for the three nodes.
 */
#ifndef TOPN_PATHS_H
#define TOPN_PATHS_H

#include "planner/costs.h"

/* Over a partial input, each worker prunes its share. */
extern Path *create_group_limit_path(const Task *task, Path *input);

/*
 * job may differ from the task's.  Over a partial input, only a hashed job gives
 * each process whole groups.  The path has no pathkeys until the caller gives it some.
 */
extern Path *create_group_sort_path(const Task *task, const Job *job, Path *input,
									PathTarget *target, List *run_condition);

extern Path *create_group_skip_path(PlannerInfo *root, const Job *job, IndexPath *input,
									PathTarget *target, const SkipEstimate *estimate);

/* Makes a copy of an exact GroupSkip path that also computes the calls of a job. */
extern Path *create_numbering_skip_path(const Task *task, const Job *job, const Path *skip,
										PathTarget *target, List *run_condition);

#endif /* TOPN_PATHS_H */
