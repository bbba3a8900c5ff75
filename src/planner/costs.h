/*
 * costs.h
 *		Each function sets the rows and the costs of a path.
 */
#ifndef TOPN_COSTS_H
#define TOPN_COSTS_H

#include "planner/node_path.h"
#include "planner/stage.h"

/* What a GroupSkip is expected to do. */
typedef struct SkipEstimate
{
	double groups;
	double descents;
	double entries; /* that it looks at */
	double fetches; /* of those */
	double rows;	/* emitted */
} SkipEstimate;

/* Also decides whether the node fetches its rows again, if it may. */
extern void cost_group_limit(NodePath *path, const UpperStage *stage, bool may_refetch);
extern void cost_group_sort(NodePath *path, const UpperStage *stage);
extern void cost_group_agg(NodePath *path, const UpperStage *stage, double groups);

/* Also sets the prices by which the node counts its work. */
extern void cost_group_skip(NodePath *path, const SkipEstimate *estimate);

/* What GroupSkip's prices make of reading all the entries in an index scan's range. */
extern Cost cost_of_not_skipping(const NodePath *skip);

/* Prices the index scan of a lookup as GroupSkip is priced.  correction scales its entries. */
extern void cost_lookup_scan(IndexPath *scan, Selectivity correction);

#endif /* TOPN_COSTS_H */
