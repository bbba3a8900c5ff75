/*
 * limit.h
 *		Plans GroupLimit.
 */
#ifndef TOPN_LIMIT_H
#define TOPN_LIMIT_H

#include "planner/stage.h"

/* The input's cheapest path, and its cheapest partial path if the stage may use it. */
extern List *cheapest_inputs(const UpperStage *stage);

/* The stage's columns, and the keys by which it prunes. */
extern PathTarget *pruning_target(const UpperStage *stage);

/* The same path, or a projection that has a target's columns and keeps a column of positions. */
extern Path *with_columns(const UpperStage *stage, Path *path, PathTarget *target);

/* Sets the keys and the bound of a node that prunes by one end, after some group keys. */
extern void describe_pruning(NodeSpec *spec, const UpperStage *stage, List *group_keys);

/* A GroupLimit over each input, if that is allowed.  Over a partial one, each worker prunes. */
extern List *group_limit_paths(const UpperStage *stage, const List *inputs);

#endif /* TOPN_LIMIT_H */
