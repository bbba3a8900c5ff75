/*
 * aggregate_calls.h
 *		What is known of a single call of an aggregate.
 */
#ifndef TOPN_AGGREGATE_CALLS_H
#define TOPN_AGGREGATE_CALLS_H

#include "aggregate/call_spec.h"

#define BEST_ARG_VALUE 0
#define BEST_ARG_KEY 1
#define BEST_ARG_N 2

/* The Aggrefs and GroupingFuncs of a query's outputs and HAVING clause, each once. */
extern List *find_aggregate_calls(const List *tlist, Node *having);

/* The operator by which min() or max() wants its first value.  Invalid for other aggregates. */
extern Oid aggregate_sort_operator(const Aggref *call);

/* Is it max_by() or min_by()?  If so, *greatest says which. */
extern bool is_best_aggregate(Oid aggregate, bool *greatest);

/* Can its result show in which order its rows came, apart from the last digits of a float? */
extern bool aggregate_sees_order(const Aggref *call);

/* Can two of its states be combined, in another process too? */
extern bool aggregate_can_merge(const Aggref *call);

/*
 * Appends to *keys the PlanKeys by which max_by() or min_by() orders its rows, best first.  Returns
 * false if only the aggregate itself can compare them.
 */
extern bool read_best_keys(const Aggref *call, bool greatest, List **keys);

/* The same for an aggregate's own ORDER BY or DISTINCT. */
extern bool read_own_keys(const Aggref *call, List **keys);

/*
 * Says how a node is to compute a call, with no kernel for max_by() unless best_has_kernel.  If
 * prefix is positive, the call is of array_agg(), and only that many elements are used.  Returns
 * NULL if a node cannot compute it.
 */
extern CallSpec *describe_aggregate(Aggref *call, bool best_has_kernel, int64 prefix);

#endif /* TOPN_AGGREGATE_CALLS_H */
