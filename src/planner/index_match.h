/*
 * index_match.h
 *		Decides whether, and how, a B-tree index can serve GroupSkip.
 */
#ifndef TOPN_INDEX_MATCH_H
#define TOPN_INDEX_MATCH_H

#include "planner/stage.h"

/* How a stage's pruning maps onto an index. */
typedef struct IndexMatch
{
	const IndexOptInfo *index;
	SkipSpec spec;
	List *ends; /* the GroupEnds, in the order of spec.ends */

	/* Set by match_index_clauses() */
	List *clauses;
	List *keys;				/* the group columns as PlanKeys, but for those that need none */
	List *free_columns;		/* the expressions of those that the clauses do not fix */
	List *group_conditions; /* the RestrictInfos on those */
	double passes;			/* the length of a list of values, or 1 */
	bool has_order_conditions;

	/* The RestrictInfos on group columns after a free one, which the index tests entry by entry */
	List *searched_conditions;
} IndexMatch;

/* Sets the first three members.  Returns false if the index has not the columns. */
extern bool match_index(IndexMatch *match, const UpperStage *stage, const IndexOptInfo *index);

/*
 * Picks the index conditions that GroupSkip can combine with its own; the rest become filters.
 * Returns false if the index cannot be used after all.
 */
extern bool match_index_clauses(IndexMatch *match, const UpperStage *stage, const List *clauses);

#endif /* TOPN_INDEX_MATCH_H */
