/*
 * window_query.h
 *		What a query's window functions need, and what they allow us to do.
 */
#ifndef TOPN_WINDOW_QUERY_H
#define TOPN_WINDOW_QUERY_H

#include "query/bound.h"

typedef struct Window
{
	WindowAggPath stock; /* a copy, since add_path() frees a path that loses */
	List *functions;
} Window;

typedef struct WindowQuery
{
	List *windows;		 /* in the order in which the stock plan computes them */
	PathTarget *target;	 /* of the last */
	List *functions;	 /* of all */
	List *run_condition; /* of all */

	bool same_keys;		  /* do all windows have the same partitions and order? */
	bool volatile_output; /* is a volatile expression computed from the numbered rows? */
	bool computable;	  /* can GroupSort do the work of all the WindowAggs? */
	bool parallel_safe;	  /* can workers do it, each for its own partitions? */

	Bound bound;
	bool bound_is_exact;		   /* must rows past the bound be kept from the functions? */
	Selectivity bound_selectivity; /* of the outer conditions that state the bound again */
} WindowQuery;

/* Returns false if rel has no stock path to learn from. */
extern bool read_window_query(WindowQuery *query, PlannerInfo *root, RelOptInfo *rel,
							  const PathTarget *input_target);

#endif /* TOPN_WINDOW_QUERY_H */
