/*
 * planner.h
 *		The settings, and the three places in a query where a node can go.
 */
#ifndef TOPN_PLANNER_H
#define TOPN_PLANNER_H

#include "nodes/pathnodes.h"

#include "nodes/job.h"

typedef enum EnableMode
{
	MODE_OFF,
	MODE_ON,
	MODE_FORCE
} EnableMode;

typedef struct Settings
{
	int mode; /* an EnableMode */
	bool group_limit;
	bool group_skip;
	bool group_sort;
} Settings;

extern Settings topn_settings;

/* Each adds paths to rel, which already has the stock ones. */
extern void plan_windows(PlannerInfo *root, RelOptInfo *input_rel, RelOptInfo *rel);
extern void plan_distinct_on(PlannerInfo *root, RelOptInfo *input_rel, RelOptInfo *rel);
extern void plan_aggregates(PlannerInfo *root, RelOptInfo *input_rel, RelOptInfo *rel);

/* Tells a user with client_min_messages = debug1 why a query did not get a node. */
#define report_decision(...)                                                                       \
	ereport(DEBUG1, (errmsg_internal("topn: " __VA_ARGS__), errhidestmt(true)))

#endif /* TOPN_PLANNER_H */
