/*
 * tables.h
 *		What we may do with the tables below a stage, given what other extensions have done.
 *
 * An extension may have replaced or wrapped a table's paths, because its rows lie elsewhere or must
 * be filtered.  So we build a scan of our own only for a table all of whose paths are stock scans
 * of it.  Otherwise we build on the paths that there are, and treat their rows like those of a
 * join.
 */
#ifndef TOPN_TABLES_H
#define TOPN_TABLES_H

#include "planner/stage.h"

/* Is it a table, or a parent of such, that only the server has planned? */
extern bool has_only_stock_scans(PlannerInfo *root, const RelOptInfo *rel);

/* May we scan its indexes?  Not if a setting or a hint forbids it. */
extern bool index_scans_are_allowed(const RelOptInfo *rel);

/* The members of a parent that are to be scanned, as AppendRelInfos. */
extern List *live_children(PlannerInfo *root, const RelOptInfo *rel);

/* The positions of an input's rows in its tables.  Their expr is NULL if it has none. */
extern Positions find_table_positions(const UpperStage *stage);

/* Has a B-tree its equal entries in table order?  Not if it was built before PostgreSQL 12. */
extern bool index_orders_ties(const IndexOptInfo *index);

/* Does a path give the rows that tie on some pathkeys in table order? */
extern bool gives_ties_in_table_order(const Path *path, List *pathkeys);

/* Can a node directly above this path find the positions in the tables by itself? */
extern bool shows_positions(const Path *path);

/* The same rows, with positions as a column.  The path must show them. */
extern Path *carry_positions(PlannerInfo *root, Path *path, Positions positions, Demand demand);

/* A path that shows or carries the positions, or NULL if there is no way to get them. */
extern Path *with_positions(PlannerInfo *root, Path *path, Positions positions);

/* The same, but an Append keeps its order, and reads no more of its parts than it must. */
extern Path *with_positions_in_order(PlannerInfo *root, Path *path, Positions positions);

#endif /* TOPN_TABLES_H */
