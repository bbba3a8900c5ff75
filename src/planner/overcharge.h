/*
 * overcharge.h
 *		What a plan with a subquery in a filter really costs.
 */
#ifndef TOPN_OVERCHARGE_H
#define TOPN_OVERCHARGE_H

#include "nodes/pathnodes.h"

typedef struct Overcharge
{
	Cost cost;	  /* of all the scans */
	double share; /* of its scan's cost, for the scan with the greatest */
} Overcharge;

/* While this is set, note_overcharge() adds to it. */
extern Overcharge *current_overcharge;

/* For a relation whose paths have been made. */
extern void note_overcharge(PlannerInfo *root, const RelOptInfo *rel);

/* A plan may not have run each scan to its end, so it loses no more than the greatest share. */
static inline Cost
without_overcharge(Cost cost, Overcharge overcharge)
{
	return Max(cost - overcharge.cost, cost * (1 - overcharge.share));
}

#endif /* TOPN_OVERCHARGE_H */
