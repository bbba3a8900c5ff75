/*
 * both_ends.h
 *		Recognizes "the first rows or the last rows of each group".
 */
#ifndef TOPN_BOTH_ENDS_H
#define TOPN_BOTH_ENDS_H

#include "query/window_query.h"

/*
 * Returns an N such that only the first N and the last N rows of each group matter, by the first
 * order key and with its ties, or 0.  The outer query applies conditions to rel.
 */
extern int rows_at_both_ends(PlannerInfo *root, const List *windows, const RelOptInfo *rel,
							 const List *conditions);

#endif /* TOPN_BOTH_ENDS_H */
