/*
 * join_pruning.h
 *		Proves that one table of a join can be pruned by itself.
 */
#ifndef TOPN_JOIN_PRUNING_H
#define TOPN_JOIN_PRUNING_H

#include "nodes/pathnodes.h"

#include "query/pruning.h"

/*
 * Given which rows of the query's join are needed, and the columns that are computed from them,
 * returns a table and sets which of its rows are needed.  Returns NULL if there is no such table.
 */
extern RelOptInfo *find_prunable_table(PlannerInfo *root, const Pruning *above,
									   const PathTarget *target, Pruning *below);

#endif /* TOPN_JOIN_PRUNING_H */
