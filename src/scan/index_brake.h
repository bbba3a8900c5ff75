/*
 * index_brake.h
 *		Ends a B-tree scan after its first few entries.
 */
#ifndef TOPN_INDEX_BRAKE_H
#define TOPN_INDEX_BRAKE_H

#include "access/skey.h"

typedef struct IndexBrake
{
	int tests_left; /* negative once it has ended the scan */
	bool has_test;	/* or does the key stand there only for the brake? */
	FmgrInfo test;
} IndexBrake;

/*
 * Puts the brake on some scan keys, which must have room for one more.  ahead is the strategy, less
 * or greater, of a condition that ends the scan in its direction.  Returns the new number of keys,
 * or 0 if these cannot take a brake.
 */
extern int index_brake_apply(IndexBrake *brake, ScanKey keys, int nkeys, StrategyNumber ahead,
							 int entries);

static inline bool
index_brake_has_held(const IndexBrake *brake)
{
	return brake->tests_left < 0;
}

#endif /* TOPN_INDEX_BRAKE_H */
