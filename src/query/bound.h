/*
 * bound.h
 *		Derives from a query's conditions how many rows of each group it needs.
 */
#ifndef TOPN_BOUND_H
#define TOPN_BOUND_H

#include "nodes/primnodes.h"

#include "window/ranking.h"

typedef struct Bound
{
	Ranking ranking;
	Expr *expr; /* as in NodeSpec; NULL if there is no bound */
	double estimate;
} Bound;

extern Bound constant_bound(Ranking ranking, int64 value);

/*
 * Finds a rank past which a condition on window functions cannot be true.  All
 * the functions that say something about ranks must have the same keys.
 * is_last() counts from the other end, and must not be among others.   evaluated_first says that
 * the stock plan is sure to evaluate the condition on the first row.
 */
extern Bound bound_of_condition(Node *condition, bool evaluated_first);

/* The greatest of some numbers of rows, if they are the same for all rows. */
extern Bound bound_of_limits(List *limits);

/* Either of two bounds holds if both conditions must.  Returns the tighter. */
extern Bound tighter_bound(Bound a, Bound b);

#endif /* TOPN_BOUND_H */
