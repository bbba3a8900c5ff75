/*
 * pruning.h
 *		Which rows of its input a query needs, where that is not all.
 */
#ifndef TOPN_PRUNING_H
#define TOPN_PRUNING_H

#include "query/bound.h"

/* The first rows of each group in some order.  The lists hold PlanKeys. */
typedef struct GroupEnd
{
	List *order_keys;
	List *tie_keys; /* NIL if any of the tied rows will do */
	Expr *filter;	/* only the rows that pass it count; or NULL */
} GroupEnd;

/*
 * The rows within the bound at each of the ends.  Every group also needs one row, even if none
 * passes a filter.  The query gives the same answer for any superset of these rows, and with
 * several ends also if a row comes twice.
 */
typedef struct Pruning
{
	List *group_keys;
	List *ends; /* NIL if all rows are needed */
	Bound bound;
	Expr *weight; /* if not NULL, the query must also know how many rows each group had */
} Pruning;

static inline GroupEnd *
make_group_end(List *order_keys, List *tie_keys, Expr *filter)
{
	GroupEnd *end = palloc(sizeof(GroupEnd));

	*end = (GroupEnd){order_keys, tie_keys, filter};
	return end;
}

static inline bool
pruning_has_filter(const Pruning *pruning)
{
	ListCell *cell;

	foreach(cell, pruning->ends)
		if (((GroupEnd *) lfirst(cell))->filter != NULL)
			return true;
	return false;
}

/* Can a table of the best rows by one order serve? */
static inline bool
pruning_has_one_plain_end(const Pruning *pruning)
{
	return list_length(pruning->ends) == 1 && !pruning_has_filter(pruning);
}

#endif /* TOPN_PRUNING_H */
