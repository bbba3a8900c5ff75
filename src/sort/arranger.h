/*
 * arranger.h
 *		Brings the rows of each group together, in order.
 */
#ifndef TOPN_ARRANGER_H
#define TOPN_ARRANGER_H

#include "sort/exchange.h"
#include "sort/radix.h"

typedef enum ArrangeMethod
{
	ARRANGE_NOTHING, /* the input is in order, ties included */
	ARRANGE_RUNS,	 /* it is in order on the first keys, and each run of those is sorted alone */
	ARRANGE_HASHED,	 /* the rows are dealt into buckets, and each bucket is sorted alone */
	ARRANGE_SORTED	 /* all rows are sorted together */
} ArrangeMethod;

typedef struct ArrangerSpec
{
	ArrangeMethod method;
	KeyListSpec keys;
	int npresorted;		  /* ARRANGE_RUNS: the keys that make a run */
	bool groups_in_order; /* or will any order of the groups do? */
	GroupQuota quota;
	int nbuckets; /* ARRANGE_HASHED, unless shared */
	Size memory;
} ArrangerSpec;

/* How far a method that streams may read ahead of the rows that it has been asked for. */
typedef enum ReadAhead
{
	READ_AHEAD_FREELY,
	READ_AHEAD_GRADUALLY, /* the consumer may stop early */
	READ_AHEAD_NEVER	  /* and the rows that it does not ask for might raise an error */
} ReadAhead;

/* The size of the next step, in rows, after one of some size or after 0 for the first. */
static inline int
next_step_size(ReadAhead policy, int previous, int largest)
{
	if (policy == READ_AHEAD_GRADUALLY)
		return Min(previous + previous / 8 + 1, largest);
	return policy == READ_AHEAD_FREELY ? largest : 1;
}

typedef struct Arranger Arranger;

extern Arranger *arranger_create(const ArrangerSpec *spec, const RowShape *shape, BatchFeed input,
								 Usage *usage);

/*
 * Starts on the input.  With a shared exchange, each process reads its own share.  Then under
 * ARRANGE_HASHED each gets some whole groups, and under ARRANGE_SORTED one gets all the rows.
 */
extern void arranger_start(Arranger *arranger, ReadAhead policy, SharedExchange *shared,
						   dsa_area *area);

/* Gives rows with their changes, and then NULL. */
extern const Batch *arranger_next(Arranger *arranger);

/* Forgets the rows, and closes all files. */
extern void arranger_stop(Arranger *arranger);

#endif /* TOPN_ARRANGER_H */
