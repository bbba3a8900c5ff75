/*
 * catalog.h
 *		The table of the window functions that GroupSort can compute.
 *
 * The planner reads it to learn what may be done around a function, and the executor to compute it.
 */
#ifndef TOPN_CATALOG_H
#define TOPN_CATALOG_H

#include "fmgr.h"
#include "nodes/primnodes.h"

#include "values/batch.h"
#include "window/ranking.h"

/* Which rows of its partition decide a function's result for a row? */
typedef enum Reach
{
	REACH_KEYS_BEFORE, /* the rows before it, and of those only the keys */
	REACH_BEFORE,	   /* the rows before it */
	REACH_PEERS,	   /* those, and the rows that tie with it */
	REACH_ALL,
	REACH_FRAME,	  /* as far as its frame ends */
	REACH_OFFSET_BACK /* the rows before it, unless its offset is negative */
} Reach;

/* Can a function's result show in which order tied rows came? */
typedef enum TieSight
{
	TIES_UNSEEN,
	TIES_SEEN,
	TIES_SEEN_UNLESS_PLAIN /* not if only the order key and constants go into it */
} TieSight;

/* What a condition on a function says about a row's rank. */
typedef enum RankRole
{
	ROLE_NONE,
	ROLE_RANKING,
	ROLE_IS_FIRST,
	ROLE_IS_TOP,
	ROLE_IS_LAST
} RankRole;

typedef struct WindowCall WindowCall;
typedef struct WindowSpan WindowSpan;

/* Why a function may raise an error of its own. */
typedef enum ArgumentChecks
{
	CHECKS_NOTHING,
	CHECKS_COUNT, /* its last argument must be positive */
	CHECKS_IS_TOP,
	CHECKS_SESSION,
	CHECKS_EQUALITY /* it compares values of its argument */
} ArgumentChecks;

typedef struct WindowFunction
{
	/* One of our functions has a fixed address, and a built-in one a fixed OID. */
	PGFunction address;
	Oid builtin;

	Reach reach;
	TieSight ties;
	RankRole role;
	Ranking ranking;  /* for ROLE_RANKING */
	bool never_falls; /* is each result at least the one before, unless either is NULL? */
	bool skips_rows;  /* does WindowAgg evaluate its arguments for only some rows? */
	ArgumentChecks checks;
	bool reads_others; /* must rows other than the current ones be at hand, whatever the frame? */

	/* Optional.  Sets up call->state when the executor starts. */
	void (*begin)(WindowCall *call);

	/* Gives the results for the next rows. */
	void (*fill)(WindowCall *call, const WindowSpan *span, Column out);
} WindowFunction;

/* The C function behind a function that is not built in, else NULL. */
extern PGFunction implementation_of(Oid function);

/* Knows functions by their identity, never by their names.  Returns NULL for one not listed. */
extern const WindowFunction *find_window_function(const WindowFunc *call);

extern int window_function_index(const WindowFunction *function);
extern const WindowFunction *window_function_at(int index);

#endif /* TOPN_CATALOG_H */
