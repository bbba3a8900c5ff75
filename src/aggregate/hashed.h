/*
 * hashed.h
 *		Aggregates rows that arrive in any order.
 */
#ifndef TOPN_HASHED_H
#define TOPN_HASHED_H

#include "aggregate/aggregate.h"
#include "sort/exchange.h"

typedef struct HashedSpec
{
	KeyListSpec keys; /* group keys only, among the kept columns */
	int nkept; /* an output row has this many columns of an input row, and then the results */
	double expected_groups;
	int nbuckets; /* unless shared */
	Size memory;
} HashedSpec;

typedef struct HashedAggregator HashedAggregator;

/* All the aggregates must be able to merge their states, and none may sort its rows. */
extern HashedAggregator *hashed_aggregator_create(const HashedSpec *spec, AggregateSet *aggs,
												  const RowShape *shape, BatchFeed input,
												  Usage *usage);

/* With a shared exchange, each process reads its own share, and each group is emitted by one. */
extern void hashed_aggregator_start(HashedAggregator *self, SharedExchange *shared, dsa_area *area);
extern const Batch *hashed_aggregator_next(HashedAggregator *self);
extern void hashed_aggregator_stop(HashedAggregator *self);

#endif /* TOPN_HASHED_H */
