/*
 * window_query.h
 *		What a query's window functions need, and what they allow us to do.
 */
#ifndef TOPN_WINDOW_QUERY_H
#define TOPN_WINDOW_QUERY_H

#include "nodes/spec.h"
#include "query/bound.h"

typedef struct Window
{
	WindowAggPath stock; /* a copy, since add_path() frees a path that loses */
	List *functions;	 /* WindowFuncs */
	List *keys;
	int ngroup;
	bool is_bare;	/* written as "OVER ()", which takes the rows just as they come? */
	List *calls;	/* their CallSpecs, or NIL if they must be left to WindowAgg */
	bool sees_ties; /* can a result show in which order tied rows came? */
} Window;

/* Windows that one sort serves. */
typedef struct WindowStep
{
	List *keys;
	int ngroup;
	List *windows;
	bool sees_ties;
	bool leads; /* would the stock plan sort for it, were its input in no order? */
} WindowStep;

/* DISTINCT ON counts as one step without windows, and with a bound of one row. */
typedef struct WindowQuery
{
	List *steps;
	PathTarget *target;
	List *run_condition; /* of all windows */
	bool sees_order;	 /* does a window without keys see the order that the others leave? */
	bool can_fail;		 /* might computing a row raise an error? */
	bool parallel_safe;	 /* can workers compute the rows? */

	Bound bound;
	bool bound_is_exact;	/* must rows past the bound be kept from the functions? */
	bool bound_is_reversed; /* does it count from the end of the group? */
	Expr *weight;			/* set if the size of each group is needed too */
	List *bound_conditions; /* the outer query's RestrictInfos that state the bound again */

	int rows_at_ends; /* failing a bound, as rows_at_both_ends() returns */
} WindowQuery;

/* These return false if the stage must keep its stock plan. */
extern bool read_window_query(WindowQuery *query, PlannerInfo *root, RelOptInfo *rel,
							  const PathTarget *input_target);
extern bool read_distinct_on(WindowQuery *query, PlannerInfo *root, PathTarget *target);

#endif /* TOPN_WINDOW_QUERY_H */
