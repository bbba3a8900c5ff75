/*
 * arrangement.h
 *		How much of an order a path has already.
 */
#ifndef TOPN_ARRANGEMENT_H
#define TOPN_ARRANGEMENT_H

#include "planner/node_path.h"
#include "planner/stage.h"

/* What an input has of the order of some keys. */
typedef struct Presorting
{
	List *keys;		/* the same, with the group keys in the order that suits the input */
	int count;		/* of those, the ones on which it has its runs together */
	List *pathkeys; /* its order on those, if it has one and not just an arrangement */
	int ngrouped;	/* otherwise, how many of them its arrangement has as group keys */
} Presorting;

/* Follows projections, subqueries and WindowAgg down to one of our nodes. */
extern Arrangement arrangement_of(const Path *path);

/* The first ngroup keys make a group.  With in_order, the groups must be in the keys' order. */
extern Presorting find_presorting(const UpperStage *stage, const Path *path, List *keys, int ngroup,
								  bool in_order);

/*
 * Chooses how a node arranges its input, given the keys to presort on and the tie keys, and sets
 * those members of its spec.
 */
extern void choose_method(NodeSpec *spec, const Presorting *presorting, int ngroup, List *tie_keys,
						  bool in_order);

/* Sets the pathkeys and the arrangement of a GroupSort or GroupAgg whose method was chosen so. */
extern void describe_output(NodePath *path, const Presorting *presorting);

#endif /* TOPN_ARRANGEMENT_H */
