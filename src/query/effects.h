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

#include "values/fallible.h"

/* Like contain_volatile_functions(), but also in subqueries. */
extern bool is_volatile(PlannerInfo *root, Node *node);

/* Does it use a value from an outer query or from a subquery? */
extern bool has_executor_param(Node *node);

/* Does it use a $1 whose value the planner does not know, as in a generic plan? */
extern bool has_statement_parameter(Node *node);

/* Can a worker evaluate this, and no sooner than the stock plan would? */
extern bool can_run_in_workers(PlannerInfo *root, Node *node);

/*
 * Has this query or one around it an uncorrelated subquery that might raise an error?  A Gather
 * runs those of its workers at once, even if no row will need them.
 */
extern bool has_fallible_init_plan(PlannerInfo *root);

#endif /* TOPN_EFFECTS_H */
