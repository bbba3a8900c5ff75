/*
 * effects.h
 *		What an expression may do besides giving a value.
 *
 * A node evaluates some expressions on other rows, at other times or in other
 * processes than the stock plan does.  These say when that cannot be noticed.
 */
#ifndef TOPN_EFFECTS_H
#define TOPN_EFFECTS_H

#include "nodes/pathnodes.h"

/* Like contain_volatile_functions(), but also in subqueries. */
extern bool is_volatile(PlannerInfo *root, Node *node);

/* Might evaluating this raise an error? */
extern bool can_fail(Node *node);

/* Does it use a value from an outer query or from a subquery? */
extern bool has_executor_param(Node *node);

/* Can a worker evaluate this, and no sooner than the stock plan would? */
extern bool can_run_in_workers(PlannerInfo *root, Node *node);

#endif /* TOPN_EFFECTS_H */
