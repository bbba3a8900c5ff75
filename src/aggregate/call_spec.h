/*
 * call_spec.h
 *		A call of an aggregate or a window function, as the planner hands it to a node.
 */
#ifndef TOPN_CALL_SPEC_H
#define TOPN_CALL_SPEC_H

#include "nodes/primnodes.h"

#include "values/key_list.h"

#define MAX_CALL_KEYS 8

/* The routines that compute an aggregate. */
typedef enum KernelKind
{
	KERNEL_NONE, /* the call is of a true window function */
	KERNEL_COUNT,
	KERNEL_WEIGHT, /* count(*) over rows that GroupLimit has weighed; the weight is the argument */
	KERNEL_SUM,	   /* sum() of integers or numerics */
	KERNEL_AVG,
	KERNEL_EXTREME, /* min(), max(), bool_and() and bool_or() */
	KERNEL_BEST,	/* the first argument of the first rows in some order */
	KERNEL_GENERIC	/* the aggregate's own functions */
} KernelKind;

/* Where a window's frame ends.  It always starts with the partition. */
typedef enum FrameEnd
{
	FRAME_END_ROW,
	FRAME_END_PEERS,
	FRAME_END_GROUP
} FrameEnd;

typedef struct CallSpec
{
	Expr *expr;		/* the call itself; in a plan, a stand-in with the same argument types */
	List *args;		/* expressions */
	Expr *filter;	/* or NULL */
	bool may_raise; /* might it, its arguments or its filter raise an error? */

	/* A window function */
	int function; /* its index in the table of window/catalog.c */
	FrameEnd frame_end;
	int npeer; /* how many of the node's keys its window has */

	/* An aggregate */
	KernelKind kernel;
	bool is_distinct;
	bool needs_key; /* KERNEL_BEST: is a row with a NULL key skipped? */
	bool is_array;	/* KERNEL_BEST: is the result an array, of up to n values? */
	int64 n;
	int nkeys; /* in whose order it takes its rows; their columns are indexes of args */
	KeySpec keys[MAX_CALL_KEYS];
} CallSpec;

/* Must the rows of each group be sorted for the call? */
static inline bool
call_sorts_rows(const CallSpec *call)
{
	return call->nkeys > 0 && call->kernel != KERNEL_BEST;
}

#endif /* TOPN_CALL_SPEC_H */
