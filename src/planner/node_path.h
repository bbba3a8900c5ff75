/*
 * node_path.h
 *		The path of a node, and how it becomes a plan.
 */
#ifndef TOPN_NODE_PATH_H
#define TOPN_NODE_PATH_H

#include "nodes/spec.h"

/*
 * How a path's rows lie, where pathkeys cannot say it: each group is together and in order, but the
 * groups follow each other in any order.  In a partial path, each group is also whole in one
 * process.  All zero if nothing is known.
 */
typedef struct Arrangement
{
	List *groups; /* PlanKeys */
	List *order;  /* PlanKeys, within a group */
	List *rising; /* expressions that never fall within a group, with their NULLs last */
} Arrangement;

typedef struct NodePath
{
	CustomPath custom;
	NodeSpec spec;
	List *qual;
	Arrangement arrangement;
} NodePath;

/* It has neither rows nor costs yet.  Over a partial input it is partial. */
extern NodePath *create_node_path(PlannerInfo *root, RelOptInfo *rel, const NodeSpec *spec,
								  List *inputs, PathTarget *target);

/* Returns NULL for a path that is not ours. */
extern const NodePath *as_node_path(const Path *path);

/* Is it one of our nodes, or only filters and projects one?  Its rows then come in batches. */
extern bool stands_on_node(const Path *path);

/* The same target, or a copy with those of the expressions that it lacks.  NULLs are ignored. */
extern PathTarget *target_with(PathTarget *target, const List *exprs);

#endif /* TOPN_NODE_PATH_H */
