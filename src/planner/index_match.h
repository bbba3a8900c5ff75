/*
 * index_match.h
 *		Decides whether, and how, a B-tree index can serve a job.
 */
#ifndef TOPN_INDEX_MATCH_H
#define TOPN_INDEX_MATCH_H

#include "planner/task.h"

/* How a job maps onto an index. */
typedef struct Match
{
	IndexOptInfo *index;
	PathTarget *target; /* the input's columns, and then any others that the job needs */
	Job job;
	ScanDirection direction;
	bool exact; /* does the node emit no more than the task's bound admits? */
} Match;

/* The keys, less those that a table's conditions leave a single value. */
extern List *unpinned_keys(List *keys, const PathTarget *target, const RelOptInfo *rel);

/* Given the index, the target and the job, rewrites the last two for GroupSkip and sets the rest.
 */
extern bool match_index(Match *match, List *group_keys, List *order_keys);

/* Picks the index conditions that GroupSkip can combine with its own.  The rest become filters. */
extern List *usable_index_clauses(const Match *match, List *clauses);

#endif /* TOPN_INDEX_MATCH_H */
