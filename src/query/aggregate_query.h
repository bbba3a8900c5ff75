/*
 * aggregate_query.h
 *		What a GROUP BY or a plain DISTINCT needs, and what it allows us to do.
 */
#ifndef TOPN_AGGREGATE_QUERY_H
#define TOPN_AGGREGATE_QUERY_H

#include "nodes/pathnodes.h"

#include "query/pruning.h"

typedef struct AggregateQuery
{
	List *clauses;	 /* the SortGroupClauses that make a group */
	bool has_groups; /* or is there one row, even for an empty input? */
	List *aggrefs;
	List *having;
	bool is_our_job; /* by itself, whatever its input is */

	/* Set by read_aggregate_details() */
	List *keys;
	List *calls;		 /* CallSpecs */
	bool is_computable;	 /* by GroupAgg */
	bool calls_can_fail; /* might they raise an error? */
	bool can_merge;		 /* may it use a table of groups? */
	bool sees_order;	 /* of the rows of a group */
	bool settles_ties;	 /* does a call take rows in an order that can leave them tied? */
	Pruning pruning;	 /* whose ends have no tie keys yet */
} AggregateQuery;

/* Is quick for a query that is none of our business.  Returns false if it can get no node. */
extern bool read_aggregate_query(AggregateQuery *query, PlannerInfo *root, UpperRelationKind kind);

/* Returns false if the keys cannot be used. */
extern bool read_aggregate_details(AggregateQuery *query, PlannerInfo *root);

#endif /* TOPN_AGGREGATE_QUERY_H */
