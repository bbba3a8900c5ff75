/*
 * spelling.h
 *		Rewrites the older spellings of first-per-group into forms that the nodes serve.
 */
#ifndef TOPN_SPELLING_H
#define TOPN_SPELLING_H

#include "nodes/parsenodes.h"

/* What is known of a statement, and what its rewritten form may be used for. */
typedef struct Rewriting
{
	bool for_cursor; /* set by the caller */
	bool changed;
	bool reorders;	 /* rows whose order can be seen may come in another */
	bool needs_node; /* it settles ties as the written form does only if a node runs */
} Rewriting;

/* A first look, which copies nothing and reads no catalog. */
extern bool could_hold_spelling(Query *statement);

/* Returns a copy of the statement that gives the same rows, or NULL if nothing is rewritten. */
extern Query *rewrite_spellings(Query *statement, Rewriting *rewriting);

#endif /* TOPN_SPELLING_H */
