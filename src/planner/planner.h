/*
 * planner.h
 *		The places in a query where a node can go.
 */
#ifndef TOPN_PLANNER_H
#define TOPN_PLANNER_H

#include "nodes/pathnodes.h"

/* Each gives paths to rel, which already has the stock ones. */
extern void plan_windows(PlannerInfo *root, RelOptInfo *input_rel, RelOptInfo *rel);
extern void plan_distinct_on(PlannerInfo *root, RelOptInfo *input_rel, RelOptInfo *rel);
extern void plan_aggregation(PlannerInfo *root, UpperRelationKind kind, RelOptInfo *input_rel,
							 RelOptInfo *rel);

/* For a subquery that one of those has served, and that is joined on its group keys. */
extern void plan_lookups(PlannerInfo *root, RelOptInfo *rel, const RangeTblEntry *rte);

#endif /* TOPN_PLANNER_H */
