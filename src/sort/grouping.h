/*
 * grouping.h
 *		Brings the rows with the same word together, without sorting them.
 */
#ifndef TOPN_GROUPING_H
#define TOPN_GROUPING_H

#include "sort/radix.h"

/* The first row of each group is its leader.  The arrays are by row. */
typedef struct Grouping
{
	Size count;
	uint64 *words; /* for the caller to fill */
	uint32 *leaders;
	uint32 *tallies; /* of a leader */

	Size ngroups;
	Size nkept; /* the rows whose leader is not NO_LEADER */
} Grouping;

/*
 * Lays the arrays out in some memory.  That, and each scratch below, has the size of count items.
 */
static inline Grouping
grouping_begin(RadixItem *memory, Size count)
{
	uint64 *words = (uint64 *) memory;
	uint32 *leaders = (uint32 *) (words + count);

	return (Grouping){count, words, leaders, leaders + count, .nkept = count};
}

extern void grouping_find_leaders(Grouping *grouping, void *scratch);

/* Keeps the rows of each group that have its least rank.  The scratch starts with the ranks. */
extern void grouping_keep_least(Grouping *grouping, uint64 *scratch);

/* Lists the rows that are kept, with their words, group by group.  Returns their number. */
extern Size grouping_arrange(Grouping *grouping, RadixItem *items);

#endif /* TOPN_GROUPING_H */
