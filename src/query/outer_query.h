/*
 * outer_query.h
 *		What the query around a subquery will do with its rows.
 */
#ifndef TOPN_OUTER_QUERY_H
#define TOPN_OUTER_QUERY_H

#include "nodes/pathnodes.h"

/* The outer query's relation for the subquery being planned.  NULL unless it is in FROM. */
extern RelOptInfo *outer_relation(PlannerInfo *root);

/* Rewrites a condition of that relation in terms of the subquery's own expressions. */
extern Node *condition_inside(PlannerInfo *root, const RelOptInfo *outer, Node *condition);

/* Will the outer query sort first by the output with this sortgroupref? */
extern bool outer_query_sorts_by(PlannerInfo *root, Index sortgroupref);

/* As root->tuple_fraction, but for a LIMIT that the planner did not pass down to a subquery. */
extern double outer_tuple_fraction(const PlannerInfo *root);

#endif /* TOPN_OUTER_QUERY_H */
