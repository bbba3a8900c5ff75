/*
 * written_keys.h
 *		Remembers which windows were written with PARTITION BY.
 */
#ifndef TOPN_WRITTEN_KEYS_H
#define TOPN_WRITTEN_KEYS_H

#include "nodes/pathnodes.h"

/* To be called for each table of a query, when the planner first looks at it. */
extern void note_written_keys(PlannerInfo *root, const RelOptInfo *rel);

/* Is a window "OVER ()", and not just left like that by the planner? */
extern bool was_written_without_keys(PlannerInfo *root, const WindowClause *window);

#endif /* TOPN_WRITTEN_KEYS_H */
