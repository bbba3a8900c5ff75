/*
 * grouped.h
 *		Aggregates rows that arrive group by group.
 */
#ifndef TOPN_GROUPED_H
#define TOPN_GROUPED_H

#include "aggregate/aggregate.h"
#include "values/usage.h"

typedef struct GroupedAggregator GroupedAggregator;

/*
 * The input's batches have changes, and its first ngroup keys make a group.  An output row has the
 * first nkept columns of its group's first row, and then the results.
 */
extern GroupedAggregator *grouped_aggregator_create(AggregateSet *aggs, const RowShape *shape,
													int nkept, int ngroup, BatchFeed input,
													Size memory, Usage *usage);

/* With one_at_a_time, no group is aggregated before it is asked for. */
extern void grouped_aggregator_start(GroupedAggregator *self, bool one_at_a_time);
extern const Batch *grouped_aggregator_next(GroupedAggregator *self);
extern void grouped_aggregator_stop(GroupedAggregator *self);

#endif /* TOPN_GROUPED_H */
