/*
 * join_below.h
 *		Prunes one table of a join before it is joined.
 */
#ifndef TOPN_JOIN_BELOW_H
#define TOPN_JOIN_BELOW_H

#include "planner/stage.h"

/*
 * Paths for a stage's input, a complete one and perhaps a partial one.  NIL if that is not legal.
 */
extern List *joins_of_pruned_table(const UpperStage *stage);

#endif /* TOPN_JOIN_BELOW_H */
