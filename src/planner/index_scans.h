/*
 * index_scans.h
 *		Builds index scans of our own for the tables below a stage.
 */
#ifndef TOPN_INDEX_SCANS_H
#define TOPN_INDEX_SCANS_H

#include "planner/stage.h"

/*
 * Has the planner match a table's conditions, and a lookup's, to one B-tree.  With for_joins, it
 * gives the scans that take their values from other tables, and otherwise the one that does not.
 * It gives none that has no index conditions and cannot be index-only.  *index is replaced by a
 * copy that knows the lookup's conditions, to be used for any other scan.
 */
extern List *stock_index_scans(const UpperStage *stage, IndexOptInfo **index, bool for_joins);

/* The B-trees of the stage's table that have all the rows that the query wants. */
extern List *usable_indexes(const UpperStage *stage);

/* Gives a path for a stage whose input is a single table without children, or NULL. */
typedef Path *(*TablePlanner)(UpperStage *stage);

/*
 * Applies a planner to the stage's table, or to each of its partitions, and appends the results.  A
 * partition for which it has no path, or a dearer one, is read whole, unless that is a lookup.
 */
extern Path *plan_each_table(UpperStage *stage, TablePlanner planner);

/* Is there a reason not to read the stage's input through scans of our own?  Else NULL. */
extern const char *obstacle_to_index_scans(const UpperStage *stage);

/* For a lookup: the plain index scan that finds the rows of its groups, if there is one. */
extern List *lookup_scans(const UpperStage *stage);

/* The conditions that the scan tests on the rows that it has fetched. */
extern List *scan_filters(const IndexPath *scan);

#endif /* TOPN_INDEX_SCANS_H */
