/*
 * outer_query.h
 *		The conditions that the query around a subquery applies to it.
 */
#ifndef TOPN_OUTER_QUERY_H
#define TOPN_OUTER_QUERY_H

#include "nodes/pathnodes.h"

/* The outer query's relation for the subquery being planned.  NULL unless it is in FROM. */
extern RelOptInfo *outer_relation(PlannerInfo *root);

/* Rewrites a condition of that relation in terms of the subquery's own expressions. */
extern Node *condition_inside(PlannerInfo *root, const RelOptInfo *outer, Node *condition);

#endif /* TOPN_OUTER_QUERY_H */
