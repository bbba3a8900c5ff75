/*
 * streak.h
 *		Numbers the runs of equal values.
 */
#ifndef TOPN_STREAK_H
#define TOPN_STREAK_H

#include "fmgr.h"

#include "values/value_type.h"

typedef struct StreakState
{
	int64 id;			 /* of the latest row, from 1; zero before the first */
	NullableDatum value; /* what the rows of this streak have in common */

	/* private */
	MemoryContext context;
	Oid collation;
	ValueType value_type;
	FmgrInfo equals; /* looked up for the first value that is not null */
} StreakState;

/* What the streak stores will live in the current memory context. */
extern void streak_init(StreakState *streak, Oid type, Oid collation);

/* Takes the next value, and tells whether it IS DISTINCT FROM the one before.  Leaves id alone. */
extern bool streak_breaks(StreakState *streak, NullableDatum value);

/* Starts a new partition. */
static inline void
streak_reset(StreakState *streak)
{
	streak->id = 0;
	streak->value.isnull = true;
}

/* Steps to the next row.  Call it in a short-lived memory context. */
static inline void
streak_advance(StreakState *streak, NullableDatum value)
{
	/* A NULL in the first row breaks nothing, since the value starts out null, but it counts. */
	streak->id += streak_breaks(streak, value) || streak->id == 0;
}

#endif /* TOPN_STREAK_H */
